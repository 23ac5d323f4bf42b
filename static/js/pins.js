// Labels for the failing nodes of a graph that is zoomed out too far to read.
const WIDTH = 240, HEIGHT = 26;

function pinFor(node) {
  const pin = document.getElementById(`${node.id}-pin`) ?? document.createElement("button");
  pin.id = `${node.id}-pin`;
  pin.className = `pin ${node.dataset.health}`;
  pin.dataset.select = node.dataset.select;
  return pin;
}

/** A title starts with "Kind.group name,". */
const label = (node) => node.firstChild.textContent.split(",")[0].replace(/^(\w+)\S*/, "$1");

/** `nodes` pairs each node with its edges on the canvas. Those that are close together share a pin. */
export function drawPins(nodes, room) {
  const groups = [];
  for (const [node, { left, right, top, bottom }] of nodes) {
    const flipped = left > room.width - right && right + WIDTH > room.width;
    const x = flipped ? left - 4 - WIDTH : right + 4;
    const y = Math.max(0, Math.min((top + bottom - HEIGHT) / 2, room.height - HEIGHT));
    const near = groups.find((group) => Math.abs(group.x - x) < WIDTH && Math.abs(group.y - y) < HEIGHT);
    if (near) near.more++;
    else groups.push({ node, x, y, flipped, more: 0 });
  }
  const layer = document.getElementById("pins");
  const pins = groups.map(({ node, x, y, flipped, more }) => {
    const pin = pinFor(node);
    pin.textContent = more ? `${more + 1} in trouble here` : label(node);
    Object.assign(pin.style, { left: `${x}px`, top: `${y}px`, translate: flipped ? `calc(${WIDTH}px - 100%)` : "" });
    return pin;
  });
  for (const pin of [...layer.children]) if (!pins.includes(pin)) pin.remove();
  layer.append(...pins.filter((pin) => !pin.isConnected));
}
