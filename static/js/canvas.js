// Panning and zooming by mouse, keyboard and touch.
import { on } from "./page.js";
import { canvas, fit, pan, reveal, zoom } from "./viewport.js";

const KEY_STEP = 60, DRAG_THRESHOLD = 4;

const pointers = new Map();
let dragged = 0;

const actions = { in: () => zoom(1.25), out: () => zoom(0.8), fit };
const keys = {
  "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.fit,
  ArrowLeft: () => pan(KEY_STEP, 0), ArrowRight: () => pan(-KEY_STEP, 0),
  ArrowUp: () => pan(0, KEY_STEP), ArrowDown: () => pan(0, -KEY_STEP),
};

on("click", "[data-zoom]", ({ dataset }) => actions[dataset.zoom]());
on("keydown", "#canvas", (_, event) => {
  if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
});

// Tabbing to a node that is out of view pans to it.
on("focusin", '#graph [role="button"]:focus-visible', reveal);

on("pointerdown", "#graph", (_, event) => {
  if (event.button === 0) pointers.set(event.pointerId, event);
  dragged = 0;
});
addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  pointers.set(event.pointerId, event);
  const dx = event.clientX - last.clientX, dy = event.clientY - last.clientY;
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  const distanceTo = (pointer) => Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY) || 1;
  dragged += Math.hypot(dx, dy);
  if (other) zoom(distanceTo(event) / distanceTo(last), other);
  else if (dragged > DRAG_THRESHOLD) pan(dx, dy);
});
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
// The click that ends a drag selects nothing.
addEventListener("click", (event) => {
  if (dragged > DRAG_THRESHOLD && event.target.closest("#graph")) event.stopPropagation();
  dragged = 0;
}, true);

function wheel(event) {
  event.preventDefault();
  const unit = event.deltaMode ? 16 : 1;
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY * unit)) / 120), event);
  else pan(-event.deltaX * unit, -event.deltaY * unit);
}

const listenForWheel = () => canvas()?.addEventListener("wheel", wheel, { passive: false });

document.addEventListener("page:updated", listenForWheel);
listenForWheel();
