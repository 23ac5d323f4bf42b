"""`xpviz trace` and `xpviz why`."""

import asyncio
import gc
import sys
import time
from argparse import Namespace

from xpviz.cli.output import (
    print_lines,
    warn,
    warn_if_incomplete,
    warn_if_unchecked,
    write_bytes,
    write_json,
)
from xpviz.cli.sources import open_source
from xpviz.cli.targets import resolve, resolve_all
from xpviz.config import variables
from xpviz.core.health import Health
from xpviz.core.objects.targets import NoSuchTarget
from xpviz.core.tree.sources import with_excerpts
from xpviz.core.tree.tree import Tree
from xpviz.errors import UserError
from xpviz.sources.one_shot import OneShot

NOT_HEALTHY = 1
POLL_SECONDS = 1.0
# For more trees than this, one list of each kind is quicker than a request for each object.
MOST_FETCHED_TREES = 20


async def trace(options: Namespace) -> int:
    one = "/" in (options.target or "")
    async with open_source(options) as source:
        if one:
            trees = [await source.tree(await resolve(source, options.target))]
        elif options.target:
            trees = await _trees_of_type(source, options.target)
        else:
            trees = await source.trees()
            warn_if_incomplete(source, trees)
    if options.output == "json":
        from xpviz.render.schemas import tree_document

        shown = (with_excerpts(tree, source.manifest) for tree in trees)
        documents = [tree_document(tree, source.now, source.name) for tree in shown]
        write_json(documents[0] if one else {"count": len(documents), "items": documents})
    elif options.output in ("tree", "wide"):
        from rich.text import Text

        from xpviz.render import terminal

        for tree in trees:
            separator = [] if tree is trees[0] else [Text()]
            print_lines([*separator, *terminal.table(tree, options.output == "wide")])
    else:
        from xpviz.render.exports import EXPORTS

        write_bytes(EXPORTS[options.output].render(trees).encode())
    return 0


async def why(options: Namespace) -> int:
    seconds = variables.parse_duration(options.wait, "--wait") if options.wait else 0
    if seconds and options.file:
        raise UserError("--wait needs a cluster: a file never changes")
    tree, source = await _wait_until_healthy(options, time.monotonic() + seconds)
    warn_if_unchecked(source)
    tree, now = with_excerpts(tree, source.manifest), source.now
    if options.output == "json":
        from xpviz.render.schemas import tree_document

        write_json(tree_document(tree, now, source.name))
    elif options.output == "markdown":
        from xpviz.render.markdown import markdown

        write_bytes(markdown(tree, now).encode())
    else:
        from xpviz.render.terminal import verdict

        print_lines(verdict(tree, now))
    return 0 if tree.health is Health.HEALTHY else NOT_HEALTHY


async def _trees_of_type(source: OneShot, type: str) -> list[Tree]:
    tops = await resolve_all(source, type)
    if not tops:
        warn(f"found no {type} in {source.name}")
    if len(tops) > MOST_FETCHED_TREES:
        await source.fetch(source.switch_to_lists())
    trees = await source.trees_of(tops)
    return sorted(trees.values(), key=lambda tree: tree.health.rank)


async def _wait_until_healthy(options: Namespace, deadline: float) -> tuple[Tree, OneShot]:
    """Each round reads everything again, so the wait can start before the XRD or XR exists."""
    printed, reached = "", False
    while True:
        last_round = time.monotonic() >= deadline
        try:
            async with open_source(options) as source:
                reached = True
                top = await resolve(source, options.target)
                tree = await source.tree(top, with_conflicts=True)
        except UserError as error:
            # A server that has answered may be restarting. Otherwise, its address may be wrong.
            if last_round or not (isinstance(error, NoSuchTarget) or (reached and error.__cause__)):
                raise
            reason = str(error)
        else:
            # Just after an apply, Ready still describes the previous spec.
            if last_round or (
                tree.health is Health.HEALTHY and not any(node.stale for node in tree.nodes)
            ):
                return tree, source
            reason = (
                tree.causes[0].statement if tree.causes else "its status describes an earlier spec"
            )
        if reason != printed:
            print(f"Waiting: {(printed := reason)}", file=sys.stderr)
        # Each round leaves its objects in reference cycles.
        gc.collect()
        await asyncio.sleep(max(0, min(POLL_SECONDS, deadline - time.monotonic())))
