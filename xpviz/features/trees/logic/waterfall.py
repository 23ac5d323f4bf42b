"""A tree's creation: what waited for what, and the critical path."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import inf
from operator import attrgetter

import networkx as nx

from xpviz.core.graph.creation import MAX_CREATION_SECONDS, SOON, Creation, Doubt, readiness
from xpviz.core.graph.usual_times import Usual
from xpviz.core.health import Health
from xpviz.core.objects.conditions import find
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.tree import Tree
from xpviz.core.tree.walks import bfs_edges
from xpviz.features.trees.logic.bars import Bar, Wait, WaitReason, bar_of

# After a tree has been idle for this long, new resources are not part of its creation.
_IDLE_SECONDS = 5 * 60
# Crossplane can take this long to apply the resources of one step.
_STEP_SECONDS = 3
_UNRESOLVED = "cannot resolve references"

Bars = Mapping[ResourceId, Bar]


@dataclass(frozen=True)
class Waterfall:
    bars: list[Bar]
    """Depth first, with siblings in the order of their creation."""
    critical_path: list[Bar]
    """Each bar delayed a later one. The root is last."""
    complete: bool
    """False if some times are hidden or lost, so that another path may have been longer."""


def waterfall(
    tree: Tree,
    history: Mapping[str, Creation],
    usual: Callable[[ResourceId], Usual | None],
    now: float,
) -> Waterfall:
    """`history` has first Ready times by uid."""
    bars = {
        id: bar_of(node, history.get(node.uid), usual(id), now) for id, node in tree.by_id.items()
    }
    for node in reversed(tree.nodes):
        children = [bars[child.id] for child in tree.children[node.id]]
        if children and node.created:
            _add_child_waits(bars[node.id], children, now)
    for node in tree.nodes:
        if node.role is Role.MANAGED and node.created:
            _add_reference_waits(bars[node.id], bars, now)
    ordered = _depth_first(tree, bars)
    path = _critical_path(ordered, now)
    for bar in path:
        bar.critical = True
    return Waterfall(ordered, path, all(bar.later or bar.end(now) for bar in ordered))


def _add_child_waits(parent: Bar, children: list[Bar], now: float) -> None:
    dated = sorted((child for child in children if child.created), key=attrgetter("created"))
    hidden = any(child.hidden for child in children)
    _mark_joined_later(parent, dated, hidden, now)
    initial = [child for child in dated if not child.later]
    for child in initial:
        if parent.ready and child.ready and not child.seen and child.ready > parent.ready + SOON:
            child.discard_ready()
    _add_sequence_waits(parent, initial)
    unfinished = [child for child in initial if child.open]
    last = max([parent.created, *(child.ready for child in initial if child.ready)])
    all_ready = bool(initial) and not hidden and all(child.ready for child in initial)
    if parent.doubt is Doubt.NO_LONGER_READY and parent.node.health is not Health.DELETING:
        # When a child becomes Ready, the XR's condition gets a new message and a new time.
        changed = readiness(parent.node.conditions).changed or 0
        catching_up = all_ready and initial == dated and changed - last < _IDLE_SECONDS
        if unfinished or (catching_up and all(child.node.health.fine for child in children)):
            parent.open, parent.doubt = True, None
    late = parent.ready and not (parent.seen or hidden) and parent.ready - last > _IDLE_SECONDS
    if late or parent.doubt in (Doubt.READY_AGAIN, Doubt.NO_LONGER_READY):
        parent.discard_ready(last if all_ready else None)
    ended = min(last, parent.ready or last)
    waiting = parent.open and any(c.open or not c.node.health.fine for c in children if not c.later)
    parent.started = None if waiting else ended
    if awaited := [child for child in initial if child.end(now)]:
        awaited.sort(key=lambda child: child.end(now) or 0, reverse=True)
        parent.waits.append(Wait(WaitReason.CHILDREN, parent.created, parent.started, (*awaited,)))
    elif waiting:
        parent.waits.append(Wait(WaitReason.CHILDREN, parent.created, None))


def _mark_joined_later(parent: Bar, children: list[Bar], hidden: bool, now: float) -> None:
    busy_until = None
    for child in children:
        if parent.ready and (parent.seen or child.created > parent.ready + SOON):
            later = child.created > parent.ready
        else:
            idle = busy_until and not hidden and child.created - busy_until > _IDLE_SECONDS
            later = bool(idle) or child.created - parent.created > MAX_CREATION_SECONDS
        if later:
            child.later, child.doubt = child.created, child.doubt or Doubt.JOINED_LATER
        else:
            guess = child.created + (child.usual.nine_in_ten if child.usual else 0)
            busy_until = max(busy_until or 0, child.end(now) or guess)


def _add_sequence_waits(parent: Bar, children: list[Bar]) -> None:
    """A resource that appears just after a sibling became Ready was probably held back for it."""
    finished = sorted((c for c in children if c.ready), key=attrgetter("ready"), reverse=True)
    for child in children:
        before = (
            other
            for other in finished
            if other.created + _STEP_SECONDS <= child.created
            and other.created < (other.ready or 0)
            and 0 <= child.created - (other.ready or 0) <= SOON
        )
        if other := next(before, None):
            child.waits.insert(
                0, Wait(WaitReason.SEQUENCE, parent.created, child.created, (other,))
            )


def _add_reference_waits(bar: Bar, bars: Bars, now: float) -> None:
    node = bar.node
    if bar.open and not node.create_sent and not readiness(node.conditions).type:
        bar.started = None
    began, until = max(bar.created, bar.later or 0), bar.started or now
    if bar.started and until <= began:
        return
    unresolved = not bar.started and _UNRESOLVED in find(node.conditions, "Synced").message
    targets = dict(_referenced_bars(bar, bars))
    awaited = [
        target
        for target in targets
        if (unresolved and not target.node.health.fine)
        or (target.created <= until and (target.end(now) or 0) > began)
    ]
    awaited.sort(key=lambda target: target.end(now) or now, reverse=True)
    if awaited or unresolved:
        reason = targets[awaited[0]] if awaited else WaitReason.REFERENCE
        free = awaited[0].ready if awaited and not unresolved else None
        ended = free if free and until - free > SOON else bar.started
        bar.waits.append(Wait(reason, began, ended, (*awaited,)))
        if ended is None or ended == bar.started:
            return
        began = ended
    bar.waits.append(Wait(WaitReason.PROVIDER, began, bar.started))


def _referenced_bars(bar: Bar, bars: Bars) -> Iterator[tuple[Bar, WaitReason]]:
    for link in bar.node.links:
        target = bars.get(link.target)
        if target and target is not bar and link.relation in (Relation.REFERENCE, Relation.INPUT):
            selects = link.label.endswith("Selector")
            # A Secret appears when the resource that writes it is done.
            writers = (w.target for w in target.node.links if w.relation is Relation.WRITER)
            for found in (target, *(bars[id] for id in writers if id in bars)):
                yield found, WaitReason.SELECTOR if selects else WaitReason.REFERENCE


def _depth_first(tree: Tree, bars: Bars) -> list[Bar]:
    """Order the members' bars. This also sets `depth`, and copies `later` to descendants."""

    def by_creation(ids: Iterable[ResourceId]) -> list[ResourceId]:
        return sorted(ids, key=lambda id: (bars[id].created or inf, bars[id].started or inf))

    ordered = [bars[tree.root.id]]
    for parent_id, child_id in nx.dfs_edges(tree.graph, tree.root.id, sort_neighbors=by_creation):
        parent, child = bars[parent_id], bars[child_id]
        child.depth, child.later = parent.depth + 1, child.later or parent.later
        ordered.append(child)
    return ordered


def _critical_path(bars: list[Bar], now: float) -> list[Bar]:
    """Start at the root, and follow each wait to the awaited bar that finished last."""
    blockers: nx.DiGraph[Bar] = nx.empty_graph(bars, nx.DiGraph)
    for bar in bars:
        for wait in reversed(bar.waits):
            if awaited := [other for other in wait.on if other in blockers]:
                # Ties are common: times are whole seconds, and all open bars end now.
                tied = [other for other in awaited if other.end(now) == awaited[0].end(now)]
                blockers.add_edge(bar, max(tied, key=_chain_length))
    return list(nx.dfs_preorder_nodes(blockers, bars[0]))[::-1] if bars[0].created else []


def _chain_length(bar: Bar) -> int:
    """The number of bars in the chain of waits that ends with this bar."""
    waits = bfs_edges([bar], lambda each: [wait.on[0] for wait in each.waits if wait.on][-1:])
    return 1 + len(list(waits))
