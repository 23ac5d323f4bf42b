// The sidebar's namespaces. A page includes the least healthy ones, and the rest are fetched on demand.
import { app, on, showLive } from "./page.js";

let request;
let showsAll = false;
const current = document.querySelector("#sidebar-namespaces [aria-current]")?.id;

const typed = () => document.getElementById("namespace-filter")?.value.trim().toLowerCase() ?? "";

async function fetchAll() {
  request?.abort();
  request = new AbortController();
  try {
    const response = await fetch(app().dataset.counts, { redirect: "manual", signal: request.signal });
    if (response.ok) await showLive(await response.text());
  } catch {
    // The next key cancelled the request, or the page is offline, which the badge shows.
  }
}

/** The socket sends one list for all pages, with the namespaces that do not fit marked as hidden. */
function filterNamespaces(fresh, complete) {
  const shown = document.getElementById("sidebar-namespaces");
  const list = fresh.getElementById("sidebar-namespaces");
  if (!shown || !list || !app().dataset.counts) return;
  const text = typed();
  if (!complete) return (text || showsAll) && list.replaceWith(shown.cloneNode(true));
  const inUse = shown.matches(":hover, :focus-within");
  for (const link of list.querySelectorAll("a")) {
    const listed = showsAll || !link.hidden || link.id === current || (inUse && document.getElementById(link.id));
    link.hidden = false;
    if (link.id === current) link.ariaCurrent = "page";
    if (!(text ? link.firstChild.textContent.toLowerCase().includes(text) : listed)) link.remove();
  }
  if (text || showsAll) list.querySelector("button")?.remove();
}

document.addEventListener("page:parsed", ({ detail: fresh }) => filterNamespaces(fresh, !fresh.getElementById("app")));
on("input", "#namespace-filter", fetchAll);
on("keydown", "#namespace-filter", async (_, { key }) => {
  if (key !== "Enter" || !typed()) return;
  await fetchAll();
  document.querySelector("#sidebar-namespaces a")?.click();
});
on("click", "#all-namespaces", async (button) => {
  const last = button.previousElementSibling;
  showsAll = true;
  await fetchAll();
  last?.nextElementSibling?.focus({ preventScroll: true });
});
