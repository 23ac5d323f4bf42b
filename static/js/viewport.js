// What part of the graph the canvas shows. Until the user pans, zooms or clicks, the graph is
// fitted automatically. After that, the view is anchored to a node, and saved in the URL's fragment.
import { drawPins } from "./pins.js";

const MIN_SCALE = 0.004, MAX_SCALE = 3, MAX_FIT_SCALE = 1.1;
// Below this, names cannot be read, so only the most important part of the graph is shown.
const MIN_FIT_SCALE = 0.7;
const MIN_LABEL_SCALE = 0.3, PINNED_BELOW = 0.45, NEAR = 40, MARGIN = 14;

export const canvas = () => document.getElementById("canvas");
const drawnMarkup = new WeakMap();
const resizes = new ResizeObserver(resized);
let shown, view, room, drawing, card, before, saving, drawnUrl;
let boxes = new Map();
let moved = false;
let seekSelected = false;

function measure() {
  drawing = { width: Number(canvas().dataset.width), height: Number(canvas().dataset.height) };
  const { width, height } = canvas().querySelector(".card");
  card = { width: width.baseVal.value, height: height.baseVal.value };
  boxes = new Map();
  for (const element of canvas().querySelectorAll(".node, .fold")) {
    const { e: x, f: y } = element.transform.baseVal[0].matrix;
    const labels = element.querySelector(".deferred");
    boxes.set(element.id, { id: element.id, parent: element.dataset.parent, element, labels, x, y });
  }
  // On a phone, the canvas is only as high as a small tree needs. A live update leaves it as it is.
  if (before?.url !== location.search) canvas().style.setProperty("--drawn", `${Math.max(drawing.height * MIN_FIT_SCALE + 70, 190)}px`);
  room = { width: canvas().clientWidth, height: canvas().clientHeight };
}

const find = (selector) => boxes.get(canvas().querySelector(selector)?.id.replace(/-toggle$/, ""));

function edges({ x, y }, { width, height } = card) {
  const left = view.x + x * view.k, top = view.y + y * view.k;
  return { left, top, right: left + width * view.k, bottom: top + height * view.k };
}

const reaches = ({ left, top, right, bottom }, by) => right > -by && bottom > -by && left < room.width + by && top < room.height + by;
const isInside = ({ left, top, right, bottom }) => left >= 0 && top >= 0 && right <= room.width && bottom <= room.height;
const isVisible = (box) => reaches(edges(box), -MARGIN);
const allFits = () => isInside(edges({ x: 0, y: 0 }, drawing));

function draw() {
  document.getElementById("viewport").style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.k})`;
  // Text is slow to draw, so in a large graph only the nodes in or near the view have text.
  for (const box of boxes.values()) {
    if (!box.labels) continue;
    const markup = view.k > MIN_LABEL_SCALE && reaches(edges(box), NEAR * view.k) ? box.labels.dataset.markup : "";
    if (markup !== (drawnMarkup.get(box.labels) ?? "")) box.labels.innerHTML = markup;
    drawnMarkup.set(box.labels, markup);
  }
  const far = document.documentElement.classList.toggle("zoomed-out", view.k < PINNED_BELOW);
  const troubled = far ? canvas().querySelectorAll(".node:is(.failing, .missing, .culprit)") : [];
  drawPins([...troubled].map((node) => [node, edges(boxes.get(node.id))]).filter(([, at]) => reaches(at, 0)), room);
}

function fitted(smallest) {
  const whole = Math.min((room.width - MARGIN) / drawing.width, (room.height - MARGIN) / drawing.height, MAX_FIT_SCALE);
  // Only a part of a crowded graph is shown anyway, and at full size that part has less text to draw.
  const k = whole < smallest && canvas().matches(".crowded") ? 1 : Math.max(whole, smallest);
  const { x, y } = find(".node.selected") ?? find(".node.culprit") ?? find(".node");
  const place = (space, size, centre) =>
    size * k <= space ? (space - size * k) / 2 : Math.min(0, Math.max(space - size * k, space / 2 - centre * k));
  return { k, x: place(room.width, drawing.width, x + card.width / 2), y: place(room.height, drawing.height, y + card.height / 2) };
}

function moveTo(next, chosen = true) {
  view = next;
  moved = chosen;
  draw();
  clearTimeout(saving);
  saving = setTimeout(save, 200);
}

function save() {
  if (!canvas()) return;
  const [box] = nearestFirst(), { left, top } = edges(box);
  const fragment = moved ? `#zoom=${view.k.toPrecision(4)},${left.toFixed(1)},${top.toFixed(1)},${box.id}` : "";
  if (moved || location.hash.startsWith("#zoom=")) history.replaceState(null, "", location.pathname + location.search + fragment);
}

/** Without a node's id, the numbers are the offset of the whole graph. */
function restore() {
  const [scale, left, top, id] = (location.hash.match(/^#zoom=(.*)/)?.[1] ?? "").split(",");
  const k = Math.min(Number(scale), MAX_SCALE), box = id ? boxes.get(id) : { x: 0, y: 0 };
  moved = Boolean(box) && k >= MIN_SCALE && Number.isFinite(left - top);
  view = moved ? { k, x: left - box.x * k, y: top - box.y * k } : fitted(MIN_FIT_SCALE);
  if (moved && ![...boxes.values()].some(isVisible)) view = centredOn(id ? box : nearestFirst()[0], view.k);
}

export const pan = (dx, dy) => moveTo({ ...view, x: view.x + dx, y: view.y + dy });

export function zoom(factor, around) {
  const frame = canvas().getBoundingClientRect();
  const x = around ? around.clientX - frame.left : frame.width / 2;
  const y = around ? around.clientY - frame.top : frame.height / 2;
  const k = Math.min(MAX_SCALE, Math.max(MIN_SCALE, view.k * factor));
  moveTo({ k, x: x - ((x - view.x) * k) / view.k, y: y - ((y - view.y) * k) / view.k });
}

export function fit() {
  const whole = fitted(MIN_SCALE);
  moveTo(whole, whole.k < MIN_FIT_SCALE);
}

/** Pan just enough to show the whole of a node, a fold or a toggle's node. */
export function reveal(element) {
  const box = boxes.get(element.id.replace(/-toggle$/, ""));
  if (!box || before || isInside(edges(box))) return;
  const { left, top, right, bottom } = edges(box);
  const shift = (low, high, space) => Math.max(0, MARGIN - low) || Math.min(0, space - MARGIN - high);
  pan(shift(left, right, room.width), shift(top, bottom, room.height));
}

/** The user has chosen a node somewhere else on the page, so the next update brings it into view. */
export function showSelectedNext() {
  seekSelected = true;
}

function centredOn(box, k) {
  // The lower part of the canvas can be below the window.
  const above = innerHeight - canvas().getBoundingClientRect().top;
  const height = Math.min(room.height, Math.max(above, 2 * card.height));
  return { k, x: room.width / 2 - (box.x + card.width / 2) * k, y: height / 2 - (box.y + card.height / 2) * k };
}

function show(box) {
  const tiny = view.k < PINNED_BELOW;
  moveTo(tiny || !isInside(edges(box)) ? centredOn(box, tiny ? 1 : view.k) : view);
  box.element.scrollIntoView({ block: "nearest" });
}

function nearestFirst() {
  const distance = ({ left, top, right, bottom }) => Math.hypot(left + right - room.width, top + bottom - room.height);
  return [...boxes.values()].map((box) => [distance(edges(box)), box]).sort(([a], [b]) => a - b).map(([, box]) => box);
}

function notePlace() {
  const seen = (selectors) => selectors.map(find).filter((box) => box && isVisible(box));
  const used = seen(["g:focus-visible", "g[role]:hover", "g:focus"]), near = nearestFirst();
  const anchors = [...used, ...seen([".node.selected"]), ...near.filter(isVisible)];
  return {
    boxes,
    drawing,
    used: used.length > 0,
    anchors: anchors.length ? anchors : near.slice(0, 1),
    inside: new Set(anchors.filter((box) => isInside(edges(box)))),
    fitted: allFits(),
    focused: find("g:focus"),
    selected: find(".node.selected")?.id,
    culprit: find(".node.culprit")?.id,
    frame: canvas().getBoundingClientRect(),
    url: drawnUrl,
  };
}

/** The box that replaces one: an opened fold's first node, or the fold or ancestor that hides a node. */
function successor(gone, old) {
  const isFold = gone.id.endsWith("-fold");
  let found = isFold && [...boxes.values()].find((box) => box.parent === gone.parent && !old.has(box.id));
  for (let id = gone.parent; id && !found; id = old.get(id)?.parent) found = boxes.get(`${id}-fold`) ?? boxes.get(id);
  return found || find(".node");
}

function keepPlace(was) {
  const clicked = was.url !== location.search, [first] = was.anchors;
  const reshaped = was.drawing.width !== drawing.width || was.drawing.height !== drawing.height;
  const opened = was.used && first.id.endsWith("-fold");
  const old = (!opened && was.anchors.find(({ id }) => boxes.has(id))) || first;
  const box = boxes.get(old.id) ?? successor(old, was.boxes);
  // The verdict above may have grown or shrunk.
  const frame = () => canvas().getBoundingClientRect();
  if (was.used && (clicked || scrollY)) scrollBy(0, frame().top - was.frame.top);
  const x = view.x + (old.x - box.x) * view.k - (frame().left - was.frame.left);
  const y = view.y + (old.y - box.y) * view.k - (frame().top - was.frame.top);
  view = { k: view.k, x, y };
  moved ||= was.used && clicked;
  const culprit = find(".node.culprit");
  const outgrown = was.fitted ? !allFits() : culprit && culprit.id !== was.culprit && !isVisible(culprit);
  if (!moved && !was.used && ((clicked && reshaped) || outgrown)) view = fitted(MIN_FIT_SCALE);
  else if (was.inside.has(old) || !isVisible(box)) reveal(box.element);
  if (was.focused && !boxes.has(was.focused.id) && document.activeElement === document.body) {
    successor(was.focused, was.boxes).element.focus({ preventScroll: true });
  }
}

function resized() {
  if (!canvas() || before || (room.width === canvas().clientWidth && room.height === canvas().clientHeight)) return;
  const selected = find(".node.selected"), wasInside = selected && isInside(edges(selected));
  room = { width: canvas().clientWidth, height: canvas().clientHeight };
  if (!moved) view = fitted(MIN_FIT_SCALE);
  else if (wasInside) reveal(selected.element);
  draw();
}

function afterUpdate() {
  const was = shown === canvas() && before, loading = drawnUrl === undefined, seek = seekSelected;
  shown = canvas();
  if (shown) measure();
  before = null;
  seekSelected = false;
  drawnUrl = location.search;
  if (!shown) return;
  resizes.observe(shown);
  if (was) keepPlace(was);
  else restore();
  const selected = find(".node.selected");
  if (selected && !loading && (seek || (selected.id !== was?.selected && !isVisible(selected)))) show(selected);
  else moveTo(view, moved);
  // The new URL still has the old fragment, which a quick reload would restore.
  if (was && was.url !== location.search) save();
}

document.addEventListener("page:morphing", ({ target }) => {
  if (shown && target.contains(shown)) before = notePlace();
});
document.addEventListener("page:updated", afterUpdate);
afterUpdate();
