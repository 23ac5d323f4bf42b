"""How long the server takes over a page."""

from statistics import median

from benchmarks import changes, objects
from benchmarks.product import Product
from benchmarks.stage import Figures, Stage


def pages(stage: Stage) -> Figures:
    """Each page just after a change to what it shows, and then again with nothing changed."""
    xpviz = stage.xpviz
    times: dict[str, list[float]] = {}
    count = min(max(stage.effort.samples // 5, 2), len(stage.healthy))
    for turn, number in enumerate(stage.random.sample(stage.healthy, count)):
        _change(stage, xpviz, number, fails=True)
        try:
            for suffix in ("", "_again"):
                for name, (path, showing) in _addresses(number, turn).items():
                    times.setdefault(name + suffix, []).append(xpviz.time_page(path, showing))
        finally:
            _change(stage, xpviz, number, fails=False)
    return {name: median(each) for name, each in times.items()} | {"peak": xpviz.meter.peak()}


def _change(stage: Stage, xpviz: Product, number: int, fails: bool) -> None:
    changes.write(stage.server, number, fails)
    tree = f"/trees/{objects.root_id(number)}"
    xpviz.wait(lambda: xpviz.api(tree)["health"] == changes.health(fails), every=0.02, limit=60)


def _addresses(number: int, turn: int) -> dict[str, tuple[str, str]]:
    """For each page, its path and something that it must show."""
    kind = objects.MANAGED_KINDS[turn % len(objects.MANAGED_KINDS)]
    annotations = objects.managed(kind, f"app-{number}", False)["metadata"]["annotations"]
    texts = (f"app-{number}", annotations["crossplane.io/external-name"], kind.partition(".")[0])
    return {
        "overview": ("/c/test/", "team-"),
        "namespace": (objects.namespace_page(number), 'data-health="failing"'),
        "tree": (objects.tree_page(number), 'data-health="failing"'),
        "problems": ("/c/test/problems", "InstanceQuotaExceeded"),
        "search": (f"/c/test/search?q={texts[turn % len(texts)]}", "/c/test/tree/"),
    }
