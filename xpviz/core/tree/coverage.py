"""Which kinds of other tools could be read. A missing result must not look like a pass."""

from collections.abc import Iterable
from typing import Any

from xpviz.core.graph.graph import Graph
from xpviz.core.graph.queries import Access, Query, rbac_rule
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.names import DELIVERERS, REPORTS


def coverage(graph: Graph) -> list[dict[str, Any]]:
    query_status = [
        (query, failure) for query, failure in graph.query_status.items() if query.optional
    ]
    entries = []
    for id in (*DELIVERERS, *REPORTS):
        outcomes = [failure for query, failure in query_status if query.kind == id]
        failure, kind = next(filter(None, outcomes), None), graph.kinds.get(id)
        if kind is None:
            state = "not-in-file" if graph.access is Access.NONE else "not-installed"
        elif failure is None:
            state = "read" if outcomes else "reading"
        else:
            state = "partly-read" if None in outcomes else "not-readable"
        entries.append(
            {
                "kind": str(id),
                "tool": DELIVERERS.get(id, "Policy reports"),
                "state": state,
                "message": failure and failure.message,
                "rbac": rbac_rule(kind) if kind and failure and failure.forbidden else None,
            }
        )
    return entries


def ask_for_reports(reader: GraphReader, members: Iterable[ResourceId]) -> None:
    """Only a command that reads one tree must ask for reports. Other sources send all of them."""
    if reader.graph.access is not Access.FETCH:
        return
    namespaces = {id.namespace for id in members}
    for kind in filter(None, map(reader.kind, REPORTS)):
        for namespace in namespaces:
            if kind.namespaced == bool(namespace):
                reader.ask(Query(kind.id, namespace))
