// The diff: its colours, the line that the keyboard is on, and comments on lines.

import { drafted, restore } from "./drafts.js";
import { isShortcut } from "./keys.js";

const ROWS = ".row:not([data-line='0'])";
const isDeleted = (row) => row.classList.contains("deleted");
let current;

const inView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      inView.unobserve(target);
      colour(target);
    }
  },
  { rootMargin: "600px" },
);

async function colour(file) {
  const cells = file.querySelectorAll(".row code");
  if (!cells.length) return;
  const { rows } = await (await fetch(file.dataset.colours)).json();
  rows.forEach((html, index) => {
    if (html) cells[index].innerHTML = html;
  });
}

function watchFiles() {
  for (const file of document.querySelectorAll(".file:not([data-coloured])")) {
    file.toggleAttribute("data-coloured");
    inView.observe(file);
  }
}

function moveTo(row, block = "nearest") {
  if (!row) return;
  current?.classList.remove("current");
  current = row;
  row.classList.add("current");
  row.closest(".file").open = true;
  row.scrollIntoView({ block });
}

function step(items, from, by) {
  return items[from && items.includes(from) ? items.indexOf(from) + by : 0];
}

// Its id says what it is about, so that its draft can be put back.
function commentForm(path, line, deleted) {
  const form = document.getElementById("line-comment").content.firstElementChild.cloneNode(true);
  form.id = JSON.stringify([path, line, deleted]);
  form.setAttribute("action", document.getElementById("diff").dataset.commentUrl);
  form.elements.path.value = path;
  form.elements.line.value = line;
  Object.assign(form.elements.deleted, { value: deleted, disabled: deleted === null });
  form.onreset = () => setTimeout(() => form.remove());
  return form;
}

function commentOn(row) {
  if (!row.nextElementSibling?.matches("form")) {
    row.after(commentForm(row.closest(".file").dataset.path, row.dataset.line, isDeleted(row) ? row.textContent : null));
  }
  row.nextElementSibling.elements.text.focus();
}

function place(form, diff) {
  const [path, line, deleted] = JSON.parse(form.id);
  const row = rowIn(diff, path, line, deleted !== null);
  row ? row.after(form) : diff.prepend(form);
}

function rowIn(diff, path, line, deleted) {
  return diff.querySelector(`[data-path="${CSS.escape(path)}"] ${deleted ? ".deleted" : ":not(.deleted)"}[data-line="${line}"]`);
}

// A newer diff takes over the comments that are being typed, and the keyboard's line.
document.addEventListener("replacing", ({ target: old, detail: fresh }) => {
  const focused = document.activeElement;
  for (const form of old.querySelectorAll("form[data-typed]")) place(form, fresh);
  current = current && rowIn(fresh, current.closest(".file").dataset.path, current.dataset.line, isDeleted(current));
  current?.classList.add("current");
  queueMicrotask(() => focused.focus({ preventScroll: true }));
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches(ROWS)) return; // its numbers, and not its text
  moveTo(target);
  commentOn(target);
});

document.addEventListener("keydown", (event) => {
  const diff = document.getElementById("diff");
  if (!diff || !isShortcut(event)) return;
  const by = { j: 1, k: -1, n: 1, p: -1 }[event.key];
  if (event.key === "j" || event.key === "k") {
    moveTo(step([...diff.querySelectorAll(ROWS)], current, by));
  } else if (by) {
    const files = [...diff.querySelectorAll(".file")].filter((file) => file.querySelector(ROWS));
    moveTo(step(files, current?.closest(".file"), by)?.querySelector(ROWS), "center");
  } else if (event.key === "c" && current) {
    event.preventDefault();
    commentOn(current);
  }
});

for (const id of document.getElementById("diff") ? drafted().filter((each) => each.startsWith("[")) : []) {
  const form = commentForm(...JSON.parse(id));
  restore(form);
  place(form, document.getElementById("diff"));
}
watchFiles();
document.addEventListener("refreshed", watchFiles);
