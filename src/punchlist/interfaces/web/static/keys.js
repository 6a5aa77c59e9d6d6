// An element with data-key is pressed or focused by that key. Ctrl+Enter sends the form that is being typed in.

export function isShortcut(event) {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  return !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.form) {
    (target.form.querySelector("button[data-takes-text]") ?? target.form.querySelector("button:not([hidden])")).click();
  } else if (key === "Escape") {
    target.blur();
  } else if (isShortcut(event) && !event.repeat) {
    const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!element) return;
    event.preventDefault();
    element.matches("a, button") ? element.click() : element.focus();
  }
});
