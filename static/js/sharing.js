// Copying to the clipboard, and turning the exported SVG into a PNG.
import { on } from "./page.js";

// Browsers give a blank canvas beyond about these sizes.
const MAX_SIDE = 16_000;
const MAX_AREA = 100e6;
let toastTimer;

function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 2500);
}

async function load(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response;
}

async function copy(text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Plain http on another host than localhost has no clipboard API.
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    document.execCommand("copy");
  }
  toast("Copied");
}

async function savePng(url, name) {
  const image = new Image();
  image.src = URL.createObjectURL(await (await load(url)).blob());
  await image.decode();
  const { width, height } = image;
  const scale = Math.min(2, MAX_SIDE / Math.max(width, height), Math.sqrt(MAX_AREA / (width * height)));
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  const png = await new Promise((done) => canvas.toBlob(done));
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(png), download: name }).click();
  if (scale < 0.5) toast("This is too large for a sharp PNG. The SVG has every detail.");
}

function action(selector, run) {
  on("click", selector, ({ dataset }) => run(dataset).catch((error) => toast(`That failed: ${error.message}`)));
}

action("[data-copy]", (data) => copy(data.copy));
action("[data-copy-element]", (data) => copy(document.getElementById(data.copyElement).textContent));
action("[data-copy-from]", async (data) => copy(await (await load(data.copyFrom)).text()));
action("[data-png]", (data) => savePng(data.png, data.name));
