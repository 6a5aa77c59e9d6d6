// Dropping a card on a column presses that entry of the card's own menu.

let dragged;

function entryFor(target) {
  const status = target.closest?.(".column")?.dataset.status;
  return status && dragged?.querySelector(`button[value="${CSS.escape(status)}"]`);
}

document.addEventListener("dragstart", ({ target }) => {
  dragged = target.closest?.("#board .card");
});

document.addEventListener("dragover", (event) => {
  if (entryFor(event.target)) event.preventDefault();
});

document.addEventListener("drop", (event) => {
  const entry = entryFor(event.target);
  if (!entry) return;
  event.preventDefault();
  dragged.requestSubmit(entry);
});

document.addEventListener("dragend", () => {
  dragged = undefined;
});
