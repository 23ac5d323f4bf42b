"""From the start of a process to an answer."""

import subprocess
import sys
import time
from statistics import median

from benchmarks import objects
from benchmarks.product import environment
from benchmarks.stage import Figures, Stage


def sync(stage: Stage) -> Figures:
    runs = [sync_once(stage) for _ in range(stage.effort.rounds)]
    medians = {name: median(run[name] for run in runs) for name in runs[0]}
    return medians | {"peak": max(run["peak"] for run in runs)}


def sync_once(stage: Stage) -> Figures:
    xpviz = stage.start()
    xpviz.wait_until_ready()
    figures = {"seconds": xpviz.age, "processor": xpviz.meter.processor_seconds()}
    # Ready must mean that every answer is already right.
    healthy = len(stage.healthy)
    for health, expected in (("failing", stage.size.trees - healthy), ("healthy", healthy)):
        count = xpviz.api(f"/trees?health={health}&limit=1")["count"]
        assert count == expected, f"ready with {count} {health} trees, not {expected}"
    assert not xpviz.api("")["unreadable"], "ready with unreadable kinds"
    return figures | {"peak": xpviz.meter.peak()}


def first_trees(stage: Stage) -> Figures:
    """Until the list of all trees shows one, from an empty database."""

    def once() -> float:
        xpviz, page = stage.start(), ""

        def shows_a_tree() -> bool:
            nonlocal page
            status, page = xpviz.get("/c/test/trees")
            assert status == 200, f"{status} from the list of trees: {xpviz.log}"
            return f'data-id="{objects.APP}/' in page

        xpviz.wait(shows_a_tree, every=0.1)
        seconds = xpviz.age
        if 'id="notice-syncing"' not in page:
            count = xpviz.api("/trees?limit=1")["count"]
            assert count == stage.size.trees, f"shows {count} trees, and is not marked as partial"
        return seconds

    return {"seconds": median(once() for _ in range(stage.effort.rounds))}


def restart(stage: Stage) -> Figures:
    """Until a namespace's page has its stored trees on it."""
    data = stage.xpviz.data

    def once() -> float:
        xpviz, tree = stage.start(data), f'data-id="{objects.APP}/{objects.namespace(1)}/'
        xpviz.wait(lambda: tree in xpviz.get(objects.namespace_page(1))[1], every=0.02)
        return xpviz.age

    seconds = median(once() for _ in range(stage.effort.rounds))
    # The sync after a restart may hold more than a first one, so its peak counts too.
    xpviz = stage.xpviz
    xpviz.wait(lambda: xpviz.api("")["state"] == "live", every=0.2)
    return {"seconds": seconds, "peak": xpviz.meter.peak()}


def why(stage: Stage) -> Figures:
    return _on_a_failing_tree(stage, "why")


def why_of_a_server(stage: Stage) -> Figures:
    return _on_a_failing_tree(stage, "why", server=stage.xpviz.url)


def trace(stage: Stage) -> Figures:
    return _on_a_failing_tree(stage, "trace")


def usage(stage: Stage) -> Figures:
    runs = range(2 * stage.effort.rounds - 1)
    return {"seconds": median(time_command(stage, "--help", showing="usage: ") for _ in runs)}


def _on_a_failing_tree(stage: Stage, command: str, server: str = "") -> Figures:
    failing = list(filter(objects.fails, range(stage.size.trees)))
    numbers = stage.random.choices(failing, k=2 * stage.effort.rounds - 1)
    times = (
        time_command(
            stage, command, objects.root_id(number), showing="InstanceQuotaExceeded", server=server
        )
        for number in numbers
    )
    return {"seconds": median(times)}


def time_command(stage: Stage, *arguments: str, showing: str, server: str = "") -> float:
    source = f"--server={server}" if server else f"--kubeconfig={stage.kubeconfig}"
    command = [sys.executable, "-m", "xpviz", *arguments, source]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment()) as process:
        stage.on_process(process.pid)
        output, _ = process.communicate()
    assert showing in output, f"xpviz {arguments[0]} printed {output[:300]!r}"
    return time.monotonic() - started
