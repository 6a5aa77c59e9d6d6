// Short messages in a corner. One that is lasting stays until it is dismissed.

export function toast(text, { lasting = false } = {}) {
  const element = Object.assign(document.createElement("button"), { textContent: text, title: "Dismiss" });
  element.classList.toggle("lasting", lasting);
  element.onclick = () => element.remove();
  document.getElementById("toasts").append(element);
  if (!lasting) setTimeout(() => element.remove(), 5000);
}

export function toastOnNextPage(text) {
  sessionStorage.setItem("toast", text);
}

const waiting = sessionStorage.getItem("toast");
sessionStorage.removeItem("toast");
if (waiting) toast(waiting);
