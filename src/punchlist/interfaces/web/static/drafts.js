// Keeps what is typed and ticked across Back, Forward and reload, by name and value. The browser's own memory goes by
// place on the page, and so would tick other rows. A draft also keeps the hidden values that it was typed against,
// so that the server can tell what has changed since.

const keyOf = (form) => `draft ${location.pathname}${location.search} ${form.id}`;
const isTick = (field) => field.type === "checkbox" || field.type === "radio";

// Whether a hidden field must keep its value while the rest of the page follows the server.
export function isBound(field) {
  const { form, name } = field;
  if (field.type !== "hidden" || !form || "rebinding" in form.dataset) return false;
  if (name.startsWith("seen_")) return form.elements[name.slice(5)]?.dataset?.typed !== undefined;
  return name === "head" || "typed" in form.dataset; // a verdict is for the work that the page was opened on
}

export function noteTyping(field) {
  const group = field.type === "radio" ? [...field.form.elements[field.name]] : [field];
  for (const each of [...group, field.form]) each.toggleAttribute("data-typed", true);
  save(field.form);
}

export function save(form) {
  if (form.method !== "post" || !form.id || !("typed" in form.dataset)) return;
  const kept = [...form.elements].filter((field) => field.name && ("typed" in field.dataset || isBound(field)));
  try {
    sessionStorage.setItem(keyOf(form), JSON.stringify(kept.map(({ name, value, checked }) => [name, value, checked])));
  } catch {
    sessionStorage.removeItem(keyOf(form)); // the text is too long to keep
  }
}

// The ids of the forms that have a draft on this page.
export function drafted() {
  const start = keyOf({ id: "" });
  return Object.keys(sessionStorage).flatMap((key) => (key.startsWith(start) ? [key.slice(start.length)] : []));
}

export function restore(form) {
  for (const [name, value, checked] of JSON.parse(sessionStorage.getItem(keyOf(form))) ?? []) {
    const field = [...form.elements].find((each) => each.name === name && (!isTick(each) || each.value === value));
    if (!field || field.disabled) continue;
    Object.assign(field, isTick(field) ? { checked } : { value });
    if (field.type !== "hidden") field.toggleAttribute("data-typed", true);
    form.toggleAttribute("data-typed", true);
  }
}

document.addEventListener("reset", ({ target: form }) => {
  for (const each of [form, ...form.elements]) each.removeAttribute("data-typed");
  sessionStorage.removeItem(keyOf(form));
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-discards]")) target.closest("form").reset();
});

// A filter that was typed and not applied must not come back with the page.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of document.querySelectorAll("form[method=get]")) form.reset();
});

// Typing can begin before this script has loaded.
const early = [...document.querySelectorAll("textarea, input")].filter((field) =>
  isTick(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue,
);
for (const form of document.forms) if (!early.some((field) => field.form === form)) restore(form);
for (const field of early) if (field.form) noteTyping(field);
