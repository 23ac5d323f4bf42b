"""Deliveries and policy results as rows, so that listing or searching them opens no tree."""

from collections.abc import Iterable, Mapping, Sequence

import orjson
from django.db.models import Q, QuerySet

from xpviz.core.graph import Graph
from xpviz.core.ids import ResourceId
from xpviz.core.integrations.policy import Violation
from xpviz.core.tree import Tree
from xpviz.store import topics
from xpviz.store.batch import Batch
from xpviz.store.bulk import Values, chunks, insert
from xpviz.store.codec import encode
from xpviz.store.models import Remark
from xpviz.store.visibility import seen

DELIVERY, POLICY = "delivery", "policy"


def write_deliveries(batch: Batch, trees: Mapping[ResourceId, Tree | None]) -> None:
    rows = [
        _row(DELIVERY, root, found, found.tool, str(found.by), found.status)
        for root, tree in trees.items()
        if tree
        for found in tree.root.deliveries
    ]
    _replace(batch, DELIVERY, trees, rows)


def write_violations(batch: Batch, graph: Graph, afresh: bool) -> None:
    """`afresh` drops what an earlier run left."""
    if afresh:
        Remark.objects.filter(cluster=batch.cluster, type=POLICY).delete()
    rows = [
        _row(POLICY, id, found, found.policy, found.rule, found.result, found.severity)
        for id in graph.reports.changed
        for found in graph.violations(id)
    ]
    _replace(batch, POLICY, graph.reports.changed, rows)
    batch.topics.update(map(topics.resource, graph.reports.changed))
    if graph.reports.changed:
        batch.topics.add(topics.TREES)


def matching(cluster: str, type: str, namespace: str | None, text: str) -> QuerySet[Remark]:
    rows = seen(Remark, cluster, type=type)
    if namespace is not None:
        rows = rows.filter(namespace=namespace)
    for word in text.lower().split()[:10]:
        rows = rows.filter(Q(search__contains=word) | Q(rid__icontains=word))
    return rows.order_by("rid", "pk")


def violations(cluster: str, id: ResourceId) -> tuple[Violation, ...]:
    rows = seen(Remark, cluster, type=POLICY, rid=str(id)).order_by("pk")
    return tuple(Violation(**orjson.loads(row.data)) for row in rows)


def mentioning(cluster: str, word: str) -> Q:
    """Selects the resources that have a word in a remark; empty, and so free, if none has."""
    rows = seen(Remark, cluster, search__contains=word)
    return Q(rid__in=rows.values("rid")) if rows.exists() else Q()


def _row(type: str, id: ResourceId, remark: object, *words: str) -> Values:
    identity = {"type": type, "rid": str(id), "namespace": id.namespace}
    return identity | {"search": " ".join(words).lower(), "data": encode(remark)}


def _replace(batch: Batch, type: str, ids: Iterable[ResourceId], rows: Sequence[Values]) -> None:
    for chunk in chunks(ids):
        Remark.objects.filter(cluster=batch.cluster, type=type, rid__in=map(str, chunk)).delete()
    insert(Remark, batch.cluster, rows)
