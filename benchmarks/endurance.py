"""What xpviz uses when nothing happens, and whether it grows when a lot does."""

import itertools
import time
from statistics import linear_regression

from benchmarks import control_plane
from benchmarks.load import load
from benchmarks.stage import Figures, Stage

SETTLING = 3
# By then every watch is open and the scheduled tasks are loaded.
STARTED_SECONDS = 45
OPEN_PAGES = 20
TREE_LIFETIME = 2
WARM_UP_SHARE = 1 / 3


def idle(stage: Stage) -> Figures:
    meter = stage.xpviz.meter
    time.sleep(max(SETTLING, min(STARTED_SECONDS, stage.effort.idle_seconds) - stage.xpviz.age))
    started, used = time.monotonic(), meter.processor_seconds()
    time.sleep(stage.effort.idle_seconds)
    used, seconds = meter.processor_seconds() - used, time.monotonic() - started
    return {"percent": 100 * used / seconds, "length": seconds}


def churn(stage: Stage) -> Figures:
    """Health changes, and trees come and go under names that are never used again."""
    meter, length = stage.xpviz.meter, stage.effort.churn_seconds
    numbers = itertools.count(stage.size.trees)
    samples: list[tuple[float, float]] = []
    with load(stage, OPEN_PAGES) as achieved:
        started = time.monotonic()
        while time.monotonic() - started < length or len(samples) < 3:
            tree = control_plane.add_tree(stage.server, next(numbers))
            time.sleep(TREE_LIFETIME)
            for manifest in tree:
                control_plane.remove(stage.server, manifest)
            samples.append((time.monotonic() - started, meter.anonymous()))
    return achieved | trend(samples) | {"length": samples[-1][0], "peak": meter.peak()}


def trend(samples: list[tuple[float, float]]) -> Figures:
    """The ends of a straight line fitted to memory against time, after the warm-up."""
    times, megabytes = zip(*samples[int(len(samples) * WARM_UP_SHARE) :], strict=True)
    slope, intercept = linear_regression(times, megabytes)
    return {"from": intercept + slope * times[0], "growth": slope * (times[-1] - times[0])}
