// An element with data-key is pressed or focused by that key. Ctrl+Enter sends the form that is being typed in.

export function isShortcut(event) {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  return !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey;
}

function press(form) {
  const buttons = [...form.querySelectorAll("button:not([type])")].filter((button) => button.checkVisibility());
  (buttons.find((button) => "takesText" in button.dataset) ?? buttons[0])?.click();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.form) {
    press(target.form);
  } else if (key === "Enter" && target.matches("[data-after] input")) {
    event.preventDefault();
    press(target.form);
  } else if (key === "Escape") {
    const menu = document.querySelector(".menu[open]");
    menu?.removeAttribute("open");
    menu ? menu.querySelector("summary").focus() : target.blur();
  } else if (isShortcut(event) && !event.repeat) {
    const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!element) return;
    event.preventDefault();
    element.matches("a, button") ? element.click() : element.focus();
  }
});
