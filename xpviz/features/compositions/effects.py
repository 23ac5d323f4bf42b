"""Queries for what happened to the XRs that moved from one revision to another."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import HOUR, counted
from xpviz.core.tree.changes import ChangeType
from xpviz.features.compositions.logic.effects import attribution, totals
from xpviz.features.compositions.logic.effects.moves import (
    Move,
    RevisionEntry,
    last_transition,
    moves_between,
)
from xpviz.features.compositions.logic.effects.observing import (
    RECONCILE_SECONDS,
    Action,
    MemberVersion,
    Observation,
    TimelineEntry,
    observe,
)
from xpviz.features.compositions.queries import revision_manifest
from xpviz.features.history import periods
from xpviz.features.history import queries as history
from xpviz.features.history.logic import outcomes
from xpviz.features.history.logic.outcomes import (
    MAX_OBSERVATION_SECONDS,
    OBSERVATION_SECONDS,
    Outcome,
    Span,
    TreeGroup,
)
from xpviz.store.bulk import chunks
from xpviz.store.models import Change, Cluster, NodeVersion
from xpviz.store.models.fields import decoder
from xpviz.store.permissions import is_limited
from xpviz.store.visibility import masks_nodes, select, visible

MAX_MOVES = 10_000
_MOVES_PER_QUERY = 200
_CHANGE_TYPES = (ChangeType.SPEC, ChangeType.REVISION, ChangeType.LEFT, ChangeType.REPLACED)

Transitions = dict[str, tuple[float, float]]
"""For each XR, when it left the old revision and when it reached the new one."""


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
    cluster: Cluster, composition: str, old: str, new: str, limit: int = MAX_MOVES
) -> Effects:
    """Reads about `limit` moves, starting with the XRs that moved most recently."""
    transitions, reverse = _transitions(cluster.name, composition, old, new)
    moves, unwatched = _moves(cluster.name, transitions, limit)
    observed = [each for batch in _batches(moves) for each in _observe(cluster.name, batch)]
    edited = any(effect.other_causes for observation in observed for effect in observation.effects)
    sources = (revision_manifest(cluster, name) for name in (old, new))
    words = attribution.changed_words(*sources) if edited else set()
    attribution.drop_unrelated_effects(observed, words)
    by_xr: dict[str, list[Observation]] = defaultdict(list)
    for observation in observed:
        by_xr[observation.move.xr].append(observation)
    net = [effect for each in by_xr.values() for effect in totals.net_effects(each)]
    trees, ambiguous = _outcomes(by_xr)
    unread = len(transitions) - len(by_xr) - unwatched
    notes = {
        "{} moved while xpviz was not watching, so the effects are not known.": (unwatched, "XR"),
        "The totals leave out {} that moved earlier.": (unread, "XR"),
        "xpviz stopped watching soon after {}.": (_count_interrupted(cluster, moves), "move"),
        "The totals leave out {} that may have another cause, or whose writer is not known.": (
            sum(observation.unknown for observation in observed),
            "change",
        ),
        "{} failed only after somebody else's edit, which may be the cause.": (ambiguous, "tree"),
    }
    return Effects(
        xr_count=len(transitions),
        totalled_count=len(by_xr),
        reverse_xr_count=len(reverse),
        last_move=max((end for _, end in transitions.values()), default=None),
        ongoing=any(cluster.now < min(move.until, move.at + OBSERVATION_SECONDS) for move in moves),
        capped=unread > 0,
        fields=totals.field_totals(net),
        joined=totals.member_totals(net, Action.JOINED),
        deleted=totals.member_totals(net, Action.DELETED),
        replaced=totals.member_totals(net, Action.REPLACED),
        trees=outcomes.grouped(trees),
        other_edit_count=sum(observation.other_edit_count for observation in observed),
        incomplete=[
            *(text.format(counted(*what)) for text, what in notes.items() if what[0]),
            *(["Only what you may see is counted."] if is_limited() else []),
        ],
    )


def _transitions(
    cluster: str, composition: str, old: str, new: str
) -> tuple[Transitions, Transitions]:
    """The XRs that moved from `old` to `new`, and those that moved the other way."""
    if old == new:
        return {}, {}
    moves = visible(Change, cluster, type=ChangeType.REVISION, composition=composition)
    times: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for end in ("from", "to"):
        for name in (old, new):
            for xr, at in moves.filter(**{f"data__{end}": name}).values_list("rid", "at"):
                times[end, name][xr].append(at)

    def between(start: str, end: str) -> Transitions:
        left, arrived = times["from", start], times["to", end]
        found = ((xr, last_transition(left[xr], at)) for xr, at in arrived.items())
        return {xr: transition for xr, transition in found if transition}

    return between(old, new), between(new, old)


def _moves(cluster: str, transitions: Transitions, limit: int) -> tuple[list[Move], int]:
    """The moves to read, and the number of XRs that moved while xpviz was not watching."""
    moves: list[Move] = []
    unwatched = 0
    newest_first = sorted(transitions, key=lambda xr: (-transitions[xr][1], xr))
    for xrs in chunks(newest_first, _MOVES_PER_QUERY):
        period = (
            min(transitions[xr][0] for xr in xrs) - MAX_OBSERVATION_SECONDS,
            max(transitions[xr][1] for xr in xrs) + MAX_OBSERVATION_SECONDS,
        )
        changes: dict[str, list[RevisionEntry]] = defaultdict(list)
        # `+ 0` stops SQLite from using the index on type and time, which covers all trees.
        columns, where = "rid, at, root, unwatched", "at + 0 BETWEEN %s AND %s"
        for xr, *row in select(Change, cluster, columns, where, period, rid=xrs, type="revision"):
            changes[xr].append(RevisionEntry(*row))
        for xr in xrs:
            start, end = transitions[xr]
            if any(change.unwatched and start <= change.at <= end for change in changes[xr]):
                unwatched += 1
            elif len(moves) >= limit:
                return moves, unwatched
            else:
                moves += moves_between(xr, changes[xr], start, end)
    return moves, unwatched


def _batches(moves: list[Move]) -> Iterator[list[Move]]:
    """Moves that are close in time share their queries."""
    batch: list[Move] = []
    for move in sorted(moves, key=lambda move: move.at):
        if batch and (
            len(batch) == _MOVES_PER_QUERY or move.at > batch[0].at + OBSERVATION_SECONDS
        ):
            yield batch
            batch = []
        batch.append(move)
    if batch:
        yield batch


def _observe(cluster: str, moves: list[Move]) -> Iterator[Observation]:
    roots = list({move.root for move in moves})
    start, end = moves[0].at - RECONCILE_SECONDS, max(move.until for move in moves)
    versions: dict[str, list[MemberVersion]] = defaultdict(list)
    columns = "root, rid, data, began, ended, health"
    for root, id, data, *span in periods.overlapping(
        NodeVersion, cluster, columns, moves[0].at, end, root=roots
    ):
        node = orjson.loads(data)
        parents = [str(ResourceId(*parent)) for parent in node.get("parents", ())]
        names = node.get("uid", ""), node.get("resource_name", "")
        version = MemberVersion(id, Span.of(*span), parents, Role(node["role"]), *names)
        versions[root].append(version)
    rows, manifests = _entries(cluster, roots, start, end, moves[-1].at + OBSERVATION_SECONDS)
    healths = periods.tree_healths(cluster, roots, start, end) if masks_nodes(cluster) else {}
    for move in moves:
        root = move.root
        yield observe(move, versions[root], rows[root], manifests.around, healths.get(root))


def _entries(
    cluster: str, roots: list[str], start: float, end: float, last_edit: float
) -> tuple[dict[str, list[TimelineEntry]], periods.Manifests]:
    """Each tree's timeline entries, and the manifests of the edited objects."""
    rows: dict[str, list[TimelineEntry]] = defaultdict(list)
    repeated, decode = [], decoder(Change, "data")
    for root, last, at, type, id, manager, unwatched, data in select(
        Change,
        cluster,
        "root, last, at, type, rid, manager, unwatched, data",
        "at BETWEEN %s AND %s AND COALESCE(last, at) >= %s AND type || '' IN (%s, %s, %s, %s)",
        [start - HOUR, end, start, *(type.value for type in _CHANGE_TYPES)],
        root=roots,
    ):
        row = TimelineEntry(at, type, id, manager, bool(unwatched), decode(data))
        if type != ChangeType.SPEC or not (row.data.routine or at > last_edit):
            rows[root].append(row)
            if last and type == ChangeType.SPEC:
                repeated.append((root, row, last))
    edited = {row.id for each in rows.values() for row in each if row.type == ChangeType.SPEC}
    manifests = periods.Manifests(cluster, edited, start, last_edit)
    # Frequent edits are merged into one entry, but each still has a stored manifest.
    for root, row, last in repeated:
        rows[root] += [row._replace(at=at) for at in manifests.times(row.id) if row.at < at <= last]
    return rows, manifests


def _outcomes(by_xr: dict[str, list[Observation]]) -> tuple[dict[str, Outcome], int]:
    """Each tree's worst outcome, and how many trees somebody else may have broken."""
    found: dict[str, list[Outcome]] = defaultdict(list)
    ambiguous = set()
    for observed in by_xr.values():
        root, outcome = observed[-1].move.root, totals.outcome(observed)
        failed = outcome in (Outcome.BROKE, Outcome.INTERRUPTED)
        if failed and all(each.failed_after_edit for each in observed if each.failed):
            ambiguous.add(root)
        elif outcome:
            found[root].append(outcome)
    worst = {root: min(each, key=list(Outcome).index) for root, each in found.items()}
    return worst, len(ambiguous)


def _count_interrupted(cluster: Cluster, moves: list[Move]) -> int:
    """The number of moves during whose observation xpviz stopped watching."""
    first = min((move.at for move in moves), default=math.inf)
    starts = [gap.start for gap in history.gaps(cluster, first, cluster.now)] if moves else []
    return sum(
        any(m.at <= at < min(m.until, m.at + OBSERVATION_SECONDS) for at in starts) for m in moves
    )
