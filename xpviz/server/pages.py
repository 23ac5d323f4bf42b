"""The web server of `serve` and `web`."""

import asyncio
import gc
import os
import socket
import sys
from argparse import Namespace
from collections.abc import Coroutine
from contextlib import ExitStack
from importlib import import_module
from typing import TYPE_CHECKING, Any

from django.conf import settings

from xpviz.cli.clusters import SelectedCluster
from xpviz.errors import UserError
from xpviz.server import backends, listening
from xpviz.sources.event_loop import new_event_loop
from xpviz.web import announcements

if TYPE_CHECKING:
    import uvicorn

    from xpviz.watcher.announce import Announcer

LOGINS = ("proxy", "oidc")


def check_auth(options: Namespace) -> None:
    if options.auth not in ("", "none", *LOGINS):
        raise UserError(f"--auth: {options.auth!r} is not none, proxy or oidc")
    if not options.auth and not listening.is_loopback(options.host):
        raise UserError(
            f"on {options.host or 'every address'}, anybody who can connect would see everything. "
            "Give --auth oidc or --auth proxy, or --auth none to accept that."
        )
    os.environ["XPVIZ_AUTH"] = options.auth or "none"


def configure(options: Namespace, clusters: list[str], stack: ExitStack) -> None:
    from xpviz.features.metrics.views import own_port

    settings.SERVED_CLUSTERS = clusters
    settings.HOST_NAMES.append(options.host)
    settings.ALLOW_PRIVATE_HOSTS = not (listening.is_loopback(options.host) or settings.PUBLIC_URL)
    stack.enter_context(own_port(options.host))


def pool_connections(stack: ExitStack) -> None:
    if backends.on_postgresql():
        from xpviz.store.database.pool import pooled

        stack.enter_context(pooled())


def event_loop() -> asyncio.Runner:
    return asyncio.Runner(loop_factory=new_event_loop)


def load(options: Namespace, reviewed: list[SelectedCluster]) -> "uvicorn.Server":
    import uvicorn

    from xpviz.web.asgi import application

    if options.auth in LOGINS:
        from xpviz.web import reviewers

        reviewers.connect({cluster.name: cluster.login for cluster in reviewed})

    # Django would leave this to the first request.
    import_module(settings.PAGE_URLCONF)
    return uvicorn.Server(
        uvicorn.Config(
            application,
            log_config=None,
            lifespan="off",
            proxy_headers=False,
            # Compression would take a quarter of a megabyte for each socket.
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
    )


async def run(
    server: "uvicorn.Server",
    listener: socket.socket,
    announcer: "Announcer",
    *jobs: Coroutine[Any, Any, None],
) -> None:
    """Serves until a signal arrives or one of the jobs fails."""
    announcements.listeners.append(announcer)
    # Each request leaves reference cycles, which should be collected while they are young.
    gc.set_threshold(2000, 10, 10)
    # Otherwise each full collection would search all imported modules, and stall pages for 0.2 s.
    gc.freeze()
    # After each query, a page waits this long for the GIL if another page is being rendered.
    sys.setswitchinterval(0.001)
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(job) for job in (announcer.run(has_pages=True), *jobs)]
        await server.serve([listener])
        for task in tasks:
            task.cancel()
