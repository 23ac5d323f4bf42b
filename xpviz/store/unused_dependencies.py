"""Ends the shared versions of objects on which no tree depends any more.

The watcher never does, because it would have to look at every tree to know.
"""

from collections import defaultdict
from collections.abc import Iterator

import networkx as nx
import orjson
from django.db import connection, transaction
from django.db.models import Max, QuerySet

from xpviz.core.graph.graph import with_descendants
from xpviz.core.objects.ids import ResourceId
from xpviz.store.bulk import chunks, in_key_order
from xpviz.store.models import Cluster, CurrentTree, NodeVersion


def end_unused(cluster: Cluster, before: float) -> int:
    """Each ends no sooner than the last version that links to it. Returns how many there were."""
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
    # To find a young version's last use would cost a pass over the history, and free nothing.
    exact = any(shared[rid][1] < before for rid in unused)
    last_used = _last_uses(cluster.name, unused, links) if exact else {}
    for rids in chunks(unused, 100):
        with transaction.atomic():
            _wait_for_writer()
            later = NodeVersion.objects.filter(pk__gt=newest).values_list("cluster", "data")
            again = {rid for name, data in later if name == cluster.name for rid in _targets(data)}
            cluster.refresh_from_db(fields=["as_of"])
            for rid in set(rids) - with_descendants(links, again):
                pk, began = shared[rid]
                ended = max(began, last_used.get(rid, 0) if exact else cluster.as_of or 0)
                versions.filter(pk=pk, ended=None).update(ended=ended)
    return len(unused)


def _last_uses(cluster: str, unused: set[str], links: "nx.DiGraph[str]") -> dict[str, float]:
    direct: dict[str, float] = defaultdict(float)
    for name, ended, data in _each(NodeVersion.objects.exclude(ended=None)):
        for rid in unused.intersection(_targets(data)) if name == cluster else ():
            direct[rid] = max(direct[rid], ended)
    in_order = sorted(direct, key=direct.__getitem__)
    return {each: direct[rid] for rid in in_order for each in with_descendants(links, {rid})}


def _each(versions: QuerySet[NodeVersion]) -> Iterator[tuple[str, float, str]]:
    for rows in in_key_order(versions, "cluster", "ended", "data"):
        yield from (row[1:] for row in rows)


def _targets(data: str) -> list[str]:
    return [str(ResourceId(*link["target"])) for link in orjson.loads(data).get("links", ())]


def _wait_for_writer() -> None:
    """A write stores its trees before it looks for their dependencies. SQLite has one writer."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {CurrentTree._meta.db_table} IN SHARE MODE")
