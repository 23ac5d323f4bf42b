"""The pages of a tree that has flapped once a minute for 29 days, against those of a fresh tree."""

import math
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks import changes, objects
from benchmarks.pages import change
from benchmarks.stage import Figures, Stage
from xpviz.core.objects.fields import format_time

MINUTES = 29 * 24 * 60


def flapping(stage: Stage, minutes: int = MINUTES) -> Figures:
    flapper, fresh = stage.healthy[:2]
    xpviz = stage.start()
    xpviz.wait_until_ready()
    for fails in (True, False):
        change(stage, xpviz, flapper, fails)
    stage.stop()
    began = _repeat_flap(xpviz.data / "xpviz.sqlite3", flapper, minutes)
    xpviz = stage.start(xpviz.data)
    tree, quiet = objects.tree_page(flapper), objects.tree_page(fresh)
    then = f"?at={format_time(began + 75)}"
    addresses = {
        "fresh": (quiet, 'rect class="healthy"'),
        "default": (tree, 'rect class="failing'),
        "fresh_30d": (f"{quiet}?range=30d", 'rect class="healthy"'),
        "30d": (f"{tree}?range=30d", 'rect class="failing'),
        "fresh_past": (quiet + then, 'data-health="healthy"'),
        "past": (tree + then, 'data-health="failing"'),
        "timeline": ("/c/test/timeline", "went from healthy to failing"),
    }
    try:
        xpviz.wait(lambda: xpviz.api("")["state"] == "live", every=0.2)
        # In turns, so that other work on the machine slows each page alike.
        turns = [
            [xpviz.time_page(*address) for address in addresses.values()]
            for _ in range(7 * stage.effort.rounds)
        ]
        size = len(xpviz.get(addresses["30d"][0])[1].encode()) / 1000
    finally:
        stage.stop()
    return dict(zip(addresses, map(median, zip(*turns, strict=True)), strict=True)) | {"size": size}


def _repeat_flap(file: Path, number: int, minutes: int) -> float:
    """Copy the rows of one real flap into each past minute. Returns when history now begins."""
    began = math.floor(time.time()) - 60 * (minutes + 2)
    root, node = objects.root_id(number), changes.node_id(number)
    with closing(sqlite3.connect(file)) as database, database:

        def repeat(table: str, rows: str, **times: str) -> None:
            """In `times`, `t` is the start of the half minute that has the row's health."""
            names = [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")][1:]
            values = ", ".join(times.get(name, f'"{name}"') for name in names)
            start = f"({began} + 60 * n + IIF(health = 'failing', 0, 30))"
            database.execute(
                f"WITH RECURSIVE minute(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM minute "
                f"WHERE n < {minutes}) INSERT INTO {table} ({', '.join(names)}) SELECT {values} "
                f"FROM (SELECT *, {start} AS t FROM minute CROSS JOIN {table} WHERE {rows}) "
                "ORDER BY t"
            )

        repeat("store_change", f"rid = '{node}' AND type = 'health'", at="t")
        for table, own in (("store_nodeversion", f"rid = '{node}'"), ("store_verdict", "TRUE")):
            flapped = f"root = '{root}' AND {own}"
            database.execute(f"UPDATE {table} SET began = ? WHERE NOT ({flapped})", [began])
            repeat(table, f"{flapped} AND ended IS NOT NULL", began="t", ended="t + 30")
        database.execute("UPDATE store_watchperiod SET began = ? WHERE id = 1", [began])
    return began
