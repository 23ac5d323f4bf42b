"""How long a field query takes, from the request to the last byte of the API's reply."""

import json
import time
from statistics import median
from urllib.parse import urlencode

from benchmarks import objects, pages
from benchmarks.stage import Figures, Stage

SAMPLES = 7


def on_sqlite(stage: Stage) -> Figures:
    """Each round follows a write and has other values, so that no cache can answer."""
    xpviz = stage.xpviz
    times: dict[str, list[float]] = {}
    for turn, number in enumerate(stage.random.choices(stage.healthy, k=SAMPLES)):
        pages.change(stage, xpviz, number, fails=True)
        pages.change(stage, xpviz, number, fails=False)
        for name, (query, expected) in _queries(stage.size.trees, number, turn).items():
            started = time.monotonic()
            status, body = xpviz.get(f"/api/v1/clusters/test/resources?{urlencode({'q': query})}")
            times.setdefault(name, []).append(time.monotonic() - started)
            assert status == 200, f"{status} for {query}"
            count = json.loads(body)["count"]
            assert count == expected, f"{query} finds {count} objects, not {expected}"
    return {name: median(each) for name, each in times.items()}


def on_postgresql(stage: Stage) -> Figures:
    try:
        stage.start(mode="split")
        return on_sqlite(stage)
    finally:
        stage.stop()


def _queries(trees: int, number: int, turn: int) -> dict[str, tuple[str, int]]:
    """Each query, and how many objects it must find."""
    managed = len(objects.MANAGED)
    observed = objects.managed(objects.MANAGED_KINDS[0], f"app-{number}", False)["status"]
    in_kind = sum(str(each).startswith(str(turn + 1)) for each in range(trees))
    return {
        "kind": (f"kind:Instance region=eu-west-1 setting3=app-{turn + 1}*", in_kind),
        "few": (f"tags.app=app-{number}", managed),
        "most": (
            f"region=eu-west-1,zone-{turn}" if turn % 2 else f"setting16>{turn}",
            managed * trees,
        ),
        "arn": (observed["atProvider"]["arn"], 1),
    }
