// The page is a function of its URL. New HTML, whether fetched or sent over the socket, is morphed
// in, which leaves zoom, scroll, selection and focus where they were.
import { morph } from "./morph.js";
import { holdOrder, notePlace } from "./place.js";

// After one of these statuses, the viewer may no longer be allowed to see the page's content.
const REFUSALS = [403, 404, 503];

let running = false;
let again = false;
let refreshedAt = Date.now();
let shownUrl = location.pathname + location.search;

export const app = () => document.getElementById("app");
export const currentUrl = () => location.pathname + location.search;
export const isFetching = () => running;
export const age = () => Date.now() - refreshedAt;

export async function refresh() {
  again = true;
  if (running) return;
  running = true;
  try {
    while (again) {
      again = false;
      const started = performance.now();
      await fetchAndMorph();
      // While somebody types or drags, keep the server and this tab idle for half of the time.
      if (again) await new Promise((resume) => setTimeout(resume, performance.now() - started));
    }
    running = false;
    document.dispatchEvent(new Event("page:fetched"));
  } catch (error) {
    document.dispatchEvent(new CustomEvent("page:failed", { detail: error }));
  } finally {
    running = false;
  }
}

async function fetchAndMorph() {
  const asked = currentUrl();
  const response = await fetch(asked, { redirect: "manual", signal: AbortSignal.timeout(30_000) });
  // Only a navigation can follow the redirect to the login page.
  if (response.status === 401 || response.type === "opaqueredirect") return location.reload();
  const fresh = parse(await response.text());
  const content = fresh.getElementById("app");
  if (!content) {
    if (REFUSALS.includes(response.status)) showRefusal(response, fresh);
    throw new Error(`${response.status} from ${asked}`);
  }
  if (stylesheets(fresh) !== stylesheets(document)) return location.reload();
  prepare(fresh);
  const afterClick = asked !== shownUrl;
  shownUrl = asked;
  await showInPlace(app(), content, afterClick);
  if (asked === currentUrl()) resetFilters();
  document.title = fresh.title;
  refreshedAt = Date.now();
  document.dispatchEvent(new Event("page:updated"));
}

function prepare(fresh) {
  document.dispatchEvent(new CustomEvent("page:parsed", { detail: fresh }));
  localiseTimes(fresh);
}

/** Returns true if a list kept its old order, because the reader is using it. */
async function showInPlace(shown, fresh, afterClick = false) {
  const held = !afterClick && holdOrder(shown, fresh);
  if (shown.isEqualNode(fresh)) return held;
  const restore = shown.querySelector("main") && notePlace(shown, afterClick);
  await morph(shown, fresh);
  restore?.();
  return held;
}

/** After a user edits a field, changing its attributes no longer changes its value. */
function resetFilters() {
  for (const option of app().querySelectorAll("[data-filters] select:not(:focus) option")) option.selected = option.defaultSelected;
  for (const input of app().querySelectorAll("[data-filters] input:not(:focus)")) input.value = input.defaultValue;
}

/** Show HTML from the socket, which has only the parts marked `data-live`. Returns as `showInPlace` does. */
export async function showLive(html) {
  const fresh = parse(html);
  const content = fresh.getElementById("app");
  if (content) {
    if (stylesheets(fresh) !== stylesheets(document)) return location.reload();
    app().dataset.follow = content.dataset.follow;
    document.title = fresh.title;
  }
  prepare(fresh);
  let held = false;
  for (const part of fresh.querySelectorAll("[data-live]")) {
    const shown = document.getElementById(part.id);
    if (shown && (await showInPlace(shown, part))) held = true;
  }
  if (content) {
    resetFilters();
    document.dispatchEvent(new Event("page:updated"));
  }
  return held;
}

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

/** Shows an error reply that has no xpviz frame. The current frame stays, so the page can recover. */
function showRefusal({ status }, reply) {
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const panel = element("div", { className: "panel empty", id: "refusal" });
  panel.append(
    element("h1", { textContent: reply.querySelector("h1")?.textContent ?? `The server answered ${status}` }),
    element("p", { textContent: (reply.querySelector("p") ?? reply.body).textContent.slice(0, 400) }),
  );
  document.getElementById("main").replaceChildren(panel);
  for (const part of app().querySelectorAll("#sidebar-namespaces > *, .sidebar .pill, #sidebar-heading > *")) part.remove();
}

const stylesheets = (page) => [...page.querySelectorAll("link[rel=stylesheet]")].map((link) => link.getAttribute("href")).join();

const minutes = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const roughClock = new Intl.DateTimeFormat(undefined, minutes);
const clock = new Intl.DateTimeFormat(undefined, { ...minutes, second: "2-digit" });

export function localiseTimes(within) {
  for (const time of within.querySelectorAll("time[data-local]")) {
    time.textContent = (time.dataset.local === "minute" ? roughClock : clock).format(new Date(time.getAttribute("datetime")));
  }
  for (const input of within.querySelectorAll("input[data-time]")) {
    const time = new Date(input.dataset.time);
    input.defaultValue = new Date(time - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 19) ?? "";
  }
}

/** Change the view state in the query string. With `replace`, no history entry is added. */
export function changeQuery(edit, { replace = false } = {}) {
  const url = new URL(location.href);
  edit(url.searchParams);
  go(url, replace);
}

export function go(url, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  refresh();
}

/** Run `handle(element, event)` for events within anything that matches `selector`, now or later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}
