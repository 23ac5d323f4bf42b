"""From the SOURCE options to something that can be read."""

from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from xpviz import config
from xpviz.cli.clusters import choose, is_cluster
from xpviz.core.redaction import Redactor
from xpviz.errors import UserError
from xpviz.sources.changes import Source
from xpviz.sync.once import Reading, read_cluster, read_source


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
    from xpviz.cli.progress import read_showing_progress
    from xpviz.sources.files.source import FileSource

    return FileSource(read_showing_progress(options.file), redactor, options.namespace)
