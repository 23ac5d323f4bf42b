// The paste box of a Composition's page. The pasted text is sent in one request, and is never stored.
import { on } from "./page.js";

on("submit", "form[data-impact]", async (form, event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  const result = document.getElementById("impact-result");
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  result.textContent = "Checking…";
  try {
    const response = await fetch(form.dataset.impact, {
      method: "POST",
      headers: { "Content-Type": "application/yaml" },
      body: form.querySelector("textarea").value,
      redirect: "manual",
    });
    const isHtml = response.headers.get("Content-Type")?.startsWith("text/html");
    if (isHtml && [200, 400].includes(response.status)) result.innerHTML = await response.text();
    else if (response.status === 401 || response.type === "opaqueredirect") fail(result, "Your session has ended. Sign in again in another tab.");
    else fail(result, `The check failed with status ${response.status}.`);
  } catch {
    fail(result, "xpviz cannot be reached. Try again.");
  } finally {
    button.ariaDisabled = null;
  }
});

function fail(result, textContent) {
  result.replaceChildren(Object.assign(document.createElement("div"), { className: "notice failing", textContent }));
}
