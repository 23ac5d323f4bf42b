// The filter of the cluster switcher, for installations with many clusters.
import { on } from "./page.js";

const links = () => [...document.querySelectorAll("#switcher [data-cluster]")];

function narrow({ value }) {
  const wanted = value.trim().toLowerCase();
  // Live updates keep an inline style, but would remove a class.
  for (const link of links()) link.style.display = link.dataset.cluster.toLowerCase().includes(wanted) ? "" : "none";
}

on("input", "#switcher-filter", narrow);
on("keydown", "#switcher-filter", (_, { key }) => key === "Enter" && links().find((link) => !link.style.display)?.click());
document.addEventListener("toggle", ({ target }) => {
  const box = target.id === "switcher" && target.open && document.getElementById("switcher-filter");
  if (!box) return;
  box.value = "";
  narrow(box);
  box.focus();
}, true);
