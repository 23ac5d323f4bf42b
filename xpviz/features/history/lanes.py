"""Each node's health over time, read no more finely than it can be drawn."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.store import probes
from xpviz.store.bulk import chunks
from xpviz.store.visibility import masked_ids, select_unmasked

# A node that had one health this often in the period is read in steps. Any other is read exactly.
MANY_VERSIONS = 40
STEPS, STEPS_WHILE_FINE = 160, 80
# Names that come and go, such as those of Jobs, would otherwise make the list grow with history.
MOST_SERIES = 600


class Span(NamedTuple):
    start: float
    end: float
    health: Health
    on_and_off: bool = False
    """The node also had other healths in this time, too briefly to draw each."""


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
    most: int,
    only_members: bool = False,
) -> Lanes:
    """Nodes that had trouble come first, and then `members` in their order."""
    (start, end), tree = period, str(root)

    def run(query: probes.Sql) -> list[tuple[Any, ...]]:
        return select_unmasked(cluster, root, query)

    spans: dict[str, list[Span]] = defaultdict(list)
    for rid, health, began in run(probes.current_members(cluster, tree)):
        spans[rid].append(Span(min(max(began, start), end), end, Health(health)))
    limit = MOST_SERIES + 3 * len(members)
    series = run(probes.series_since(cluster, tree, start, MANY_VERSIONS, limit))
    if not (counted_all := len(series) < limit):
        for rids in chunks({*spans, *map(str, members)}):
            series += run(probes.series_since(cluster, tree, start, MANY_VERSIONS, rids))
    steps = {
        (rid, health): (end - start) / _steps(Health(health)) if many else 0
        for rid, health, first, many in series
        if first
    }
    troubled = {rid for rid, health in steps if not Health(health).fine}
    troubled.update(rid for rid, own in spans.items() if not own[0].health.fine)
    shown = masked_ids(cluster, map(ResourceId.parse, {*spans, *(rid for rid, _ in steps)}))
    order = {id: position for position, id in enumerate(members)}
    ids = [id for id in shown if shown[id] in order or not only_members]
    ids.sort(key=lambda id: (str(id) not in troubled, order.get(shown[id], len(order)), shown[id]))
    drawn = {str(id): shown[id] for id in ids[:most]}
    if wanted := [(*key, step) for key, step in steps.items() if key[0] in drawn]:
        edges = sorted(run(probes.runs_since(cluster, tree, start, wanted)), key=lambda e: e[:3])
        for (rid, health, _, _, began), (*_, ended, _) in pairwise(edges):
            if began is not None:
                sampled = 0 < steps[rid, health] < ended - began
                spans[rid].append(Span(max(began, start), min(ended, end), Health(health), sampled))
    found = {id: joined(spans[rid]) for rid, id in drawn.items()}
    return Lanes(found, len(ids) - len(found), counted_all)


def _steps(health: Health) -> int:
    return STEPS_WHILE_FINE if health.fine else STEPS


def joined(spans: list[Span]) -> list[Span]:
    """The worst health comes last, so that it is drawn on top.

    A span that was read in steps stays on and off only if another health was seen during it.
    """
    found: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.health, span.start)):
        if found and found[-1].health is span.health and found[-1].end >= span.start:
            start, end, health, sampled = found.pop()
            span = Span(start, max(end, span.end), health, sampled or span.on_and_off)
        found.append(span)

    def overlaps(span: Span) -> bool:
        return sum(other.start < span.end and span.start < other.end for other in found) > 1

    checked = (span._replace(on_and_off=span.on_and_off and overlaps(span)) for span in found)
    return sorted(checked, key=lambda span: -span.health.rank)
