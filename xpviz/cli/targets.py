"""Finds the objects that a TARGET argument names, in a source that is read directly."""

from collections.abc import Iterator

from xpviz.core.graph.queries import Query
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import PARENT_ROLES, ROOT_ROLES
from xpviz.core.objects.targets import FORMS, NoSuchTarget, Target, kinds_named
from xpviz.errors import UserError
from xpviz.sources.one_shot import OneShot


async def resolve(source: OneShot, typed: str) -> ResourceId:
    target, graph = Target.parse(typed), source.cache.graph
    if target.type:
        kinds = kinds_named(target.type, graph.kinds.values(), source.name)
    else:
        # A cluster takes a request for each kind, and may have hundreds of managed kinds.
        roles = PARENT_ROLES if source.fetcher else ROOT_ROLES
        kinds = [kind for kind in graph.kinds.values() if kind.role in roles]
    queries: list[Query] = []
    for namespaces in target.places(source.namespaces, source.default_namespace):
        batch = [
            Query(kind.id, namespace if kind.namespaced else "", target.name)
            for kind in kinds
            for namespace in namespaces
            if kind.namespaced or not target.namespace
        ]
        queries += batch
        await source.fetch(batch)
        found = (id for id in _matching_ids(source, batch) if id.name == target.name)
        if roles_found := {id: graph.records[id].role for id in found}:
            return target.pick(roles_found)
    for query in reversed(queries):
        if failure := graph.query_status.get(query):
            raise UserError(f"cannot read {typed}: {failure.message}")
    raise target.not_found(source.name, source.namespaces)


async def resolve_all(source: OneShot, type: str) -> list[ResourceId]:
    """Every object of a type, in the namespaces given with -n or else in all."""
    graph = source.cache.graph
    try:
        kinds = kinds_named(type, graph.kinds.values(), source.name)
    except NoSuchTarget as error:
        raise NoSuchTarget(f"{error} As a name, {type!r} {FORMS}.") from None
    queries = [
        Query(kind.id, namespace)
        for kind in kinds
        for namespace in (source.namespaces if kind.namespaced else ()) or [""]
    ]
    await source.fetch(queries)
    for query in queries:
        if failure := graph.query_status.get(query):
            raise UserError(f"cannot read {query.kind}: {failure.message}")
    return sorted(_matching_ids(source, queries))


def _matching_ids(source: OneShot, queries: list[Query]) -> Iterator[ResourceId]:
    wanted = {(query.kind, query.namespace) for query in queries}
    for id in source.cache.graph.records:
        if (id.group_kind, id.namespace) in wanted or (id.group_kind, "") in wanted:
            yield id
