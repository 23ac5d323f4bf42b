"""`xpviz trace --watch`."""

import asyncio
import gc
import time
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import aclosing

from xpviz.cli import remote
from xpviz.cli.clusters import one_cluster
from xpviz.cli.output import incomplete
from xpviz.cli.server import Server, ServerError, server_of
from xpviz.cli.sources import local_source, open_source
from xpviz.cli.watching import Frame, rest_after, watch
from xpviz.config import variables
from xpviz.core.objects.targets import NoSuchTarget
from xpviz.core.redaction import Redactor
from xpviz.errors import UserError
from xpviz.features.trees.command import format_trees, is_one_tree, read_trees
from xpviz.render.printout import Printout
from xpviz.render.terminal import node_states
from xpviz.sources.changes import Source
from xpviz.sources.following import follow
from xpviz.sources.one_shot import OneShot


async def trace(options: Namespace) -> int:
    if options.output not in ("tree", "wide", "json"):
        raise UserError(f"--watch prints tree, wide or json, and not {options.output}")
    if options.file or options.at:
        raise UserError(f"--watch cannot follow {'a file' if options.file else '--at'}")
    if server := server_of(options):
        frames = _poll_server(options, server)
    elif is_one_tree(options) and not options.demo:
        frames = _poll(options)
    else:
        frames = _follow(options)
    return await watch(frames, is_table=options.output != "json")


async def _poll_server(options: Namespace, server: Server) -> AsyncIterator[Frame]:
    answered = False
    while True:
        began = time.monotonic()
        try:
            answer = remote.ask(options, server)
        except ServerError as error:
            if not (answered and (error.is_outage or error.status == 404)):
                raise
            yield Frame(None if error.is_outage else Printout(""), notes=[str(error)])
        else:
            answered = True
            yield Frame(answer.printout, answer.states, answer.warnings)
        await asyncio.sleep(rest_after(began))


async def _poll(options: Namespace) -> AsyncIterator[Frame]:
    """Polling one tree takes a few requests, while a watch would have to list every kind."""
    answered = False
    while True:
        began = time.monotonic()
        try:
            async with open_source(options) as source:
                frame = await _frame(options, source)
        except UserError as error:
            if not answered:
                raise
            frame = Frame(
                Printout("") if isinstance(error, NoSuchTarget) else None, {}, [str(error)]
            )
        answered, rest = True, rest_after(began)
        yield frame
        # Each round leaves its objects in reference cycles.
        gc.collect()
        await asyncio.sleep(rest)


async def _follow(options: Namespace) -> AsyncIterator[Frame]:
    from xpviz.sources.cluster.watch import LOGGING_IN, STARTING, THROTTLED

    answered, waits = False, (LOGGING_IN, STARTING, THROTTLED)
    async with aclosing(follow(_live_source(options), variables.thresholds(), waits)) as states:
        async for source in states:
            if source.cache.trouble:
                yield Frame(notes=[source.cache.trouble])
                continue
            try:
                frame = await _frame(options, source)
            except UserError as error:
                if not answered:
                    raise
                frame = Frame(Printout(""), notes=[str(error)])
            # Wait until every query has a result: TYPE may be a kind that was not watched before.
            if source.asked <= source.cache.graph.query_status.keys():
                answered = True
                yield frame


def _live_source(options: Namespace) -> Source:
    from xpviz.sources.cluster.watch import ClusterSource

    redactor = Redactor(variables.temporary_key().encode())
    if options.demo:
        return local_source(options, redactor)
    cluster = one_cluster(options)
    source = ClusterSource(cluster.login, cluster.namespaces, redactor)
    source.kubectl_flags = cluster.kubectl_flags(local=True)
    return source


async def _frame(options: Namespace, source: OneShot) -> Frame:
    trees = await read_trees(source, options.target)
    notes = [] if is_one_tree(options) else incomplete(source, trees, options.target)
    return Frame(Printout.of(format_trees(options, source, trees)), node_states(trees), notes)
