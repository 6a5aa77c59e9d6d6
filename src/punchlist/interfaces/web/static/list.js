// The bar that acts on the ticked rows: their count, and what its field is for.

import { noteTyping } from "./drafts.js";

function describe() {
  const form = document.getElementById("many");
  if (!form) return;
  const ticks = [...document.getElementsByName("task")];
  const count = ticks.filter((box) => box.checked).length;
  const { hint } = form.elements.action.selectedOptions[0].dataset;
  document.getElementById("ticked").textContent = `${count} ticked`;
  document.querySelector("[data-all]").checked = count === ticks.length;
  Object.assign(form.elements.value, { placeholder: hint, hidden: !hint });
}

document.addEventListener("input", ({ target }) => {
  for (const box of target.dataset.all ? document.getElementsByName(target.dataset.all) : []) {
    box.checked = target.checked;
    noteTyping(box);
  }
  describe();
});

describe();
document.addEventListener("refreshed", describe);
