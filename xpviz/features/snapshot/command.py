"""`xpviz snapshot`, which writes everything that xpviz reads as YAML documents."""

import asyncio
from argparse import Namespace
from collections.abc import Iterator

import orjson

from xpviz.cli.output import harmless, warn, warn_if_incomplete, write_bytes
from xpviz.cli.remote import gaps_of
from xpviz.cli.server import Server, server_of
from xpviz.cli.sources import open_source
from xpviz.core.graph.queries import Access, Query
from xpviz.core.objects.fields import Manifest, mappings
from xpviz.core.objects.kinds import ROOT_ROLES
from xpviz.features.snapshot.logic.documents import (
    contents_in_namespaces,
    coverage,
    event_manifest,
    status_in_namespaces,
)
from xpviz.features.snapshot.rendering import write_render_inputs
from xpviz.render.manifests import to_yaml
from xpviz.render.printout import ONLY_VISIBLE
from xpviz.sources.files.snapshot import report_manifest, write_header
from xpviz.sources.one_shot import OneShot


def snapshot(options: Namespace) -> int:
    if options.target is not None or options.render is not None or options.force:
        return write_render_inputs(options)
    if server := server_of(options):
        return _from_server(server, options.namespace)
    return asyncio.run(_from_source(options))


async def _from_source(options: Namespace) -> int:
    async with open_source(options) as source:
        trees = await source.trees()
    warn_if_incomplete(source, trees)
    for document in snapshot_documents(source):
        write_bytes(document)
    return 0


def _from_server(server: Server, namespaces: list[str]) -> int:
    gaps = gaps_of(server.state())
    reply = server.get_large("commands/snapshot", namespace=namespaces)
    for warning in [*gaps, *[ONLY_VISIBLE] * bool(reply.get("limited"))]:
        warn(warning)
    for manifest in mappings(reply, "items"):
        write_bytes(harmless(_document(manifest).decode()).encode())
    return 0


def snapshot_documents(source: OneShot) -> Iterator[bytes]:
    graph, manifests = source.cache.graph, source.cache.manifests
    query_status, ids = coverage(graph), sorted(graph.records)
    if graph.access is not Access.NONE:
        absent = (id for id in graph.edges if id.group_kind not in graph.kinds)
        query_status |= dict.fromkeys(map(Query.for_object, absent))
    contents = graph.contents
    # A cluster sends only the namespaces given with -n, but files and the demo send all.
    if source.namespaces and graph.access is Access.NONE:
        query_status = status_in_namespaces(query_status, graph.kinds, source.namespaces)
        ids = [id for id in ids if id.namespace in ("", *source.namespaces)]
        contents = contents_in_namespaces(contents, source.namespaces)
    mentioned = {query.kind for query in query_status} | {id.group_kind for id in ids}
    if source.namespaces:
        # The file then shows which kinds were not read because of -n.
        mentioned |= {kind.id for kind in graph.kinds.values() if kind.role in ROOT_ROLES}
    kinds = (kind for kind in graph.kinds.values() if kind.id in mentioned)
    header = write_header(source.name, source.now, kinds, query_status, contents, source.context)
    yield _document(header)
    for id in ids:
        if manifest := manifests.get(id):
            yield _document(orjson.loads(manifest))
        record = graph.records[id]
        if report := report_manifest(
            graph.kinds, id, record.version, record.uid, graph.violations(id)
        ):
            yield _document(report)
    for id in ids:
        for position, event in enumerate(graph.events.get(id, {}).values()):
            yield _document(event_manifest(event, position))


def _document(manifest: Manifest) -> bytes:
    return f"---\n{to_yaml(manifest)}".encode()
