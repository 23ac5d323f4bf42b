// The WebSocket that keeps the page current. xpviz/web/sockets/consumer.py describes its messages.
import { age, app, currentUrl, isFetching, refresh, showLive } from "./page.js";

// The server sends a pulse every five seconds.
const SILENCE = 20_000;
// After this long without a pulse, the server knows whether its watcher has stopped.
const PULSE_TIMEOUT = 26_000;
const FIRST_REFUSAL_CODE = 4400;
// The server asks for this so that a login proxy checks the session again.
const RECONNECT = 4000;
// A list keeps its order while the reader uses it. Sorting is tried again after this long.
const RESORT_DELAY = 3000;

let socket, watchdog, pulseTimer, expiryTimer, cooldownTimer;
let attempts = 0;
let missed = false;
let behind = false;
let subscribedAs = "";
let unconfirmed = 0;
// For each URL, the lines that the next patch refers to. `unshown` has the URLs that await a morph.
const received = new Map();
const unshown = new Set();
const sortTimers = new Map();
let showing = false;

function connect() {
  const url = new URL(app().dataset.socket, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  socket = new WebSocket(url);
  unconfirmed = 0;
  socket.onopen = subscribe;
  socket.onmessage = (event) => receive(JSON.parse(event.data));
  socket.onclose = (event) => {
    if (event.code === RECONNECT) {
      update();
      return connect();
    }
    // Only the page can show why a socket is refused, for example that the session has ended.
    if (event.code >= FIRST_REFUSAL_CODE || attempts % 4 === 3) refresh();
    reconnect();
  };
  expectMessage();
}

function reconnect() {
  if (!socket) return;
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = null;
  missed = true;
  clearTimeout(watchdog);
  document.documentElement.classList.add("offline");
  setTimeout(connect, Math.min(250 * 2 ** attempts++, 4000) * (1 + Math.random() / 4));
}

function expectMessage() {
  clearTimeout(watchdog);
  watchdog = setTimeout(reconnect, SILENCE);
}

/** Only a page that is slow to render has this notice. It fetches itself after a pause. */
const slowPageNotice = () => document.getElementById("behind");

const describeSubscription = () => `${app().dataset.follow} ${Boolean(slowPageNotice())}`;

function subscribe() {
  if (socket?.readyState !== WebSocket.OPEN) return;
  const { follow, counts, position, version } = app().dataset;
  const page = slowPageNotice() ? "" : currentUrl();
  const wanted = { follow: JSON.parse(follow), page, counts, position, version };
  subscribedAs = describeSubscription();
  unshown.clear();
  sortTimers.forEach((timer) => clearTimeout(timer));
  unconfirmed++;
  missed ||= document.hidden;
  socket.send(JSON.stringify(document.hidden ? { follow: [] } : wanted));
}

function receive({ version, changed, url, patch, fetch }) {
  expectMessage();
  if (changed !== undefined || pulseTimer === undefined) {
    clearTimeout(pulseTimer);
    pulseTimer = setTimeout(update, PULSE_TIMEOUT);
  }
  if (patch) applyPatch(url, patch);
  else if (fetch) update();
  else if (version !== undefined) subscribed();
  else if (changed === "everything" && slowPageNotice()) update();
  else if (changed !== "pulse") catchUp();
}

const isOnPage = (url) => [currentUrl(), app().dataset.counts].includes(url);

function subscribed() {
  unconfirmed--;
  for (const url of received.keys()) if (!isOnPage(url)) received.delete(url);
  missed ? update() : markConnected();
}

function applyPatch(url, patch) {
  const before = received.get(url) ?? [];
  received.set(url, patch.flatMap((item) => (Array.isArray(item) ? before.slice(...item) : item)));
  show(url);
}

async function show(url) {
  unshown.add(url);
  if (showing) return;
  showing = true;
  try {
    for (const each of unshown) {
      unshown.delete(each);
      // A patch can be older than a fetch. The subscription that follows the fetch replaces it.
      if (isFetching() || unconfirmed || !isOnPage(each) || !received.has(each)) continue;
      clearTimeout(sortTimers.get(each));
      if (await showLive(received.get(each).join("\n"))) sortTimers.set(each, setTimeout(show, RESORT_DELAY, each));
    }
  } finally {
    showing = false;
  }
}

function catchUp() {
  const notice = slowPageNotice();
  behind = Boolean(notice);
  if (!notice) return;
  notice.hidden = false;
  cooldownTimer ??= setTimeout(() => {
    behind = false;
    update();
  }, notice.dataset.rest * 1000 - age());
}

function update() {
  missed = document.hidden;
  if (!missed) refresh();
}

/** A page that depends on the viewer's permissions says when they must be checked again. */
function watchExpiry() {
  clearTimeout(expiryTimer);
  const seconds = Number(app().dataset.expiresIn);
  if (seconds) expiryTimer = setTimeout(update, seconds * 1000);
}

function markConnected() {
  if (socket?.readyState !== WebSocket.OPEN) return;
  attempts = 0;
  document.documentElement.classList.remove("offline");
}

document.addEventListener("page:fetched", () => {
  clearTimeout(cooldownTimer);
  cooldownTimer = null;
  if (behind) catchUp();
  markConnected();
  watchExpiry();
  subscribe();
});
document.addEventListener("page:updated", () => {
  if (!isFetching() && subscribedAs !== describeSubscription()) subscribe();
});
document.addEventListener("page:failed", reconnect);
document.addEventListener("visibilitychange", () => (document.hidden ? subscribe() : update()));
watchExpiry();
connect();
