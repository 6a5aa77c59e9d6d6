// Keeps the page current. Asking often is cheap, and unlike a stream it holds none of a browser's few connections.

import { morph } from "./morph.js";
import { toast } from "./toasts.js";

const ASK_EVERY = 300; // milliseconds
const TICK_EVERY = 600; // for a page that shows what agents are doing, which is no change to the tasks
const AGE_LIMIT = 15_000; // time alone ends leases and deferrals

const page = document.getElementById("page");
const offline = document.getElementById("offline");
let version;
let hasLooked = false;
let refreshedAt = Date.now();
let refreshes = 0;
let applied = 0;

export let checks = {};

async function get(url, headers = {}) {
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(8000) });
  if (response.status === 401) throw new Error(await response.text(), { cause: "server" });
  if (response.status >= 500) throw new Error("The store cannot be reached. Trying again…", { cause: "server" });
  return response;
}

export async function refresh() {
  const turn = ++refreshes;
  const known = [...page.querySelectorAll("[data-part]")].map((part) => part.dataset.part);
  const response = await get(location.href, { "X-Known": known.join(" ") });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn < applied) return;
  applied = turn;
  if (response.redirected) return location.replace(response.url);
  refreshedAt = Date.now();
  document.title = fresh.title;
  morph(page, fresh.getElementById("page"));
  document.dispatchEvent(new Event("refreshed"));
}

async function look() {
  const response = await get(page.dataset.versionUrl);
  if (!response.ok) {
    version = undefined;
    return refresh(); // the page says why, such as that the settings are broken
  }
  const now = await response.json();
  checks = now.checks;
  if (!hasLooked && now.fault) toast(now.fault, { lasting: true }); // from before the page was opened
  hasLooked = true;
  showWarnings(now);
  const age = Date.now() - refreshedAt;
  if (now.version !== version || age > ("ticks" in page.dataset ? TICK_EVERY : AGE_LIMIT)) await refresh();
  version = now.version;
}

// Each warning shows once, also if it came while the next page was loading.
function showWarnings({ server, warnings }) {
  const latest = warnings.at(-1)?.[0] ?? 0;
  const shown = Number(sessionStorage.getItem(`warning ${server}`) ?? latest);
  for (const [number, text] of warnings) if (number > shown) toast(text, { lasting: true });
  sessionStorage.setItem(`warning ${server}`, latest);
}

export async function follow() {
  for (;;) {
    try {
      if (!document.hidden) await look();
      offline.hidden = true;
    } catch (error) {
      offline.textContent = error.cause === "server" ? error.message : "The connection is lost. Trying again…";
      offline.hidden = false;
    }
    await new Promise((resolve) => setTimeout(resolve, ASK_EVERY));
  }
}
