"""How long each kind usually takes to create, learnt as objects arrive and become Ready."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from statistics import median
from typing import NamedTuple

from xpviz.core.graph.creation import (
    LONGEST,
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

FEWEST_SAMPLES = 5
MOST_SAMPLES = 200
_RESTORED_BY_VELERO = "velero.io/restore-name"


@dataclass(frozen=True, slots=True)
class Usual:
    median: int
    nine_in_ten: int
    samples: int
    namespace: str = ""
    """Where the samples are from. Empty for the whole cluster."""

    def is_like(self, other: "Usual") -> bool:
        pairs = ((self.median, other.median), (self.nine_in_ten, other.nine_in_ten))
        return all(math.isclose(*pair, rel_tol=0.1, abs_tol=5) for pair in pairs)


class Sample(NamedTuple):
    """Sorted by start time. Sorting by end time would put mostly slow ones last."""

    started: float
    seconds: float
    seen: bool
    namespace: str

    @property
    def ready(self) -> float:
        return self.started + self.seconds


def longest_like(seconds: float) -> float:
    """A creation that seems to take longer than this is not of the same sort."""
    return 4 * seconds + 60


def usual_of(samples: Sequence[Sample], namespace: str = "") -> Usual | None:
    """Recoveries and adoptions can look like creations, so only the largest group counts."""
    times = sorted(sample.seconds for sample in samples)
    if len(times) < FEWEST_SAMPLES:
        return None
    low = max(times, key=lambda t: bisect_right(times, longest_like(t)) - bisect_left(times, t))
    kept = sorted(
        sample.seconds
        for sample in samples
        if low <= longest_like(sample.seconds) / 2
        and (sample.seen or sample.seconds <= longest_like(low))
    )
    if len(kept) < FEWEST_SAMPLES:
        return None
    slow = kept[math.ceil(0.9 * len(kept)) - 1]
    return Usual(round(median(kept)), round(slow), len(kept), namespace)


def _without_joint_recoveries(samples: list[Sample]) -> list[Sample]:
    """After an outage, objects of very different ages become Ready together."""
    starts: dict[float, list[float]] = {}
    for sample in samples:
        if sample.seconds > HOUR and not sample.seen:
            starts.setdefault(sample.ready // 600, []).append(sample.started)
    joint = {when for when, some in starts.items() if max(some) - min(some) > HOUR / 2}
    return [s for s in samples if s.seen or s.seconds <= HOUR or s.ready // 600 not in joint]


class UsualTimes:
    def __init__(self) -> None:
        self.unstored: list[tuple[ResourceId, str, Creation]] = []
        """The creations that the objects' timestamps will not always show, each with its uid."""
        self.changed: set[GroupKind] = set()
        """The kinds that have new samples. The caller empties this and `unstored`."""
        self._samples: dict[GroupKind, dict[Hashable, Sample]] = {}
        self._figures: dict[GroupKind, dict[str, Usual]] = {}
        self._announced: dict[GroupKind, dict[str, Usual]] = {}
        self._unannounced: set[GroupKind] = set()
        self._new: set[str] = set()
        """The uids of objects that have never been Ready."""
        self._settled: set[str] = set()
        """The uids of objects whose first Ready is known. A later one says nothing."""

    @property
    def kinds(self) -> list[GroupKind]:
        return list(self._samples)

    def is_new(self, record: Record) -> bool:
        return record.uid in self._new

    def of(self, kind: GroupKind) -> dict[str, Usual]:
        """For each namespace that has enough samples. An empty one is the whole cluster."""
        if kind not in self._figures:
            newest = nlargest(MOST_SAMPLES, self._samples.get(kind, {}).values())
            groups = {"": _without_joint_recoveries(newest)}
            for sample in groups[""]:
                if sample.namespace:
                    groups.setdefault(sample.namespace, []).append(sample)
            found = (usual_of(samples, namespace) for namespace, samples in groups.items())
            self._figures[kind] = {usual.namespace: usual for usual in found if usual}
        return self._figures[kind]

    def note(self, old: Record | None, record: Record, now: float) -> None:
        uid = record.uid
        if uid in self._settled or not record.created:
            return
        if record.role not in ROOT_ROLES and not record.resource_name:
            return
        ready = readiness(record.conditions)
        if not ready.true:
            if old:
                self._keep(old)
            elif uid and (ready.type or not record.status.health.fine) and _is_new(record, now):
                self._new.add(uid)
        elif old is None or not readiness(old.conditions).true:
            # After a gap in the watch, it may have become Ready more than once.
            seen = uid in self._new and now - (ready.changed or 0) < SOON
            self._new.discard(uid)
            if seen:
                self._keep(record, seen=True)
            elif creation := _creation(record):
                self._add(record.id, uid, creation)
        elif old.conditions != record.conditions and readiness(old.conditions) != ready:
            # Each new generation gives an XR's Ready a new time.
            self._keep(old)

    def forget(self, record: Record) -> None:
        if record.uid not in self._settled:
            self._keep(record)
        self._new.discard(record.uid)
        self._settled.discard(record.uid)

    def restore(self, id: ResourceId, uid: str, creation: Creation) -> None:
        self._settled.add(uid)
        self._add(id, uid, creation)

    def keep_only(self, uids: set[str]) -> None:
        """Forget which restored objects are settled, except for these. Their samples stay."""
        self._settled &= uids

    def moved(self) -> list[Hashable]:
        """The keys of the kinds whose figures have changed enough to rebuild trees for."""
        keys: list[Hashable] = []
        for kind in self._unannounced:
            old, new = self._announced.get(kind, {}), self.of(kind)
            if old.keys() != new.keys() or not all(old[at].is_like(new[at]) for at in new):
                self._announced[kind] = new
                keys.append(("usual", kind))
        self._unannounced.clear()
        return keys

    def _keep(self, record: Record, seen: bool = False) -> None:
        if record.uid and (creation := _creation(record, seen)):
            self.unstored.append((record.id, record.uid, creation))
            self.restore(record.id, record.uid, creation)

    def _add(self, id: ResourceId, uid: str, creation: Creation) -> None:
        # One that is Ready in the second of its creation may have come with its status.
        if not 0 < creation.seconds <= LONGEST:
            return
        kind, key = id.group_kind, uid or id
        samples = self._samples.setdefault(kind, {})
        sample = Sample(creation.started, creation.seconds, creation.seen, id.namespace)
        if samples.get(key) == sample:
            return
        samples[key] = sample
        if len(samples) > 2 * MOST_SAMPLES:
            self._samples[kind] = dict(nlargest(MOST_SAMPLES, samples.items(), lambda e: e[1]))
        self._figures.pop(kind, None)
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
