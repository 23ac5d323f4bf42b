"""`xpviz trace` and `xpviz why`."""

import asyncio
import gc
import sys
import time
from argparse import Namespace
from functools import partial

from xpviz.cli.arguments import POLL_SECONDS
from xpviz.cli.output import emit, incomplete, screen, warn_if_incomplete, warn_if_unchecked
from xpviz.cli.sources import open_source
from xpviz.cli.targets import resolve, resolve_all
from xpviz.config import variables
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.targets import NoSuchTarget
from xpviz.core.tree.sources import with_excerpts
from xpviz.core.tree.tree import Tree
from xpviz.errors import UserError
from xpviz.features.trees.terminal import trace_output, waiting_for, why_output, why_status
from xpviz.render.printout import Output
from xpviz.sources.one_shot import OneShot

# For more trees than this, one list of each kind is quicker than a request for each object.
MAX_FETCHED_TREES = 20


async def trace(options: Namespace) -> int:
    async with open_source(options) as source:
        trees = await read_trees(source, options.target)
    if not is_one_tree(options):
        warn_if_incomplete(source, trees, options.target)
    emit(format_trees(options, source, trees))
    return 0


async def why(options: Namespace) -> int:
    seconds = variables.parse_duration(options.wait, "--wait") if options.wait else 0
    if seconds and options.file:
        raise UserError("--wait needs a cluster: a file never changes")
    tree, source = await _wait_until_healthy(options, time.monotonic() + seconds)
    warn_if_unchecked(source)
    tree = with_excerpts(tree, source.manifest)
    as_json = partial(_document, source)
    emit(why_output(tree, source.now, options.output, screen(), options.program, as_json))
    return why_status(tree)


async def read_trees(source: OneShot, target: str | None) -> list[Tree]:
    """One tree, the trees of a type, or all trees."""
    if not target:
        return await source.trees()
    if "/" in target:
        return [await source.tree(await resolve(source, target))]
    tops = await resolve_all(source, target)
    if len(tops) > MAX_FETCHED_TREES:
        await source.fetch(source.switch_to_lists())
    trees = await source.trees_of(tops)
    return sorted(trees.values(), key=lambda tree: tree.health.rank)


def is_one_tree(options: Namespace) -> bool:
    return "/" in (options.target or "")


def format_trees(options: Namespace, source: OneShot, trees: list[Tree]) -> Output:
    from xpviz.render.view import View

    one = is_one_tree(options)
    gaps = [] if one else incomplete(source, trees, options.target)
    notes = (f"Source: {source.name}.", *(f"Warning: {gap}." for gap in gaps))
    view = View(source.now, notes=notes, complete=not gaps)
    return trace_output(trees, options.output, one, partial(_document, source), view)


def _document(source: OneShot, tree: Tree) -> Manifest:
    from xpviz.render.schemas import tree_document

    return tree_document(with_excerpts(tree, source.manifest), source.now, source.name)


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
            # After a failed request, retry only if the server has answered before: it may be
            # restarting. Otherwise its address may be wrong.
            if last_round or not (isinstance(error, NoSuchTarget) or (reached and error.__cause__)):
                raise
            reason = str(error)
        else:
            if last_round or not (reason := waiting_for(tree)):
                return tree, source
        if reason != printed:
            print(f"Waiting: {reason}", file=sys.stderr)
            printed = reason
        # Each round leaves its objects in reference cycles.
        gc.collect()
        await asyncio.sleep(max(0, min(POLL_SECONDS, deadline - time.monotonic())))
