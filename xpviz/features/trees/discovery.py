"""The kinds that a cluster serves, and which of them the watcher has read."""

from functools import lru_cache

import orjson

from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Kind, Role
from xpviz.sources.files.snapshot import Header, read_header
from xpviz.store.models import Cluster, Discovery, Resource
from xpviz.store.visibility import select


def stored_header(cluster: Cluster) -> Header | None:
    """None until the first sync has ended. Only its `kinds` may be shown to a limited viewer."""
    rows = select(Discovery, cluster.name, "header")
    return _parse_header(rows[0][0]) if rows else None


def known_kinds(cluster: Cluster) -> tuple[Kind, ...]:
    if header := stored_header(cluster):
        return header.kinds
    rows = select(Resource, cluster.name, 'role, "group", kind', totals="MAX(namespace)")
    return tuple(
        Kind(GroupKind(group, kind), "", bool(namespace), Role(role))
        for role, group, kind, namespace in rows
    )


@lru_cache(maxsize=8)
def _parse_header(header: str) -> Header:
    return read_header(orjson.loads(header), "the database")
