"""Finds in a tree's history what happened after one XR moved to another revision."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from operator import attrgetter
from typing import Any, NamedTuple

from xpviz.core.fields.edits import authored
from xpviz.core.fields.managers import Controller, is_crossplane_field, writer_of, writer_of_edit
from xpviz.core.fields.paths import Path, changed_paths, dotted, value_at
from xpviz.core.health import Health
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.changes import ChangeData, ChangeType
from xpviz.core.tree.walks import bfs_edges
from xpviz.features.compositions.logic.effects.moves import Move
from xpviz.features.history.logic import outcomes
from xpviz.features.history.logic.outcomes import OBSERVATION_SECONDS, Span

# Crossplane applies an edit of an XR to its composed resources within this time.
RECONCILE_SECONDS = 30

ManifestsAround = Callable[[str, float], tuple[Manifest, Manifest] | None]
"""An object's manifests before and after a write."""


class MemberVersion(NamedTuple):
    """One state of a member of the tree."""

    id: str
    span: Span
    parents: list[str]
    role: Role
    uid: str
    resource_name: str


class TimelineEntry(NamedTuple):
    at: float
    type: str
    id: str
    manager: str
    unwatched: bool
    data: ChangeData


class Action(Enum):
    EDITED = auto()
    JOINED = auto()
    DELETED = auto()
    REPLACED = auto()


class OtherCause(NamedTuple):
    """Another possible cause of an effect: an edit of an XR, or a nested XR's move."""

    at: float
    xr: str
    values: list[Any]


@dataclass
class Effect:
    action: Action
    id: str
    at: float
    words: tuple[str, ...]
    """The words by which a Composition's source may refer to the field or the resource."""
    path: str = ""
    old: Any = None
    new: Any = None
    was: str = ""
    destroyed: bool = False
    other_causes: list[OtherCause] = field(default_factory=list)


@dataclass
class Observation:
    move: Move
    effects: list[Effect] = field(default_factory=list)
    other_edit_count: int = 0
    """The number of edits that somebody else made."""
    unknown: int = 0
    """The number of changes whose writer or values are not known."""
    before: Health | None = None
    after: Health | None = None
    failed: bool = False
    failed_after_edit: bool = False
    """The failure began only after somebody else's edit."""


def observe(
    move: Move,
    versions: Iterable[MemberVersion],
    entries: Iterable[TimelineEntry],
    around: ManifestsAround,
    tree_health: Sequence[Span] | None = None,
) -> Observation:
    """`tree_health` replaces the members' health if the viewer may not see them all."""
    observer = _Observer(move, versions, around)
    entries = sorted((e for e in entries if e.id in observer.ancestors), key=attrgetter("at"))
    for entry in entries:
        observer.read(entry)
    observer.compare_members(entries)
    observer.assess_health(tree_health)
    return observer.finish()


class _Observer:
    def __init__(
        self, move: Move, versions: Iterable[MemberVersion], around: ManifestsAround
    ) -> None:
        self._move, self._around, self._observation = move, around, Observation(move)
        self._versions: dict[str, list[MemberVersion]] = defaultdict(list)
        children: dict[str, set[str]] = defaultdict(set)
        for version in sorted(versions, key=lambda version: version.span):
            if version.span.ended >= move.at and version.span.began < move.until:
                self._versions[version.id].append(version)
                for parent in version.parents:
                    children[parent].add(version.id)

        def composed(id: str) -> list[str]:
            # The children of other kinds, such as a Deployment's Pods, are not composed.
            return sorted(children[id]) if self._versions[id][-1].role is Role.XR else []

        self.ancestors: dict[str, tuple[str, ...]] = {}
        """The XR and its descendants, each with the XRs above it."""
        if self._versions[move.xr]:
            self.ancestors[move.xr] = ()
            for parent, id in bfs_edges([move.xr], composed):
                self.ancestors[id] = (*self.ancestors[parent], parent)
        # Changes after the XR's own deletion are not effects of its move.
        self._until = min(move.until, self._deletion_time(move.xr) or move.until)
        self._end = min(self._until, move.at + OBSERVATION_SECONDS)
        self._other_causes: list[OtherCause] = []
        self._edits_by_others: list[TimelineEntry] = []
        self._writes: set[tuple[str, float]] = set()
        self._overwritten: dict[tuple[str, Path], Any] = {}
        """The values that others overwrote. Restoring one is not an effect of the move."""

    def _deletion_time(self, id: str) -> float | None:
        """When a member's deletion began, or it left the tree."""
        spans = [version.span for version in self._versions[id]]
        deleting = (span.began for span in spans if span.health is Health.DELETING)
        return min(deleting, default=spans[-1].ended) if spans else None

    def read(self, entry: TimelineEntry) -> None:
        move = self._move
        if not move.at - RECONCILE_SECONDS <= entry.at < min(self._end, move.edits_until):
            return
        if entry.type == ChangeType.REVISION and entry.id != move.xr:
            if not entry.manager.startswith("apiextensions.crossplane.io/composed"):
                self._other_causes.append(OtherCause(entry.at, entry.id, []))
        # One write has an entry for each of its writers.
        elif entry.type == ChangeType.SPEC and (entry.id, entry.at) not in self._writes:
            self._writes.add((entry.id, entry.at))
            self._read_edit(entry)

    def _read_edit(self, entry: TimelineEntry) -> None:
        role, after_move = self._versions[entry.id][-1].role, entry.at >= self._move.edits_from
        pair = self._around(entry.id, entry.at)
        if pair is None or (entry.unwatched and entry.id != self._move.xr):
            self._observation.unknown += after_move
            if role is Role.XR:
                self._other_causes.append(OtherCause(entry.at, entry.id, []))
            return
        others: list[Path] = []
        unknown = False
        for path, writer, controller in _changed_fields(*pair, role):
            old, new = (value_at(each, path) for each in pair)
            if entry.id == self._move.xr:
                # An edit of Crossplane's own fields, such as a pin, is part of the move.
                if path[0] == "spec" and not is_crossplane_field(path):
                    others.append(path)
            elif controller is Controller.COMPOSITION:
                old = self._overwritten.pop((entry.id, path), old)
                if after_move:
                    words = tuple(key for key in path if isinstance(key, str))[-1:]
                    edit = Effect(Action.EDITED, entry.id, entry.at, words, dotted(path), old, new)
                    self._observation.effects.append(edit)
            else:
                self._overwritten.setdefault((entry.id, path), old)
                unknown |= not writer
                if writer and controller is None:
                    others.append(path)
        self._observation.unknown += after_move and unknown
        if others:
            self._observation.other_edit_count += after_move
            self._edits_by_others.append(entry)
            if role is Role.XR:
                values = [value_at(pair[1], path) for path in others]
                self._other_causes.append(OtherCause(entry.at, entry.id, values))

    def compare_members(self, entries: list[TimelineEntry]) -> None:
        start, effects = self._move.at, self._observation.effects
        later = [entry for entry in entries if start <= entry.at < self._until]
        destroyed = {e.id for e in later if e.type == ChangeType.LEFT and e.data.destroyed}
        unwatched = {entry.at for entry in later if entry.unwatched}
        changes: list[Effect] = []
        for id in self.ancestors.keys() - {self._move.xr}:
            # A version has no uid if the parent refers to a child that does not exist.
            existing = [version for version in self._versions[id] if version.uid]
            if not existing:
                continue
            words = (id.partition("/")[0].partition(".")[0], existing[0].resource_name)
            if start <= (began := existing[0].span.began) < self._end:
                changes.append(Effect(Action.JOINED, id, began, words))
            if start <= (ended := self._deletion_time(id) or 0) < self._end:
                changes.append(Effect(Action.DELETED, id, ended, words, destroyed=id in destroyed))
        for entry in later:
            if entry.type == ChangeType.REPLACED:
                self._read_replacement(entry, changes)
        effects += [effect for effect in changes if effect.at not in unwatched]
        self._observation.unknown += sum(effect.at in unwatched for effect in changes)

    def _read_replacement(self, entry: TimelineEntry, changes: list[Effect]) -> None:
        was = entry.data.was or entry.id
        parts = [e for e in changes if e.id in (was, entry.id) and e.action is not Action.REPLACED]
        if was != entry.id and not parts:
            return
        changes[:] = [effect for effect in changes if effect not in parts]
        at = min((effect.at for effect in parts), default=entry.at)
        # This long after the move, somebody probably deleted it and Crossplane recreated it.
        if was == entry.id and at > self._move.at + 2 * RECONCILE_SECONDS:
            self._observation.unknown += at < self._end
            return
        words = tuple(word for effect in parts for word in effect.words)
        destroyed = bool(entry.data.destroyed)
        changes.append(Effect(Action.REPLACED, entry.id, at, words, was=was, destroyed=destroyed))

    def assess_health(self, tree_health: Sequence[Span] | None) -> None:
        observation, start = self._observation, self._move.at
        own = {id: [version.span for version in self._versions[id]] for id in self.ancestors}
        spans = tree_health or [span for each in own.values() for span in each]
        end = outcomes.settled(spans, self._end, self._until)
        observation.before = outcomes.health_before(spans, start)
        observation.after = outcomes.health_before(spans, end)
        failure = outcomes.first_failure(spans, start, end)
        observation.failed = failure is not None
        observation.failed_after_edit = failure is not None and any(
            start < entry.at <= failure
            and (entry.id == self._move.xr or outcomes.first_failure(own[entry.id], entry.at, end))
            for entry in self._edits_by_others
        )

    def finish(self) -> Observation:
        self._observation.effects.sort(key=lambda effect: (effect.at, effect.id))
        for effect in self._observation.effects:
            # Two watches can deliver an edit and its result in either order.
            earlier = (cause for cause in self._other_causes if cause.at <= effect.at + 0.5)
            effect.other_causes = [c for c in earlier if c.xr in self.ancestors[effect.id]]
        return self._observation


def _changed_fields(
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
