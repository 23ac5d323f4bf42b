"""From the SOURCE options to something that can be read."""

import time
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from xpviz import config
from xpviz.core.redaction import Redactor
from xpviz.errors import UserError
from xpviz.sources.changes import Source
from xpviz.sources.files.dump import Dump, read_dump
from xpviz.sources.files.source import FileSource
from xpviz.sync.once import Reading, read_cluster, read_source

if TYPE_CHECKING:
    from xpviz.sources.cluster.credentials import Login

QUIET_SECONDS = 1.0


def is_cluster(options: Namespace) -> bool:
    given = {"--demo": options.demo, "-f": options.file, "--kubeconfig": options.kubeconfig}
    chosen = [name for name, value in given.items() if value]
    if options.context and not options.kubeconfig:
        chosen.append("--context")
    if len(chosen) > 1:
        raise UserError(f"{chosen[0]} and {chosen[1]} are different sources; give one")
    return not options.demo and not options.file


def open_sources(options: Namespace, key: str) -> list[Source]:
    if not is_cluster(options):
        return [_local_source(options, Redactor(key.encode()), backstory=True)]
    from xpviz.sources.cluster.watch import ClusterSource

    logins = find_logins(options)
    return [ClusterSource(login, options.namespace, Redactor(key.encode())) for login in logins]


def find_logins(options: Namespace) -> list["Login"]:
    from xpviz.sources.cluster.credentials import find_login

    logins = [
        find_login(options.kubeconfig, name) for name in dict.fromkeys(options.context or [None])
    ]
    if len({login.cluster_name for login in logins}) < len(logins):
        raise UserError("two of these contexts have the same name once made URL-safe; rename one")
    return logins


@asynccontextmanager
async def open_reading(options: Namespace) -> AsyncIterator[Reading]:
    redactor, patience = Redactor(config.passing_key().encode()), config.patience()
    if not is_cluster(options):
        yield await read_source(_local_source(options, redactor), patience)
        return
    from xpviz.sources.cluster.credentials import find_login

    if len(options.context) > 1:
        raise UserError(f"{options.command} reads one cluster; give --context once")
    login = find_login(options.kubeconfig, next(iter(options.context), None))
    async with read_cluster(login, options.namespace, redactor, patience) as reading:
        yield reading


def _local_source(options: Namespace, redactor: Redactor, backstory: bool = False) -> Source:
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
