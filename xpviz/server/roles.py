"""`xpviz web`, `watch` and `worker`: the processes of a split deployment."""

import logging
import socket
import threading
from argparse import Namespace
from contextlib import ExitStack

from xpviz.cli import clusters
from xpviz.config import configuration, logs
from xpviz.errors import UserError
from xpviz.features.alerts import destinations
from xpviz.server import backends, listening, memory, pages
from xpviz.server.watchers import Watchers, plan
from xpviz.web.serving.probes import liveness_checks

log = logging.getLogger(__name__)


def web(options: Namespace, stack: ExitStack) -> None:
    backends.require_shared("web")
    pages.check_auth(options)
    live = clusters.is_cluster(options)
    named = options.cluster or [cluster.name for cluster in clusters.listed(options)]
    chosen = []
    if live and (options.context or options.auth in pages.LOGINS):
        chosen = _reviewable(options)
    if options.context:
        named = [cluster.name for cluster in chosen]
    listener = _begin(options, stack, f"is showing {', '.join(named) or 'every cluster'}")
    pages.configure(options, named, stack)
    with listening.probes(listener):
        backends.prepare()
    pages.pool_connections(stack)

    from xpviz.watcher.announce import Announcer

    runner = stack.enter_context(pages.event_loop())
    server = pages.load(options, chosen)
    runner.run(pages.run(server, listener, Announcer(runner.get_loop())))


def watch(options: Namespace, stack: ExitStack) -> None:
    backends.require_shared("watch")
    if "-" in options.file:
        raise UserError("watch reads its files again when it takes over, so it cannot read -f -")
    chosen = clusters.select_clusters(options) if clusters.is_cluster(options) else []
    watched = plan(options, chosen)
    listener = _begin(options, stack, f"takes {', '.join(w.name for w in watched)}, with probes")
    with listening.probes(listener):
        backends.prepare()
    runner = stack.enter_context(pages.event_loop())

    from xpviz.watcher.announce import Announcer

    announcer = Announcer(runner.get_loop())
    watchers = Watchers(watched, announcer, stack)
    liveness_checks.append(watchers.unhealthy)
    watchers.start()
    memory.keep_collecting_garbage()
    stack.enter_context(listening.probes(listener, watchers.ready))
    runner.run(announcer.run(has_pages=False))


def worker(options: Namespace, stack: ExitStack) -> None:
    backends.require_shared("worker")
    destinations.check(configuration.current().alerts)
    listener = _begin(options, stack, "has probes")
    consuming = threading.Event()
    stack.enter_context(listening.probes(listener, consuming.is_set))
    backends.prepare()

    from xpviz.server.celery import run_worker

    memory.keep_collecting_garbage()
    run_worker(on_ready=consuming.set)


def _begin(options: Namespace, stack: ExitStack, doing: str) -> socket.socket:
    memory.tune_malloc(watches=options.command == "watch")
    listener = stack.enter_context(listening.listen(options.host, options.port))
    backends.set_up_django(options.command)
    logs.say(f"xpviz {options.command} {doing} at {listening.url_of(listener, options.host)}")
    return listener


def _reviewable(options: Namespace) -> list[clusters.SelectedCluster]:
    """The clusters to which `web` can send access reviews."""
    if options.kubeconfig or options.context or clusters.listed(options):
        return clusters.select_clusters(options)
    try:
        return clusters.select_clusters(Namespace(**vars(options) | {"cluster": []}))
    except UserError as error:
        log.warning("Only XPVIZ_ADMIN_GROUPS will see anything: %s", error)
        return []
