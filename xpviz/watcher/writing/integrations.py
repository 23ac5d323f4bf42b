"""Stores what other tools report about an object: deliveries and policy results."""

from collections.abc import Mapping

from xpviz.core.graph.graph import Graph
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.tree import Tree
from xpviz.store import topics
from xpviz.store.bulk import Values
from xpviz.store.codec import encode
from xpviz.store.models import DeliveryStatus, PolicyResult
from xpviz.watcher.writing.batch import Batch


def write_deliveries(batch: Batch, trees: Mapping[ResourceId, Tree | None]) -> None:
    rows = [
        _row(root, found, found.tool, str(found.by), found.status) | {"deliverer": str(found.by)}
        for root, tree in trees.items()
        if tree
        for found in tree.root.deliveries
    ]
    table = batch.table(DeliveryStatus)
    table.delete(table.find("rid", trees))
    table.insert(rows)


def write_violations(batch: Batch, graph: Graph, from_scratch: bool) -> None:
    """With `from_scratch`, first delete the rows of an earlier run."""
    if from_scratch:
        PolicyResult.objects.filter(cluster=batch.cluster).delete()
    rows = [
        _row(id, found, found.policy, found.rule, found.result, found.severity)
        for id in graph.reports.changed
        for found in graph.violations(id)
    ]
    table = batch.table(PolicyResult)
    table.delete(table.find("rid", graph.reports.changed))
    table.insert(rows)
    batch.topics.update(map(topics.resource, graph.reports.changed))
    if graph.reports.changed:
        batch.topics.add(topics.TREES)


def _row(id: ResourceId, value: object, *words: str) -> Values:
    return {"rid": str(id), "search": " ".join(words).lower(), "data": encode(value)}
