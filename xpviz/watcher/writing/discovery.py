"""Stores which kinds are served, and which were read."""

from xpviz.core.graph.graph import Graph
from xpviz.core.graph.queries import Access
from xpviz.features.snapshot.logic.documents import coverage
from xpviz.sources.files.snapshot import write_header
from xpviz.store import models
from xpviz.store.codec import encode
from xpviz.watcher.writing.batch import Batch


def write_discovery(batch: Batch, graph: Graph) -> None:
    # A cluster's answers about single objects come and go. The stored trees have them.
    read = {q: f for q, f in coverage(graph).items() if not q.name or graph.access is Access.NONE}
    header = encode(write_header("", 0, graph.kinds.values(), read, graph.contents))
    rows = models.Discovery.objects.filter(cluster=batch.cluster)
    if not rows.filter(header=header).exists():
        rows.delete()
        rows.create(cluster=batch.cluster, header=header)
