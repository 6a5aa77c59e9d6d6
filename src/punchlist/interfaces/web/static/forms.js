// Sends forms without leaving the page. A refusal shows in the form, which keeps its text.

import { checks, refresh } from "./live.js";
import { toast, toastOnNextPage } from "./toasts.js";

function say(form, kind, text) {
  form.querySelector(".outcome")?.remove();
  if (!text) return;
  const line = Object.assign(document.createElement("p"), { className: `outcome ${kind}`, textContent: text });
  line.role = kind === "problem" ? "alert" : null;
  line.toggleAttribute("data-local");
  form.append(line);
}

async function send(form, button) {
  const id = String(Math.random());
  const began = Date.now();
  const progress = setInterval(() => {
    const doing = checks[id] ? `Running the check “${checks[id]}”` : (button?.dataset.working ?? "Working");
    say(form, "working", `${doing}… ${Math.round((Date.now() - began) / 1000)} s`);
  }, 500);
  try {
    const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
    const body = new URLSearchParams(new FormData(form, button));
    const response = await fetch(url, { method: "POST", body, headers: { "X-Request": id } });
    const isJson = response.headers.get("Content-Type") === "application/json";
    return isJson ? await response.json() : { error: { message: await response.text() } };
  } catch {
    return { error: { message: "The server did not answer, so this may not have been done. Your text is kept." } };
  } finally {
    clearInterval(progress);
  }
}

const holdsText = (form) => [...form.querySelectorAll("textarea")].some((area) => area.value.trim());

// Gives whether it was done.
async function submit(form, button) {
  for (const other of form.dataset.sendsFirst ? document.querySelectorAll(form.dataset.sendsFirst) : []) {
    if (holdsText(other) && !(await submit(other))) return other.scrollIntoView({ block: "center" });
  }
  form.ariaBusy = "true";
  const { error, message, location: next, html } = await send(form, button);
  form.ariaBusy = null;
  form.querySelector(".menu[open]")?.removeAttribute("open");
  say(form, "problem", error?.message);
  if (error) {
    for (const way of form.querySelectorAll("[data-after]")) way.hidden = way.dataset.after !== error.code;
    if (error.code === "changed_meanwhile" && form.elements.stamp) form.elements.stamp.value = ""; // they know now
  } else if (html) {
    form.querySelector(".result").innerHTML = html;
  } else if (next) {
    toastOnNextPage(message);
    form.reset();
    location.assign(next);
  } else {
    toast(message);
    form.reset();
    await refresh().catch(() => {}); // a lost connection is shown by the page itself
  }
  return !error;
}

addEventListener("beforeunload", (event) => {
  if ([...document.querySelectorAll("form[method=post][data-typed]")].some(holdsText)) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (!form.ariaBusy) submit(form, event.submitter);
});

document.addEventListener("input", ({ target }) => {
  if (target.dataset.all) {
    for (const box of document.getElementsByName(target.dataset.all)) box.checked = target.checked;
  } else if (target.closest("form")) {
    target.form.toggleAttribute("data-typed", true);
    target.form.querySelector(".result")?.replaceChildren(); // it was made from the text as it was
  }
});

// Typing can begin before this script has loaded.
for (const field of document.querySelectorAll("textarea, input:not([type=checkbox], [type=radio])")) {
  if (field.value !== field.defaultValue) field.form.toggleAttribute("data-typed", true);
}

document.addEventListener("reset", ({ target }) => target.removeAttribute("data-typed"));

document.addEventListener("change", ({ target }) => {
  if (target.form?.method === "get" && target.matches("select, [type=checkbox]")) target.form.requestSubmit();
});

// An open menu closes at a click anywhere else.
document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});
