"""Opens the source that the options name: a cluster, files or the demo."""

from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from xpviz.cli.clusters import is_cluster, one_cluster
from xpviz.config import variables
from xpviz.core.redaction import Redactor
from xpviz.sources.one_shot import OneShot, read_cluster, read_source

if TYPE_CHECKING:
    from xpviz.sources.demo.source import DemoSource
    from xpviz.sources.files.source import FileSource


@asynccontextmanager
async def open_source(
    options: Namespace, cluster_redactor: type[Redactor] = Redactor, key: bytes = b""
) -> AsyncIterator[OneShot]:
    """Give `key` to compare redacted values with those of other manifests."""
    key, thresholds = key or variables.temporary_key().encode(), variables.thresholds()
    if not is_cluster(options):
        local = local_source(options, Redactor(key))
        source = await read_source(local, thresholds)
        yield replace(source, context=local.context, kubectl_flags=local.kubectl_flags)
        return
    cluster = one_cluster(options)
    login, redactor = cluster.login, cluster_redactor(key)
    async with read_cluster(login, cluster.namespaces, redactor, thresholds) as source:
        context = cluster.kubectl_context or login.context or cluster.name
        yield replace(source, context=context, kubectl_flags=cluster.kubectl_flags(local=True))


def local_source(
    options: Namespace, redactor: Redactor, with_history: bool = False
) -> "DemoSource | FileSource":
    """With `with_history`, the demo first replays its history."""
    if options.demo:
        from xpviz.sources.demo.source import DemoSource

        return DemoSource(redactor, options.namespace, with_history=with_history)
    from xpviz.cli.output import file_progress
    from xpviz.sources.files.dump import read_dump
    from xpviz.sources.files.source import FileSource

    with file_progress() as report:
        dump = read_dump(options.file, report)
    return FileSource(dump, redactor, options.namespace)
