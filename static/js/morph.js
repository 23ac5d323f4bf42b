// Morphing a fresh copy of the page into the one that is shown.
let unchanged = new Set();

htmx.registerExtension("unchanged", { htmx_before_morph_node: (element) => !unchanged.has(element) });

/** Empty the elements that have not changed, so that the morph skips them. */
function prune(fresh) {
  for (const child of fresh.children) {
    const shown = child.id && document.getElementById(child.id);
    if (shown && shown.isEqualNode(child)) {
      unchanged.add(shown);
      child.replaceChildren();
    } else {
      prune(child);
    }
  }
}

export async function morph(shown, fresh) {
  const focused = document.activeElement;
  shown.dispatchEvent(new Event("page:morphing", { bubbles: true }));
  unchanged = new Set();
  prune(fresh);
  await htmx.swap({ text: fresh.outerHTML, target: shown, swap: "outerMorph", sourceElement: shown });
  // Moving an element, as when a list is sorted, makes it lose the focus.
  if (focused?.isConnected && document.activeElement === document.body) focused.focus({ preventScroll: true });
}
