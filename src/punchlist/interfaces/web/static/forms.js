// Sends forms without leaving the page. A refusal shows in the form, which keeps its text.

import { showClashes } from "./clashes.js";
import { noteTyping, save } from "./drafts.js";
import { checks, refresh } from "./live.js";
import { toast, toastOnNextPage } from "./toasts.js";

function say(form, kind, text) {
  form.querySelector(".outcome")?.remove();
  if (!text) return;
  const line = Object.assign(document.createElement("p"), { className: `outcome ${kind}`, textContent: text });
  line.role = kind === "problem" ? "alert" : null;
  line.toggleAttribute("data-local");
  form.append(line);
  return line;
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

// Shows the controls that answer a refusal of this kind, and hides the others.
function offerWaysOn(form, code) {
  for (const way of form.querySelectorAll("[data-after]")) {
    way.hidden = way.dataset.after !== code;
    for (const field of way.querySelectorAll("input")) field.disabled = way.hidden;
    if (!way.hidden) way.querySelector("input")?.focus();
  }
}

// Brings the page up to date, and binds the form to what that shows.
async function rebind(form) {
  form.toggleAttribute("data-rebinding", true);
  await refresh().catch(() => {}); // a lost connection is shown by the page itself
  form.removeAttribute("data-rebinding");
  save(form);
}

async function refuse(form, { code, message, theirs = {} }) {
  const hasClashes = showClashes(form, theirs);
  if (!hasClashes && ["changed_meanwhile", "work_changed"].includes(code)) await rebind(form);
  offerWaysOn(form, code);
  if (form.isConnected) say(form, "problem", message).scrollIntoView({ block: "nearest" });
  else toast(message, { lasting: true });
}

// After an action, the form may have moved or gone. The keyboard then goes on from there, or from the next one.
function keepFocus(ids) {
  if (document.activeElement !== document.body && document.activeElement.checkVisibility()) return;
  const form = ids.map((id) => document.getElementById(id)).find(Boolean);
  (form?.querySelector("summary") ?? form?.querySelector("textarea, a, button"))?.focus({ preventScroll: true });
}

// Gives whether it was done.
async function submit(form, button) {
  for (const other of form.dataset.sendsFirst ? document.querySelectorAll(form.dataset.sendsFirst) : []) {
    if (holdsText(other) && !(await submit(other))) return false;
  }
  const forms = [...document.querySelectorAll("main form[id]")];
  const onward = forms.slice(Math.max(forms.indexOf(form), 0)).map(({ id }) => id);
  form.ariaBusy = "true";
  const { error, message, location: next, html } = await send(form, button);
  form.ariaBusy = null;
  form.querySelector(".menu[open]")?.removeAttribute("open");
  say(form);
  if (error) {
    await refuse(form, error);
  } else if (html) {
    form.querySelector(".result").innerHTML = html;
    form.querySelector(".result").scrollIntoView({ block: "nearest" });
  } else if (next) {
    toastOnNextPage(message);
    form.reset();
    location.assign(next);
  } else {
    toast(message);
    form.reset();
    offerWaysOn(form);
    await rebind(form);
  }
  keepFocus(onward);
  return !error;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (!form.ariaBusy) submit(form, event.submitter);
});

document.addEventListener("input", ({ target }) => {
  if (!target.form) return;
  noteTyping(target);
  // These were made from the form as it was.
  target.form.querySelector(".result")?.replaceChildren();
  if (target.form.querySelector("[data-after=not_confirmed]:not([hidden])")) {
    offerWaysOn(target.form);
    say(target.form);
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.method === "get" && target.matches("select, [type=checkbox]")) target.form.requestSubmit();
});

// An open menu closes at a click anywhere else.
document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});
