"""Queries for Operations, including the runs that Crossplane has pruned."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import starmap

import orjson
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from xpviz.core.graph.records import read_record
from xpviz.core.health import Health, Status
from xpviz.core.objects import names
from xpviz.core.objects.events import Event
from xpviz.core.objects.filtering import matches
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.operations.logic.runs import Run, read_run
from xpviz.features.operations.logic.triggers import Trigger, read_trigger
from xpviz.store import codec, models
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster, OperationRun, Resource
from xpviz.store.queries import own_kinds
from xpviz.store.visibility import masked, visible

_FINISHED = (Health.HEALTHY, Health.FAILING)
_PARENT_KINDS = (names.CRON_OPERATION, names.WATCH_OPERATION)


@dataclass(frozen=True)
class RunOwner:
    """A CronOperation or a WatchOperation with its runs, or an Operation without a parent."""

    id: ResourceId
    trigger: Trigger | None
    status: Status
    """A parent's own status, unless it is healthy and its last finished run failed."""
    run_filter: Q
    counts: Counter[Health]
    deleted: bool = False
    started: float = 0
    replaced_uid: str = ""
    """Set for an Operation without a parent, if a later one has its name."""
    superseded: bool = False
    """It represents the deleted parents whose name a later parent has reused."""

    @property
    def standalone(self) -> bool:
        return self.id.group_kind == names.OPERATION

    @property
    def run_count(self) -> int:
        return self.counts.total()

    @property
    def failed_count(self) -> int:
        return self.counts[Health.FAILING]


def owners(cluster: Cluster, words: str = "") -> list[RunOwner]:
    """Unhealthy ones come first and deleted ones last. `words` must be in the kind or the name."""
    stored = visible(OperationRun, cluster.name)
    parents = stored.exclude(parent="").values_list("parent", flat=True).distinct()
    rows = own_kinds.with_deleted(cluster, _PARENT_KINDS)
    triggers = {trigger.id: trigger for trigger in starmap(read_trigger, rows)}
    ids = triggers.keys() | map(ResourceId.parse, parents)
    found = [_parent_owner(cluster, id, triggers.get(id)) for id in ids]
    found += map(_standalone_owner, stored.filter(parent="").defer("error"))
    return sorted((each for each in found if matches(words, each.id.label)), key=_list_order)


def find_owner(cluster: Cluster, id: ResourceId, uid: str = "") -> RunOwner | None:
    """For a run that has a parent, this returns the parent. `uid` selects among runs."""
    run = None
    if id == names.OPERATION.named(id.name):
        run = all_runs(cluster).filter(run_named(id, uid)).first()
        if run is None or not run.parent:
            return _standalone_owner(run) if run else None
        id = ResourceId.parse(run.parent)
    if id.group_kind not in _PARENT_KINDS:
        return None
    row = visible(Resource, cluster.name, rid=str(id)).first()
    trigger = read_trigger(orjson.loads(row.manifest), row.deleted) if row else None
    found = _parent_owner(cluster, id, trigger)
    if run and not runs_of(cluster, found.run_filter).filter(pk=run.pk).exists():
        why = f"These runs belong to an earlier {id.kind} of this name."
        status, others = Status(Health.PRESENT, "Deleted", why), earlier_runs(found)
        counts = _counts(cluster, others)
        return RunOwner(id, None, status, others, counts, deleted=True, superseded=True)
    return found if trigger or found.counts else None


def run_named(id: ResourceId, uid: str = "") -> Q:
    """Without a uid, it selects the last run that had the name."""
    return Q(name=id.name) & (Q(uid=uid) if uid else Q(manifest=""))


def started_by(parent: ResourceId, uid: str = "", created: float | None = None) -> Q:
    """Selects a parent's runs. A run with only the parent's label must not be older than it."""
    labelled = Q(parent_uid="", started__gte=created or 0)
    return Q(parent=str(parent)) & (Q(parent_uid=uid) | labelled if uid else Q())


def earlier_runs(parent: RunOwner) -> Q:
    """The runs of deleted parents that had the same name."""
    return Q(parent=str(parent.id)) & ~parent.run_filter


def all_runs(cluster: Cluster) -> QuerySet[OperationRun]:
    # Times are whole seconds, so they can be equal. A replaced run is older than its replacement.
    return visible(OperationRun, cluster.name).order_by("-started", "-name", "-pk")


def runs_of(cluster: Cluster, where: Q) -> QuerySet[OperationRun]:
    """The newest run comes first."""
    return all_runs(cluster).filter(where)


def last_outcome(cluster: Cluster, where: Q) -> QuerySet[OperationRun]:
    return runs_of(cluster, where).filter(health__in=_FINISHED)[:1]


def runs_that_applied(
    cluster: Cluster, id: ResourceId, until: float | None = None
) -> QuerySet[OperationRun]:
    """The runs that applied a resource, newest first."""
    applied = visible(models.Applied, cluster.name, rid=str(id))
    same_run = Exists(applied.filter(run=OuterRef("name"), run_uid=OuterRef("uid")))
    rows = all_runs(cluster).filter(same_run, name__in=applied.values("run"))
    return rows if until is None else rows.filter(started__lte=until)


def runs(cluster: Cluster, rows: Iterable[OperationRun]) -> list[Run]:
    found = []
    for chunk in chunks(rows):
        rids = [str(names.OPERATION.named(row.name)) for row in chunk]
        stored = visible(Resource, cluster.name, rid__in=rids)
        manifests = dict(stored.values_list("rid", "manifest"))
        warnings = defaultdict(list)
        for e in visible(models.Event, cluster.name, rid__in=rids, type="Warning"):
            about = ResourceId.parse(e.rid)
            warnings[e.rid].append(
                Event(about, e.uid, e.type, e.reason, e.message, e.count, e.first, e.last)
            )
        for rid, row in zip(rids, chunk, strict=True):
            if source := row.manifest or manifests.get(rid):
                run = read_run(orjson.loads(source), warnings[rid], row.error, row.pruned)
                found.append(replace(run, replaced=bool(row.manifest)))
    return found


def resources(
    cluster: Cluster, ids: Iterable[ResourceId]
) -> tuple[dict[ResourceId, Node], Mapping[ResourceId, str]]:
    """The current node of each id, and the root of its page if it has a page."""
    nodes, roots = {id: _unread_node(cluster, id) for id in ids}, {}
    scope = cluster.namespaces
    watched = (id for id in nodes if not scope or id.namespace in ("", *scope))
    for rids in chunks(map(str, watched)):
        versions = visible(models.NodeVersion, cluster.name, rid__in=rids, ended=None)
        for root, data in versions.exclude(root="").values_list("root", "data"):
            tree = Tree((replace(codec.decode_node(data), parents=()),))
            node = masked(cluster.name, tree).root
            nodes[node.id], roots[node.id] = node, root
        for row in visible(Resource, cluster.name, rid__in=rids):
            if (id := ResourceId.parse(row.rid)) not in roots:
                nodes[id] = _node_outside_trees(id, row)
                if not row.deleted:
                    roots[id] = row.rid
    return nodes, roots


def _list_order(owner: RunOwner) -> tuple[object, ...]:
    id, rank = owner.id, owner.status.health.rank
    return owner.deleted, rank, owner.standalone, -owner.started, id.name, id.kind


def _unread_node(cluster: Cluster, id: ResourceId) -> Node:
    if why := own_kinds.why_forbidden(cluster, id.group_kind, id.namespace):
        return Node(id, Role.RESOURCE, Health.UNKNOWN, "Hidden", why)
    message = "It is in no tree that xpviz has read, so its health is not known."
    return Node(id, Role.RESOURCE, Health.UNKNOWN, "Not watched", message)


def _node_outside_trees(id: ResourceId, row: Resource) -> Node:
    if row.deleted:
        return Node(id, Role(row.role), Health.PRESENT, "Since deleted", uid=row.uid)
    record = read_record(orjson.loads(row.manifest), Role(row.role))
    status = record.status
    node = Node(id, record.role, status.health, status.summary, status.message, record.uid)
    return replace(node, created=record.created, conditions=record.conditions)


def _counts(cluster: Cluster, where: Q) -> Counter[Health]:
    rows = visible(OperationRun, cluster.name, where).values_list("health").annotate(Count("pk"))
    return Counter({Health(health): count for health, count in rows})


def _parent_owner(cluster: Cluster, id: ResourceId, trigger: Trigger | None) -> RunOwner:
    run_filter = started_by(id, trigger.uid, trigger.created) if trigger else started_by(id)
    counts = _counts(cluster, run_filter)
    if trigger is None:
        why = f"Runs name this {id.kind} as their parent, but xpviz has not read it."
        return RunOwner(
            id, None, own_kinds.not_read(cluster, id.group_kind, why), run_filter, counts
        )
    if counts and not trigger.last_scheduled:
        # Crossplane also takes this from the newest run, but only at its next reconcile.
        trigger = replace(trigger, last_scheduled=runs_of(cluster, run_filter)[0].started)
    status = trigger.status
    if own_kinds.unreadable(cluster, id.group_kind, names.OPERATION) and status.health.fine:
        hidden = own_kinds.why_forbidden(cluster, names.OPERATION)
        status = Status(Health.UNKNOWN, "Its runs are hidden" if hidden else "Cannot be read")
    elif status.health is Health.HEALTHY and counts[Health.FAILING]:
        last = last_outcome(cluster, run_filter).first()
        if last and last.health == Health.FAILING:
            status = Status(Health.FAILING, "Last run failed")
    return RunOwner(id, trigger, status, run_filter, counts, deleted=bool(trigger.deleted))


def _standalone_owner(run: OperationRun) -> RunOwner:
    health = Health(run.health)
    status = Status(health, "Succeeded" if health is Health.HEALTHY else health.capitalize())
    id = names.OPERATION.named(run.name)
    deleted, uid = bool(run.pruned), run.uid if run.manifest else ""
    return RunOwner(id, None, status, Q(pk=run.pk), Counter([health]), deleted, run.started, uid)
