"""From a write to the API server to the changed node in Chromium."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import Page

from benchmarks import changes, objects
from benchmarks.load import load
from benchmarks.stage import Figures, Stage
from tests.support.browser import chromium

OPEN_PAGES = 200
WARM_UP = 5
MAX_CHANGE_SECONDS = 60
# A slow product gives fewer samples, and the table says how many.
MAX_SAMPLING_SECONDS = 120

_OBSERVE = """([id, health, limit]) => {
  const shows = () => document.querySelector(`[data-id="${id}"]`)?.dataset.health === health;
  if (shows()) throw new Error(`${id} is ${health} before the write`);
  window.changedAt = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!shows()) return;
      resolve(Date.now());
      observer.disconnect();
    });
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
    setTimeout(resolve, limit * 1000, null);
  });
}"""


def quiet(stage: Stage) -> Figures:
    number = stage.random.choice(stage.healthy)
    with _tree_page(stage, number) as page:
        figures = _sample(stage, page, number)
    return figures | {"peak": stage.xpviz.meter.peak()}


def crowded(stage: Stage) -> Figures:
    number = stage.random.choice(stage.healthy)
    with _tree_page(stage, number) as page, load(stage, OPEN_PAGES, spare=number) as achieved:
        time.sleep(WARM_UP)
        started, used = time.monotonic(), stage.xpviz.meter.processor_seconds()
        figures = _sample(stage, page, number)
        used = stage.xpviz.meter.processor_seconds() - used
        figures["cores"] = used / (time.monotonic() - started)
    figures |= achieved | {"peak": stage.xpviz.meter.peak()}
    if not figures["all_shown"] or figures["page_failures"]:
        stage.stop()  # Its backlog would be charged to the next part.
    return figures


def split(stage: Stage) -> Figures:
    """The crowd again, on `web`, `watch` and `worker` with PostgreSQL and Redis."""
    try:
        stage.start(mode="split")
        return crowded(stage)
    finally:
        stage.stop()


def p95(values: list[float]) -> float:
    """By nearest rank, so it is a value that was measured."""
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]


@contextmanager
def _tree_page(stage: Stage, number: int) -> Iterator[Page]:
    with chromium() as browser:
        page = browser.new_page()
        with page.expect_websocket():
            page.goto(stage.xpviz.url + objects.tree_page(number))
        try:
            yield page
        finally:
            changes.write(stage.server, number, fails=False)


def _sample(stage: Stage, page: Page, number: int) -> Figures:
    times: list[float] = []
    deadline = time.monotonic() + MAX_SAMPLING_SECONDS
    while len(times) < stage.effort.samples and time.monotonic() < deadline:
        # Uneven, so that writes do not fall in step with any timer in the product.
        time.sleep(stage.random.uniform(0.1, 0.4))
        fails = len(times) % 2 == 0
        page.evaluate(
            _OBSERVE, [changes.node_id(number), changes.health(fails), MAX_CHANGE_SECONDS]
        )
        started = time.time()
        changes.write(stage.server, number, fails)
        shown = page.evaluate("window.changedAt")
        times.append(shown / 1000 - started if shown else MAX_CHANGE_SECONDS)
        if not shown:
            break
    figures = {"p95": p95(times), "median": median(times), "slowest": max(times)}
    return figures | {"samples": len(times), "all_shown": max(times) < MAX_CHANGE_SECONDS}
