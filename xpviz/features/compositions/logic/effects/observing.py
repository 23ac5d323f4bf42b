"""Reads from a tree's history what followed one move of one XR."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from xpviz.core.fields.edits import authored
from xpviz.core.fields.managers import Controller, is_crossplane_field, writer_of, writer_of_edit
from xpviz.core.fields.paths import Path, changed_paths, dotted, value_at
from xpviz.core.health import Health
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.changes import ChangeType
from xpviz.features.compositions.logic.effects.moves import Move
from xpviz.features.history.logic import outcomes
from xpviz.features.history.logic.outcomes import FOLLOWED, Span

# In seconds. Crossplane has passed on an edit of an XR within this time.
REACTION = 30

Around = Callable[[str, float], tuple[Manifest, Manifest] | None]
"""An object's manifests before and after a write."""


class Version(NamedTuple):
    """One state of a member of the tree."""

    id: str
    span: Span
    parents: list[str]
    role: Role
    uid: str
    resource_name: str


class Row(NamedTuple):
    """A timeline entry."""

    at: float
    type: str
    id: str
    manager: str
    unwatched: bool
    data: dict[str, Any]


class Action(Enum):
    EDITED = auto()
    JOINED = auto()
    DELETED = auto()
    REPLACED = auto()


class Rival(NamedTuple):
    """Something else that makes a Composition write: an edit of an XR, or a nested XR's move."""

    at: float
    xr: str
    values: list[Any]


@dataclass
class Effect:
    action: Action
    id: str
    at: float
    words: tuple[str, ...]
    """Its names in a Composition's source."""
    path: str = ""
    old: Any = None
    new: Any = None
    was: str = ""
    destroyed: bool = False
    rivals: list[Rival] = field(default_factory=list)


@dataclass
class Observation:
    move: Move
    effects: list[Effect] = field(default_factory=list)
    by_others: int = 0
    """The edits that somebody else made."""
    unknown: int = 0
    """The changes whose writer or values are not known."""
    before: Health | None = None
    after: Health | None = None
    failed: bool = False
    failed_after_edit: bool = False
    """It began to fail only after somebody else's edit."""


def observe(
    move: Move,
    versions: Iterable[Version],
    rows: Iterable[Row],
    around: Around,
    tree_health: Sequence[Span] | None = None,
) -> Observation:
    """`tree_health` stands in for the members' health, if the viewer may not see them all."""
    observer = _Observer(move, versions, around)
    rows = sorted((row for row in rows if row.id in observer.above), key=lambda row: row.at)
    for row in rows:
        observer.read(row)
    observer.compare_members(rows)
    observer.judge_health(tree_health)
    return observer.finish()


class _Observer:
    def __init__(self, move: Move, versions: Iterable[Version], around: Around) -> None:
        self._move, self._around, self._seen = move, around, Observation(move)
        self._versions: dict[str, list[Version]] = defaultdict(list)
        children: dict[str, set[str]] = defaultdict(set)
        for version in sorted(versions, key=lambda version: version.span):
            if version.span.ended >= move.at and version.span.began < move.until:
                self._versions[version.id].append(version)
                for parent in version.parents:
                    children[parent].add(version.id)
        self.above: dict[str, tuple[str, ...]] = {move.xr: ()} if self._versions[move.xr] else {}
        """For the XR and each member under it, the XRs that it is under."""
        for id in (waiting := list(self.above)):
            # What a workload makes, such as its Pods, is not composed.
            if self._versions[id][-1].role is Role.XR:
                found = children[id] - self.above.keys()
                self.above |= dict.fromkeys(found, (*self.above[id], id))
                waiting += sorted(found)
        # What follows the XR's own deletion is no effect of its move.
        self._until = min(move.until, self._going(move.xr) or move.until)
        self._end = min(self._until, move.at + FOLLOWED)
        self._rivals: list[Rival] = []
        self._edited_by_others: list[Row] = []
        self._writes: set[tuple[str, float]] = set()
        self._overwritten: dict[tuple[str, Path], Any] = {}
        """The values that others changed. Setting one back is no effect of the move."""

    def _going(self, id: str) -> float | None:
        """When a member's deletion began, or it left the tree."""
        spans = [version.span for version in self._versions[id]]
        deleting = (span.began for span in spans if span.health is Health.DELETING)
        return min(deleting, default=spans[-1].ended) if spans else None

    def read(self, row: Row) -> None:
        move = self._move
        if not move.at - REACTION <= row.at < min(self._end, move.edits_until):
            return
        if row.type == ChangeType.REVISION and row.id != move.xr:
            if not row.manager.startswith("apiextensions.crossplane.io/composed"):
                self._rivals.append(Rival(row.at, row.id, []))
        # One write has an entry for each of its writers.
        elif row.type == ChangeType.SPEC and (row.id, row.at) not in self._writes:
            self._writes.add((row.id, row.at))
            self._read_edit(row)

    def _read_edit(self, row: Row) -> None:
        role, counts = self._versions[row.id][-1].role, row.at >= self._move.edits_from
        pair = self._around(row.id, row.at)
        if pair is None or (row.unwatched and row.id != self._move.xr):
            self._seen.unknown += counts
            if role is Role.XR:
                self._rivals.append(Rival(row.at, row.id, []))
            return
        others: list[Path] = []
        unknown = False
        for path, writer, controller in _written(*pair, role):
            old, new = (value_at(each, path) for each in pair)
            if row.id == self._move.xr:
                # Pinning an XR is how it moves.
                others += [path] if path[0] == "spec" and not is_crossplane_field(path) else []
            elif controller is Controller.COMPOSITION:
                old = self._overwritten.pop((row.id, path), old)
                if counts:
                    words = tuple(key for key in path if isinstance(key, str))[-1:]
                    effect = Effect(Action.EDITED, row.id, row.at, words, dotted(path), old, new)
                    self._seen.effects.append(effect)
            else:
                self._overwritten.setdefault((row.id, path), old)
                unknown |= not writer
                others += [path] if writer and controller is None else []
        self._seen.unknown += counts and unknown
        if others:
            self._seen.by_others += counts
            self._edited_by_others.append(row)
            if role is Role.XR:
                self._rivals.append(Rival(row.at, row.id, [value_at(pair[1], p) for p in others]))

    def compare_members(self, rows: list[Row]) -> None:
        start, effects = self._move.at, self._seen.effects
        later = [row for row in rows if start <= row.at < self._until]
        destroyed = {row.id for row in later if row.data.get("destroyed") and row.type == "left"}
        unwatched = {row.at for row in later if row.unwatched}
        changes: list[Effect] = []
        for id in self.above.keys() - {self._move.xr}:
            # A parent lists a child before it exists, and after it is gone.
            real = [version for version in self._versions[id] if version.uid]
            if not real:
                continue
            words = (id.partition("/")[0].partition(".")[0], real[0].resource_name)
            if start <= (began := real[0].span.began) < self._end:
                changes.append(Effect(Action.JOINED, id, began, words))
            if start <= (going := self._going(id) or 0) < self._end:
                changes.append(Effect(Action.DELETED, id, going, words, destroyed=id in destroyed))
        for row in later:
            if row.type == ChangeType.REPLACED:
                self._read_replacement(row, changes)
        effects += [effect for effect in changes if effect.at not in unwatched]
        self._seen.unknown += sum(effect.at in unwatched for effect in changes)

    def _read_replacement(self, row: Row, changes: list[Effect]) -> None:
        was = row.data.get("was", row.id)
        parts = [e for e in changes if e.id in (was, row.id) and e.action is not Action.REPLACED]
        if was != row.id and not parts:
            return
        changes[:] = [effect for effect in changes if effect not in parts]
        at = min((effect.at for effect in parts), default=row.at)
        # Long after the move, somebody probably deleted it, and Crossplane made it again.
        if was == row.id and at > self._move.at + 2 * REACTION:
            self._seen.unknown += at < self._end
            return
        words = tuple(word for effect in parts for word in effect.words)
        destroyed = bool(row.data.get("destroyed"))
        changes.append(Effect(Action.REPLACED, row.id, at, words, was=was, destroyed=destroyed))

    def judge_health(self, tree_health: Sequence[Span] | None) -> None:
        seen, start = self._seen, self._move.at
        own = {id: [version.span for version in self._versions[id]] for id in self.above}
        spans = tree_health or [span for each in own.values() for span in each]
        end = outcomes.settled(spans, self._end, self._until)
        seen.before, seen.after = (outcomes.health_before(spans, at) for at in (start, end))
        failure = outcomes.first_failure(spans, start, end)
        seen.failed = failure is not None
        seen.failed_after_edit = failure is not None and any(
            start < row.at <= failure
            and (row.id == self._move.xr or outcomes.first_failure(own[row.id], row.at, end))
            for row in self._edited_by_others
        )

    def finish(self) -> Observation:
        self._seen.effects.sort(key=lambda effect: (effect.at, effect.id))
        for effect in self._seen.effects:
            # Two watches can deliver an edit and its result in either order.
            earlier = (rival for rival in self._rivals if rival.at <= effect.at + 0.5)
            effect.rivals = [rival for rival in earlier if rival.xr in self.above[effect.id]]
        return self._seen


def _written(
    old: Manifest, new: Manifest, role: Role
) -> Iterator[tuple[Path, str, Controller | None]]:
    """Each changed field, with its field manager if that is known."""
    for path in changed_paths(authored(old, role), authored(new, role)):
        writer = writer_of_edit(old, new, path)
        # A removed field has no owner, but a Composition restores the fields that it still sets.
        owner = writer_of(old, path) if writer is None or value_at(new, path) is None else None
        if owner and owner.controller is Controller.COMPOSITION:
            writer = owner
        yield (path, writer.manager, writer.controller) if writer else (path, "", None)
