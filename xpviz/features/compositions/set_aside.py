"""Keeps healthy composed resources out of the graph until a diagnosis needs them.

They are most of a cluster, and building a record takes five times as long as assessing health.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import orjson

from xpviz.core.graph.queries import Query
from xpviz.core.health import assess
from xpviz.core.objects import names
from xpviz.core.objects.conditions import read_conditions
from xpviz.core.objects.fields import Manifest, mapping, mappings, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Kind, Role
from xpviz.sources.changes import admit
from xpviz.sources.one_shot import OneShot

# Their health depends on more than `assess` sees, or other kinds' rules search for them.
_ALWAYS_READ = ("Object", names.SECRET.kind, names.POD.kind)


class SetAside:
    def __init__(self, source: OneShot) -> None:
        self._source = source
        self._held: dict[ResourceId, tuple[Query, Role, bytes]] = {}
        self._found_by: dict[Hashable, list[ResourceId]] = defaultdict(list)
        """The ids, by each key through which a `GraphReader` could find them."""

    def __contains__(self, id: object) -> bool:
        return id in self._held

    def take(self, kind: Kind, query: Query, manifest: Manifest) -> bool:
        """False if the object must enter the graph now."""
        composed = kind.role is Role.MANAGED or query.labels == names.COMPOSITE_LABEL
        if not (composed and query.broad) or kind.id.kind in _ALWAYS_READ:
            return False
        metadata, conditions = mapping(manifest, "metadata"), read_conditions(manifest)
        id = kind.id.named(text(metadata, "name"), text(metadata, "namespace"))
        writes = "writeConnectionSecretToRef" in mapping(manifest, "spec")
        if id in self._source.cache.graph.records or not all(each.true for each in conditions):
            return False
        try:
            status = assess(manifest, kind.id, kind.role, conditions)
            if not status.health.fine or status.unassessed:
                return False
            metadata.pop("managedFields", None)
            self._held[id] = query, kind.role, bytes(memoryview(orjson.dumps(manifest)))
        except Exception:
            # The usual path reports the error, and shows the object as unknown.
            return False
        owners = [("owner", text(each, "uid")) for each in mappings(metadata, "ownerReferences")]
        for key in (("kind", kind.id, id.namespace), ("named", id.name), *owners):
            self._found_by[key].append(id)
        if writes:
            self._found_by["writes"].append(id)
        return True

    def restore(self, reads: Iterable[Hashable]) -> bool:
        """Adds to the graph the objects that these keys could find. False if there are none."""
        cache, ids = self._source.cache, list[ResourceId]()
        for key in reads:
            if isinstance(key, ResourceId):
                record = cache.graph.records.get(key)
                ids += [key, *self._found_by.pop(("owner", record and record.uid), ())]
            else:
                writes = isinstance(key, tuple) and key[0] == "writes"
                ids += self._found_by.pop("writes" if writes else key, ())
        held = [found for id in ids if (found := self._held.pop(id, None))]
        for query, role, manifest in held:
            assert self._source.fetcher
            change = admit(self._source.fetcher.redactor, query, orjson.loads(manifest), role)
            cache.apply_or_isolate(change, self._source.now)
        return bool(held)
