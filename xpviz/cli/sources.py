"""From the SOURCE options to something that can be read."""

import time
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from xpviz import config
from xpviz.cli.clusters import choose, is_cluster
from xpviz.core.redaction import Redactor
from xpviz.errors import UserError
from xpviz.sources.changes import Source
from xpviz.sources.files.dump import Dump, read_dump
from xpviz.sources.files.source import FileSource
from xpviz.sync.once import Reading, read_cluster, read_source

QUIET_SECONDS = 1.0


@asynccontextmanager
async def open_reading(options: Namespace) -> AsyncIterator[Reading]:
    redactor, patience = Redactor(config.passing_key().encode()), config.patience()
    if not is_cluster(options):
        yield await read_source(local_source(options, redactor), patience)
        return
    if len(options.context) > 1:
        raise UserError(f"{options.command} reads one cluster; give --context once")
    cluster, *others = choose(options)
    if others:
        names = ", ".join(each.name for each in (cluster, *others))
        raise UserError(f"{options.command} reads one cluster; give --cluster one of: {names}")
    async with read_cluster(cluster.login, cluster.namespaces, redactor, patience) as reading:
        yield reading


def local_source(options: Namespace, redactor: Redactor, backstory: bool = False) -> Source:
    if options.demo:
        from xpviz.sources.demo.source import DemoSource

        return DemoSource(redactor, options.namespace, backstory=backstory)
    return FileSource(_read_showing_progress(options.file), redactor, options.namespace)


def _read_showing_progress(paths: list[str]) -> Dump:
    """A bar on a terminal, a line now and then in a log, and nothing for a quick load."""
    console = Console(stderr=True)
    columns = (
        TextColumn("Reading {task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
    )
    bar = Progress(*columns, console=console, transient=True)
    task = bar.add_task("", total=1)
    due = time.monotonic() + QUIET_SECONDS

    def report(name: str, done: float) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + (0.1 if console.is_terminal else 3)
        if console.is_terminal:
            bar.start()
            bar.update(task, description=name, completed=done)
        else:
            console.out(f"Reading {name}: {done:.0%}", highlight=False)

    try:
        return read_dump(paths, report)
    finally:
        if bar.live.is_started:
            bar.stop()
