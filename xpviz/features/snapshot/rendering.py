"""`xpviz snapshot TARGET --render DIR`."""

import asyncio
import re
import shlex
from argparse import Namespace
from pathlib import Path

from xpviz.cli.output import warn, write_bytes
from xpviz.cli.remote import gaps_of
from xpviz.cli.server import Server, server_of
from xpviz.cli.sources import open_source
from xpviz.cli.targets import resolve
from xpviz.core.compositions.requirements import Requirement
from xpviz.core.graph.queries import Query
from xpviz.core.objects.fields import Manifest, string_map, strings, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import PARENT_ROLES
from xpviz.errors import UserError
from xpviz.features.snapshot.logic.render_inputs import RenderInputs, render_inputs, xr_for
from xpviz.sources.one_shot import OneShot

_FILE = re.compile(r"[\w-]+\.(?:yaml|json|txt)", re.ASCII)
_COMMAND = re.compile(r"crossplane [\w ./=-]+", re.ASCII)


def write_render_inputs(options: Namespace) -> int:
    if not options.target:
        raise UserError("--render needs a TARGET: an XR, a claim or a composed resource")
    if not options.render:
        raise UserError("a TARGET needs --render DIR; without a TARGET, snapshot prints everything")
    if server := server_of(options):
        xr, files, notes, command = _from_server(server, options)
    else:
        inputs = asyncio.run(_from_source(options))
        xr, files, notes, command = str(inputs.xr.id), inputs.files, inputs.notes, inputs.command
    _write(Path(options.render), files, options.force)
    for note in notes:
        warn(note)
    warn(f"wrote {', '.join(files)} for {xr}")
    write_bytes(f"cd -- {shlex.quote(options.render)} && {command}\n".encode())
    return 0


def _from_server(server: Server, options: Namespace) -> tuple[str, dict[str, str], list[str], str]:
    gaps = gaps_of(server.state())
    reply = server.get("commands/render-inputs", target=options.target, namespace=options.namespace)
    files, command = string_map(reply, "files"), text(reply, "command")
    # The reply is not trusted: its file names are used locally, and the user runs its command.
    if not (files and all(map(_FILE.fullmatch, files)) and _COMMAND.fullmatch(command)):
        raise UserError(f"{server.url} did not answer as xpviz does")
    return text(reply, "xr"), files, [*gaps, *strings(reply, "notes")], command


async def _from_source(options: Namespace) -> RenderInputs:
    async with open_source(options) as source:
        return await _inputs(source, await resolve(source, options.target))


async def _inputs(source: OneShot, id: ResourceId) -> RenderInputs:
    graph, wanted = source.cache.graph, set[Query]()
    record = graph.records[id]
    if record.role not in PARENT_ROLES and record.owner:
        # An owner reference does not say whether the owner has a namespace.
        kind = graph.kinds.get(record.owner.group_kind)
        if kind and kind.role in PARENT_ROLES:
            id = record.owner if kind.namespaced else record.owner._replace(namespace="")
    tree = await source.tree(id)

    def read(id: ResourceId) -> Manifest | None:
        if id not in graph.records and id.group_kind in graph.kinds:
            wanted.add(Query.for_object(id))
        return source.manifest(id)

    def select(requirement: Requirement) -> tuple[list[Manifest], bool]:
        kind, namespace = requirement.kind, requirement.namespace
        if kind not in graph.kinds:
            return [], bool(source.fetcher)
        query = Query(kind, namespace, labels=",".join(map("=".join, requirement.labels)))
        wanted.add(query)
        ids = (id for id in sorted(graph.records) if id.group_kind == kind)
        found = (source.manifest(id) for id in ids if namespace in ("", id.namespace))
        lists = (query, Query(kind, namespace), Query(kind))
        complete = any(graph.query_status.get(each, True) is None for each in lists)
        return list(filter(None, found)), complete

    while True:
        inputs = render_inputs(tree, xr_for(tree, id), read, select)
        if not await source.fetch(wanted):
            return inputs


def _write(folder: Path, files: dict[str, str], force: bool) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        present = {path.name for path in folder.iterdir()}
        if not force and (clashes := [name for name in files if name in present]):
            raise UserError(f"{folder} already has {', '.join(clashes)}; --force replaces them")
        for name, content in files.items():
            # Writing through a symbolic link would change a file outside the folder.
            (folder / name).unlink(missing_ok=True)
            (folder / name).write_text(content, encoding="utf-8")
    except FileExistsError as error:
        raise UserError(f"{folder} is a file; --render needs a folder") from error
    except OSError as error:
        raise UserError(f"cannot write to {error.filename or folder}: {error.strerror}") from error
