"""The Waterfall view of a tree: what it reads from the store, and how it is drawn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from xpviz.core.graph.creation import Creation, Doubt
from xpviz.core.graph.usual_times import Usual
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import fine_duration, listed, so_far
from xpviz.core.tree.tree import Tree
from xpviz.features.trees.logic.bars import Bar, Wait, WaitReason
from xpviz.features.trees.logic.waterfall import Waterfall, waterfall
from xpviz.store.bulk import chunks
from xpviz.store.models import FirstReady, UsualTime
from xpviz.store.visibility import select

_TICK_STEPS = (1, 2, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400)
_MAX_TICKS = 5
_DOUBTS = {
    Doubt.IMPORTED: "Imported or only observed: no create request was sent.",
    Doubt.RESTORED: "Restored: its status or annotations are older than the object.",
    Doubt.READY_AGAIN: "Ready changed much later, probably after a recovery or an edit.",
    Doubt.CREATED_AGAIN: "The create request was sent much later, and may be a repeat.",
    Doubt.NO_LONGER_READY: "Not Ready now. Its timestamps do not show if it was ever Ready.",
    Doubt.JOINED_LATER: "Added to the tree later, for example by a new revision.",
}


def waterfall_of(cluster: str, tree: Tree, now: float) -> Waterfall:
    history = {
        uid: Creation(started, ready, bool(seen))
        for uids in chunks(node.uid for node in tree.nodes if node.uid)
        # Sort so that an object's earliest row comes last and overwrites the others.
        for ready, uid, started, seen in sorted(
            select(FirstReady, cluster, "ready, uid, started, seen", uid=uids), reverse=True
        )
        if ready <= now
    }
    ids = [node.id for node in tree.nodes if node.created]
    rows = select(
        UsualTime,
        cluster,
        "kind, median, nine_in_ten, samples, namespace",
        kind=list({str(id.group_kind) for id in ids}),
        namespace=list({"", *(id.namespace for id in ids)}),
    )
    usual_times = {(row[0], row[-1]): Usual(*row[1:]) for row in rows}

    def usual(id: ResourceId) -> Usual | None:
        kind = str(id.group_kind)
        return usual_times.get((kind, "")) or usual_times.get((kind, id.namespace))

    return waterfall(tree, history, usual, now)


class Segment(NamedTuple):
    style: str
    x: str
    width: str


@dataclass(frozen=True)
class Row:
    bar: Bar
    segments: list[Segment]
    usual: Segment | None
    time: str
    description: str
    doubt: str


def waterfall_context(found: Waterfall, now: float) -> dict[str, Any]:
    root = found.bars[0]
    first = min((bar.created for bar in found.bars if bar.created and not bar.later), default=0)
    ends = ((bar.end(now) or bar.started or 0) - (bar.later or first) for bar in found.bars)
    # Leave room on the scale for each open bar to reach its usual time.
    due = (
        bar.started + bar.usual.nine_in_ten - (bar.later or first)
        for bar in found.bars
        if bar.open and bar.started and bar.usual and not _has_children(bar)
    )
    span = max(1, *ends, *due) * 1.02
    days = 86400 * (int(span / 86400 / _MAX_TICKS) + 1)
    step = next((step for step in _TICK_STEPS if span / step <= _MAX_TICKS), days)
    return {
        "rows": [_row(bar, bar.later or first, span, now, root.created) for bar in found.bars],
        "ticks": [(_percent(at, span), _tick(at)) for at in range(0, int(span * 0.9) + 1, step)],
        "root": root,
        "took": _elapsed(root, now),
        "path": found.critical_path,
        "complete": found.complete,
        "dated": any(bar.created for bar in found.bars),
        "from_history": sum(bar.from_history for bar in found.bars),
    }


def _has_children(bar: Bar) -> bool:
    return any(wait.reason is WaitReason.CHILDREN for wait in bar.waits)


def _tick(seconds: int) -> str:
    return fine_duration(seconds) if seconds != 60 else "1 min"


def _percent(seconds: float, span: float) -> str:
    return f"{100 * min(max(seconds / span, 0), 1):.2f}%"


def _row(bar: Bar, origin: float, span: float, now: float, tree_created: float) -> Row:
    def segment(style: str, began: float, ended: float) -> Segment:
        began = max(began, origin)
        return Segment(style, _percent(began - origin, span), _percent(ended - began, span))

    segments = [segment("wait", wait.began, wait.ended or now) for wait in bar.waits]
    end, usual = bar.end(now), None
    if bar.started:
        segments.append(segment("work" if end else "lost", bar.started, end or bar.started))
    start = bar.created if _has_children(bar) else bar.started
    if bar.usual and start:
        usual = segment("usual", start + bar.usual.median, start + bar.usual.nine_in_ten)
    doubt = _DOUBTS[bar.doubt] if bar.doubt else ""
    if bar.later:
        doubt += f" Its bar starts {fine_duration(bar.later - tree_created)} after the others."
    elif bar.doubt and bar.ready and _has_children(bar):
        doubt += " Its bar ends with its last child."
    description = " ".join(_sentences(bar, now))
    return Row(bar, segments, usual, _elapsed(bar, now), description, doubt.strip())


def _elapsed(bar: Bar, now: float) -> str:
    seconds = bar.seconds(now)
    return "" if seconds is None else so_far(seconds)


def _sentences(bar: Bar, now: float) -> Iterator[str]:
    if not bar.created:
        yield "You may not list it." if bar.hidden else f"{bar.node.summary}."
    waits = [wait for wait in bar.waits if wait.ended != wait.began]
    yield from (_describe_wait(wait, now) for wait in waits)
    end = bar.end(now)
    if end and bar.started and not _has_children(bar) and (waits or bar.open):
        time = so_far(end - bar.started)
        yield f"Creating for {time}." if bar.open else f"Created in {time}."


def _label(bar: Bar) -> str:
    node = bar.node
    return node.id.kind if bar.hidden else f"{node.id.kind} {node.resource_name or node.id.name}"


def _describe_wait(wait: Wait, now: float) -> str:
    time = so_far((wait.ended or now) - wait.began)
    others = listed(list(map(_label, wait.on)), most=2)
    what = {
        WaitReason.REFERENCE: f"a reference to {others}" if others else "a reference",
        WaitReason.SELECTOR: f"a selector that matches {others}",
        WaitReason.SEQUENCE: f"an earlier step, probably {others}",
        WaitReason.CHILDREN: "its children",
        WaitReason.PROVIDER: "its provider",
    }[wait.reason]
    return f"{'Waited' if wait.ended else 'Has waited'} {time} for {what}."
