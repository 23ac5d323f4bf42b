// Suggestions under the search box, which the "/" key focuses.
import { moveFocus } from "./query.js";

const form = document.getElementById("search");
const box = form.elements.q;
const list = document.getElementById("suggestions");
let request;

async function suggest() {
  request?.abort();
  request = new AbortController();
  if (!box.value.trim()) return void (list.hidden = true);
  try {
    const query = new URLSearchParams({ q: box.value, suggest: 1 });
    const response = await fetch(`${form.action}?${query}`, { signal: request.signal });
    list.innerHTML = response.ok ? await response.text() : "";
    list.hidden = !response.ok || !form.contains(document.activeElement);
  } catch {
    // The next key cancelled the request, or the page is offline, which the badge shows.
  }
}

box.addEventListener("input", suggest);
box.addEventListener("focus", () => list.hidden && suggest());
// Safari does not focus a clicked link, so the list would close before the click.
list.addEventListener("mousedown", (event) => event.preventDefault());
form.addEventListener("focusout", ({ relatedTarget }) => (list.hidden ||= !form.contains(relatedTarget)));

form.addEventListener("keydown", (event) => {
  if (!list.hidden) moveFocus(event, [box, ...list.querySelectorAll("a")]);
  if (event.key === "Escape") {
    event.stopPropagation();
    document.activeElement.blur();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input[type=search], textarea")) return;
  event.preventDefault();
  const target = document.querySelector("#query input") ?? box;
  target.focus();
  target.select();
});
