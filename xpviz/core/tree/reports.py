"""Asks for the policy reports of a tree's members."""

from collections.abc import Iterable

from xpviz.core.graph.queries import Access, Query
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.names import REPORTS


def ask_for_reports(reader: GraphReader, members: Iterable[ResourceId]) -> None:
    """Only a command that reads one tree must ask for reports. Other sources send all of them."""
    if reader.graph.access is not Access.FETCH:
        return
    namespaces = {id.namespace for id in members}
    for kind in filter(None, map(reader.kind, REPORTS)):
        for namespace in namespaces:
            if kind.namespaced == bool(namespace):
                reader.ask(Query(kind.id, namespace))
