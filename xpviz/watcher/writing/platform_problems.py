"""Stores the problems of packages and Operations, which are in no tree."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from xpviz.core.graph.graph import Graph
from xpviz.core.graph.packages import active_revision
from xpviz.core.graph.reader import GraphReader, Thresholds
from xpviz.core.graph.records import Record
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Cause
from xpviz.features.operations.logic.faults import failed_parent, failed_run, problem_of
from xpviz.features.operations.logic.runs import parent_of
from xpviz.features.operations.queries import last_outcome, run_named, runs, runs_of, started_by
from xpviz.features.packages.logic.faults import package_faults
from xpviz.store import topics
from xpviz.store.bulk import Values
from xpviz.store.models import (
    Cluster,
    IncidentMember,
    OperationRun,
    ProblemOccurrence,
    ProblemSource,
)
from xpviz.store.queries.problems import problem_key
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.observations import FoundProblem, Observation, Sources
from xpviz.watcher.writing.problems import as_sources, occurrence_row, replace_occurrences

# How often the Pod of an unhealthy package is checked for changes.
POD_SECONDS = 5

Faults = list[tuple[Cause, list[ResourceId]]]
"""Each cause, with the objects that it quotes."""


def write_platform_problems(
    batch: Batch, graph: Graph, thresholds: Thresholds, due: float | None
) -> float:
    """Call this in every write after the first sync, after manifests and events are stored.

    It returns the time at which the packages must be looked at again. Pass that time
    as `due` in the next call. Pass None in the first call.
    """
    changed = _changed(batch)
    operations = [id for id in changed if id.group_kind in names.OPERATIONS]
    if due is None or operations:
        _write_operations(batch, graph, None if due is None else operations)
    if due is not None and batch.now < due and len(operations) == len(changed):
        return due
    reader = GraphReader(graph, batch.now, thresholds)
    stored = [row for row in _stored(batch) if not _is_operation(row)]
    faults = package_faults(reader)
    quoted = [(cause, _quoted(reader, cause)) for cause in faults]
    if _replace(batch, stored, quoted):
        _observe(batch, (ResourceId.parse(row["root"]) for row in stored), quoted)
    return min(reader.wake or math.inf, batch.now + POD_SECONDS if faults else math.inf)


def _write_operations(batch: Batch, graph: Graph, changed: list[ResourceId] | None) -> None:
    """Update the problems that `changed` affects, or all of them if it is None."""
    stored = list(filter(_is_operation, _stored(batch)))
    if changed is None:
        ids = (id for kind in names.OPERATIONS for id in graph.index.get(("kind", kind, "")))
        owners = {parent_of(graph.records[id]) or id for id in ids}
    else:
        owners = _owners_of(batch, changed)
        titles, rids = set(map(problem_of, owners)), set(map(str, changed))
        stored = [row for row in stored if row["title"] in titles or row["root"] in rids]
    cluster = Cluster(name=batch.cluster)
    causes = (_fault(cluster, id, graph.records.get(id)) for id in sorted(owners))
    faults = [(cause, [cause.resource]) for cause in causes if cause]
    # An incident has the parent as its member, or it would get a row for every failed run.
    subjects = {problem_of(owner): owner for owner in owners}
    if changed is None:
        rows = IncidentMember.objects.filter(cluster=batch.cluster, in_tree=False, ended=None)
        members = map(ResourceId.parse, rows.values_list("root", flat=True))
        owners |= {id for id in members if id.group == names.OPERATIONS_GROUP}
    if _replace(batch, stored, faults) or changed is None:
        _observe(batch, owners, faults, subjects)


def _fault(cluster: Cluster, owner: ResourceId, record: Record | None) -> Cause | None:
    """The fault of a CronOperation, a WatchOperation, or an Operation without a parent."""
    health = record.status.health if record else None
    rows: Iterable[OperationRun] = ()
    if owner.group_kind == names.OPERATION:
        if record and health is Health.FAILING and not parent_of(record):
            rows = runs_of(cluster, run_named(owner))
    elif record is None:
        # A file may hold runs without their parent.
        rows = (row for row in last_outcome(cluster, started_by(owner)) if not row.pruned)
    elif health is Health.FAILING:
        return failed_parent(record)
    elif health is Health.HEALTHY:
        rows = last_outcome(cluster, started_by(owner, record.uid, record.created))
    failed = runs(cluster, (row for row in rows if row.health == Health.FAILING))
    return failed_run(failed[0]) if failed else None


def _changed(batch: Batch) -> list[ResourceId]:
    """The packages, activation policies and Operations whose manifest or events were written."""
    if batch.topics.isdisjoint((topics.PACKAGES, topics.OPERATIONS)):
        return []
    ids = map(ResourceId.parse, filter(None, map(topics.subject, batch.topics)))
    return [id for id in ids if id.group in names.CROSSPLANE_GROUPS and topics.sections(id)]


def _owners_of(batch: Batch, changed: list[ResourceId]) -> set[ResourceId]:
    """The changed objects, and the parents of those that are runs."""
    named = (id.name for id in changed if id.group_kind == names.OPERATION)
    parents = {row["parent"] for row in batch.table(OperationRun).find("name", named, "parent")}
    return {*changed, *map(ResourceId.parse, parents - {""})}


def _quoted(reader: GraphReader, cause: Cause) -> list[ResourceId]:
    """The objects that a viewer must be allowed to list to see a package's fault."""
    active = active_revision(reader, cause.resource)
    revision = reader.get(active) if active else None
    unhealthy = [revision.id] if revision and not revision.status.health.fine else []
    return [cause.resource, *unhealthy]


def _stored(batch: Batch) -> list[Values]:
    rows = ProblemOccurrence.objects.filter(cluster=batch.cluster, in_tree=False)
    return list(map(dict, rows.values()))


def _is_operation(row: Values) -> bool:
    return ResourceId.parse(row["root"]).group == names.OPERATIONS_GROUP


def _observe(
    batch: Batch,
    checked: Iterable[ResourceId],
    faults: Faults,
    subjects: Mapping[str, ResourceId] | None = None,
) -> None:
    """`subjects` maps a problem to the object that its incident lists, if not the one at fault."""
    found: dict[ResourceId, dict[str, FoundProblem]] = {id: {} for id in checked}
    for cause, quoted in faults:
        subject = (subjects or {}).get(cause.problem, cause.resource)
        found.setdefault(subject, {})[problem_key(cause)] = FoundProblem(
            cause, False, as_sources(quoted)
        )
    batch.observations += (Observation(id, False, problems) for id, problems in found.items())


def _replace(batch: Batch, stored: list[Values], faults: Faults) -> bool:
    """True if anything has changed."""
    known = {row["problem"]: row for row in stored}
    known_sources: dict[int, Sources] = defaultdict(list)
    if stored:
        rows = ProblemSource.objects.filter(occurrence__in=[row["id"] for row in stored])
        for id, kind, namespace in rows.order_by("position").values_list(
            "occurrence", "source_kind", "source_namespace"
        ):
            known_sources[id].append((kind, namespace))
    new = []
    for cause, quoted in faults:
        old, sources = known.get(key := problem_key(cause)), as_sources(quoted)
        row = occurrence_row(batch, cause.resource, cause, old["first_seen"] if old else None)
        if old and old | row == old and known_sources[old["id"]] == sources:
            del known[key]
        else:
            new.append((row | {"in_tree": False, "warning": False}, sources))
    if known or new:
        replace_occurrences(batch, list(known.values()), new)
        batch.topics.add(topics.COUNTS)
    return bool(known or new)
