"""Groups the entries that have one cause.

An entry does not record its cause, so the cause is inferred from order and time. A creation,
deletion, revision, upgrade, edit or drift starts a group. Later entries of the same tree join it.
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

# Writes at most this far apart are assumed to come from one command.
SAME_COMMAND_SECONDS = 2
# A controller reacts to a write within this time.
RECONCILE_SECONDS = 10
# A tree has settled after this time without an entry.
SETTLE_SECONDS = 120
# Providers poll at least this often, so an outage reaches all of its trees within this time.
POLL_SECONDS = 600
# In seconds. An entry never joins a group whose cause is older than this.
MAX_CAUSE_AGE = 3600
# Fewer trees than this may change together by chance, unless they have the same error.
MIN_TREES_IN_OUTAGE = 3
# One outage causes these errors in all of a vendor's services, but each words them differently.
_OUTAGE_ERRORS = (
    Meaning.UNAUTHENTICATED,
    Meaning.THROTTLED,
    Meaning.UNREACHABLE,
    Meaning.CERTIFICATE,
    Meaning.SERVER,
)

DependencyLookup = Callable[[Collection[str]], Mapping[str, Collection[str]]]
"""Maps each of the given roots to the ids of its dependencies."""


class Trigger(StrEnum):
    CREATION = "creation"
    DELETION = "deletion"
    REPLACEMENT = "replacement"
    ROLLOUT = "rollout"
    PACKAGE = "package"
    EDIT = "edit"
    DRIFT = "drift"
    NONE = "status"


_CREATING = (Trigger.CREATION, Trigger.REPLACEMENT)


@dataclass(eq=False)
class EntryGroup:
    trigger: Trigger
    first: StoredEntry
    """The entry that started the group."""
    entries: list[StoredEntry] = field(default_factory=list)
    """Oldest first."""

    @property
    def ended(self) -> float:
        return max(entry.ended for entry in self.entries)

    def of_type(self, type: ChangeType) -> list[StoredEntry]:
        return [entry for entry in self.entries if entry.type == type]


def group_by_cause(
    entries: Iterable[StoredEntry], dependencies: DependencyLookup
) -> list[EntryGroup]:
    """Put each entry in exactly one group. The group that started last comes first."""
    found: list[EntryGroup] = []
    for period in _split_at_gaps(sorted(entries, key=lambda entry: entry.position)):
        found += _merge_outages(_Grouper(period).groups, dependencies)
    for group in found:
        group.entries.sort(key=lambda entry: entry.position)
    return sorted(found, key=lambda group: group.first.position, reverse=True)


def _split_at_gaps(entries: list[StoredEntry]) -> Iterator[list[StoredEntry]]:
    """Changes found after a gap in watching must not join a group from before the gap."""
    start = 0
    for index, entry in enumerate(entries):
        if entry.unwatched and index and entry.at - entries[index - 1].at > RECONCILE_SECONDS:
            yield entries[start:index]
            start = index
    yield entries[start:]


@dataclass
class _TreeState:
    """The group that a tree's entries currently join, and the state of the tree's nodes."""

    group: EntryGroup
    began: float
    last: float
    unsettled: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)

    def add(self, entry: StoredEntry) -> None:
        self.group.entries.append(entry)
        self.last = max(self.last, entry.at)
        if entry.breaks:
            self.failed.add(entry.rid)
        if entry.is_settled:
            self.unsettled.discard(entry.rid)
        elif entry.health and entry.health != Health.PAUSED and not entry.is_expected_child:
            self.unsettled.add(entry.rid)

    def accepts(self, entry: StoredEntry) -> bool:
        idle, age = entry.at - self.last, entry.at - self.began
        has_cause = self.group.trigger is not Trigger.NONE
        if idle > MAX_CAUSE_AGE or (has_cause and age > MAX_CAUSE_AGE):
            return False
        if entry.rid in self.unsettled or (entry.rid in self.failed and idle <= POLL_SECONDS):
            return True
        # Another node's failure starts a new group, even if the tree is still changing.
        if entry.breaks or _is_deletion(entry) or entry.type == ChangeType.REPLACED:
            return idle <= SETTLE_SECONDS and age <= (POLL_SECONDS if has_cause else SETTLE_SECONDS)
        return idle <= SETTLE_SECONDS or (bool(self.unsettled) and entry.type != ChangeType.WARNING)

    def started_by(self, entry: StoredEntry, within: float, *triggers: Trigger) -> bool:
        return self.group.trigger in triggers and entry.at - self.began <= within


class _Grouper:
    def __init__(self, entries: list[StoredEntry]) -> None:
        self.groups: list[EntryGroup] = []
        self._states: dict[str, _TreeState] = {}
        self._rollouts: dict[tuple[str, str], tuple[EntryGroup, float]] = {}
        self._moved: set[tuple[EntryGroup | None, str, str]] = set()
        self._drifts: dict[str, EntryGroup] = {}
        self._parent_roots = {e.rid: e.root for e in entries if e.root and e.root != e.rid}
        self._parent_roots |= _roots_of_pods(entries)
        for entry in sorted(entries, key=self._estimated_time):
            self._assign(entry)

    def _root_of(self, entry: StoredEntry) -> str:
        """Find the top root. A child is briefly a root if it precedes or outlives its parent."""
        root, visited = entry.root or _owner(entry), set()
        while root in self._parent_roots and root not in visited:
            visited.add(root)
            root = self._parent_roots[root]
        return min(visited) if root in visited else root

    def _estimated_time(self, entry: StoredEntry) -> float:
        """Each kind has its own watch, so an effect can be stored just before its cause."""
        is_root = entry.rid == self._root_of(entry)
        match entry.type:
            case ChangeType.WARNING:
                # An event's time is truncated to whole seconds.
                return entry.at + 1
            case ChangeType.JOINED if is_root:
                return entry.at - 1.5
            case ChangeType.SPEC if is_root or (entry.manager and not entry.by_crossplane):
                return entry.at - 1
            case ChangeType.REVISION | ChangeType.PACKAGE:
                return entry.at - 1
        return entry.at - 1.5 if is_root and _is_deletion(entry) else entry.at

    def _assign(self, entry: StoredEntry) -> None:
        root = self._root_of(entry)
        last = self._states.get(root)
        state = last if last and last.accepts(entry) else None
        group = self._group_for(entry, root, state)
        if group and state and group.trigger is Trigger.DRIFT and state.unsettled:
            # The tree was unsettled before the drift, so its later entries stay in their group.
            group.entries.append(entry)
            return
        if state is None or group not in (None, state.group):
            group = group or self._start(Trigger.NONE, entry)
            state = self._states[root] = _TreeState(group, entry.at, entry.at)
            # Otherwise two nodes that fail alternately would start a new group each time.
            if last and group.trigger is Trigger.NONE and entry.at - last.last <= POLL_SECONDS:
                state.failed = last.failed
        state.add(entry)

    def _start(self, trigger: Trigger, entry: StoredEntry) -> EntryGroup:
        self.groups.append(group := EntryGroup(trigger, entry))
        return group

    def _group_for(
        self, entry: StoredEntry, root: str, state: _TreeState | None
    ) -> EntryGroup | None:
        """The group that the entry starts or belongs to. None means its tree's current group."""
        match entry.type:
            case ChangeType.REVISION:
                return self._rollout_group(entry, state)
            case ChangeType.SPEC:
                return self._edit_group(entry, root, state)
            case ChangeType.DRIFT:
                return self._drift_group(entry)
            case ChangeType.PACKAGE:
                return self._start(Trigger.PACKAGE, entry)
            case ChangeType.JOINED if entry.rid == root:
                if state and state.group.trigger is Trigger.DELETION:
                    state.group.trigger = Trigger.REPLACEMENT
                    return None
                return self._start(Trigger.CREATION, entry)
        if entry.rid != root or not _is_deletion(entry):
            return None
        is_deleting = state and state.group.trigger is Trigger.DELETION
        return None if is_deleting else self._start(Trigger.DELETION, entry)

    def _rollout_group(self, entry: StoredEntry, state: _TreeState | None) -> EntryGroup | None:
        key, is_move = (entry.composition, str(entry.data.to)), entry.data.from_ is not None
        is_move &= entry.id.group_kind != names.COMPOSITION
        group, last = self._rollouts.get(key, (None, 0.0))
        triggers = Trigger.EDIT, Trigger.CREATION
        follows_edit = state and state.started_by(entry, RECONCILE_SECONDS, *triggers)
        window = SETTLE_SECONDS if is_move and not follows_edit else SAME_COMMAND_SECONDS
        # An XR that moves to one revision twice has been rolled back.
        if (group, entry.root, entry.rid) in self._moved or entry.at - last > window:
            group = None
        if state and follows_edit and not group:
            if is_move:
                return None
            # The edit of the Composition made this revision.
            group = state.group
            group.trigger = Trigger.ROLLOUT
        group = group or self._start(Trigger.ROLLOUT, entry)
        self._rollouts[key] = group, entry.at
        self._moved.add((group, entry.root, entry.rid))
        return group

    def _edit_group(
        self, entry: StoredEntry, root: str, state: _TreeState | None
    ) -> EntryGroup | None:
        kind = entry.id.group_kind
        if not entry.root and kind == names.SECRET and (group := self._secret_group(entry)):
            return group
        if entry.by_crossplane or kind in names.PACKAGE_REVISIONS:
            return None
        if state and _edit_belongs_to(entry, state, is_root=entry.rid == root):
            return None
        return self._start(Trigger.EDIT, entry)

    def _secret_group(self, secret: StoredEntry) -> EntryGroup | None:
        """A connection Secret is in no tree, but is written while a tree is being created."""
        if secret.manager and not secret.by_crossplane and "provider" not in secret.manager:
            return None
        id = secret.id
        creating = [
            state.group
            for state in self._states.values()
            if state.group.trigger in _CREATING and secret.at - state.last <= RECONCILE_SECONDS
        ]
        same_name = [group for group in creating if group.first.id.name in id.name]
        same_namespace = [group for group in creating if group.first.namespace == id.namespace]
        return next(iter(same_name or same_namespace or creating * secret.routine), None)

    def _drift_group(self, entry: StoredEntry) -> EntryGroup:
        group = self._drifts.get(entry.rid)
        if not group or (entry.at - group.entries[-1].ended > POLL_SECONDS and not entry.corrects):
            group = self._drifts[entry.rid] = self._start(Trigger.DRIFT, entry)
        return group


def _roots_of_pods(entries: list[StoredEntry]) -> dict[str, str]:
    """A Pod is in no tree. Its name is its workload's with one or two suffixes."""
    pods = {entry.id for entry in entries if entry.rid.startswith("Pod/") and not entry.root}
    roots = {entry.id[2:]: entry.root for entry in entries if entry.root} if pods else {}
    return {
        str(pod): root
        for pod in pods
        for suffixes in (2, 1)
        if (root := roots.get((pod.namespace, pod.name.rsplit("-", suffixes)[0])))
    }


def _edit_belongs_to(edit: StoredEntry, state: _TreeState, is_root: bool) -> bool:
    """Whether an edit joins its tree's current group. Crossplane's own edits do not get here."""
    first = state.group.first
    if edit.id.group_kind == names.COMPOSITION:
        in_rollout = state.started_by(edit, SAME_COMMAND_SECONDS, Trigger.ROLLOUT)
        return in_rollout and first.type != ChangeType.SPEC
    if edit.manager:
        same_command = edit.manager == first.manager and edit.rid != first.rid
        return same_command and state.started_by(edit, SAME_COMMAND_SECONDS, Trigger.EDIT)
    # The writer is not known. Crossplane edits a root only when it is new, and a child at any time.
    if is_root:
        return state.started_by(edit, RECONCILE_SECONDS, *_CREATING)
    return state.group.trigger not in (Trigger.NONE, Trigger.DRIFT)


def _is_deletion(entry: StoredEntry) -> bool:
    deleting = entry.type == ChangeType.HEALTH and entry.health == Health.DELETING
    return deleting or entry.is_removal


def _owner(entry: StoredEntry) -> str:
    """The package or Composition that a revision belongs to. For other objects, their own id."""
    id = entry.id
    if id.group_kind in names.PACKAGE_REVISIONS:
        package = id._replace(kind=id.kind.removesuffix("Revision"))
        return str(package._replace(name=id.name.rpartition("-")[0] or id.name))
    if id.group_kind == names.REVISION and entry.composition:
        return str(names.COMPOSITION.named(entry.composition))
    return entry.rid


def _merge_outages(found: list[EntryGroup], dependencies: DependencyLookup) -> list[EntryGroup]:
    """Merge each group that has no trigger into a dependency's group, or with similar groups."""
    unexplained = [g for g in found if g.trigger is Trigger.NONE and not _can_affect_trees(g)]
    by_dependency: dict[str, list[tuple[EntryGroup, float]]] = defaultdict(list)
    for group in found:
        if _can_affect_trees(group):
            by_dependency[_owner(group.first)].append((group, group.ended))
    targets = dependencies({group.first.root for group in unexplained}) if by_dependency else {}
    merges: list[tuple[EntryGroup, EntryGroup]] = []
    by_symptom: dict[str, list[list[EntryGroup]]] = defaultdict(list)
    for group in unexplained:
        at = group.first.at
        causes = [
            cause
            for target in targets.get(group.first.root, ())
            for cause, ended in by_dependency.get(target, ())
            if cause.first.at - RECONCILE_SECONDS <= at <= ended + _effect_window(cause, group)
        ]
        if causes:
            merges.append((max(causes, key=lambda cause: cause.first.at), group))
        elif (runs := by_symptom[_symptom(group)]) and at - runs[-1][-1].first.at <= POLL_SECONDS:
            runs[-1].append(group)
        else:
            runs.append([group])
    for run in (run for runs in by_symptom.values() for run in runs):
        trees = {group.first.root or group.first.rid for group in run}
        if len(trees) >= MIN_TREES_IN_OUTAGE or _has_error(_most_relevant(run[0])):
            merges += [(run[0], group) for group in run[1:]]
    for target_group, group in merges:
        target_group.entries += group.entries
    merged = {group for _, group in merges}
    return [group for group in found if group not in merged]


def _can_affect_trees(group: EntryGroup) -> bool:
    """A Composition affects only the XRs that move, and those are in its group already."""
    if group.first.root or group.first.id.group_kind in (names.COMPOSITION, names.REVISION):
        return False
    return group.trigger is not Trigger.NONE or any(entry.health for entry in group.entries)


def _effect_window(cause: EntryGroup, effect: EntryGroup) -> float:
    """For how many seconds after its last entry a dependency's change can affect a tree."""
    latest = (entry for entry in reversed(cause.entries) if entry.rid == cause.first.rid)
    is_down = next((entry.breaks for entry in latest if entry.health), False)
    recovers = not any(entry.breaks for entry in effect.entries)
    return MAX_CAUSE_AGE if is_down else POLL_SECONDS if recovers else SETTLE_SECONDS


def _most_relevant(group: EntryGroup) -> StoredEntry:
    """Prefer an entry that starts a failure, and then one with an error message."""
    return max(group.entries, key=lambda entry: (entry.breaks, _has_error(entry)))


def _has_error(entry: StoredEntry) -> bool:
    return bool(entry.message) and (entry.type == ChangeType.WARNING or entry.health in BROKEN)


def _symptom(group: EntryGroup) -> str:
    """A key that is equal for trees that fail, warn or recover in the same way."""
    entry = _most_relevant(group)
    if entry.type not in (ChangeType.HEALTH, ChangeType.CONDITION, ChangeType.WARNING):
        return str(entry.pk)
    own_names = {entry.id.name, entry.id.namespace, entry.root.rpartition("/")[2]}
    if not _has_error(entry):
        return f"{entry.health} {without_names(entry.message, own_names) or entry.summary}"
    if (meaning := parse(entry.message).meaning) in _OUTAGE_ERRORS:
        return f"{family_of(entry.id.group)} {meaning}"
    return without_names(entry.message, own_names) or entry.message
