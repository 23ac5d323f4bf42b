"""`xpviz mcp`: the MCP tools on standard input and output."""

import threading
import time
from argparse import Namespace
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial

import anyio
from mcp.server.stdio import stdio_server

from xpviz.cli.api import Api
from xpviz.cli.clusters import is_cluster, select_clusters
from xpviz.cli.server import EVERY_ROW, server_of
from xpviz.errors import UserError
from xpviz.features.mcp import calls, protocol
from xpviz.features.mcp.answers import Answer
from xpviz.features.mcp.tools.base import Tool
from xpviz.server import memory
from xpviz.server.local import Local

# Many clients give up on a call after a minute.
WAIT_SECONDS = 25


class RemoteClusters:
    def __init__(self, options: Namespace) -> None:
        self._options = options

    def names(self) -> list[str]:
        if self._options.cluster:
            return list(self._options.cluster)
        reply = self.api("").get_fleet("clusters", limit=EVERY_ROW)
        return [each["name"] for each in reply["items"]]

    def api(self, name: str) -> Api:
        server = server_of(Namespace(**vars(self._options) | {"cluster": [name]}))
        assert server
        return server


class WatchedClusters:
    def __init__(self, local: Local) -> None:
        self._local = local
        self.started = threading.Event()

    def names(self) -> list[str]:
        if not self.started.wait(WAIT_SECONDS):
            raise UserError("The source is still being read. Ask again in a moment.")
        return self._local.names

    def api(self, name: str) -> Api:
        if name:
            self._local.wait(name, WAIT_SECONDS)
        else:
            deadline = time.monotonic() + WAIT_SECONDS
            for each in self._local.names:
                # The reply names the clusters that are not ready.
                with suppress(UserError):
                    self._local.wait(each, deadline - time.monotonic())
        return self._local.api(name)


def mcp(options: Namespace, stack: ExitStack) -> None:
    if "-" in options.file:
        raise UserError("-f - does not work with mcp, whose standard input is the protocol")
    server = server_of(options)
    if server and options.namespace:
        raise UserError("-n does not work with --server, which chooses its own namespaces")
    memory.tune_malloc()
    memory.keep_collecting_garbage()
    if server:
        _serve(RemoteClusters(options)).result()
        return
    local = Local(options, select_clusters(options) if is_cluster(options) else [], stack)
    clusters = WatchedClusters(local)
    # The client is answered while the source is read.
    ended = _serve(clusters)
    local.start()
    clusters.started.set()
    # This needs Django, which `start` has set up.
    from xpviz.server import schedule

    stack.enter_context(schedule.on_threads(with_alerts=False))
    ended.result()


def _serve(clusters: calls.Clusters) -> Future[None]:
    """On a daemon thread, since a signal does not end the SDK's read of standard input."""
    ended = Future[None]()

    async def call(kind: type[Tool], arguments: Mapping[str, object]) -> Answer:
        job = partial(calls.call, kind, arguments, clusters)
        return await anyio.to_thread.run_sync(job, abandon_on_cancel=True)

    async def serve() -> None:
        server = protocol.server(call)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    def run() -> None:
        try:
            ended.set_result(anyio.run(serve))
        except BaseException as error:
            ended.set_exception(error)

    threading.Thread(target=run, name="mcp", daemon=True).start()
    return ended
