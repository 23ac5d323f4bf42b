"""Stores which kinds are served, and which were read."""

import json

from xpviz.core.graph.graph import Graph
from xpviz.core.graph.queries import Access
from xpviz.core.redaction.readable import printable
from xpviz.features.snapshot.logic.documents import coverage
from xpviz.sources.files.snapshot import write_header
from xpviz.store import models
from xpviz.watcher.writing.batch import Batch


def write_discovery(batch: Batch, graph: Graph) -> None:
    # Reads of single objects change often, and the stored trees have their results.
    read = {q: f for q, f in coverage(graph).items() if not q.name or graph.access is Access.NONE}
    found = write_header("", 0, graph.kinds.values(), read, graph.contents)
    # The names of kinds have not been through redaction, and a file can hold any text.
    header = printable(json.dumps(found, ensure_ascii=False))
    rows = models.Discovery.objects.filter(cluster=batch.cluster)
    if not rows.filter(header=header).exists():
        rows.delete()
        rows.create(cluster=batch.cluster, header=header)
