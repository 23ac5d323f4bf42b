"""Finds the stored objects that a typed target names, among those that the viewer may list."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404

from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Role
from xpviz.core.objects.targets import FORMS, NoSuchTarget, Target, kinds_named
from xpviz.features.trees.discovery import known_kinds
from xpviz.store.models import Cluster, Resource
from xpviz.store.permissions import is_limited
from xpviz.store.visibility import select
from xpviz.web.printed import as_http_errors


def resolve(
    cluster: Cluster, typed: str, namespaces: Sequence[str] = (), at: float | None = None
) -> ResourceId:
    """Takes an id, TYPE/NAME or a name. Raises Http404, or BadRequest if several objects match.

    A hidden object gets the same answer as one that does not exist.
    """
    with as_http_errors():
        target = Target.parse(typed)
        if target.type and (exact := _existing(cluster, at, rid=typed)):
            id = next(iter(exact))
            if id.group or id.namespace:
                return id
        found = _existing(cluster, at, name=target.name)
        if target.type:
            kinds = kinds_named(target.type, known_kinds(cluster), _source_name(cluster))
            wanted = {kind.id for kind in kinds}
            found = {id: role for id, role in found.items() if id.group_kind in wanted}
        else:
            found = {id: role for id, role in found.items() if role in ROOT_ROLES}
        for places in target.places(namespaces):
            allowed = set(places) if target.namespace else {"", *places}
            here = {id: found[id] for id in found if "" in places or id.namespace in allowed}
            if here:
                return target.pick(here)
        raise target.not_found(_source_name(cluster), namespaces)


def resolve_all(
    cluster: Cluster, type: str, namespaces: Sequence[str] = (), at: float | None = None
) -> list[ResourceId]:
    """Every object of a type, in these namespaces or else in all."""
    try:
        kinds = {kind.id for kind in kinds_named(type, known_kinds(cluster), _source_name(cluster))}
    except NoSuchTarget as error:
        raise Http404(f"{error} As a name, {type!r} {FORMS}.") from None
    found = _existing(cluster, at, kind=sorted({kind.kind for kind in kinds}))
    return sorted(
        id
        for id in found
        if id.group_kind in kinds and (not namespaces or id.namespace in ("", *namespaces))
    )


def _existing(cluster: Cluster, at: float | None, **equal: Any) -> dict[ResourceId, Role]:
    """The objects that were not deleted by `at`. This includes objects created after it."""
    where, values = ("deleted IS NULL OR deleted > %s", [at]) if at else ("deleted IS NULL", [])
    rows = select(Resource, cluster.name, "rid, role", where, values, **equal)
    return {ResourceId.parse(rid): Role(role) for rid, role in rows}


def _source_name(cluster: Cluster) -> str:
    return f"{cluster.name}, as far as you may see," if is_limited() else cluster.name
