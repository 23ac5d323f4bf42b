"""The largest cases that users report. Each but the last puts the fleet back as it was."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks import baselines, control_plane, endurance, objects, starting
from benchmarks.product import Product
from benchmarks.stage import Figures, Stage

REVISIONS = 1400
IDLE_KINDS_FACTOR = 3
MAX_OUTAGE_SECONDS = 300


def outage(stage: Stage) -> Figures:
    """Every tree has a database, so every tree depends on the provider that goes unhealthy."""
    xpviz, over = stage.xpviz, threading.Event()
    unhealthy, healthy = (
        objects.provider("rds", "its pod is crash-looping"),
        objects.provider("rds"),
    )
    try:
        with ThreadPoolExecutor(1) as pool:
            browsing = pool.submit(_browse, stage, xpviz, over)
            try:
                started = time.monotonic()
                stage.server.patch_status(unhealthy, unhealthy["status"])
                xpviz.wait(lambda: _reach(xpviz) == stage.size.trees, 0.1, MAX_OUTAGE_SECONDS)
                problems = time.monotonic() - started
                xpviz.wait(
                    lambda: _warned(stage, xpviz) == stage.size.trees, 0.1, MAX_OUTAGE_SECONDS
                )
                trees = time.monotonic() - started
            finally:
                over.set()
    finally:
        stage.server.patch_status(healthy, healthy["status"])
    xpviz.wait(lambda: not _reach(xpviz), 0.5, MAX_OUTAGE_SECONDS)
    pages = browsing.result()
    figures = {"problems": problems, "trees": trees, "peak": xpviz.meter.peak()}
    return figures | {"page": median(pages), "slowest_page": max(pages)}


def _reach(xpviz: Product) -> int:
    """How many trees the Problems page attributes to the provider."""
    headings = re.findall(r"<h2\b.*?</h2>", xpviz.get("/c/test/problems")[1], re.DOTALL)
    named = " ".join(heading for heading in headings if "provider-aws-rds" in heading)
    return sum(int(count.replace(",", "")) for count in re.findall(r"([\d,]+) trees?\b", named))


def _warned(stage: Stage, xpviz: Product) -> int:
    offsets = range(0, stage.size.trees, 500)
    trees = (t for n in offsets for t in xpviz.api(f"/trees?limit=500&offset={n}")["items"])
    return sum(
        bool(tree["warning_count"]) or "provider-aws-rds" in (tree["summary"] or "")
        for tree in trees
    )


def _browse(stage: Stage, xpviz: Product, over: threading.Event) -> list[float]:
    times: list[float] = []
    while not (times and over.wait(0.05)):
        number = stage.random.choice(stage.healthy)
        paths = (objects.tree_page(number), objects.namespace_page(number), "/c/test/")
        times.append(xpviz.time_page(paths[len(times) % len(paths)], "team-"))
    return times


def revisions(stage: Stage) -> Figures:
    """All of one Composition, which every tree uses."""
    xpviz, rounds = stage.xpviz, range(3 * stage.effort.rounds)
    added = [objects.revision(number) for number in range(2, REVISIONS + 1)]
    listing, newest = "/compositions/app/revisions?limit=1", f"app-{REVISIONS}"
    stage.server.create_all(added)
    try:
        written = time.monotonic()
        xpviz.wait(lambda: xpviz.api(listing)["count"] == REVISIONS, every=0.2)
        return {
            "lag": time.monotonic() - written,
            "board": median(xpviz.time_page("/c/test/compositions/app", newest) for _ in rounds),
            "list": median(xpviz.time_page("/c/test/compositions", "/app") for _ in rounds),
            "command": median(
                starting.time_command(stage, "revisions", "app", showing=newest)
                for _ in range(stage.effort.rounds)
            ),
            "sync": starting.sync_once(stage)["seconds"],
            "peak": max(xpviz.meter.peak(), stage.xpviz.meter.peak()),
        }
    finally:
        stage.stop()
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(stage.server.delete, added))


def kinds(stage: Stage) -> Figures:
    stage.stop()
    count = IDLE_KINDS_FACTOR * stage.size.idle_kinds
    control_plane.add_idle_kinds(stage.server, count, present=stage.size.idle_kinds)
    figures = {"kinds": count, "list": baselines.time_list(stage, count, rounds=1)}
    return figures | starting.sync_once(stage) | endurance.idle(stage)
