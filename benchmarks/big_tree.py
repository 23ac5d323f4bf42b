"""A tree of 500 nodes, from navigation to drawn in Chromium."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import Page

from benchmarks import control_plane, objects
from benchmarks.objects import APP, MANAGED_KINDS, Manifest
from benchmarks.stage import Figures, Stage
from tests.support.apiserver import plural_of
from tests.support.browser import chromium

NODES = 500
NAMESPACE = "large"

# A task queued from an animation frame runs once that frame has been painted.
_NOTE_DRAWN = """window.drawnAt = new Promise((resolve) => addEventListener("load", () =>
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))))"""


def big_tree(stage: Stage) -> Figures:
    """Layouts are cached by shape, so each round's tree has a shape of its own."""
    xpviz = stage.xpviz
    times: dict[str, list[float]] = {"cold": [], "warm": [], "folded": []}
    try:
        with chromium() as browser:
            page = browser.new_page()
            page.add_init_script(_NOTE_DRAWN)
            page.goto(xpviz.url + objects.tree_page(1))
            for branches in stage.random.sample(range(13, 40), stage.effort.rounds):
                parents = _add_tree(stage, branches)
                folded = f"{xpviz.url}/c/test/tree/{parents[0]}"
                whole = f"{folded}?{urlencode({'unfold': parents}, doseq=True)}"
                for name in ("cold", "warm"):
                    times[name].append(_time_drawing(page, whole))
                    drawn = page.locator("#graph [data-id]").count()
                    assert drawn == NODES, f"{drawn} nodes were drawn"
                times["folded"].append(_time_drawing(page, folded))
    finally:
        _remove_trees(stage)
    return {name: median(each) for name, each in times.items()} | {"peak": xpviz.meter.peak()}


def _time_drawing(page: Page, url: str) -> float:
    page.goto("about:blank")
    page.goto(url)
    return float(page.evaluate("window.drawnAt")) / 1000


def _add_tree(stage: Stage, branches: int) -> list[str]:
    """A root, nested XRs and managed resources. Returns the XRs' ids once xpviz has it all."""
    name, server = f"large-{branches}", stage.server
    leaves = [
        objects.managed(MANAGED_KINDS[n % len(MANAGED_KINDS)], f"{name}-{n}", fails=False)
        for n in range(NODES - 1 - branches)
    ]
    shares = [leaves[n::branches] for n in range(branches)]
    nested = [objects.composite(f"{name}-{n}", share) for n, share in enumerate(shares)]
    root = objects.composite(name, nested)
    root["metadata"] |= {"namespace": NAMESPACE, "labels": {objects.COMPOSITE_LABEL: name}}
    nested = control_plane.add_children(server, server.create(root), nested)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(control_plane.add_children, [server] * branches, nested, shares))
    xpviz = stage.xpviz

    def whole() -> bool:
        found = xpviz.api(f"/trees?namespace={NAMESPACE}&health=healthy")["items"]
        return any(tree["name"] == name and tree["node_count"] == NODES for tree in found)

    xpviz.wait(whole, every=0.2, limit=120)
    return [_id(xr) for xr in (root, *nested)]


def _id(xr: Manifest) -> str:
    return f"{APP}/{NAMESPACE}/{xr['metadata']['name']}"


def _remove_trees(stage: Stage) -> None:
    for kind in (*MANAGED_KINDS, APP):
        name, _, group = kind.partition(".")
        collection = f"/apis/{group}/v1/namespaces/{NAMESPACE}/{plural_of(name)}"
        for item in stage.server.request("GET", collection)["items"]:
            control_plane.remove(stage.server, item)
    xpviz = stage.xpviz
    xpviz.wait(lambda: not xpviz.api(f"/trees?namespace={NAMESPACE}")["count"], 0.2, limit=120)
