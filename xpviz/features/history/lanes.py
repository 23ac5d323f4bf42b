"""Reads each node's health over time, at no higher resolution than a swimlane can show."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.store import probes
from xpviz.store.bulk import chunks
from xpviz.store.visibility import masked_ids, select_unmasked

# A node with this many versions of one health in the period is sampled. Others are read exactly.
SAMPLING_THRESHOLD = 40
STEPS, STEPS_WHILE_FINE = 160, 80
# Without a limit, short-lived objects such as Jobs would make the query grow with history.
MAX_SERIES = 600


class Span(NamedTuple):
    start: float
    end: float
    health: Health
    intermittent: bool = False
    """The node's health also changed during the span, too briefly to draw each change."""


class Lanes(NamedTuple):
    spans: dict[ResourceId, list[Span]]
    left_out: int
    """How many other nodes were members in the period."""
    counted_all: bool


def lanes(
    cluster: str,
    root: ResourceId,
    members: Sequence[ResourceId],
    period: tuple[float, float],
    max_lanes: int,
    only_members: bool = False,
) -> Lanes:
    """Nodes that were unhealthy come first. After that, the order is that of `members`."""
    (start, end), tree = period, str(root)

    def run(query: probes.Sql) -> list[tuple[Any, ...]]:
        return select_unmasked(cluster, root, query)

    spans: dict[str, list[Span]] = defaultdict(list)
    for rid, health, began in run(probes.current_members(cluster, tree)):
        spans[rid].append(Span(min(max(began, start), end), end, Health(health)))
    limit = MAX_SERIES + 3 * len(members)
    series = run(probes.series_since(cluster, tree, start, SAMPLING_THRESHOLD, limit))
    if not (counted_all := len(series) < limit):
        for rids in chunks({*spans, *map(str, members)}):
            series += run(probes.series_since(cluster, tree, start, SAMPLING_THRESHOLD, rids))
    steps = {
        (rid, health): (end - start) / _steps(Health(health)) if many else 0
        for rid, health, first, many in series
        if first
    }
    not_fine = {rid for rid, health in steps if not Health(health).fine}
    not_fine.update(rid for rid, node_spans in spans.items() if not node_spans[0].health.fine)
    masked = masked_ids(cluster, map(ResourceId.parse, {*spans, *(rid for rid, _ in steps)}))
    order = {id: position for position, id in enumerate(members)}
    ids = [id for id in masked if masked[id] in order or not only_members]
    ids.sort(
        key=lambda id: (str(id) not in not_fine, order.get(masked[id], len(order)), masked[id])
    )
    drawn = {str(id): masked[id] for id in ids[:max_lanes]}
    if wanted := [(*key, step) for key, step in steps.items() if key[0] in drawn]:
        edges = sorted(run(probes.runs_since(cluster, tree, start, wanted)), key=lambda e: e[:3])
        for (rid, health, _, _, began), (*_, ended, _) in pairwise(edges):
            if began is not None:
                sampled = 0 < steps[rid, health] < ended - began
                spans[rid].append(Span(max(began, start), min(ended, end), Health(health), sampled))
    found = {id: merge_spans(spans[rid]) for rid, id in drawn.items()}
    return Lanes(found, len(ids) - len(found), counted_all)


def _steps(health: Health) -> int:
    return STEPS_WHILE_FINE if health.fine else STEPS


def merge_spans(spans: list[Span]) -> list[Span]:
    """Merge overlapping spans of one health. The worst comes last, so that it is drawn on top.

    A sampled span stays `intermittent` only if it overlaps a span of another health.
    """
    found: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.health, span.start)):
        if found and found[-1].health is span.health and found[-1].end >= span.start:
            start, end, health, sampled = found.pop()
            span = Span(start, max(end, span.end), health, sampled or span.intermittent)
        found.append(span)

    def overlaps(span: Span) -> bool:
        return sum(other.start < span.end and span.start < other.end for other in found) > 1

    checked = (span._replace(intermittent=span.intermittent and overlaps(span)) for span in found)
    return sorted(checked, key=lambda span: -span.health.rank)
