"""Finds the stored history of a cluster. Several clusters may have had the same name."""

from collections.abc import Iterable
from itertools import islice

import orjson
from django.db import connection

from xpviz.core.graph.queries import Query
from xpviz.core.graph.records import Record
from xpviz.core.objects.fields import text
from xpviz.core.objects.ids import ResourceId
from xpviz.sources.cache import ClusterCache
from xpviz.sources.changes import Identified
from xpviz.store.bulk import Table
from xpviz.store.database import registration
from xpviz.store.models import Cluster, Resource

# The versions of this many stored objects are compared.
_SAMPLE = 200
# Creation times have whole seconds.
_ROUNDING = 2


class HistoryMatcher:
    """Compares the uid of kube-system or, if that is not known, the uids of the objects."""

    def __init__(self, name: str, found: Identified, cache: ClusterCache) -> None:
        self.found = found
        self.unverified_lists: set[Query] = set()
        """The lists that failed, if the history was assumed to match. They may show otherwise."""
        self._name, self._cache = name, cache
        self._candidates: list[Cluster] | None = None
        self._compared = 0

    def decide(self, listed: bool) -> bool | None:
        """True if the rows under this name belong to this cluster.

        False if they belonged to another cluster, and this call has moved them aside.
        None if more objects are needed. `listed` says that every list has ended.
        """
        uid = self.found.uid
        if self._candidates is None:
            self._candidates = [
                row
                for row in registration.clusters_named(self._name)
                if not (uid and row.identity) or row.identity == uid
            ]
        candidates = self._candidates
        owner = next((row for row in candidates if uid and row.identity == uid), None)
        if candidates and not owner:
            owner = self._with_a_common_object(candidates, listed)
            if not (owner or listed):
                return None
            if not (owner or candidates[0].former_name or self._is_another_cluster(candidates[0])):
                owner, status = candidates[0], self._cache.graph.query_status
                self.unverified_lists = {query for query in status if status[query] and query.broad}
        return registration.assign_name(self._name, owner, uid, self.found.endpoint)

    def _with_a_common_object(self, candidates: list[Cluster], listed: bool) -> Cluster | None:
        records = self._cache.graph.records
        new_records = islice(records.values(), 0 if listed else self._compared, None)
        uids = {str(record.id): record.uid for record in new_records if record.uid}
        with connection.cursor() as cursor:
            for row in candidates:
                stored = Table(Resource, row.name, cursor).find("rid", uids, "uid")
                if any(each["uid"] == uids[each["rid"]] for each in stored):
                    return row
        self._compared = len(records)
        return None

    def _is_another_cluster(self, row: Cluster) -> bool:
        """None of the stored objects exists any more. True if deletions cannot explain that."""
        graph, seen = self._cache.graph, row.as_of or 0
        if seen and (self.found.created or 0) > seen:
            return True
        stored = Resource.objects.filter(cluster=row.name, deleted=None)
        ids = map(ResourceId.parse, stored.values_list("rid", flat=True).iterator())
        missing = [id for id in ids if self._would_be_listed(id)]
        if not missing:
            return False
        moved = row.endpoint and self.found.endpoint and tuple(row.endpoint) != self.found.endpoint
        if moved or any(not id.namespace or id.group_kind not in graph.kinds for id in missing):
            return True
        # In the same cluster, an object that is not stored would be newer than all stored ones.
        sample = stored.filter(rid__in=list(map(str, missing[-_SAMPLE:])))
        newest = max(map(_version, sample.values_list("manifest", flat=True)))
        return any(
            (record.created or seen) + _ROUNDING < seen
            or 0 < _version(self._cache.manifests.get(record.id)) <= newest
            for record in self._in_same_scopes(missing)
        )

    def _would_be_listed(self, id: ResourceId) -> bool:
        graph = self._cache.graph
        queries = (Query(id.group_kind), Query(id.group_kind, id.namespace))
        answered = any(q in graph.query_status and not graph.query_status[q] for q in queries)
        return answered or id.group_kind not in graph.kinds

    def _in_same_scopes(self, ids: list[ResourceId]) -> Iterable[Record]:
        """The objects of the same kinds in the same namespaces."""
        scopes = {id[:3] for id in ids}
        return (record for id, record in self._cache.graph.records.items() if id[:3] in scopes)


def _version(manifest: str | bytes | None) -> int:
    version = text(orjson.loads(manifest or "{}"), "metadata", "resourceVersion")
    return int(version) if version.isdecimal() else 0
