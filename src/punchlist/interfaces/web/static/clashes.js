// Fields that someone else has changed too. Each shows their text, and the person takes that or saves their own.

import { save } from "./drafts.js";

// Gives whether the form has such fields.
export function showClashes(form, theirs) {
  for (const old of form.querySelectorAll(".clash")) old.remove();
  const clashes = Object.entries(theirs).filter(([name]) => form.elements[name]?.matches?.("input, textarea"));
  for (const [name, text] of clashes) {
    const note = Object.assign(document.createElement("span"), { className: "clash", textContent: `It is now: ${text || "empty"}` });
    const take = Object.assign(document.createElement("button"), { type: "button", textContent: "Take that" });
    Object.assign(note.dataset, { local: "", name, text });
    take.onclick = () => settle(form, note, { takes: true });
    note.append(take);
    form.elements[name].after(note);
  }
  return clashes.length > 0;
}

function settle(form, note, { takes }) {
  const { name, text } = note.dataset;
  form.elements[`seen_${name}`].value = text;
  if (takes) form.elements[name].value = text;
  note.remove();
  save(form);
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-overwrites]")) return;
  for (const note of target.form.querySelectorAll(".clash")) settle(target.form, note, { takes: false });
});
