"""The headline of a closed fold: its cause and its result."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from xpviz.core.diagnosis.excerpts import excerpt
from xpviz.core.health import BROKEN, Health, worst
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted, duration, listed
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history.logic.entries import StoredEntry
from xpviz.features.history.logic.folding import Fold, Trigger

MOST_NAMED = 2
# A node is flapping if it becomes unhealthy this many times.
FLAP_COUNT = 3

_States = dict[tuple[str, str], list[StoredEntry]]
"""For each root and node, the entries that give its health or say that it left."""
Healths = Callable[[Collection[str]], Mapping[tuple[str, str], Health]]
"""Takes ids, and gives their present health by root and id."""


class _Later(NamedTuple):
    """The health of the nodes after each fold."""

    states: _States
    final: dict[tuple[str, str], Health]
    """The last known health of each node whose last entry is not a fine one."""
    current: bool


class Note(NamedTuple):
    text: str
    tone: str = ""
    """The health whose colour it has, if it must not be missed."""


@dataclass(frozen=True)
class Row:
    fold: Fold
    lead: StoredEntry
    """The entry that the row is about."""
    summary: str
    notes: list[Note]
    health: Health | None
    """The worst health that the fold left a node in."""

    @property
    def entries(self) -> list[StoredEntry]:
        return self.fold.entries

    @property
    def at(self) -> float:
        return self.fold.first.at

    @property
    def length(self) -> float:
        return self.fold.ended - self.at

    @property
    def error(self) -> str:
        """The short message of the lead, or of a node that still fails after the fold.

        Empty for a single entry, since the whole message is shown nowhere else.
        """
        last = {(e.root, e.rid): e for e in self.entries if e.health or _is_gone(e)}
        messages = [e.message for e in last.values() if e.health == Health.FAILING and e.message]
        message = self.lead.message or next(iter(messages), "")
        return excerpt(message) if message and len(self.entries) > 1 else ""

    @property
    def label(self) -> str:
        """What sort of row it is. Empty if its health says that."""
        if self.fold.trigger is not Trigger.NONE:
            return self.fold.trigger
        if sum(entry.breaks for entry in self.entries if entry.rid == self.lead.rid) >= FLAP_COUNT:
            return "flapping"
        return "" if self.lead.type == ChangeType.HEALTH and self.health else self.lead.type

    @property
    def headline(self) -> str:
        return ". ".join([self.summary, *(note.text for note in self.notes)])


def single(entry: StoredEntry) -> Row:
    health = Health(entry.health) if entry.type == ChangeType.HEALTH else None
    return Row(Fold(Trigger.NONE, entry, [entry]), entry, entry.summary, [], health)


def rows(folds: list[Fold], healths: Healths, current: bool) -> list[Row]:
    """`current` says that the folds reach the present."""
    entries = (entry for fold in folds for entry in fold.entries)
    states = _states(sorted(entries, key=lambda entry: entry.position))
    last = {key: own[-1] for key, own in states.items() if not _is_settled(own[-1])}
    now = healths({rid for _, rid in last})
    # Not every change of health has an entry, so the present is looked up where it can tell.
    final = {
        key: now.get(key, Health.PRESENT) if current or entry.is_awaited else Health(entry.health)
        for key, entry in last.items()
    }
    later = _Later(states, final, current)
    return [_row(fold, later) for fold in folds]


def _row(fold: Fold, later: _Later) -> Row:
    lead, states = _lead(fold), _states(fold.entries)
    # xpviz stops following a package's revision once it is inactive, and the package says as much.
    states = {
        key: own
        for key, own in states.items()
        if own[0].id.group_kind not in names.PACKAGE_REVISIONS
    } or states
    notes = [
        *_cause_notes(fold, lead),
        *_member_notes(fold, lead, states),
        *_health_notes(lead, states, later),
    ]
    warned = {entry.rid for entry in _of_type(fold, ChangeType.WARNING) if entry is not lead}
    if warned and fold.trigger is not Trigger.CREATION and not any(e.breaks for e in fold.entries):
        notes.append(_note("Warnings", warned, lead))
    left = [
        Health(own[-1].health)
        for own in states.values()
        if not _is_gone(own[-1]) and not own[-1].is_awaited
    ]
    return Row(fold, lead, _summary(fold, lead, states), notes, worst(left) if left else None)


def _states(entries: Iterable[StoredEntry]) -> _States:
    states: _States = defaultdict(list)
    for entry in entries:
        if _is_gone(entry) or (entry.health and entry.type != ChangeType.READY):
            states[entry.root, entry.rid].append(entry)
        if entry.type == ChangeType.REPLACED and (was := entry.data.get("was")):
            states.pop((entry.root, was), None)
    return states


def _is_gone(entry: StoredEntry) -> bool:
    return entry.type == ChangeType.LEFT


def _is_settled(entry: StoredEntry) -> bool:
    return _is_gone(entry) or Health(entry.health).fine


def _lead(fold: Fold) -> StoredEntry:
    if fold.trigger is Trigger.ROLLOUT:
        revisions = _of_type(fold, ChangeType.REVISION)
        return next((entry for entry in revisions if not entry.root), revisions[0])
    if fold.trigger is Trigger.REPLACEMENT:
        own = (e for e in _of_type(fold, ChangeType.REPLACED) if e.rid == fold.first.rid)
        return next(own, fold.first)
    if fold.trigger is not Trigger.NONE:
        return fold.first

    def weight(entry: StoredEntry) -> tuple[bool, ...]:
        return (
            not entry.root and entry.id.group_kind in names.PACKAGES,
            entry.type == ChangeType.REPLACED,
            entry.breaks,
            _is_gone(entry),
            entry.type in (ChangeType.SPEC, ChangeType.JOINED) and not entry.routine,
            entry.type == ChangeType.HEALTH,
        )

    return max(fold.entries, key=weight)


def _of_type(fold: Fold, type: ChangeType) -> list[StoredEntry]:
    return [entry for entry in fold.entries if entry.type == type]


def _summary(fold: Fold, lead: StoredEntry, states: _States) -> str:
    own = states.get((lead.root, lead.rid), [])
    if fold.trigger is Trigger.DELETION:
        return own[-1].summary if own and _is_gone(own[-1]) else "began to be deleted"
    if fold.trigger is Trigger.REPLACEMENT and lead.type != ChangeType.REPLACED:
        return "was deleted, and created again"
    if fold.trigger is not Trigger.CREATION:
        return lead.summary
    ready = next((e for e in _of_type(fold, ChangeType.READY) if e.rid == lead.rid), None)
    if ready:
        return f"was created, Ready in {duration(ready.data['seconds'])}"
    # These may have existed for a long time.
    if lead.unwatched or lead.summary != "appeared" or _is_settled(lead):
        return lead.summary
    settled = next((entry for entry in own if _is_settled(entry) and not _is_gone(entry)), None)
    return f"was created, Ready in {duration(settled.at - lead.at)}" if settled else "was created"


def _cause_notes(fold: Fold, lead: StoredEntry) -> Iterator[Note]:
    if fold.trigger is Trigger.ROLLOUT:
        edits = (entry for entry in _of_type(fold, ChangeType.SPEC) if entry.rid == lead.rid)
        if not lead.root and (writer := next((entry.writer for entry in edits), "")):
            yield Note(f"Edited by {writer}")
    if fold.trigger is Trigger.DRIFT:
        yield from _drift_notes(_of_type(fold, ChangeType.DRIFT), lead)
    moved = {entry.rid for entry in _of_type(fold, ChangeType.REVISION) if entry.root}
    trees = {entry.root for entry in fold.entries} - {""}
    if moved - {lead.rid}:
        yield Note(f"{counted(len(moved), 'XR')} moved")
    elif fold.trigger is Trigger.EDIT and moved:
        yield Note(_of_type(fold, ChangeType.REVISION)[-1].summary.capitalize())
    elif fold.trigger not in (Trigger.CREATION, Trigger.DELETION) and trees - {lead.root}:
        yield Note(f"{counted(len(trees), 'tree')} affected")


def _drift_notes(entries: list[StoredEntry], lead: StoredEntry) -> Iterator[Note]:
    entries = sorted(entries, key=lambda entry: entry.ended)
    drifts = [entry for entry in entries if not entry.corrects]
    if (times := sum(entry.count for entry in drifts)) > lead.count:
        yield Note(f"Changed {times:,} times")
    last = {field.path: entry for entry in entries for field in entry.drifted}
    if paths := [path for path, entry in last.items() if not entry.corrects]:
        yield Note(f"Not set back: {listed(paths)}", Health.PROGRESSING)
    elif drifts and (end := entries[-1]).corrects:
        yield Note(f"After {duration(end.ended - drifts[-1].ended)} it {end.summary}")


def _member_notes(fold: Fold, lead: StoredEntry, states: _States) -> Iterator[Note]:
    joined, left = (
        {e.rid for e in _of_type(fold, t)} for t in (ChangeType.JOINED, ChangeType.LEFT)
    )
    replacements = _of_type(fold, ChangeType.REPLACED)
    replaced = {entry.rid for entry in replacements} | {
        rid for (_, rid), own in states.items() if _came_back(own)
    }
    present = {rid for (_, rid), own in states.items() if not _is_gone(own[-1])}
    left -= present | replaced | {entry.data.get("was") for entry in replacements}
    deleted = left & {
        entry.rid
        for entry in fold.entries
        if Health.DELETING in (entry.health, entry.data.get("from")) or "deleted" in entry.summary
    }
    lost = left & {entry.rid for entry in fold.entries if entry.data.get("destroyed")}
    orphaned = {e.rid for e in fold.entries if e.summary == "was orphaned"} & present
    edits = [
        entry
        for entry in _of_type(fold, ChangeType.SPEC)
        if not (entry.routine or entry is lead or entry.rid in joined | replaced | left)
        and (entry.root or fold.trigger is Trigger.EDIT)
    ]
    if fold.trigger is Trigger.CREATION:
        if len(joined) > 1:
            yield Note(counted(len(joined), "resource"))
    elif added := (joined & present) - replaced - orphaned - {lead.rid}:
        yield Note(f"Added: {_named(added)}")
    if edits:
        edited, writers = {entry.rid for entry in edits}, {entry.writer for entry in edits}
        times = sum(entry.count for entry in edits)
        often = f" {times:,} times" if times >= 3 * len(edited) else ""
        by = f" by {writers.pop()}" if len(writers) == 1 and edits[0].writer else ""
        again = " again" if lead.type == ChangeType.SPEC and edited == {lead.rid} else ""
        yield _note(f"Edited{again}{often}{by}", edited, lead)
    destroyed = {entry.rid for entry in replacements if entry.data.get("destroyed")}
    if lead.type == ChangeType.REPLACED and replaced == {lead.rid}:
        replaced, destroyed = set(), set()
    elif lead.type == ChangeType.REPLACED and replaced - destroyed == {lead.rid}:
        replaced -= {lead.rid}
    gone = {lead.rid} if _is_gone(lead) or fold.trigger is Trigger.DELETION else set()
    for word, rids in (
        ("Destroyed and replaced", destroyed),
        ("Replaced", replaced - destroyed),
        ("Destroyed, and not replaced" if replaced else "Destroyed", lost - gone),
        ("Deleted", deleted - lost - gone),
        ("No longer in the tree", left - deleted - gone),
        ("Orphaned", orphaned),
    ):
        if rids:
            yield _note(word, rids, lead, Health.DELETING)


def _came_back(own: list[StoredEntry]) -> bool:
    """A name that leaves and joins again has a new uid."""
    types = [entry.type for entry in own]
    return ChangeType.LEFT in types and ChangeType.JOINED in types[types.index(ChangeType.LEFT) :]


def _health_notes(lead: StoredEntry, states: _States, later: _Later) -> Iterator[Note]:
    unsettled: dict[Health, set[str]] = defaultdict(set)
    until_later: dict[str, float] = {}
    repeats: dict[str, int] = {}
    recovered: dict[str, list[StoredEntry]] = {}
    for key, own in states.items():
        rid, known = key[1], later.states.get(key, [])
        if _is_settled(own[-1]):
            was_broken = own[0].data.get("from") in BROKEN or any(entry.breaks for entry in own)
            if was_broken and not _is_gone(own[-1]):
                recovered[rid] = own
            continue
        if (times := sum(entry.breaks for entry in own)) > 1:
            repeats[rid] = times
        after = bisect_right(known, own[-1].position, key=lambda entry: entry.position)
        end = next((known[n] for n in range(after, len(known)) if _is_settled(known[n])), None)
        if end is None and not (final := later.final.get(key, Health.PRESENT)).fine:
            unsettled[final].add(rid)
        elif end and own[-1].health in BROKEN and not own[-1].is_awaited:
            until_later[rid] = end.at - next((e for e in own[::-1] if e.breaks), own[0]).at
    # A parent is progressing while its child has any other trouble.
    if len(unsettled) > 1:
        unsettled.pop(Health.PROGRESSING, None)
    for health in sorted(unsettled, key=lambda health: health.rank):
        yield _note(
            f"{'Still' if later.current else 'Left'} {health}", unsettled[health], lead, health
        )
    if repeats:
        yield _note(f"Failed {max(repeats.values()):,} times", repeats, lead)
    if until_later:
        words = f"Failed for {duration(max(until_later.values()))}"
        yield _note(words, until_later, lead, Health.FAILING)
    if recovered and (recovered.keys() != {lead.rid} or any(e.breaks for e in recovered[lead.rid])):
        yield _note(_recovery(recovered.values()), recovered, lead)
    elif not recovered and (end := _fine_again(lead, states)):
        yield Note(f"{end.health.capitalize()} again after {duration(end.at - lead.at)}")


def _fine_again(lead: StoredEntry, states: _States) -> StoredEntry | None:
    """Without this, a row would say that a node became unhealthy, beside the mark of health."""
    own = states.get((lead.root, lead.rid), [lead])
    is_over = _is_settled(own[-1]) and not _is_gone(own[-1]) if own[-1].health else False
    return own[-1] if is_over and lead.type == ChangeType.HEALTH and not _is_settled(lead) else None


def _recovery(nodes: Collection[list[StoredEntry]]) -> str:
    """It describes the node that failed most often, or for longest."""
    times, length, began_before = max(map(_failures, nodes))
    if not times:
        return "Recovered"
    if began_before:
        often = f"{times:,} more times in" if times > 1 else "once more for"
        return f"Recovered, after failing {often} {duration(length)}"
    if times == 1:
        return f"Failed for {duration(length)}, then recovered"
    return f"Failed {times:,} times in {duration(length)}, then recovered"


def _failures(own: list[StoredEntry]) -> tuple[int, float, bool]:
    falls = [entry for entry in own if entry.breaks]
    ends = [entry.ended for entry in own if entry.data.get("from") in BROKEN] or [own[-1].at]
    length = max(ends[-1] - falls[0].at, 1) if falls else 0
    return sum(entry.count for entry in falls), length, own[0].data.get("from") in BROKEN


def _note(words: str, rids: Collection[str], lead: StoredEntry, tone: str = "") -> Note:
    return Note(words if set(rids) == {lead.rid} else f"{words}: {_named(rids)}", tone)


def _named(rids: Collection[str]) -> str:
    ids = sorted(map(ResourceId.parse, rids))
    if len(ids) <= MOST_NAMED:
        return listed([id.label for id in ids])
    kinds = sorted({id.kind for id in ids})
    if len(kinds) == 1:
        return counted(len(ids), f"{kinds[0]} resource")
    return f"{counted(len(ids), 'resource')} ({listed(kinds)})"
