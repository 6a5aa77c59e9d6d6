// Brings a page in line with a newer copy of it, and leaves alone what the person is doing.

import { isBound } from "./drafts.js";

// The page's own scripts and the person set these, so the server's copy has no say in them.
const LOCAL_ATTRIBUTES = new Set(["open", "transform", "data-typed", "data-rebinding", "data-coloured", "aria-busy"]);

const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;
const holdsTyping = (node) => isElement(node) && (node.matches("textarea[data-typed]") || node.querySelector("textarea[data-typed]"));
const isLocal = (node) => isElement(node) && node.hasAttribute("data-local");

export function morph(old, fresh) {
  if (!isElement(old)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches(":not(form)[data-typed], [aria-busy], [data-after], [data-kept], .result") || isBound(old)) return;
  if (old.dataset.part) return replacePart(old, fresh);
  if (old.matches("time") && old.dateTime === fresh.dateTime) return;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !LOCAL_ATTRIBUTES.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !LOCAL_ATTRIBUTES.has(name)) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

// A large part, such as a diff, is sent again only when its key changes.
function replacePart(old, fresh) {
  if (old.dataset.part === fresh.dataset.part) return;
  old.dispatchEvent(new CustomEvent("replacing", { bubbles: true, detail: fresh }));
  old.replaceWith(fresh);
}

function morphChildren(old, fresh) {
  const idOf = (node) => (isElement(node) && (node.getAttribute("id") ?? node.getAttribute("name"))) || "";
  const unmatched = Map.groupBy(
    [...old.childNodes].filter((node) => !isLocal(node)),
    (node) => `${node.nodeName}#${idOf(node)}`,
  );
  const pairs = [...fresh.childNodes].map((node) => [unmatched.get(`${node.nodeName}#${idOf(node)}`)?.shift(), node]);
  for (const gone of [...unmatched.values()].flat()) if (!holdsTyping(gone)) gone.remove();

  let next = old.firstChild;
  const matched = new Set(pairs.map(([match]) => match));
  for (const [match, node] of pairs) {
    while (next && !matched.has(next)) next = next.nextSibling;
    // Moving an element would take the focus from it, so the others move around it.
    if (match && (match === next || match.contains(document.activeElement))) next = match.nextSibling;
    else old.insertBefore(match ?? node, next);
    if (match) morph(match, node);
  }
}
