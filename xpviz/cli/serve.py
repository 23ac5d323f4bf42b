"""`xpviz serve`: web server, watchers and background tasks in one process."""

import asyncio
import contextlib
import ipaddress
import os
import signal
import socket
import sys
import tempfile
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError
from filelock import FileLock, Timeout

from xpviz import config
from xpviz.cli.sources import find_logins, is_cluster, open_sources
from xpviz.errors import UserError
from xpviz.sources.changes import Source


def serve(options: Namespace) -> int:
    exposed = _check_exposure(options.host, options.auth)
    os.environ["XPVIZ_AUTH"] = options.auth or "none"
    for name in ("XPVIZ_DATABASE_URL", "XPVIZ_REDIS_URL"):
        if os.environ.get(name):
            raise UserError(f"{name} is set, but xpviz runs as one process on SQLite. Unset it.")
    with ExitStack() as stack:
        if not is_cluster(options):
            os.environ["XPVIZ_DATA_DIR"] = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="xpviz-")
            )
        elif options.data_dir:
            os.environ["XPVIZ_DATA_DIR"] = options.data_dir
        sources = open_sources(options, config.secret_key())
        listener = stack.enter_context(_listen(options.host, options.port))
        for source in sources:
            stack.enter_context(_sole_watcher(source.name))
        _set_up_django(sources, options.host, exposed)
        if options.auth in ("proxy", "oidc") and is_cluster(options):
            from xpviz.web import reviewers

            reviewers.connect({login.cluster_name: login for login in find_logins(options)})
        _allow_many_connections()
        # uvicorn raises the signal again once it has shut down; the clean-up must still run.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            _run(sources, listener, options.host, stack)
    return 0


def _check_exposure(host: str, auth: str) -> bool:
    """Whether other machines can connect."""
    if auth not in ("", "none", "proxy", "oidc"):
        raise UserError(f"--auth: {auth!r} is not none, proxy or oidc")
    try:
        loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = host == "localhost"
    if not loopback and not auth:
        raise UserError(
            f"on {host or 'every address'}, anybody who can connect would see everything. "
            "Give --auth oidc or --auth proxy, or --auth none to accept that."
        )
    return not loopback


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise UserError(
            f"cannot listen on {host}:{port}: {reason}. Try another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextlib.contextmanager
def _sole_watcher(cluster: str) -> Iterator[None]:
    lock = FileLock(config.data_dir() / f"{cluster[:200]}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        where = config.data_dir()
        raise UserError(
            f"another xpviz is watching {cluster} with {where}. Give another --data-dir."
        ) from error
    try:
        yield
    finally:
        lock.release()


def _set_up_django(sources: list[Source], host: str, exposed: bool) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "xpviz.settings"
    django.setup()
    settings.SERVED_CLUSTERS = [source.name for source in sources]
    # Off loopback, the names that lead here are unknown unless XPVIZ_PUBLIC_URL gives one.
    settings.ALLOWED_HOSTS.append("*" if exposed and not settings.PUBLIC_URL else host)
    try:
        with FileLock(config.data_dir() / "migrate.lock"):
            call_command("migrate", verbosity=0, skip_checks=True)
    except DatabaseError as error:
        raise UserError(f"{settings.DATABASES['default']['NAME']}: {error}") from error


def _allow_many_connections() -> None:
    """Each watched kind holds one, and 256 or 1,024 open files is a usual limit."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _run(sources: list[Source], listener: socket.socket, host: str, stack: ExitStack) -> None:
    # These need Django to be set up.
    from xpviz.sync.engine import Engine
    from xpviz.tasks.timer import run_schedule
    from xpviz.web.live import announcer

    runner = stack.enter_context(asyncio.Runner())
    for source in sources:
        engine = Engine(source, config.patience(), announcer(runner.get_loop()))
        engine.start()
        stack.callback(engine.stop)
    if sources[0].origin != "file":
        stopping = threading.Event()
        threading.Thread(target=run_schedule, args=[stopping], daemon=True).start()
        stack.callback(stopping.set)
    # After the engines, so that the cluster is already answering while the web side loads.
    import uvicorn

    from xpviz.web.asgi import application

    web = uvicorn.Config(
        application,
        log_config=None,
        lifespan="off",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    address = f"[{host}]" if ":" in host else host
    names = ", ".join(source.name for source in sources)
    print(
        f"xpviz is showing {names} at http://{address}:{listener.getsockname()[1]}", file=sys.stderr
    )
    runner.run(uvicorn.Server(web).serve([listener]))
