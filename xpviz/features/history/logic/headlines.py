"""Summarises a group of entries as one timeline row, with its cause and its result."""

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
from xpviz.features.history.logic.grouping import EntryGroup, Trigger

MAX_NAMED = 2
# A node is flapping if it becomes unhealthy this many times.
FLAP_COUNT = 3

_Histories = dict[tuple[str, str], list[StoredEntry]]
"""By root and node id: the entries that record the node's health or its removal."""
HealthLookup = Callable[[Collection[str]], Mapping[tuple[str, str], Health]]
"""Returns the current health of the given objects, by root and id."""


class _Timeline(NamedTuple):
    """The nodes' health across all groups, which shows what happened after any one group."""

    histories: _Histories
    final: dict[tuple[str, str], Health]
    """The last known health of each node whose last entry is unhealthy."""
    is_current: bool


class Note(NamedTuple):
    text: str
    tone: str = ""
    """For an important note, the health whose colour is used."""


@dataclass(frozen=True)
class Row:
    group: EntryGroup
    lead: StoredEntry
    """The entry that the row is about."""
    summary: str
    notes: list[Note]
    health: Health | None
    """The worst health of any node at the end of the group."""

    @property
    def entries(self) -> list[StoredEntry]:
        return self.group.entries

    @property
    def at(self) -> float:
        return self.group.first.at

    @property
    def length(self) -> float:
        return self.group.ended - self.at

    @property
    def error(self) -> str:
        """The shortened message of the lead entry, or of a node that still fails at the end.

        Empty for a single entry, whose row must show the full message.
        """
        last = {(e.root, e.rid): e for e in self.entries if e.health or e.is_removal}
        messages = [e.message for e in last.values() if e.health == Health.FAILING and e.message]
        message = self.lead.message or next(iter(messages), "")
        return excerpt(message) if message and len(self.entries) > 1 else ""

    @property
    def label(self) -> str:
        """The text of the row's chip. Empty if the row shows its health instead."""
        if self.group.trigger is not Trigger.NONE:
            return self.group.trigger
        if sum(entry.breaks for entry in self.entries if entry.rid == self.lead.rid) >= FLAP_COUNT:
            return "flapping"
        return "" if self.lead.type == ChangeType.HEALTH and self.health else self.lead.type

    @property
    def headline(self) -> str:
        return ". ".join([self.summary, *(note.text for note in self.notes)])


def single_row(entry: StoredEntry) -> Row:
    health = Health(entry.health) if entry.type == ChangeType.HEALTH else None
    return Row(EntryGroup(Trigger.NONE, entry, [entry]), entry, entry.summary, [], health)


def rows(groups: list[EntryGroup], healths: HealthLookup, is_current: bool) -> list[Row]:
    """`is_current` is true if the groups extend to the present."""
    entries = (entry for group in groups for entry in group.entries)
    histories = _node_histories(sorted(entries, key=lambda entry: entry.position))
    last = {key: history[-1] for key, history in histories.items() if not history[-1].is_settled}
    now = healths({rid for _, rid in last})
    # Some changes of health have no entry, so use the current health where it applies.
    final = {
        key: now.get(key, Health.PRESENT)
        if is_current or entry.is_expected_child
        else Health(entry.health)
        for key, entry in last.items()
    }
    timeline = _Timeline(histories, final, is_current)
    return [_row(group, timeline) for group in groups]


def _row(group: EntryGroup, timeline: _Timeline) -> Row:
    lead, histories = _lead_entry(group), _node_histories(group.entries)
    # xpviz stops following an inactive package revision, and the package reports the same health.
    histories = {
        key: history
        for key, history in histories.items()
        if history[0].id.group_kind not in names.PACKAGE_REVISIONS
    } or histories
    notes = [
        *_cause_notes(group, lead),
        *_member_notes(group, lead, histories),
        *_health_notes(lead, histories, timeline),
    ]
    warned = {entry.rid for entry in group.of_type(ChangeType.WARNING) if entry is not lead}
    has_failure = any(entry.breaks for entry in group.entries)
    if warned and group.trigger is not Trigger.CREATION and not has_failure:
        notes.append(_note("Warnings", warned, lead))
    final = (history[-1] for history in histories.values())
    left = [Health(e.health) for e in final if not (e.is_removal or e.is_expected_child)]
    return Row(group, lead, _summary(group, lead, histories), notes, worst(left) if left else None)


def _node_histories(entries: Iterable[StoredEntry]) -> _Histories:
    histories: _Histories = defaultdict(list)
    for entry in entries:
        if entry.is_removal or (entry.health and entry.type != ChangeType.READY):
            histories[entry.root, entry.rid].append(entry)
        if entry.type == ChangeType.REPLACED and (was := entry.data.was):
            histories.pop((entry.root, was), None)
    return histories


def _lead_entry(group: EntryGroup) -> StoredEntry:
    if group.trigger is Trigger.ROLLOUT:
        revisions = group.of_type(ChangeType.REVISION)
        return next((entry for entry in revisions if not entry.root), revisions[0])
    if group.trigger is Trigger.REPLACEMENT:
        replaced = (e for e in group.of_type(ChangeType.REPLACED) if e.rid == group.first.rid)
        return next(replaced, group.first)
    if group.trigger is not Trigger.NONE:
        return group.first

    def priority(entry: StoredEntry) -> tuple[bool, ...]:
        return (
            not entry.root and entry.id.group_kind in names.PACKAGES,
            entry.type == ChangeType.REPLACED,
            entry.breaks,
            entry.is_removal,
            entry.type in (ChangeType.SPEC, ChangeType.JOINED) and not entry.routine,
            entry.type == ChangeType.HEALTH,
        )

    return max(group.entries, key=priority)


def _summary(group: EntryGroup, lead: StoredEntry, histories: _Histories) -> str:
    history = histories.get((lead.root, lead.rid), [])
    if group.trigger is Trigger.DELETION:
        return history[-1].summary if history and history[-1].is_removal else "began to be deleted"
    if group.trigger is Trigger.REPLACEMENT and lead.type != ChangeType.REPLACED:
        return "was deleted, and created again"
    if group.trigger is not Trigger.CREATION:
        return lead.summary
    ready = next((e for e in group.of_type(ChangeType.READY) if e.rid == lead.rid), None)
    if ready:
        return f"was created, Ready in {duration(ready.data.seconds or 0)}"
    # In these cases the tree may have been created long before xpviz saw it.
    if lead.unwatched or lead.summary != "appeared" or lead.is_settled:
        return lead.summary
    settled = next((entry for entry in history if entry.is_settled and not entry.is_removal), None)
    return f"was created, Ready in {duration(settled.at - lead.at)}" if settled else "was created"


def _cause_notes(group: EntryGroup, lead: StoredEntry) -> Iterator[Note]:
    if group.trigger is Trigger.ROLLOUT:
        edits = (entry for entry in group.of_type(ChangeType.SPEC) if entry.rid == lead.rid)
        if not lead.root and (writer := next((entry.writer for entry in edits), "")):
            yield Note(f"Edited by {writer}")
    if group.trigger is Trigger.DRIFT:
        yield from _drift_notes(group.of_type(ChangeType.DRIFT), lead)
    moved = {entry.rid for entry in group.of_type(ChangeType.REVISION) if entry.root}
    trees = {entry.root for entry in group.entries} - {""}
    if moved - {lead.rid}:
        yield Note(f"{counted(len(moved), 'XR')} moved")
    elif group.trigger is Trigger.EDIT and moved:
        yield Note(group.of_type(ChangeType.REVISION)[-1].summary.capitalize())
    elif group.trigger not in (Trigger.CREATION, Trigger.DELETION) and trees - {lead.root}:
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


def _member_notes(group: EntryGroup, lead: StoredEntry, histories: _Histories) -> Iterator[Note]:
    joined = {entry.rid for entry in group.of_type(ChangeType.JOINED)}
    left = {entry.rid for entry in group.of_type(ChangeType.LEFT)}
    replacements = group.of_type(ChangeType.REPLACED)
    replaced = {entry.rid for entry in replacements}
    replaced |= {rid for (_, rid), history in histories.items() if _was_recreated(history)}
    present = {rid for (_, rid), history in histories.items() if not history[-1].is_removal}
    left -= present | replaced | {entry.data.was for entry in replacements}
    deleted = left & {
        entry.rid
        for entry in group.entries
        if Health.DELETING in (entry.health, entry.data.from_) or "deleted" in entry.summary
    }
    lost = left & {entry.rid for entry in group.entries if entry.data.destroyed}
    orphaned = {e.rid for e in group.entries if e.summary == "was orphaned"} & present
    edits = [
        entry
        for entry in group.of_type(ChangeType.SPEC)
        if not (entry.routine or entry is lead or entry.rid in joined | replaced | left)
        and (entry.root or group.trigger is Trigger.EDIT)
    ]
    if group.trigger is Trigger.CREATION:
        if len(joined) > 1:
            yield Note(counted(len(joined), "resource"))
    elif added := (joined & present) - replaced - orphaned - {lead.rid}:
        yield Note(f"Added: {_describe_resources(added)}")
    if edits:
        edited, writers = {entry.rid for entry in edits}, {entry.writer for entry in edits}
        times = sum(entry.count for entry in edits)
        often = f" {times:,} times" if times >= 3 * len(edited) else ""
        by = f" by {writers.pop()}" if len(writers) == 1 and edits[0].writer else ""
        again = " again" if lead.type == ChangeType.SPEC and edited == {lead.rid} else ""
        yield _note(f"Edited{again}{often}{by}", edited, lead)
    destroyed = {entry.rid for entry in replacements if entry.data.destroyed}
    if lead.type == ChangeType.REPLACED and replaced == {lead.rid}:
        replaced, destroyed = set(), set()
    elif lead.type == ChangeType.REPLACED and replaced - destroyed == {lead.rid}:
        replaced -= {lead.rid}
    gone = {lead.rid} if lead.is_removal or group.trigger is Trigger.DELETION else set()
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


def _was_recreated(history: list[StoredEntry]) -> bool:
    """A name that leaves and joins again has a new uid."""
    types = [entry.type for entry in history]
    return ChangeType.LEFT in types and ChangeType.JOINED in types[types.index(ChangeType.LEFT) :]


def _health_notes(lead: StoredEntry, histories: _Histories, timeline: _Timeline) -> Iterator[Note]:
    unsettled: dict[Health, set[str]] = defaultdict(set)
    recovered_later: dict[str, float] = {}
    repeats: dict[str, int] = {}
    recovered: dict[str, list[StoredEntry]] = {}
    for key, history in histories.items():
        rid, known = key[1], timeline.histories.get(key, [])
        if history[-1].is_settled:
            was_broken = history[0].was_broken or any(entry.breaks for entry in history)
            if was_broken and not history[-1].is_removal:
                recovered[rid] = history
            continue
        if (times := sum(entry.breaks for entry in history)) > 1:
            repeats[rid] = times
        after = bisect_right(known, history[-1].position, key=lambda entry: entry.position)
        end = next((known[n] for n in range(after, len(known)) if known[n].is_settled), None)
        if end is None and not (final := timeline.final.get(key, Health.PRESENT)).fine:
            unsettled[final].add(rid)
        elif end and history[-1].health in BROKEN and not history[-1].is_expected_child:
            failure = next((e for e in reversed(history) if e.breaks), history[0])
            recovered_later[rid] = end.at - failure.at
    # A parent is progressing while its child has any other trouble.
    if len(unsettled) > 1:
        unsettled.pop(Health.PROGRESSING, None)
    prefix = "Still" if timeline.is_current else "Left"
    for health in sorted(unsettled, key=lambda health: health.rank):
        yield _note(f"{prefix} {health}", unsettled[health], lead, health)
    if repeats:
        yield _note(f"Failed {max(repeats.values()):,} times", repeats, lead)
    if recovered_later:
        words = f"Failed for {duration(max(recovered_later.values()))}"
        yield _note(words, recovered_later, lead, Health.FAILING)
    if recovered and (recovered.keys() != {lead.rid} or any(e.breaks for e in recovered[lead.rid])):
        yield _note(_describe_recovery(recovered.values()), recovered, lead)
    elif not recovered and lead.type == ChangeType.HEALTH and not lead.is_settled:
        # Without a note, the row would say "became unhealthy" next to a healthy badge.
        last = histories.get((lead.root, lead.rid), [lead])[-1]
        if last.is_settled and not last.is_removal:
            yield Note(f"{last.health.capitalize()} again after {duration(last.at - lead.at)}")


def _describe_recovery(nodes: Collection[list[StoredEntry]]) -> str:
    """Describe the node that failed most often, or for longest."""
    times, length, began_before = max(map(_failure_stats, nodes))
    if not times:
        return "Recovered"
    if began_before:
        often = f"{times:,} more times in" if times > 1 else "once more for"
        return f"Recovered, after failing {often} {duration(length)}"
    if times == 1:
        return f"Failed for {duration(length)}, then recovered"
    return f"Failed {times:,} times in {duration(length)}, then recovered"


def _failure_stats(history: list[StoredEntry]) -> tuple[int, float, bool]:
    """The number of failures, their duration, and whether the node was failing at the start."""
    failures = [entry for entry in history if entry.breaks]
    end = next((e.ended for e in reversed(history) if e.was_broken), history[-1].at)
    length = max(end - failures[0].at, 1) if failures else 0
    return sum(entry.count for entry in failures), length, history[0].was_broken


def _note(words: str, rids: Collection[str], lead: StoredEntry, tone: str = "") -> Note:
    return Note(words if set(rids) == {lead.rid} else f"{words}: {_describe_resources(rids)}", tone)


def _describe_resources(rids: Collection[str]) -> str:
    ids = sorted(map(ResourceId.parse, rids))
    if len(ids) <= MAX_NAMED:
        return listed([id.label for id in ids])
    kinds = sorted({id.kind for id in ids})
    if len(kinds) == 1:
        return counted(len(ids), f"{kinds[0]} resource")
    return f"{counted(len(ids), 'resource')} ({listed(kinds)})"
