// The drawer: opening and closing it, where the focus goes, and its width.
import { changeQuery, on } from "./page.js";
import { showSelectedNext } from "./viewport.js";

const KEY_STEP = 40;
const drawer = () => document.getElementById("drawer");
const grip = () => document.getElementById("grip");
const selectorFor = (id) => `[data-select="${CSS.escape(id)}"]`;

let opener;
let focusNext = false;

function opening(element) {
  focusNext = true;
  if (!element.closest("#drawer")) opener = element;
  if (!element.closest("#graph")) showSelectedNext();
}

on("click", "[data-opens]", opening);
on("click", "[data-select]", (element) => {
  const id = element.dataset.select;
  opening(element);
  changeQuery((query) => {
    query.set("node", id);
    // It may be under a collapsed node.
    if (!document.querySelector(`#stage ${selectorFor(id)}`)) query.delete("collapse");
  });
});

function close() {
  if (!drawer()) return;
  const node = document.querySelector(`#stage ${selectorFor(drawer().dataset.node)}`);
  const fromElsewhere = opener?.checkVisibility() && !opener.closest("#stage");
  (fromElsewhere ? opener : (node ?? document.querySelector("#canvas, #view-graph")))?.focus({ preventScroll: true });
  opener = null;
  changeQuery((query) => ["node", "tab"].forEach((name) => query.delete(name)));
}

on("click", "[data-deselect]", close);
// Runs before the menus close, so that Escape closes a menu or the drawer, but not both.
addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && !target.closest?.("#search") && !document.querySelector(".dropdown[open]")) close();
}, true);

function setWidth(width) {
  document.documentElement.style.setProperty("--drawer", width ? `${width}px` : "");
  if (!drawer()) return;
  grip().ariaValueMax = innerWidth;
  grip().ariaValueNow = drawer().offsetWidth;
}

/** The stylesheet limits the width. Without an argument, the default width is restored. */
function resize(width) {
  setWidth(width);
  try {
    localStorage.setItem("drawer-width", drawer().offsetWidth);
  } catch {
    // Storage is turned off; the width then lasts for this page.
  }
}

on("pointerdown", "#grip", (element, event) => {
  event.preventDefault();
  element.setPointerCapture(event.pointerId);
});
on("pointermove", "#grip", (element, { pointerId, clientX }) => {
  if (element.hasPointerCapture(pointerId)) resize(Math.max(1, document.documentElement.clientWidth - clientX));
});
on("dblclick", "#grip", () => resize());
on("keydown", "#grip", (_, event) => {
  const now = drawer().offsetWidth;
  const width = { ArrowLeft: now + KEY_STEP, ArrowRight: now - KEY_STEP, Home: 1, End: innerWidth }[event.key];
  if (!width) return;
  event.preventDefault();
  resize(width);
});

const keepWidth = () => setWidth(parseInt(document.documentElement.style.getPropertyValue("--drawer")));

document.addEventListener("page:updated", keepWidth);
document.addEventListener("page:fetched", () => {
  if (focusNext) drawer()?.focus({ preventScroll: true });
  focusNext = false;
});
try {
  setWidth(parseInt(localStorage.getItem("drawer-width")));
} catch {
  keepWidth();
}
