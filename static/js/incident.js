// The forms of an incident's page. They are sent with fetch, so an error does not lose the typed text.
import { on, refresh } from "./page.js";

on("submit", "form[data-action]", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  // A time is typed in the reader's time zone.
  if (body.get("until")) body.set("until", new Date(body.get("until")).toJSON() ?? "");
  const error = form.querySelector("[role=alert]");
  form.ariaBusy = "true";
  error.textContent = await send(form.getAttribute("action"), body);
  form.ariaBusy = null;
  if (error.textContent) return;
  form.reset();
  form.closest("details")?.removeAttribute("open");
  await refresh();
  // The update may have removed the button that had the focus.
  if (document.activeElement === document.body) document.getElementById("respond")?.focus({ preventScroll: true });
});

/** Returns the error message, or an empty string. */
async function send(url, body) {
  try {
    const headers = { "X-In-Place": "1" };
    const response = await fetch(url, { method: "POST", body, headers, redirect: "manual" });
    if (response.ok) return "";
    if (response.status === 401 || response.type === "opaqueredirect") return "Your session has ended. Sign in again in another tab.";
    const isText = response.headers.get("Content-Type")?.startsWith("text/plain");
    return isText ? await response.text() : `That failed with status ${response.status}. Try again.`;
  } catch {
    return "xpviz cannot be reached. Try again.";
  }
}

on("keydown", "form[data-action] textarea", ({ form }, { key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
});
