"""Placeholders for an object or a tree that xpviz failed to process because of its own bug."""

import logging
import traceback
from dataclasses import replace
from functools import lru_cache

from xpviz.core.graph import lineage
from xpviz.core.graph.graph import Graph
from xpviz.core.graph.records import Record, read_record
from xpviz.core.health import Health, states
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.tree import Node, Tree

log = logging.getLogger(__name__)

RETRY_SECONDS = 15

_BLANK = {role: read_record({}, role) for role in Role}


def report(action: str, id: ResourceId | str, error: Exception, quote: bool = True) -> str:
    """Log a failure, and return the reason for a page to show.

    Without `quote`, the error's message is left out, because it may hold a secret.
    """
    name = type(error).__name__
    if not (logged := _logged(action, id, name)):
        logged.append(True)
        if quote:
            log.error("Cannot %s %s", action, id, exc_info=error)
        else:
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("Cannot %s %s\n%s%s", action, id, frames, name)
    label = id if isinstance(id, str) else id.label
    return f"xpviz failed to {action} {label}, with {name}. Its log has the details."


@lru_cache(maxsize=4096)
def _logged(*_failure: object) -> list[bool]:
    """Return a list that remembers whether a failure was logged. One traceback is enough."""
    return []


def unknown_record(like: Record, reason: str) -> Record:
    """Return a copy with unknown health. It keeps its place in its tree, and its children."""
    return replace(like, status=states.unreadable(reason), conditions=())


def bare_record(id: ResourceId, uid: str, version: str, role: Role) -> Record:
    blank = _BLANK[role]
    detail = blank.detail if role in PARENT_ROLES else None
    return replace(blank, id=id, uid=uid, version=version, detail=detail)


def stub_manifest(record: Record) -> Manifest:
    """Return a manifest with only the id and the reason. Reading it gives unknown health."""
    id = record.id
    metadata = {"name": id.name, "namespace": id.namespace, "uid": record.uid}
    return {
        "apiVersion": f"{id.group}/{record.version}" if id.group else record.version,
        "kind": id.kind,
        "metadata": {key: value for key, value in metadata.items() if value},
        states.REASON_FIELD: record.status.message,
    }


def unknown_tree(graph: Graph, root: ResourceId, reason: str) -> Tree:
    """Return a tree of unknown health. It keeps its members, so history records no removals."""

    def node(record: Record, *parents: ResourceId) -> Node:
        message = "" if parents else reason
        fields = (record.id, record.role, Health.UNKNOWN, "Cannot be shown", message, record.uid)
        return Node(*fields, created=record.created, parents=parents)

    top = graph.records.get(root) or bare_record(root, "", "", Role.RESOURCE)
    nodes = {root: node(top)}
    for parent, child in lineage.tree_edges(graph, root):
        nodes[child] = node(graph.records[child], parent)
    cause = Cause(
        root,
        Category.UNREADABLE,
        f"xpviz cannot show the tree of {root.label}",
        evidence=reason,
        advice="This is a bug in xpviz. Check the tree with kubectl.",
        problem="xpviz cannot show a tree",
        seen_at=root,
        affected=tuple(nodes),
    )
    return Tree(tuple(nodes.values()), causes=(cause,))
