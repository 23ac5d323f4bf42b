"""`xpviz revisions` and `xpviz diff`."""

import re
from argparse import Namespace
from collections.abc import Iterable

import orjson

from xpviz.cli.output import emit, warn
from xpviz.cli.sources import open_source
from xpviz.core.graph.details import Composite, Composition
from xpviz.core.graph.graph import composition_of
from xpviz.core.graph.queries import Query
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import listed
from xpviz.errors import UserError
from xpviz.features.compositions.logic.board import Board, build_board
from xpviz.features.compositions.logic.definition import read_xrd
from xpviz.features.compositions.logic.diff import compare
from xpviz.features.compositions.logic.naming import not_found, revision_name, without_kind
from xpviz.features.compositions.logic.revision import read_revision
from xpviz.features.compositions.logic.selection import XR, RevisionResolver
from xpviz.features.compositions.set_aside import SetAside
from xpviz.features.compositions.terminal import board_output, diff_output
from xpviz.features.compositions.xr_health import (
    BoardRedactor,
    fetch_lists,
    needs_lists,
    read_health,
)
from xpviz.sources.one_shot import OneShot


async def revisions(options: Namespace) -> int:
    async with open_source(options, BoardRedactor) as source:
        if source.fetcher:
            source.fetcher.use_watch_cache = True
        board = await _read_board(source, without_kind(options.composition))
    emit(board_output(board, source.now, options.output, options.program))
    return 0


async def diff(options: Namespace) -> int:
    async with open_source(options) as source:
        given = (options.old, options.new)
        old, new = [await _find_revision(source, each, options.program) for each in given]
    emit(diff_output(compare(old, new), options.output))
    return 0


async def _read_board(source: OneShot, name: str) -> Board:
    graph = source.cache.graph
    await source.fetch([Query(names.COMPOSITION), Query(names.XRD)])
    composition = graph.records.get(names.COMPOSITION.named(name))
    aside = SetAside(source)
    if needs_lists(source, await _xrs_of(source, name, _composed_kinds([composition]))):
        if source.fetcher:
            source.fetcher.set_aside = aside.take
        # These lists include every revision, so the revisions need no list of their own.
        await fetch_lists(source)
    own = await _revisions_of(source, name)
    kinds = _composed_kinds([composition, *own])
    ids = await _xrs_of(source, name, kinds)
    if not (composition or own or ids):
        _raise_if_unreadable(source, names.COMPOSITION)
        raise not_found(source.name, "Composition", name, _names(source, names.COMPOSITION))
    xrs = [
        XR(id, root, health, xr.revision, xr.update_policy, xr.revision_selector)
        for id, (root, health) in (await read_health(source, ids, aside)).items()
        if isinstance(xr := graph.records[id].detail, Composite)
    ]
    named = {xr.revision for xr in xrs if xr.revision} - {record.id.name for record in own}
    await source.fetch(Query(names.REVISION, name=revision) for revision in named)
    readable = source.fetcher is not None or names.REVISION in graph.kinds
    if not readable:
        warn(f"{source.name} holds no CompositionRevisions")
    xrds = (read_xrd(_manifest(source, names.XRD.named(n))) for n in _names(source, names.XRD))
    found = [read_revision(_manifest(source, record.id)) for record in own]
    resolver = RevisionResolver(
        found,
        uid=composition.uid if composition else "",
        default_selector=next((xrd.default_selector for xrd in xrds if xrd.kind in kinds), None),
        foreign=named & set(_names(source, names.REVISION)),
        readable=readable,
    )
    return build_board(name, found, xrs, resolver, _gap(source, kinds))


def _gap(source: OneShot, kinds: set[GroupKind]) -> str:
    """Why the board may lack some XRs. Empty if it has all."""
    for kind in sorted(kinds):
        if failure := _failure(source, kind):
            return f"Cannot read {kind}: {failure}"
        if source.fetcher is None and not any(
            q.kind == kind for q in source.cache.graph.query_status
        ):
            return f"The file holds no {kind}."
    return f"Only XRs in {listed(source.namespaces)} are read." if source.namespaces else ""


def _composed_kinds(compositions: Iterable[Record | None]) -> set[GroupKind]:
    details = (record.detail for record in compositions if record)
    return {detail.composes for detail in details if isinstance(detail, Composition)}


async def _xrs_of(source: OneShot, composition: str, kinds: set[GroupKind]) -> list[ResourceId]:
    graph = source.cache.graph
    await source.fetch(
        Query(id, namespace if kind.namespaced else "")
        for id in kinds
        if (kind := graph.kinds.get(id))
        for namespace in source.namespaces or [""]
    )
    return [
        record.id
        for record in graph.records.values()
        if record.role is Role.XR
        and isinstance(record.detail, Composite)
        and record.detail.composition == composition
    ]


async def _revisions_of(source: OneShot, composition: str) -> list[Record]:
    # The API server rejects a selector whose value is not a valid label value.
    usable = re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?", composition)
    labels = f"{names.COMPOSITION_LABEL}={composition}" if usable else ""
    if Query(names.REVISION) not in source.cache.graph.query_status:
        await source.fetch([Query(names.REVISION, labels=labels)])
    _raise_if_unreadable(source, names.REVISION)
    return [
        record
        for id, record in source.cache.graph.records.items()
        if id.group_kind == names.REVISION and composition_of(record).name == composition
    ]


async def _find_revision(source: OneShot, given: str, program: str) -> Manifest:
    """`given` is a name, or COMPOSITION@NUMBER."""
    name, at, number = without_kind(given).partition("@")
    if at:
        own = [read_revision(_manifest(source, r.id)) for r in await _revisions_of(source, name)]
        return _manifest(source, names.REVISION.named(revision_name(name, number, own, program)))
    id = names.REVISION.named(name)
    await source.fetch([Query.for_object(id)])
    if id not in source.cache.graph.records:
        _raise_if_unreadable(source, names.REVISION)
        raise not_found(source.name, "CompositionRevision", name, _names(source, names.REVISION))
    return _manifest(source, id)


def _names(source: OneShot, kind: GroupKind) -> list[str]:
    return [id.name for id in source.cache.graph.index.get(("kind", kind, ""))]


def _manifest(source: OneShot, id: ResourceId) -> Manifest:
    manifest: Manifest = orjson.loads(source.cache.manifests[id] or b"{}")
    return manifest


def _failure(source: OneShot, kind: GroupKind) -> str:
    query_status = source.cache.graph.query_status.items()
    return next(
        (failed.message for query, failed in query_status if failed and query.kind == kind), ""
    )


def _raise_if_unreadable(source: OneShot, kind: GroupKind) -> None:
    if failure := _failure(source, kind):
        raise UserError(f"cannot read {kind.kind}s: {failure}")
