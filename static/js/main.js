// Controls that every page shares. Each only edits the URL.
import "./canvas.js";
import "./impact.js";
import "./incident.js";
import "./live.js";
import "./search.js";
import "./sharing.js";
import "./sidebar.js";
import "./switcher.js";
import "./tree.js";
import { changeQuery, go, localiseTimes, on, refresh } from "./page.js";

const TYPING_PAUSE = 150;
let typing;

localiseTimes(document);
addEventListener("popstate", refresh);

on("click", "a[data-nav]", (link, event) => {
  if (event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  const url = new URL(link.href);
  url.hash ||= location.hash;
  go(url);
});

on("click", "[data-flag]", ({ dataset: { flag } }) => {
  changeQuery((query) => (query.has(flag) ? query.delete(flag) : query.set(flag, "1")));
});

/** The URL changes at once, so that a reply for the old URL cannot reset the fields. */
function applyFilters(form, delay, changed) {
  const url = new URL(location.href);
  const set = (name, value) => (value ? url.searchParams.set(name, value) : url.searchParams.delete(name));
  url.searchParams.delete("page");
  for (const { name, type, value } of form.elements) if (name && type !== "datetime-local") set(name, value);
  // A time is typed in the reader's time zone, and goes into the URL in UTC.
  if (changed?.type === "datetime-local") set(changed.name, new Date(changed.value).toJSON()?.replace(".000", ""));
  history.replaceState(null, "", url);
  clearTimeout(typing);
  typing = setTimeout(refresh, delay);
}

on("input", "form[data-filters]", (form, { target }) => applyFilters(form, TYPING_PAUSE, target));
on("submit", "form[data-filters]", (form, event) => {
  event.preventDefault();
  applyFilters(form, 0);
});

// On a phone, all filters but the first are behind a button.
on("click", "[data-more-filters]", () => document.documentElement.classList.toggle("filters-open"));

// The server sends the contents of a large <details> only if the URL says that it is open.
on("click", "details[data-open] > summary", ({ parentElement: { open, dataset } }) => {
  changeQuery((query) => (open ? query.delete("open", dataset.open) : query.append("open", dataset.open)), { replace: true });
});

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.dropdown[open]")) menu.open = menu === except;
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest(".popup") ? null : target.closest(".dropdown"));
  const { classList } = document.documentElement;
  if (target.closest("[data-menu]")) classList.toggle("menu-open");
  else if (!target.closest(".sidebar")) classList.remove("menu-open");
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());
