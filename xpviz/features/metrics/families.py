"""The metrics, all read from the store, so that every replica reports the same values."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric

from xpviz.core.health import BROKEN
from xpviz.core.tree.causes import PROBLEM_CATEGORIES
from xpviz.features.alerts.queries import clusters
from xpviz.features.metrics import queries
from xpviz.features.metrics.queries import Counts
from xpviz.store.models import Cluster
from xpviz.store.models.report import OTHER, READY_BUCKETS

MAX_NAMESPACES, MAX_KINDS, MAX_COMPOSITIONS = 200, 50, 200
MAX_LABEL_PAIRS = 1000
STATES = ("live", "syncing", "stale")

# Each metric's description, and its labels after `cluster`.
_FAMILIES = {
    "trees": ("Trees, by their root's namespace and kind.", "namespace", "kind", "health"),
    "trees_rooted_elsewhere": (
        "Trees that have a node in a namespace, and their root elsewhere.",
        "namespace",
        "health",
    ),
    "problems": ("Problems: the causes in trees, packages and Operations.", "category"),
    "problem_trees": ("Trees that have a problem.", "category"),
    "xrs_behind": ("XRs that are not on the revision they should be on.", "composition"),
    "watch_state": ("1 for the state that the cluster is in.", "state"),
    "unreadable_kinds": ("Kinds that cannot be listed.",),
    "last_sync_timestamp_seconds": ("When the stored state was last known to be true.",),
    "sync_lag_seconds": ("The age of the stored state.",),
    "folded_label_values": (f"Values of a label that are counted as {OTHER}.", "label"),
    "alert_deliveries_pending": ("Messages that wait to be sent.", "route"),
    "alert_deliveries_failing": ("Waiting messages whose last attempt failed.", "route"),
    "alert_deliveries_abandoned": ("Messages that were given up, in the last 7 days.", "route"),
    "alert_last_check_timestamp_seconds": ("When problems were last checked for alerts.",),
}

Sample = tuple[str, tuple[str, ...], float]


def exposition() -> bytes:
    return generate_latest(_Collector())


class _Collector:
    def collect(self) -> Iterable[Metric]:
        families = {
            name: GaugeMetricFamily(f"xpviz_{name}", help_text, labels=["cluster", *labels])
            for name, (help_text, *labels) in _FAMILIES.items()
        }
        times = HistogramMetricFamily(
            "xpviz_time_to_ready_seconds",
            "From the creation of a tree's root until it was first Ready, if xpviz saw that.",
            labels=["cluster", "kind", "composition"],
        )
        bounds = [*map(str, map(float, READY_BUCKETS)), "+Inf"]
        for cluster in clusters():
            samples = (*_watch_samples(cluster), *_count_samples(cluster), *_alert_samples(cluster))
            for name, labels, value in samples:
                families[name].add_metric([cluster.name, *labels], value)
            for *pair, counts, seconds in queries.times_to_ready(cluster):
                buckets = list(zip(bounds, accumulate(counts), strict=True))
                times.add_metric([cluster.name, *pair], buckets, seconds)
        return [*families.values(), times]


def _watch_samples(cluster: Cluster) -> Iterator[Sample]:
    for state in STATES:
        yield "watch_state", (state,), state == cluster.state
    yield "unreadable_kinds", (), len(cluster.unreadable_kinds)
    if cluster.as_of:
        yield "last_sync_timestamp_seconds", (), cluster.as_of
        lag = time.time() + cluster.clock_offset - cluster.as_of
        yield "sync_lag_seconds", (), round(max(0, lag), 3)


def _alert_samples(cluster: Cluster) -> Iterator[Sample]:
    for route, (waiting, failing) in sorted(queries.pending_deliveries(cluster).items()):
        yield "alert_deliveries_pending", (route,), waiting
        yield "alert_deliveries_failing", (route,), failing
    for route, count in sorted(queries.abandoned_deliveries(cluster).items()):
        yield "alert_deliveries_abandoned", (route,), count
    if checked := queries.last_alert_check(cluster):
        yield "alert_last_check_timestamp_seconds", (), checked


def _count_samples(cluster: Cluster) -> Iterator[Sample]:
    # Before the first sync, a zero would wrongly mean that nothing is failing.
    if not cluster.as_of:
        return
    trees, kinds = _cap_label(queries.trees(cluster), 1, MAX_KINDS)
    trees, namespaces = _cap_label(trees, 0, _namespace_limit(trees))
    behind, compositions = _cap_label(queries.xrs_behind(cluster), 0, MAX_COMPOSITIONS)
    elsewhere, _ = _cap_label(queries.trees_rooted_elsewhere(cluster), 0, MAX_NAMESPACES)
    named = {"trees": trees, "trees_rooted_elsewhere": elsewhere, "xrs_behind": behind}
    for name, counts in named.items():
        yield from ((name, labels, count) for labels, count in sorted(counts.items()))
    problems = queries.problems(cluster)
    for category in PROBLEM_CATEGORIES:
        count, tree_count = problems.get(category, (0, 0))
        yield "problems", (category,), count
        yield "problem_trees", (category,), tree_count
    for label, count in (("namespace", namespaces), ("kind", kinds), ("composition", compositions)):
        yield "folded_label_values", (label,), count


def _cap_label(counts: Counts, position: int, limit: int) -> tuple[Counts, int]:
    """Keeps a label's top `limit` values, merges the rest into `OTHER`, and counts those."""
    ranked = _ranked(counts, position)
    kept = set(ranked[:limit])
    result: Counts = Counter()
    for labels, count in counts.items():
        value = labels[position] if labels[position] in kept else OTHER
        result[*labels[:position], value, *labels[position + 1 :]] += count
    return result, len(ranked) - len(kept)


def _ranked(counts: Counts, position: int) -> list[str]:
    """A label's values. Those with a broken tree come first, so that alert rules see them."""
    totals: Counter[str] = Counter()
    for labels, count in counts.items():
        totals[labels[position]] += count
    broken = {labels[position] for labels in counts if labels[-1] in BROKEN}
    return sorted(totals, key=lambda value: (value not in broken, -totals[value], value))


def _namespace_limit(trees: Counts) -> int:
    """Caps the (namespace, kind) pairs, which could give tens of thousands of series."""
    kinds = Counter(namespace for namespace, _kind in {labels[:2] for labels in trees})
    pairs = accumulate(kinds[name] for name in _ranked(trees, 0)[:MAX_NAMESPACES])
    return sum(total <= MAX_LABEL_PAIRS for total in pairs)
