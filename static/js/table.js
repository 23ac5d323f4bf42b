// Keeping the reader's row in a tree's table while the page changes.
const table = () => document.getElementById("outline");
const rows = () => [...table().querySelectorAll("tbody tr")];
const top = (row) => row.getBoundingClientRect().top;

let before;
let drawnUrl = location.search;

function notePlace() {
  const all = rows(), edge = Math.max(top(table()), 0);
  const focused = table().querySelector("tbody tr:focus-within"), hovered = table().querySelector("tbody tr:hover");
  const used = [table().querySelector("tbody tr:has(:focus-visible)"), hovered].filter(Boolean);
  const first = table().scrollTop || top(table()) < 0 ? all.find((row) => top(row) >= edge) : null;
  return {
    ids: all.map(({ id }) => id),
    anchors: [...used, first].filter(Boolean).map((row) => [row.id, top(row)]),
    focused: focused?.id,
    selected: table().querySelector(".selected")?.id,
  };
}

/** The row that replaces one: the first row of an opened fold, or else the row at the same position. */
function successor(id, ids) {
  const all = rows(), old = new Set(ids);
  return document.getElementById(id) ?? all.find((row) => !old.has(row.id)) ?? all[Math.min(ids.indexOf(id), all.length - 1)];
}

function keepPlace({ ids, anchors, focused, selected }, clicked) {
  const [id, wanted] = anchors.find(([id]) => clicked || document.getElementById(id)) ?? [];
  if (id) {
    const row = successor(id, ids);
    table().scrollTop += top(row) - wanted;
    if (clicked || scrollY) scrollBy(0, top(row) - wanted);
  }
  if (focused && document.activeElement === document.body) {
    successor(focused, ids).querySelector("[data-select], [data-unfold]")?.focus({ preventScroll: true });
  }
  if (table().querySelector(".selected")?.id !== selected) showSelected();
}

const showSelected = () => table()?.querySelector(".selected [data-select]")?.scrollIntoView({ block: "nearest" });

document.addEventListener("page:morphing", ({ target }) => {
  if (table() && target.contains(table())) before = notePlace();
});
document.addEventListener("page:updated", () => {
  if (before && table()) keepPlace(before, drawnUrl !== location.search);
  before = null;
  drawnUrl = location.search;
});
showSelected();
