"""Groups the entries that have one cause.

An entry does not name its cause, so this goes by order and time. A creation, a deletion, a
revision, an upgrade, an edit or a drift starts a fold, and what follows in its tree joins it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from xpviz.core.diagnosis.errors import Meaning, parse
from xpviz.core.diagnosis.problems import without_names
from xpviz.core.health import BROKEN, Health
from xpviz.core.objects import names
from xpviz.core.objects.kinds import family_of
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history.logic.entries import StoredEntry

# All in seconds. Writes that are this close were made by one command.
TOGETHER = 2
# A controller reacts to a write within this time.
REACTION = 10
# A tree has settled after this time without an entry.
QUIET = 120
# Providers poll at least this often, so an outage reaches all of its trees within this time.
POLL = 600
# A cause that is older than this explains no entry.
HORIZON = 3600
# Fewer trees than this may change together by chance, unless they have the same error.
FEWEST_TREES_IN_OUTAGE = 3
# Each of a vendor's services has its own words for these, and one fault shows in all of them.
_OUTAGES = (
    Meaning.UNAUTHENTICATED,
    Meaning.THROTTLED,
    Meaning.UNREACHABLE,
    Meaning.CERTIFICATE,
    Meaning.SERVER,
)

Dependencies = Callable[[Collection[str]], Mapping[str, Collection[str]]]
"""Takes roots, and gives what each depends on."""


class Trigger(StrEnum):
    CREATION = "creation"
    DELETION = "deletion"
    REPLACEMENT = "replacement"
    ROLLOUT = "rollout"
    PACKAGE = "package"
    EDIT = "edit"
    DRIFT = "drift"
    NONE = "status"


_NEW = (Trigger.CREATION, Trigger.REPLACEMENT)


@dataclass(eq=False)
class Fold:
    trigger: Trigger
    first: StoredEntry
    """The entry that started it."""
    entries: list[StoredEntry] = field(default_factory=list)
    """Oldest first."""

    @property
    def ended(self) -> float:
        return max(entry.ended for entry in self.entries)


def folds(entries: Iterable[StoredEntry], dependencies: Dependencies) -> list[Fold]:
    """Each entry is in exactly one fold. The fold that started last comes first."""
    found: list[Fold] = []
    for period in _periods(sorted(entries, key=lambda entry: entry.position)):
        found += _with_outages_joined(_Folder(period).folds, dependencies)
    for fold in found:
        fold.entries.sort(key=lambda entry: entry.position)
    return sorted(found, key=lambda fold: fold.first.position, reverse=True)


def _periods(entries: list[StoredEntry]) -> Iterator[list[StoredEntry]]:
    """An entry from before a gap does not explain what was found after the gap."""
    start = 0
    for index, entry in enumerate(entries):
        if entry.unwatched and index and entry.at - entries[index - 1].at > REACTION:
            yield entries[start:index]
            start = index
    yield entries[start:]


@dataclass
class _Part:
    """One tree's part in a fold."""

    fold: Fold
    began: float
    last: float
    unsettled: set[str] = field(default_factory=set)
    broke: set[str] = field(default_factory=set)

    def add(self, entry: StoredEntry) -> None:
        self.fold.entries.append(entry)
        self.last = max(self.last, entry.at)
        if entry.breaks:
            self.broke.add(entry.rid)
        if entry.type == ChangeType.LEFT or (entry.health and Health(entry.health).fine):
            self.unsettled.discard(entry.rid)
        elif entry.health and entry.health != Health.PAUSED and not entry.is_awaited:
            self.unsettled.add(entry.rid)

    def explains(self, entry: StoredEntry) -> bool:
        idle, age = entry.at - self.last, entry.at - self.began
        has_cause = self.fold.trigger is not Trigger.NONE
        if idle > HORIZON or (has_cause and age > HORIZON):
            return False
        if entry.rid in self.unsettled or (entry.rid in self.broke and idle <= POLL):
            return True
        # Another node's failure starts a new fold, even if the tree is still changing.
        if entry.breaks or _is_going(entry) or entry.type == ChangeType.REPLACED:
            return idle <= QUIET and age <= (POLL if has_cause else QUIET)
        return idle <= QUIET or (bool(self.unsettled) and entry.type != ChangeType.WARNING)

    def started_by(self, entry: StoredEntry, within: float, *triggers: Trigger) -> bool:
        return self.fold.trigger in triggers and entry.at - self.began <= within


class _Folder:
    def __init__(self, entries: list[StoredEntry]) -> None:
        self.folds: list[Fold] = []
        self._parts: dict[str, _Part] = {}
        self._rollouts: dict[tuple[str, str], tuple[Fold, float]] = {}
        self._moved: set[tuple[Fold | None, str, str]] = set()
        self._drifts: dict[str, Fold] = {}
        self._homes = {e.rid: e.root for e in entries if e.root and e.root != e.rid}
        self._homes |= _homes_of_pods(entries)
        for entry in sorted(entries, key=self._likely_time):
            self._place(entry)

    def _tree(self, entry: StoredEntry) -> str:
        """A child is a root for a moment if it is seen before its parent, or outlives it."""
        tree, passed = entry.root or _owner(entry), set()
        while tree in self._homes and tree not in passed:
            passed.add(tree)
            tree = self._homes[tree]
        return min(passed) if tree in passed else tree

    def _likely_time(self, entry: StoredEntry) -> float:
        """Each kind has its own watch, so an effect can be stored just before its cause."""
        on_top = entry.rid == self._tree(entry)
        match entry.type:
            case ChangeType.WARNING:
                # Its time is cut to whole seconds.
                return entry.at + 1
            case ChangeType.JOINED if on_top:
                return entry.at - 1.5
            case ChangeType.SPEC if on_top or (entry.manager and not entry.by_crossplane):
                return entry.at - 1
            case ChangeType.REVISION | ChangeType.PACKAGE:
                return entry.at - 1
        return entry.at - 1.5 if on_top and _is_going(entry) else entry.at

    def _place(self, entry: StoredEntry) -> None:
        tree = self._tree(entry)
        last = self._parts.get(tree)
        part = last if last and last.explains(entry) else None
        fold = self._triggered(entry, tree, part)
        if fold and part and fold.trigger is Trigger.DRIFT and part.unsettled:
            # What the tree is waiting for began before the drift.
            fold.entries.append(entry)
            return
        if part is None or fold not in (None, part.fold):
            fold = fold or self._start(Trigger.NONE, entry)
            part = self._parts[tree] = _Part(fold, entry.at, entry.at)
            # Two nodes that fail in turn would otherwise start a fold each time.
            if last and fold.trigger is Trigger.NONE and entry.at - last.last <= POLL:
                part.broke = last.broke
        part.add(entry)

    def _start(self, trigger: Trigger, entry: StoredEntry) -> Fold:
        self.folds.append(fold := Fold(trigger, entry))
        return fold

    def _triggered(self, entry: StoredEntry, tree: str, part: _Part | None) -> Fold | None:
        """The fold that an entry starts or is known to be in. None if it follows its tree."""
        match entry.type:
            case ChangeType.REVISION:
                return self._rollout(entry, part)
            case ChangeType.SPEC:
                return self._edit(entry, tree, part)
            case ChangeType.DRIFT:
                return self._drift(entry)
            case ChangeType.PACKAGE:
                return self._start(Trigger.PACKAGE, entry)
            case ChangeType.JOINED if entry.rid == tree:
                if part and part.fold.trigger is Trigger.DELETION:
                    part.fold.trigger = Trigger.REPLACEMENT
                    return None
                return self._start(Trigger.CREATION, entry)
        if entry.rid != tree or not _is_going(entry):
            return None
        going = part and part.fold.trigger is Trigger.DELETION
        return None if going else self._start(Trigger.DELETION, entry)

    def _rollout(self, entry: StoredEntry, part: _Part | None) -> Fold | None:
        key, is_move = (entry.composition, str(entry.data.get("to"))), "from" in entry.data
        is_move &= entry.id.group_kind != names.COMPOSITION
        fold, last = self._rollouts.get(key, (None, 0.0))
        follows = part and part.started_by(entry, REACTION, Trigger.EDIT, Trigger.CREATION)
        # An XR that moves to one revision twice has been rolled back.
        again = (fold, entry.root, entry.rid) in self._moved
        if again or entry.at - last > (QUIET if is_move and not follows else TOGETHER):
            fold = None
        if part and follows and not fold:
            if is_move:
                return None
            # The edit of the Composition made this revision.
            fold = part.fold
            fold.trigger = Trigger.ROLLOUT
        fold = fold or self._start(Trigger.ROLLOUT, entry)
        self._rollouts[key] = fold, entry.at
        self._moved.add((fold, entry.root, entry.rid))
        return fold

    def _edit(self, entry: StoredEntry, tree: str, part: _Part | None) -> Fold | None:
        kind = entry.id.group_kind
        if not entry.root and kind == names.SECRET and (fold := self._writing(entry)):
            return fold
        if entry.by_crossplane or kind in names.PACKAGE_REVISIONS:
            return None
        if part and _is_part_of(entry, part, on_top=entry.rid == tree):
            return None
        return self._start(Trigger.EDIT, entry)

    def _writing(self, secret: StoredEntry) -> Fold | None:
        """A connection Secret is in no tree. It is filled while its tree is created."""
        if secret.manager and not secret.by_crossplane and "provider" not in secret.manager:
            return None
        id = secret.id
        creating = [
            part.fold
            for part in self._parts.values()
            if part.fold.trigger in _NEW and secret.at - part.last <= REACTION
        ]
        named = [fold for fold in creating if fold.first.id.name in id.name]
        near = [fold for fold in creating if fold.first.namespace == id.namespace]
        return next(iter(named or near or creating * secret.routine), None)

    def _drift(self, entry: StoredEntry) -> Fold:
        fold = self._drifts.get(entry.rid)
        if not fold or (entry.at - fold.entries[-1].ended > POLL and not entry.corrects):
            fold = self._drifts[entry.rid] = self._start(Trigger.DRIFT, entry)
        return fold


def _homes_of_pods(entries: list[StoredEntry]) -> dict[str, str]:
    """A Pod is in no tree. Its name is its workload's with one or two suffixes."""
    pods = {entry.id for entry in entries if entry.rid.startswith("Pod/") and not entry.root}
    roots = {entry.id[2:]: entry.root for entry in entries if entry.root} if pods else {}
    return {
        str(pod): root
        for pod in pods
        for suffixes in (2, 1)
        if (root := roots.get((pod.namespace, pod.name.rsplit("-", suffixes)[0])))
    }


def _is_part_of(edit: StoredEntry, part: _Part, on_top: bool) -> bool:
    """Whether an edit that is not known to be Crossplane's belongs to its tree's last fold."""
    first = part.fold.first
    if edit.id.group_kind == names.COMPOSITION:
        return first.type != ChangeType.SPEC and part.started_by(edit, TOGETHER, Trigger.ROLLOUT)
    if edit.manager:
        same_command = edit.manager == first.manager and edit.rid != first.rid
        return same_command and part.started_by(edit, TOGETHER, Trigger.EDIT)
    # The writer is not known. Crossplane edits a root only when it is new, and a child at any time.
    if on_top:
        return part.started_by(edit, REACTION, *_NEW)
    return part.fold.trigger not in (Trigger.NONE, Trigger.DRIFT)


def _is_going(entry: StoredEntry) -> bool:
    deleting = entry.type == ChangeType.HEALTH and entry.health == Health.DELETING
    return deleting or entry.type == ChangeType.LEFT


def _owner(entry: StoredEntry) -> str:
    """For an object that is in no tree: itself, or the package or Composition of a revision."""
    id = entry.id
    if id.group_kind in names.PACKAGE_REVISIONS:
        package = id._replace(kind=id.kind.removesuffix("Revision"))
        return str(package._replace(name=id.name.rpartition("-")[0] or id.name))
    if id.group_kind == names.REVISION and entry.composition:
        return str(names.COMPOSITION.named(entry.composition))
    return entry.rid


def _with_outages_joined(found: list[Fold], dependencies: Dependencies) -> list[Fold]:
    """A tree's trouble joins a change in what it depends on, or the same trouble in other trees."""
    unexplained = [f for f in found if f.trigger is Trigger.NONE and not _can_affect_trees(f)]
    outside: dict[str, list[tuple[Fold, float]]] = defaultdict(list)
    for fold in found:
        if _can_affect_trees(fold):
            outside[_owner(fold.first)].append((fold, fold.ended))
    needs = dependencies({fold.first.root for fold in unexplained}) if outside else {}
    joined: list[tuple[Fold, Fold]] = []
    alike: dict[str, list[list[Fold]]] = defaultdict(list)
    for fold in unexplained:
        at = fold.first.at
        causes = [
            cause
            for target in needs.get(fold.first.root, ())
            for cause, ended in outside.get(target, ())
            if cause.first.at - REACTION <= at <= ended + _reach(cause, fold)
        ]
        if causes:
            joined.append((max(causes, key=lambda cause: cause.first.at), fold))
        elif (runs := alike[_symptom(fold)]) and at - runs[-1][-1].first.at <= POLL:
            runs[-1].append(fold)
        else:
            runs.append([fold])
    for run in (run for runs in alike.values() for run in runs):
        trees = {fold.first.root or fold.first.rid for fold in run}
        if len(trees) >= FEWEST_TREES_IN_OUTAGE or _has_error(_telling(run[0])):
            joined += [(run[0], fold) for fold in run[1:]]
    for whole, fold in joined:
        whole.entries += fold.entries
    gone = {fold for _, fold in joined}
    return [fold for fold in found if fold not in gone]


def _can_affect_trees(fold: Fold) -> bool:
    """A Composition affects only the XRs that move, and they have joined it already."""
    if fold.first.root or fold.first.id.group_kind in (names.COMPOSITION, names.REVISION):
        return False
    return fold.trigger is not Trigger.NONE or any(entry.health for entry in fold.entries)


def _reach(cause: Fold, effect: Fold) -> float:
    """For how long after its last entry a change outside a tree can explain the tree's."""
    own = (entry for entry in reversed(cause.entries) if entry.rid == cause.first.rid)
    down = next((entry.breaks for entry in own if entry.health), False)
    recovers = not any(entry.breaks for entry in effect.entries)
    return HORIZON if down else POLL if recovers else QUIET


def _telling(fold: Fold) -> StoredEntry:
    """The entry that says most about what went wrong."""
    return max(fold.entries, key=lambda entry: (entry.breaks, _has_error(entry)))


def _has_error(entry: StoredEntry) -> bool:
    return bool(entry.message) and (entry.type == ChangeType.WARNING or entry.health in BROKEN)


def _symptom(fold: Fold) -> str:
    """The same for trees that fail, warn or recover in the same way."""
    entry = _telling(fold)
    if entry.type not in (ChangeType.HEALTH, ChangeType.CONDITION, ChangeType.WARNING):
        return str(entry.pk)
    own = {entry.id.name, entry.id.namespace, entry.root.rpartition("/")[2]}
    if not _has_error(entry):
        return f"{entry.health} {without_names(entry.message, own) or entry.summary}"
    if (meaning := parse(entry.message).meaning) in _OUTAGES:
        return f"{family_of(entry.id.group)} {meaning}"
    return without_names(entry.message, own) or entry.message
