"""How long each kind usually takes to create, learnt as objects arrive and become Ready."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from xpviz.core.graph.creation import (
    MAX_CREATION_SECONDS,
    SOON,
    Creation,
    read_creation,
    readiness,
    was_never_ready,
)
from xpviz.core.graph.records import Record
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES
from xpviz.core.objects.words import HOUR

MIN_SAMPLES = 5
MAX_SAMPLES = 200
_RESTORED_BY_VELERO = "velero.io/restore-name"


@dataclass(frozen=True, slots=True)
class Usual:
    """The median and the 90th percentile of a kind's creation times, in seconds."""

    median: int
    nine_in_ten: int
    samples: int
    namespace: str = ""
    """Where the samples are from. Empty for the whole cluster."""

    def is_like(self, other: "Usual") -> bool:
        pairs = ((self.median, other.median), (self.nine_in_ten, other.nine_in_ten))
        return all(math.isclose(*pair, rel_tol=0.1, abs_tol=5) for pair in pairs)


class Sample(NamedTuple):
    """One creation. Samples sort by start time: by end time, the newest would be mostly slow."""

    started: float
    seconds: float
    seen: bool
    namespace: str

    @property
    def ready(self) -> float:
        return self.started + self.seconds


def longest_like(seconds: float) -> float:
    """Return the longest creation time that counts as similar to `seconds`."""
    return 4 * seconds + 60


def usual_of(samples: Sequence[Sample], namespace: str = "") -> Usual | None:
    """Use the largest group of similar times, as recoveries and imports can look like creations."""
    times = sorted(sample.seconds for sample in samples)
    if len(times) < MIN_SAMPLES:
        return None
    low = max(times, key=lambda t: bisect_right(times, longest_like(t)) - bisect_left(times, t))
    kept = sorted(
        sample.seconds
        for sample in samples
        if low <= longest_like(sample.seconds) / 2
        and (sample.seen or sample.seconds <= longest_like(low))
    )
    if len(kept) < MIN_SAMPLES:
        return None
    # `statistics` is slow to import, and every command loads this module.
    median = (kept[(len(kept) - 1) // 2] + kept[len(kept) // 2]) / 2
    slow = kept[math.ceil(0.9 * len(kept)) - 1]
    return Usual(round(median), round(slow), len(kept), namespace)


def _without_outage_recoveries(samples: list[Sample]) -> list[Sample]:
    """Drop recoveries from an outage: objects of very different ages that became Ready together."""
    starts: dict[float, list[float]] = {}
    for sample in samples:
        if sample.seconds > HOUR and not sample.seen:
            starts.setdefault(sample.ready // 600, []).append(sample.started)
    outages = {when for when, some in starts.items() if max(some) - min(some) > HOUR / 2}
    return [s for s in samples if s.seen or s.seconds <= HOUR or s.ready // 600 not in outages]


class UsualTimes:
    def __init__(self) -> None:
        self.unstored: list[tuple[ResourceId, str, Creation]] = []
        """The creations to store, each with its uid, because later timestamps may not show them."""
        self.changed: set[GroupKind] = set()
        """The kinds that have new samples. The caller empties this and `unstored`."""
        self._samples: dict[GroupKind, dict[Hashable, Sample]] = {}
        self._usual_by_kind: dict[GroupKind, dict[str, Usual]] = {}
        self._announced: dict[GroupKind, dict[str, Usual]] = {}
        self._unannounced: set[GroupKind] = set()
        self._never_ready: set[str] = set()
        """The uids of objects that have never been Ready."""
        self._measured: set[str] = set()
        """The uids of objects whose first Ready time is known. Later ones are ignored."""

    @property
    def kinds(self) -> list[GroupKind]:
        return list(self._samples)

    def is_new(self, record: Record) -> bool:
        return record.uid in self._never_ready

    def of(self, kind: GroupKind) -> dict[str, Usual]:
        """Return the times of each namespace that has enough samples. "" is the whole cluster."""
        if kind not in self._usual_by_kind:
            newest = nlargest(MAX_SAMPLES, self._samples.get(kind, {}).values())
            groups = {"": _without_outage_recoveries(newest)}
            for sample in groups[""]:
                if sample.namespace:
                    groups.setdefault(sample.namespace, []).append(sample)
            found = (usual_of(samples, namespace) for namespace, samples in groups.items())
            self._usual_by_kind[kind] = {usual.namespace: usual for usual in found if usual}
        return self._usual_by_kind[kind]

    def note(self, old: Record | None, record: Record, now: float) -> None:
        uid = record.uid
        if uid in self._measured or not record.created:
            return
        if record.role not in ROOT_ROLES and not record.resource_name:
            return
        ready = readiness(record.conditions)
        if not ready.true:
            if old:
                self._save(old)
            elif uid and (ready.type or not record.status.health.fine) and _is_new(record, now):
                self._never_ready.add(uid)
        elif old is None or not readiness(old.conditions).true:
            # After a gap in the watch, it may have become Ready more than once.
            seen = uid in self._never_ready and now - (ready.changed or 0) < SOON
            self._never_ready.discard(uid)
            if seen:
                self._save(record, seen=True)
            elif creation := _creation(record):
                self._add(record.id, uid, creation)
        elif old.conditions != record.conditions and readiness(old.conditions) != ready:
            # Each new generation gives an XR's Ready a new time.
            self._save(old)

    def forget(self, record: Record) -> None:
        if record.uid not in self._measured:
            self._save(record)
        self._never_ready.discard(record.uid)
        self._measured.discard(record.uid)

    def restore(self, id: ResourceId, uid: str, creation: Creation) -> None:
        self._measured.add(uid)
        self._add(id, uid, creation)

    def keep_only(self, uids: set[str]) -> None:
        """Stop tracking the restored objects that are not in `uids`. Their samples are kept."""
        self._measured &= uids

    def moved(self) -> list[Hashable]:
        """Return the keys of the kinds whose times have changed enough to rebuild their trees."""
        keys: list[Hashable] = []
        for kind in self._unannounced:
            old, new = self._announced.get(kind, {}), self.of(kind)
            if old.keys() != new.keys() or not all(old[at].is_like(new[at]) for at in new):
                self._announced[kind] = new
                keys.append(("usual", kind))
        self._unannounced.clear()
        return keys

    def _save(self, record: Record, seen: bool = False) -> None:
        if record.uid and (creation := _creation(record, seen)):
            self.unstored.append((record.id, record.uid, creation))
            self.restore(record.id, record.uid, creation)

    def _add(self, id: ResourceId, uid: str, creation: Creation) -> None:
        # An object that was Ready after 0 seconds may have been created with its status set.
        if not 0 < creation.seconds <= MAX_CREATION_SECONDS:
            return
        kind, key = id.group_kind, uid or id
        samples = self._samples.setdefault(kind, {})
        sample = Sample(creation.started, creation.seconds, creation.seen, id.namespace)
        if samples.get(key) == sample:
            return
        samples[key] = sample
        if len(samples) > 2 * MAX_SAMPLES:
            self._samples[kind] = dict(nlargest(MAX_SAMPLES, samples.items(), lambda e: e[1]))
        self._usual_by_kind.pop(kind, None)
        self._unannounced.add(kind)
        self.changed.add(kind)


def _is_new(record: Record, now: float) -> bool:
    young = 0 <= now - (record.created or 0) < SOON
    return young or was_never_ready(record, readiness(record.conditions))


def _creation(record: Record, seen: bool = False) -> Creation | None:
    ready = readiness(record.conditions)
    if not (ready.true and record.created) or _RESTORED_BY_VELERO in record.labels:
        return None
    if record.role not in ROOT_ROLES and not record.resource_name:
        return None
    found = read_creation(record, ready, seen)
    return found if isinstance(found, Creation) else None
