// The tree page's controls: folding, and dragging through time.
import "./drawer.js";
import "./table.js";
import { changeQuery, on } from "./page.js";

const SCRUB_STEPS = 200;

on("click", "[data-unfold]", ({ dataset }) => changeQuery((query) => query.append("unfold", dataset.unfold)));
on("click", "[data-collapse]", ({ dataset: { collapse: id } }) => {
  changeQuery((query) => (query.has("collapse", id) ? query.delete("collapse", id) : query.append("collapse", id)));
});

// SVG has no buttons of its own.
on("keydown", 'svg [role="button"]', (element, event) => {
  if (event.key !== "Enter" && event.key !== " ") return;
  event.preventDefault();
  element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
});

function showMoment(scrubber) {
  const isNow = scrubber.max - scrubber.value < (scrubber.max - scrubber.min) / 1000;
  const moment = new Date(scrubber.value * 1000).toISOString();
  const range = document.querySelector(".ranges [aria-current]").textContent;
  changeQuery(
    (query) => {
      // Otherwise the range would follow the moment, and shift under the pointer.
      query.set("range", range);
      isNow ? query.delete("at") : query.set("at", moment);
    },
    { replace: new URLSearchParams(location.search).has("at") },
  );
}

on("input", "#scrubber", showMoment);
on("keydown", "#scrubber", (scrubber, event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  scrubber.valueAsNumber += (direction * (scrubber.max - scrubber.min)) / SCRUB_STEPS;
  showMoment(scrubber);
});
// Updates skip an input that has the focus.
on("pointerup", "#scrubber", (scrubber) => scrubber.blur());
