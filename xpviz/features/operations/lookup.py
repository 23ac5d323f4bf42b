"""Loads a RunOwner with its runs and their tree, for the pages and the API."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.http import Http404

from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import duration
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.operations import queries
from xpviz.features.operations.logic.runs import Run
from xpviz.features.operations.logic.schedules import Timing, timing
from xpviz.features.operations.logic.trees import node_of, operation_tree
from xpviz.features.operations.queries import RunOwner
from xpviz.store.models import Cluster
from xpviz.store.queries import own_kinds


@dataclass(frozen=True)
class OperationDetails:
    owner: RunOwner
    timing: Timing
    runs: list[Run]
    """The runs that are in the tree, newest first."""
    focus: Run | None
    """The requested run, or else the failed run that makes the parent fail, or else the newest."""
    tree: Tree
    roots: Mapping[ResourceId, str]
    """For each applied resource that is in a tree, the root of that tree."""
    applied_not_drawn: int

    @property
    def runs_not_drawn(self) -> int:
        return max(self.owner.run_count - len(self.runs), 0)

    def tree_with_ages(self, now: float) -> Tree:
        """The tree to draw. Runs have similar names, so each is labelled with its age."""
        ages = {
            run.id: f"{duration(now - run.started)} ago{' · pruned' if run.pruned else ''}"
            for run in self.runs
            if run.started
        }
        nodes = (replace(node, resource_name=ages.get(node.id, "")) for node in self.tree.nodes)
        return replace(self.tree, nodes=tuple(nodes))


def get_owner(cluster: Cluster, id: ResourceId, uid: str = "") -> RunOwner:
    found = queries.find_owner(cluster, id, uid)
    if found is None:
        why = own_kinds.why_absent(cluster, *names.OPERATIONS)
        message = f"{id} is not among the Operations of {cluster.name}. {why}".strip()
        raise Http404(own_kinds.why_forbidden(cluster, id.group_kind) or message)
    return found


def load_details(
    cluster: Cluster,
    owner: RunOwner,
    max_runs: int,
    max_applied: int | None,
    requested: ResourceId | None = None,
    uid: str = "",
) -> OperationDetails:
    all_rows = queries.runs_of(cluster, owner.run_filter)
    if requested and requested.group_kind == names.OPERATION:
        wanted = list(all_rows.filter(name=requested.name, **{"uid": uid} if uid else {})[:1])
    else:
        failing = owner.status.health is Health.FAILING
        wanted = list(queries.last_outcome(cluster, owner.run_filter)) if failing else []
    # A tree has one node for each name: the wanted run, or else the newest.
    rows = list(all_rows[:max_runs])
    by_name = {row.name: row for row in (*reversed(rows), *wanted)}
    shown = (row for row in dict.fromkeys([*rows, *wanted]) if by_name[row.name] == row)
    runs = queries.runs(cluster, shown)
    focus = next((run for run in runs if not wanted or run.id.name == wanted[0].name), None)
    drawn = {id for run in runs for id in run.applied[:max_applied]}
    resources, roots = queries.resources(cluster, drawn)
    return OperationDetails(
        owner,
        timing(owner.trigger, cluster.now),
        runs,
        focus,
        operation_tree(_root_node(owner, bool(runs)), runs, resources, focus),
        roots,
        len({id for run in runs for id in run.applied} - drawn),
    )


def _root_node(owner: RunOwner, has_runs: bool) -> Node | None:
    if owner.trigger:
        return node_of(owner.trigger)
    if owner.standalone and has_runs:
        return None
    status = owner.status
    return Node(owner.id, Role.RESOURCE, status.health, status.summary, status.message)
