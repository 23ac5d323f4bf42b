"""Draws a tree's history: a lane for each node that was unhealthy, and one for all other nodes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from django.http import HttpRequest
from django.utils.safestring import SafeString, mark_safe

from xpviz.core.health import Health
from xpviz.core.health.states import Unassessed
from xpviz.core.objects.conditions import find
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import duration
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.history import queries as history
from xpviz.features.history.filters import RANGES
from xpviz.features.history.lanes import STEPS, Span, lanes, merge_spans
from xpviz.features.history.logic.entries import Gap, StoredEntry
from xpviz.render.labels import health_badge
from xpviz.store.models import Cluster
from xpviz.store.queries.trees import StoredTree

MAX_LANES = 30
MAX_MARKERS = 200
# A fraction of the lane's width, so that a short failure stays visible.
MIN_BAR_WIDTH = 1 / 600


@dataclass(frozen=True)
class Lane:
    id: ResourceId | None
    """None for the lane of the nodes that were fine throughout."""
    bars: SafeString
    markers: list[tuple[str, StoredEntry]]
    flaps: int


@dataclass(frozen=True)
class Swimlanes:
    start: int
    end: int
    cursor: int
    range: str
    lanes: list[Lane]
    fine_count: int
    left_out: int
    """How many nodes are in no lane."""
    counted_all: bool
    gaps: SafeString
    has_stripes: bool
    last_switch: StoredEntry | None
    ranges: tuple[str, ...] = tuple(RANGES)


@dataclass(frozen=True)
class _Scale:
    """Draws bars without a template, which would take most of the page's render time."""

    start: int
    end: int

    def left(self, time: float) -> str:
        return f"{(time - self.start) / (self.end - self.start):.2%}"

    def bars(self, spans: Iterable[Span], unassessed: Unassessed | None) -> SafeString:
        parts = []
        for span in spans:
            state, tone = health_badge(span.health, unassessed)
            striped = " on-and-off" * (span.intermittent and not span.health.fine)
            words = f"{state} on and off" if span.intermittent else state
            parts.append(self._rect(span, f"{tone}{striped}", 'y="3" height="8"', words))
        return mark_safe("".join(parts))

    def gaps(self, gaps: list[Gap]) -> SafeString:
        """Gaps that are too close to distinguish are drawn as one."""
        merged: list[tuple[Gap, str]] = []
        for gap in gaps:
            if merged and gap.start - merged[-1][0].end < (self.end - self.start) / STEPS / 2:
                merged[-1] = Gap(merged[-1][0].start, gap.end), "not watched on and off"
            else:
                merged.append((gap, "not watched"))
        parts = (self._rect(gap, "gap", 'y="2" height="10"', words) for gap, words in merged)
        return mark_safe("".join(parts))

    def _rect(self, span: Span | Gap, style: str, size: str, words: str) -> str:
        length, whole = span.end - span.start, self.end - self.start
        left = self.left(min(span.start, self.end - MIN_BAR_WIDTH * whole))
        width = max(length / whole, MIN_BAR_WIDTH)
        return (
            f'<rect class="{style}" x="{left}" width="{width:.2%}" {size}>'
            f"<title>{words} for {duration(length)}</title></rect>"
        )


def swimlanes(
    request: HttpRequest, cluster: Cluster, root: ResourceId, stored: StoredTree, at: float | None
) -> Swimlanes:
    end, tree = math.ceil(cluster.now), stored.tree
    # In the default range, a new tree would be only a thin bar at the end.
    usual = min(RANGES["6h"], end - (tree.root.created or 0))
    needed = max(end - (at or stored.ended or end), usual)
    fitting = next((name for name, length in RANGES.items() if length >= needed), "30d")
    chosen = asked if (asked := request.GET.get("range", "")) in RANGES else fitting
    start = math.ceil(
        max(end - RANGES[chosen], min(history.first_watched(cluster.name) or end, end - 60))
    )
    scale, members = _Scale(start, end), _by_priority(tree)
    found = lanes(cluster.name, root, members, (start, end), MAX_LANES, tree.root.id != root)
    unassessed = {node.id: node.unassessed for node in tree.unassessed}
    xrs = {*found.spans, *(node.id for node in tree.nodes if node.revision)}
    switches = history.switches(cluster.name, xrs, start, MAX_MARKERS)
    flaps = history.flapping(cluster.name, end, [root])
    with_lane = {
        str(id): id
        for id, spans in found.spans.items()
        if id in unassessed or not all(span.health.fine for span in spans)
    }

    def markers(id: ResourceId | None) -> list[tuple[str, StoredEntry]]:
        return [(scale.left(each.at), each) for each in switches if with_lane.get(each.rid) == id]

    drawn = [
        Lane(
            id,
            scale.bars(found.spans[id], unassessed.get(id)),
            markers(id),
            flaps.get((str(root), rid), 0),
        )
        for rid, id in with_lane.items()
    ]
    if fine := [spans for id, spans in found.spans.items() if str(id) not in with_lane]:
        combined = merge_spans([span._replace(health=Health.HEALTHY) for span in chain(*fine)])
        drawn.append(Lane(None, scale.bars(combined, None), markers(None), 0))
    # Unhealthy nodes are read first. If a healthy one was read, all unread nodes are healthy too.
    left_out = len(unassessed.keys() - found.spans.keys()) if fine else found.left_out
    return Swimlanes(
        start,
        end,
        round(at or end),
        chosen,
        drawn,
        len(fine) + found.left_out - left_out,
        left_out,
        found.counted_all,
        scale.gaps(history.gaps(cluster, start, end, history.namespaces_of(tree))),
        any(" on-and-off" in lane.bars for lane in drawn),
        next((switch for switch in switches if switch.at <= (at or end)), None),
    )


def _by_priority(tree: Tree) -> list[ResourceId]:
    """Causes, then other unhealthy nodes, then the slowest to become Ready. Leaves come first."""
    causes = dict.fromkeys(cause.seen_at for cause in tree.causes)
    order = {id: position for position, id in enumerate(causes)}
    parents = {id for node in tree.nodes for id in node.parents}

    def key(node: Node) -> tuple[float, ...]:
        ready = find(node.conditions, "Ready").changed if node.health.fine else None
        took = ready - node.created if ready and node.created else 0
        first = order.get(node.id, len(order)), node.health.fine, node.id in parents
        return *first, not node.unassessed, node.since or 0, -took

    return [node.id for node in sorted(tree.nodes, key=key)]
