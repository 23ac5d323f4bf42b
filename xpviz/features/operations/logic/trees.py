"""An Operation as a tree of parent, runs and applied resources. It is drawn, but not stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.operations.logic.runs import Run
from xpviz.features.operations.logic.triggers import Trigger


def node_of(operation: Run | Trigger) -> Node:
    status = operation.status
    return Node(
        operation.id,
        Role.RESOURCE,
        status.health,
        status.summary,
        status.message,
        uid=operation.uid,
        created=operation.started if isinstance(operation, Run) else operation.created,
        conditions=operation.conditions,
    )


def operation_tree(
    parent: Node | None,
    runs: Sequence[Run],
    resources: Mapping[ResourceId, Node],
    focus: Run | None,
) -> Tree:
    """Without a parent, the one run is the root. Only what is in `resources` is drawn."""
    parent_ids = (parent.id,) if parent else ()
    nodes = {parent.id: parent} if parent else {}
    # An Operation may apply an Operation, even its own parent.
    operation_ids = {*parent_ids, *(run.id for run in runs)}
    for run in runs:
        nodes[run.id] = replace(node_of(run), parents=parent_ids)
        for id in run.applied:
            if id in resources and id not in operation_ids:
                parents = (*(nodes[id].parents if id in nodes else ()), run.id)
                nodes[id] = replace(resources[id], parents=parents, links=(), resource_name="")
    if focus is None or not focus.failed or focus.id not in nodes:
        return Tree(tuple(nodes.values()))
    cause = Cause(
        focus.id,
        focus.category,
        focus.verdict,
        focus.cause,
        since=focus.finished or focus.started,
        seen_at=focus.id,
        affected=(*parent_ids, focus.id),
    )
    return Tree(tuple(nodes.values()), causes=(cause,))
