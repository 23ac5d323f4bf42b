"""Reading what happened to the XRs that moved from one revision to another."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import HOUR, counted
from xpviz.core.tree.changes import ChangeType
from xpviz.features.compositions.logic.effects import totals
from xpviz.features.compositions.logic.effects.attribution import attribute, changed_words
from xpviz.features.compositions.logic.effects.moves import (
    Move,
    Switch,
    latest_passage,
    moves_between,
)
from xpviz.features.compositions.logic.effects.observing import (
    REACTION,
    Action,
    Observation,
    Row,
    Version,
    observe,
)
from xpviz.features.compositions.queries import revision_manifest
from xpviz.features.history import periods
from xpviz.features.history import queries as history
from xpviz.features.history.logic import outcomes
from xpviz.features.history.logic.outcomes import FOLLOWED, LONGEST, Outcome, Span, TreeGroup
from xpviz.store.bulk import chunks
from xpviz.store.models import Change, Cluster, NodeVersion
from xpviz.store.permissions import is_limited
from xpviz.store.visibility import masks_nodes, select, visible

MOST_MOVES = 10_000
_MOVES_PER_QUERY = 200
_READ = (ChangeType.SPEC, ChangeType.REVISION, ChangeType.LEFT, ChangeType.REPLACED)

Passages = dict[str, tuple[float, float]]
"""For each XR, when it left the one revision and when it reached the other."""


@dataclass(frozen=True)
class Effects:
    xr_count: int
    totalled_count: int
    reverse_xr_count: int
    last_move: float | None
    ongoing: bool
    capped: bool
    fields: list[totals.FieldTotal]
    joined: list[totals.MemberTotal]
    deleted: list[totals.MemberTotal]
    replaced: list[totals.MemberTotal]
    trees: list[TreeGroup]
    other_edit_count: int
    incomplete: list[str]

    @property
    def members(self) -> list[totals.MemberTotal]:
        return [*self.deleted, *self.replaced, *self.joined]

    @property
    def destroyed_count(self) -> int:
        return sum(total.destroyed_count for total in self.members)

    @property
    def brief(self) -> str:
        """Harmful effects come first. Changed fields are only counted."""
        parts = [each.summary for each in self.trees] + [each.summary for each in self.members]
        paths = {(total.group_kind, total.path) for total in self.fields}
        return "; ".join([*parts, f"{counted(len(paths), 'field')} changed"])

    @property
    def summary(self) -> str:
        if not self.totalled_count:
            return "xpviz saw no XR make this move"
        parts = [total.summary for total in self.fields[:3]]
        if more := len(self.fields[3:]):
            parts.append(f"{counted(more, 'more change')} to fields")
        parts += [total.summary for total in self.members]
        parts = parts or ["no change to a composed resource was traced to the move"]
        return "; ".join([*parts, *(group.summary for group in self.trees)])


def effects(
    cluster: Cluster, composition: str, old: str, new: str, most: int = MOST_MOVES
) -> Effects:
    """At most `most` moves are read, those of the XRs that arrived last."""
    passages, reverse = _passages(cluster.name, composition, old, new)
    moves, unwatched = _moves(cluster.name, passages, most)
    observed = [seen for batch in _batches(moves) for seen in _observe(cluster.name, batch)]
    edited = any(effect.rivals for seen in observed for effect in seen.effects)
    sources = (revision_manifest(cluster, name) for name in (old, new))
    attribute(observed, changed_words(*sources) if edited else set())
    by_xr: dict[str, list[Observation]] = defaultdict(list)
    for seen in observed:
        by_xr[seen.move.xr].append(seen)
    net = [effect for each in by_xr.values() for effect in totals.net_effects(each)]
    trees, doubtful = _outcomes(by_xr)
    unread = len(passages) - len(by_xr) - unwatched
    notes = {
        "{} moved while xpviz was not watching, so the effects are not known.": (unwatched, "XR"),
        "The totals leave out {} that moved earlier.": (unread, "XR"),
        "xpviz stopped watching soon after {}.": (_cut_short(cluster, moves), "move"),
        "The totals leave out {} that may have another cause, or whose writer is not known.": (
            sum(seen.unknown for seen in observed),
            "change",
        ),
        "{} failed only after somebody else's edit, which may be the cause.": (doubtful, "tree"),
    }
    return Effects(
        xr_count=len(passages),
        totalled_count=len(by_xr),
        reverse_xr_count=len(reverse),
        last_move=max((end for _, end in passages.values()), default=None),
        ongoing=any(cluster.now < min(move.until, move.at + FOLLOWED) for move in moves),
        capped=unread > 0,
        fields=totals.field_totals(net),
        joined=totals.member_totals(net, Action.JOINED),
        deleted=totals.member_totals(net, Action.DELETED),
        replaced=totals.member_totals(net, Action.REPLACED),
        trees=outcomes.grouped(trees),
        other_edit_count=sum(seen.by_others for seen in observed),
        incomplete=[
            *(text.format(counted(*what)) for text, what in notes.items() if what[0]),
            *(["Only what you may see is counted."] if is_limited() else []),
        ],
    )


def _passages(cluster: str, composition: str, old: str, new: str) -> tuple[Passages, Passages]:
    """From `old` to `new`, and from `new` to `old`."""
    if old == new:
        return {}, {}
    moves = visible(Change, cluster, type=ChangeType.REVISION, composition=composition)
    times: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for end in ("from", "to"):
        for name in (old, new):
            for xr, at in moves.filter(**{f"data__{end}": name}).values_list("rid", "at"):
                times[end, name][xr].append(at)

    def between(start: str, end: str) -> Passages:
        left, arrived = times["from", start], times["to", end]
        found = ((xr, latest_passage(left[xr], at)) for xr, at in arrived.items())
        return {xr: passage for xr, passage in found if passage}

    return between(old, new), between(new, old)


def _moves(cluster: str, passages: Passages, most: int) -> tuple[list[Move], int]:
    """The moves to read, and the number of XRs that moved during a gap."""
    moves: list[Move] = []
    unwatched = 0
    for xrs in chunks(sorted(passages, key=lambda xr: (-passages[xr][1], xr)), _MOVES_PER_QUERY):
        period = (
            min(passages[xr][0] for xr in xrs) - LONGEST,
            max(passages[xr][1] for xr in xrs) + LONGEST,
        )
        switches: dict[str, list[Switch]] = defaultdict(list)
        # `+ 0` keeps SQLite from the index on the type, which has the changes of all trees.
        columns, where = "rid, at, root, unwatched", "at + 0 BETWEEN %s AND %s"
        for xr, *row in select(Change, cluster, columns, where, period, rid=xrs, type="revision"):
            switches[xr].append(Switch(*row))
        for xr in xrs:
            start, end = passages[xr]
            if any(switch.unwatched and start <= switch.at <= end for switch in switches[xr]):
                unwatched += 1
            elif len(moves) >= most:
                return moves, unwatched
            else:
                moves += moves_between(xr, switches[xr], start, end)
    return moves, unwatched


def _batches(moves: list[Move]) -> Iterator[list[Move]]:
    """Moves that are close in time share their queries."""
    batch: list[Move] = []
    for move in sorted(moves, key=lambda move: move.at):
        if batch and (len(batch) == _MOVES_PER_QUERY or move.at > batch[0].at + FOLLOWED):
            yield batch
            batch = []
        batch.append(move)
    if batch:
        yield batch


def _observe(cluster: str, moves: list[Move]) -> Iterator[Observation]:
    roots = list({move.root for move in moves})
    start, end = moves[0].at - REACTION, max(move.until for move in moves)
    versions: dict[str, list[Version]] = defaultdict(list)
    columns = "root, rid, data, began, ended, health"
    for root, id, data, *span in periods.overlapping(
        NodeVersion, cluster, columns, moves[0].at, end, root=roots
    ):
        node = orjson.loads(data)
        parents = [str(ResourceId(*parent)) for parent in node.get("parents", ())]
        names = node.get("uid", ""), node.get("resource_name", "")
        versions[root].append(Version(id, Span.of(*span), parents, Role(node["role"]), *names))
    rows, manifests = _entries(cluster, roots, start, end, moves[-1].at + FOLLOWED)
    healths = periods.tree_healths(cluster, roots, start, end) if masks_nodes(cluster) else {}
    for move in moves:
        root = move.root
        yield observe(move, versions[root], rows[root], manifests.around, healths.get(root))


def _entries(
    cluster: str, roots: list[str], start: float, end: float, last_edit: float
) -> tuple[dict[str, list[Row]], periods.Manifests]:
    """Each tree's entries, and the manifests of what was edited."""
    rows: dict[str, list[Row]] = defaultdict(list)
    repeated = []
    for root, last, at, type, id, manager, unwatched, data in select(
        Change,
        cluster,
        "root, last, at, type, rid, manager, unwatched, data",
        "at BETWEEN %s AND %s AND COALESCE(last, at) >= %s AND type || '' IN (%s, %s, %s, %s)",
        [start - HOUR, end, start, *(type.value for type in _READ)],
        root=roots,
    ):
        row = Row(at, type, id, manager, bool(unwatched), orjson.loads(data))
        if type != ChangeType.SPEC or not (row.data.get("routine") or at > last_edit):
            rows[root].append(row)
            repeated += [(root, row, last)] if last and type == ChangeType.SPEC else []
    edited = {row.id for each in rows.values() for row in each if row.type == ChangeType.SPEC}
    manifests = periods.Manifests(cluster, edited, start, last_edit)
    # Frequent edits share an entry, but each has its manifest.
    for root, row, last in repeated:
        rows[root] += [row._replace(at=at) for at in manifests.times(row.id) if row.at < at <= last]
    return rows, manifests


def _outcomes(by_xr: dict[str, list[Observation]]) -> tuple[dict[str, Outcome], int]:
    """Each tree's worst outcome, and how many trees somebody else may have broken."""
    found: dict[str, list[Outcome]] = defaultdict(list)
    doubtful = set()
    for observed in by_xr.values():
        root, outcome = observed[-1].move.root, totals.outcome(observed)
        failed = outcome in (Outcome.BROKE, Outcome.INTERRUPTED)
        if failed and all(seen.failed_after_edit for seen in observed if seen.failed):
            doubtful.add(root)
        elif outcome:
            found[root].append(outcome)
    return {root: min(each, key=list(Outcome).index) for root, each in found.items()}, len(doubtful)


def _cut_short(cluster: Cluster, moves: list[Move]) -> int:
    """How many of the moves were followed by a gap."""
    first = min((move.at for move in moves), default=math.inf)
    starts = [gap.start for gap in history.gaps(cluster, first, cluster.now)] if moves else []
    return sum(any(m.at <= at < min(m.until, m.at + FOLLOWED) for at in starts) for m in moves)
