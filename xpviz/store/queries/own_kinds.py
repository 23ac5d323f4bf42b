"""Reading the objects of Crossplane's own kinds, and explaining why some cannot be shown."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import orjson
from django.db.models import QuerySet

from xpviz.core.health import Health, Status
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.words import listed
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster, Resource
from xpviz.store.visibility import may_list, select, visible

T = TypeVar("T")


class Parsed(Generic[T]):
    """Caches what `read` returns for each object, so that 1,400 revisions are parsed only once."""

    def __init__(self, read: Callable[[Manifest], T]) -> None:
        self._read = read
        self._cache: dict[tuple[str, str], tuple[str, T]] = {}
        """By cluster and id: the digest of the last manifest that was read, and the result."""

    def of(self, rows: QuerySet[Resource], *fields: str) -> list[tuple[T, dict[str, Any]]]:
        """For each row, the result of `read`, and the row's `name` and `fields`."""
        cache = self._cache
        listed_rows = rows.values("pk", "cluster", "rid", "name", "digest", *fields)
        found = {(row["cluster"], row["rid"]): row for row in listed_rows}
        stale = (k for k, row in found.items() if k not in cache or cache[k][0] != row["digest"])
        for keys in chunks(stale, 200):
            stored = rows.filter(pk__in=[found[key]["pk"] for key in keys])
            for cluster, rid, digest, source in stored.values_list(
                "cluster", "rid", "digest", "manifest"
            ):
                cache[cluster, rid] = digest, self._read(orjson.loads(source))
        return [(cache[key][1], row) for key, row in found.items() if key in cache]


def rows_of(cluster: Cluster, kind: GroupKind) -> QuerySet[Resource]:
    """Includes deleted objects. A filter on `deleted` would make SQLite scan the whole cluster."""
    return visible(Resource, cluster.name, kind=kind.kind, group=kind.group)


def with_deleted(
    cluster: Cluster, kinds: Iterable[GroupKind]
) -> list[tuple[Manifest, float | None]]:
    rows = (
        row
        for kind in kinds
        for row in select(
            Resource, cluster.name, "manifest, deleted", kind=kind.kind, group=kind.group
        )
    )
    return [(orjson.loads(manifest), deleted) for manifest, deleted in rows]


def live(cluster: Cluster, *kinds: GroupKind) -> list[Manifest]:
    return [manifest for manifest, deleted in with_deleted(cluster, kinds) if not deleted]


def why_absent(cluster: Cluster, *kinds: GroupKind) -> str:
    """Why the cluster has none of these kinds. Empty if it has any of them."""
    if any(str(kind) in cluster.own_kinds for kind in kinds):
        return ""
    named = [kind.kind for kind in kinds]
    if cluster.syncing:
        return "The first sync is still running."
    if cluster.origin == "file":
        return f"The file holds no {_any_of(named)}."
    return f"{listed(named)} {'is' if len(kinds) == 1 else 'are'} not installed in this cluster."


def unreadable(cluster: Cluster, *kinds: GroupKind) -> list[str]:
    """One sentence for each reason why some of these kinds cannot be listed."""
    wanted = {str(kind) for kind in kinds}
    failures = {e.kind: e.message for e in cluster.unreadable if e.kind in wanted}
    refused = [kind.kind for kind in kinds if not may_list(cluster.name, kind)]
    return [
        *([f"You may not list any {_any_of(refused)}."] if refused else []),
        *(f"Cannot read {kind}: {message}" for kind, message in failures.items()),
    ]


def why_incomplete(cluster: Cluster, kind: GroupKind) -> str:
    """Why some objects of a kind may be missing from the store. Empty if none are."""
    if why := unreadable(cluster, kind):
        return why[0]
    if cluster.origin == "file" and not rows_of(cluster, kind).exists():
        return f"The file holds no {kind}."
    return "" if cluster.ready else "The first sync is still running."


def not_read(cluster: Cluster, kind: GroupKind, message: str = "", namespace: str = "") -> Status:
    """The status of a referenced object that was not found. It does not reveal hidden objects."""
    why = why_forbidden(cluster, kind, namespace)
    return Status(Health.UNKNOWN, "Hidden" if why else "Not read", why or message)


def why_forbidden(cluster: Cluster, kind: GroupKind, namespace: str = "") -> str:
    """A message if the viewer may not list a kind, or else an empty string."""
    where = f" in {namespace}" if namespace else ""
    allowed = may_list(cluster.name, kind, namespace)
    return "" if allowed else f"You may not list any {kind.kind}{where}."


def _any_of(kinds: list[str]) -> str:
    return listed(kinds).replace(" and ", " or ")
