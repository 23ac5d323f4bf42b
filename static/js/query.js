// The Resources page: suggestions under its query box, and the menus that choose a column.
import { go, on } from "./page.js";

const TYPING_PAUSE = 120;
let request, pause;

const form = () => document.getElementById("query");
const box = () => form().elements.q;
const terms = () => document.getElementById("terms");

/** The page's URL, with other parameters. The address bar may have an older form of it. */
function pageUrl(parameters) {
  const url = new URL(form().dataset.url, location.href);
  for (const [name, value] of Object.entries(parameters)) value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
  return url;
}

function cancel() {
  clearTimeout(pause);
  request?.abort();
}

function fill(list, parameters, done) {
  cancel();
  pause = setTimeout(async () => {
    request = new AbortController();
    try {
      const response = await fetch(pageUrl(parameters), { signal: request.signal });
      list.innerHTML = response.ok ? await response.text() : "";
      done?.();
    } catch {
      // The next key cancelled the request, or the page is offline, which the badge shows.
    }
  }, TYPING_PAUSE);
}

/** The query before the cursor, and after the term that the cursor is in. */
function splitAtCursor() {
  const { value, selectionEnd } = box();
  return [value.slice(0, selectionEnd), value.slice(selectionEnd).replace(/^\S*/, "")];
}

function suggest() {
  const [q, after] = splitAtCursor();
  fill(terms(), { suggest: "query", q, after }, () => {
    terms().hidden = !terms().children.length || document.activeElement !== box();
  });
}

function close() {
  cancel();
  terms().hidden = true;
}

function choose({ dataset: { before } }) {
  const after = splitAtCursor()[1];
  box().value = before + (before.endsWith(" ") ? after.trimStart() : after);
  box().focus();
  box().setSelectionRange(before.length, before.length);
  close();
  suggest();
}

/** Move the focus among `stops` with the up and down arrow keys. */
export function moveFocus(event, stops) {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  stops.at((stops.indexOf(document.activeElement) + by) % stops.length).focus();
}

on("input", "#query input", suggest);
on("click", "#query input", suggest);
on("click", "#terms button", choose);
// Safari does not focus a clicked button, so the list would close before the click.
on("mousedown", "#terms", (_, event) => event.preventDefault());
on("focusout", "#query-box", (part, { relatedTarget }) => part.contains(relatedTarget) || close());

on("keydown", "#query-box", (_, event) => {
  if (terms().hidden) return void (event.key === "ArrowDown" && suggest());
  moveFocus(event, [box(), ...terms().children]);
  if (event.key === "Escape") {
    // The browser would empty the box.
    event.preventDefault();
    box().focus();
    close();
  } else if (event.target !== box() && (event.key === "Backspace" || /^\S$/.test(event.key))) {
    box().focus();
  }
});

on("submit", "#query", (_, event) => {
  event.preventDefault();
  close();
  go(pageUrl({ q: box().value.trim() }));
});

function offerColumns(picker) {
  const input = picker.querySelector("input");
  fill(input.nextElementSibling, { suggest: picker.dataset.picker, typed: input.value });
}

on("input", "[data-picker]", offerColumns);
on("click", "[data-picker]:not([open]) > summary", ({ parentElement: picker }) => {
  offerColumns(picker);
  requestAnimationFrame(() => picker.querySelector("input").focus());
});
on("click", "[data-picker] a", (link) => {
  const picker = link.closest("details");
  picker.open = false;
  picker.querySelector("input").value = "";
  picker.querySelector("summary").focus();
});
on("keydown", "[data-picker][open]", (picker, event) => {
  moveFocus(event, [...picker.querySelectorAll("input, a")]);
  if (event.key === "Enter" && event.target.matches("input")) {
    event.preventDefault();
    picker.querySelector("a")?.click();
  }
});

// Only a new query replaces the box's text, so that a live update leaves what is being typed.
let shownQuery = form()?.dataset.query;
document.addEventListener("page:updated", () => {
  const query = form()?.dataset.query;
  if (query !== undefined && query !== shownQuery) box().value = shownQuery = query;
});
