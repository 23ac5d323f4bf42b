// Keeping the reader's place while the page changes. It needs only an id on each item of a list.

// Lists that are sorted by something that changes. A timeline and a tree keep the server's order.
const ITEM = "main :is(article, li, tr, a)[id]:not(ol > *, #stage *, svg *, .heading *, .segments *), .namespaces > a";
// The pointer is ignored when there has been no input for this long.
const IDLE_TIMEOUT = 60_000;

let pressed;
let usesKeyboard = false;
let lastInput = -Infinity;

for (const type of ["pointermove", "pointerdown", "wheel", "keydown"]) {
  addEventListener(type, ({ target }) => {
    lastInput = performance.now();
    usesKeyboard = type === "keydown";
    if (type.endsWith("down")) pressed = target;
  }, { capture: true, passive: true });
}

const top = (element) => element.getBoundingClientRect().top;

function isOnScreen(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  return height > 0 && bottom > 0 && top < innerHeight;
}

/** The hovered element and the focused one. The one that was used last comes first. */
function elementsInUse(part) {
  const hovered = performance.now() - lastInput < IDLE_TIMEOUT && [...part.querySelectorAll(":hover")].at(-1);
  const found = usesKeyboard ? [document.activeElement, hovered] : [hovered, document.activeElement];
  return found.filter((element) => element && part.contains(element) && isOnScreen(element));
}

/** Without a pointer, assume that the reader looks at an item in the upper half of the window. */
function probablyRead(part) {
  if (!scrollY) return [];
  const distance = (element) => Math.abs(top(element) - innerHeight / 4);
  const nearest = (selector) => [...part.querySelectorAll(selector)].filter(isOnScreen).sort((a, b) => distance(a) - distance(b));
  return [...nearest(`:is(${ITEM}, ol > [id]):is(main *)`), ...nearest("main [id]:not(svg *)")];
}

/** Reorder `fresh` so that the items on screen keep their order. Returns true if it changed `fresh`. */
export function holdOrder(part, fresh) {
  const inUse = elementsInUse(part);
  const byId = new Map([...fresh.querySelectorAll(ITEM)].map((item) => [item.id, item]));
  const anchor = [...inUse, ...probablyRead(part)][0];
  let held = false;
  for (const list of new Set([...part.querySelectorAll(ITEM)].map((item) => item.parentElement))) {
    const inSidebar = list.matches(".namespaces");
    if (!inUse.some((element) => list.contains(element)) && (inSidebar || !scrollY)) continue;
    const items = [...list.children].filter((item) => item.matches(ITEM));
    const seen = inSidebar ? items : items.filter(isOnScreen);
    const freshList = seen.map(({ id }) => byId.get(id)?.parentElement).find(Boolean);
    if (!freshList) continue;
    const wanted = [...freshList.children].filter(({ id }) => byId.has(id));
    const kept = seen.flatMap((item) => {
      if (byId.has(item.id)) return wanted.filter(({ id }) => id === item.id);
      // Only a live update keeps a removed item, because a fetch can follow a loss of permissions.
      return list.matches("[data-paged]") && part.matches("[data-live]") ? [staleCopy(item)] : [];
    });
    const others = wanted.filter((item) => !kept.includes(item));
    // Scrolling can compensate for new items above in only one list, and never in the sidebar.
    const room = !inSidebar && list.contains(anchor) ? Infinity : items.indexOf(seen[0]);
    const start = Math.min(insertionIndex(others, kept, wanted), room);
    const order = others.toSpliced(start, 0, ...kept);
    if (ids(order) !== ids(wanted)) {
      const end = wanted.at(-1).nextSibling;
      for (const item of order) freshList.insertBefore(item, end);
      held = true;
    }
    if (list.matches(".cards") && ids(order) !== ids(list.children)) {
      holdRows(kept);
      held = true;
    }
  }
  return held;
}

const ids = (items) => [...items].map(({ id }) => id).join(" ");

/** Cards wrap into rows, so one more card above would move each of these sideways. */
function holdRows(cards) {
  const rows = cards.map(({ id }) => top(document.getElementById(id)));
  const rowBreak = () => Object.assign(document.createElement("div"), { className: "row-break" });
  cards.forEach((card, index) => rows[index] !== rows[index - 1] && card.before(rowBreak()));
  cards.at(-1).after(rowBreak());
}

/** How many of the `others` come before most of the `kept`. */
function insertionIndex(others, kept, wanted) {
  const positions = kept.map((item) => wanted.indexOf(item)).filter((at) => at >= 0).sort((a, b) => a - b);
  const middle = positions[Math.floor(positions.length / 2)];
  return others.filter((item) => wanted.indexOf(item) < middle).length;
}

/** An item that moved to another page stays while it is on screen, marked as outdated. */
function staleCopy(item) {
  const copy = item.cloneNode(true);
  copy.dataset.gone = "No longer on this page, and not updated";
  return copy;
}

/** Returns a function that scrolls the element in use back to its current position. */
export function notePlace(part, afterClick) {
  const elements = afterClick ? [pressed] : [...elementsInUse(part), ...probablyRead(part)];
  const places = elements
    .filter((element) => element?.isConnected && element.closest?.("main") && !(afterClick && element.closest("#stage")))
    .map((element) => (!afterClick && (element.closest("#stage") ?? element.closest(`${ITEM}, ol > [id]`))) || element.closest("[id]:not(svg *)"))
    .filter((element) => element.id !== "main" && (afterClick || scrollY || element.matches(`${ITEM}, ol > *`)))
    .map((element) => [element.id, top(element)]);
  pressed = afterClick ? null : pressed;
  return () => {
    const [id, before] = places.find(([id]) => document.getElementById(id)?.getClientRects().length) ?? [];
    const wanted = scrollY + (id ? top(document.getElementById(id)) - before : 0);
    // A short page cannot be scrolled that far.
    document.body.style.minHeight = id && !afterClick && wanted > 0 ? `${wanted + innerHeight}px` : "";
    if (Math.abs(wanted - scrollY) >= 1) scrollTo(scrollX, wanted);
  };
}
