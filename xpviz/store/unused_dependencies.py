"""Ends the versions of dependencies that no tree uses any more.

The watcher does not end them, because it would have to read every tree to find them.
"""

from collections import defaultdict
from itertools import chain

import networkx as nx
import orjson
from django.db import connection, transaction
from django.db.models import Max

from xpviz.core.graph.graph import with_descendants
from xpviz.core.objects.ids import ResourceId
from xpviz.store.bulk import chunks, in_key_order
from xpviz.store.models import Cluster, CurrentTree, NodeVersion


def end_unused(cluster: Cluster, before: float) -> int:
    """End each no earlier than the last version that links to it, and return their number."""
    versions = NodeVersion.objects.filter(cluster=cluster.name)
    newest = versions.aggregate(newest=Max("pk"))["newest"] or 0
    shared: dict[str, tuple[int, float]] = {}
    links: nx.DiGraph[str] = nx.DiGraph()
    used: set[str] = set()
    current = versions.filter(ended=None, pk__lte=newest)
    for keys in chunks(list(current.values_list("pk", flat=True))):
        rows = NodeVersion.objects.filter(pk__in=keys)
        for pk, root, rid, began, data in rows.values_list("pk", "root", "rid", "began", "data"):
            if root:
                used.update(_targets(data))
            else:
                shared[rid] = pk, began
                links.add_edges_from((rid, target) for target in _targets(data))
    unused = shared.keys() - with_descendants(links, used)
    if not unused:
        return 0
    # Finding the last use takes a scan of the history, and frees nothing if all are recent.
    exact = any(shared[rid][1] < before for rid in unused)
    last_used = _last_used_times(cluster.name, unused, links) if exact else {}
    for rids in chunks(unused, 100):
        with transaction.atomic():
            _wait_for_writer()
            later = NodeVersion.objects.filter(pk__gt=newest).values_list("cluster", "data")
            reused = {rid for name, data in later if name == cluster.name for rid in _targets(data)}
            cluster.refresh_from_db(fields=["as_of"])
            for rid in set(rids) - with_descendants(links, reused):
                pk, began = shared[rid]
                ended = max(began, last_used.get(rid, 0) if exact else cluster.as_of or 0)
                versions.filter(pk=pk, ended=None).update(ended=ended)
    return len(unused)


def _last_used_times(cluster: str, unused: set[str], links: "nx.DiGraph[str]") -> dict[str, float]:
    direct: dict[str, float] = defaultdict(float)
    past = NodeVersion.objects.exclude(ended=None)
    for _, name, ended, data in chain.from_iterable(in_key_order(past, "cluster", "ended", "data")):
        if name == cluster:
            for rid in unused.intersection(_targets(data)):
                direct[rid] = max(direct[rid], ended)
    in_order = sorted(direct, key=direct.__getitem__)
    return {each: direct[rid] for rid in in_order for each in with_descendants(links, {rid})}


def _targets(data: str) -> list[str]:
    return [str(ResourceId(*link["target"])) for link in orjson.loads(data).get("links", ())]


def _wait_for_writer() -> None:
    """Wait for a write that may use a dependency: it stores its trees first, and then reads those.

    SQLite needs no lock, because it allows only one writer.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {CurrentTree._meta.db_table} IN SHARE MODE")
