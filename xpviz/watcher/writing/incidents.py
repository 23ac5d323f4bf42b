"""Stores incidents: when each tree's problem began, and when it ended."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from xpviz.core.diagnosis.problems import title_of
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Category
from xpviz.core.tree.tree import Tree
from xpviz.features.history.queries import RECENT_SECONDS
from xpviz.store import codec, topics
from xpviz.store.bulk import Values
from xpviz.store.models import CurrentTree, Incident, IncidentMember, Verdict
from xpviz.store.models.incidents import RETURN_SECONDS, Periods
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.incident_changes import ChangeSearch, last_changes
from xpviz.watcher.writing.observations import FoundProblem, Observation
from xpviz.watcher.writing.unseen import is_in

# Above this many periods in a row's column, drop the shortest recovery or join the nearest gaps.
MAX_PERIODS = 50
_OPEN = ("incident", "in_tree", "problem", "warning", "began", "last_seen")
_EVIDENCE = ("unseen", "readable", "sources", "cause")


def write_incidents(batch: Batch) -> None:
    """Call it after the timeline is written, since a problem's change can be in the same write."""
    if not batch.observations:
        return
    observations = {(str(each.root), each.in_tree): each for each in batch.observations}
    batch.observations.clear()
    roots = (root for root, _ in observations)
    stored = batch.table(IncidentMember).find("root", roots, *_OPEN, *_EVIDENCE, ended=None)
    known, lost = set(), []
    for row in stored:
        if observation := observations.get((row["root"], row["in_tree"])):
            key = observation.new_keys.get(row["problem"], row["problem"])
            known.add((observation.root, observation.in_tree, key))
            if key in observation.found:
                _update_member(batch, row, key, observation.found[key])
            else:
                lost.append((row, observation))
    new = [
        (key, observation)
        for observation in observations.values()
        for key in observation.found
        if (observation.root, observation.in_tree, key) not in known
    ]
    # Add first, so that an incident stays open when its problem moves to another tree.
    _add_members(batch, new)
    _end_members(batch, lost)


def recheck_unseen_members(batch: Batch, namespaces: Sequence[str]) -> None:
    """Check again the members that could not be read, even if their trees have not changed."""
    rows = IncidentMember.objects.filter(cluster=batch.cluster, ended=None, last_seen__gt=0)
    if not (unseen := list(rows.values("id", "root", *_OPEN, *_EVIDENCE))):
        return
    roots = [row["root"] for row in unseen]
    trees = {
        row["root"]: row["data"] for row in batch.table(CurrentTree).find("root", roots, "data")
    }
    left_out = {row["root"] for row in batch.table(Verdict).find("root", roots, ended=None)}
    lost = []
    for row in unseen:
        root, data = ResourceId.parse(row["root"]), row["in_tree"] and trees.get(row["root"])
        outside = bool(namespaces) and root.namespace not in ("", *namespaces)
        withdrawn = row["in_tree"] and not data and (outside or row["root"] in left_out)
        tree = codec.decode_tree(data) if data else None
        lost.append((dict(row), Observation(root, row["in_tree"], {}, tree, withdrawn=withdrawn)))
    _end_members(batch, lost)


def note_gap(batch: Batch, start: float) -> None:
    """Watching has resumed. An incident that has just ended gets the gap too, as it may return."""
    rows = Incident.objects.filter(cluster=batch.cluster)
    for some in (rows.filter(ended=None), rows.filter(ended__gte=start - RETURN_SECONDS)):
        for row in some.values("id", "gaps"):
            batch.table(Incident).update([dict(row)], gaps=_with_gap(row["gaps"], start, batch.now))


def _update_member(batch: Batch, row: Values, key: str, found: FoundProblem) -> None:
    values: Values = {}
    if row["last_seen"] is not None:
        unseen = _with_gap(row["unseen"], row["last_seen"], batch.now)
        values |= {"last_seen": None, "unseen": unseen}
    if key != row["problem"] or (row["warning"] and not found.warning):
        values |= _cause_columns(found) | {"sources": found.sources, "problem": key}
    if key != row["problem"]:
        incidents = batch.table(Incident)
        if not incidents.find("problem", [key], ended=None):
            incidents.update(incidents.find("uid", [row["incident"]]), problem=key)
    if values:
        batch.table(IncidentMember).update([row], **values)
        batch.topics.add(topics.INCIDENTS)


def _add_members(batch: Batch, new: Sequence[tuple[str, Observation]]) -> None:
    starts: dict[str, list[tuple[float, Observation]]] = defaultdict(list)
    for key, observation in new:
        starts[key].append((_began(batch, observation, observation.found[key]), observation))
    members, rows, searches = batch.table(IncidentMember), [], []
    for key, joining in starts.items():
        uid, is_new = _incident_for(batch, key, min(began for began, _ in joining))
        roots = () if is_new else (observation.root for _, observation in joining)
        columns = ("in_tree", "ended", "last_seen", "returns", "recoveries", "unseen")
        earlier = members.find("root", roots, "incident", *columns)
        before = {(r["root"], r["in_tree"]): r for r in earlier if r["incident"] == uid}
        for began, observation in joining:
            found = observation.found[key]
            if old := before.get((str(observation.root), observation.in_tree)):
                _reopen_member(batch, old, began, key, found)
                continue
            rows.append(
                _new_member(batch, observation, found, began) | {"incident": uid, "problem": key}
            )
            # If a time limit raised the problem, its change is much earlier than `began`.
            start = min(found.cause.since or began, began) if found.cause.timed else began
            searches.append(
                ChangeSearch(
                    observation.root, observation.tree, found.cause, start - RECENT_SECONDS
                )
            )
    for row, (at, change) in zip(rows, last_changes(batch, searches), strict=True):
        row |= {"changed": at, "change": change}
    members.insert(rows)
    if new:
        batch.topics.add(topics.INCIDENTS)


def _is_watched(batch: Batch, observation: Observation, at_fault: ResourceId) -> bool:
    unseen = batch.unseen
    return not (batch.unwatched or unseen.covers(observation.root) or unseen.covers(at_fault))


def _began(batch: Batch, observation: Observation, found: FoundProblem) -> float:
    cause = found.cause
    if _is_watched(batch, observation, cause.resource):
        return batch.now
    evidence = min(cause.since or batch.now, batch.now)
    if batch.unseen.covers(observation.root) or batch.unseen.covers(cause.resource):
        return batch.now if cause.category is Category.UNREADABLE else evidence
    # Ignore a condition's time from before the gap, if the tree had no such problem then.
    since = batch.unseen.since or 0
    return batch.now if evidence + 1 < since else max(evidence, since)


def _incident_for(batch: Batch, key: str, began: float) -> tuple[str, bool]:
    """The uid of the incident that a problem belongs to, and whether that incident is new."""
    table = batch.table(Incident)
    for row in table.newest("began", 1, "uid", "began", "ended", problem=key):
        if row["ended"] is None or began - row["ended"] <= RETURN_SECONDS:
            if row["ended"] is not None or began < row["began"]:
                table.update([row], began=min(began, row["began"]), ended=None)
            return row["uid"], False
    uid = secrets.token_hex(6)
    table.insert([{"uid": uid, "problem": key, "began": began, "gaps": ()}])
    return uid, True


def _new_member(
    batch: Batch, observation: Observation, found: FoundProblem, began: float
) -> Values:
    nodes = observation.tree.nodes if observation.tree else ()
    return _cause_columns(found) | {
        "root": str(observation.root),
        "in_tree": observation.in_tree,
        "began": began,
        "noticed": None if _is_watched(batch, observation, found.cause.resource) else batch.now,
        "readable": sorted(_readable_in(batch, observation.tree)) if observation.tree else [],
        "sources": found.sources,
        "composition": next((node.composition for node in nodes if node.composition), ""),
        "labels": observation.labels,
    }


def _cause_columns(found: FoundProblem) -> Values:
    cause = replace(found.cause, affected=(), usual=())
    return {
        "category": cause.category.value,
        "title": title_of(cause),
        "warning": found.warning,
        "cause": codec.encode(cause),
    }


def _reopen_member(batch: Batch, row: Values, began: float, key: str, found: FoundProblem) -> None:
    ended = row["ended"] or began
    recoveries = [*row["recoveries"], (ended, max(began, ended))]
    if len(recoveries) > MAX_PERIODS:
        recoveries.remove(min(recoveries, key=lambda recovery: recovery[1] - recovery[0]))
    values = {"recoveries": recoveries, "returns": row["returns"] + 1, "problem": key}
    if row["last_seen"] is not None:
        values["unseen"] = _with_gap(row["unseen"], row["last_seen"], ended)
    if not found.warning:
        values |= _cause_columns(found) | {"sources": found.sources}
    reset = {"ended": None, "last_seen": None, "deleted": False, "remedy": None, "remedied": None}
    batch.table(IncidentMember).update([row], **values, **reset)


def _end_members(batch: Batch, lost: Sequence[tuple[Values, Observation]]) -> None:
    members, ending, searches = batch.table(IncidentMember), [], []
    for row, observation in lost:
        cause = codec.decode_cause(row["cause"])
        watched = not batch.unwatched and row["last_seen"] is None
        last_seen = row["last_seen"] or (batch.now if watched else batch.unseen.since)
        last_seen = max(last_seen or 0, row["began"])
        if not _cannot_see(batch, row, observation, cause.category):
            deleted = observation.in_tree and observation.tree is None
            ending.append((row, {"last_seen": None if watched else last_seen, "deleted": deleted}))
            start = max(row["began"] + 0.001, batch.now - RECENT_SECONDS)
            searches.append(ChangeSearch(observation.root, observation.tree, cause, start))
        elif row["last_seen"] is None:
            members.update([row], last_seen=last_seen)
            batch.topics.add(topics.INCIDENTS)
    for (row, values), (at, change) in zip(ending, last_changes(batch, searches), strict=True):
        members.update([row], ended=batch.now, remedied=at, remedy=change, **values)
    _end_empty_incidents(batch, {row["incident"] for row, _ in ending})


def _end_empty_incidents(batch: Batch, uids: Iterable[str]) -> None:
    incidents = batch.table(Incident)
    for uid in uids:
        batch.topics.add(topics.INCIDENTS)
        if not batch.table(IncidentMember).exists(incident=uid, ended=None):
            incidents.update(incidents.find("uid", [uid]), ended=batch.now)


def _cannot_see(batch: Batch, row: Values, observation: Observation, category: Category) -> bool:
    """Whether xpviz can no longer read what would show the problem."""
    tree = observation.tree
    if observation.withdrawn or category is Category.UNREADABLE:
        return observation.withdrawn
    scopes = batch.unseen.unreadable_now
    if not observation.in_tree:
        return any((kind, "") in scopes for kind, _ in row["sources"])
    if tree is None:
        return is_in(observation.root, scopes)
    lost = _unreadable_in(batch, tree).intersection(row["readable"])
    if tree.health is Health.HEALTHY and not row["warning"]:
        lost.discard(str(names.EVENT))
    return bool(lost)


def _readable_in(batch: Batch, tree: Tree) -> set[str]:
    """A kind that was never readable must not keep an incident open for ever."""
    kinds = {names.EVENT, *(id.group_kind for id in tree.by_id)}
    return set(map(str, kinds)) - _unreadable_in(batch, tree)


def _unreadable_in(batch: Batch, tree: Tree) -> set[str]:
    causes = (*tree.causes, *tree.warnings)
    ids = [cause.resource for cause in causes if cause.category is Category.UNREADABLE]
    if scopes := batch.unseen.unreadable_now:
        events = names.EVENT.named("", tree.root.id.namespace)
        ids += [id for id in (*tree.by_id, events) if is_in(id, scopes)]
    return {str(id.group_kind) for id in ids}


def _with_gap(earlier: Periods, start: float, end: float) -> Periods:
    gaps = [*earlier, (start, end)]
    if len(gaps) > MAX_PERIODS:
        at = min(range(1, len(gaps)), key=lambda at: gaps[at][0] - gaps[at - 1][1])
        gaps[at - 1 : at + 1] = [(gaps[at - 1][0], gaps[at][1])]
    return tuple(gaps)
