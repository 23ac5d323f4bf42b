"""`xpviz serve`: the web server and the scheduled tasks, with the watchers in a child process."""

import os
import tempfile
from argparse import Namespace
from contextlib import ExitStack

from django.conf import settings

from xpviz.cli import clusters
from xpviz.config import backend_urls, configuration, logs, variables
from xpviz.features.alerts import destinations
from xpviz.server import backends, listening, memory, pages
from xpviz.server.watcher_process import WatcherProcess
from xpviz.web.serving.probes import liveness_checks


def serve(options: Namespace, stack: ExitStack) -> None:
    pages.check_auth(options)
    live = clusters.is_cluster(options)
    if not live:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="xpviz-"))
        os.environ.update(
            {"XPVIZ_DATA_DIR": folder, backend_urls.DATABASE: "", backend_urls.REDIS: ""}
        )
    elif options.data_dir:
        os.environ["XPVIZ_DATA_DIR"] = options.data_dir
    chosen = clusters.select_clusters(options) if live else []
    # Made now, so that both processes read the same key.
    variables.secret_key()
    watcher = WatcherProcess(options, chosen)
    stack.callback(watcher.stop)
    memory.tune_malloc()

    destinations.check(configuration.current().alerts)
    listener = stack.enter_context(listening.listen(options.host, options.port))
    backends.set_up_django("serve")
    settings.LISTENING_URL = listening.url_of(listener, options.host)
    recover = options.recover or variables.switch_setting("XPVIZ_RECOVER")
    if backends.are_remote():
        with listening.probes(listener):
            backends.prepare(recover)
    else:
        backends.prepare(recover)
    watcher.database_ready()

    backends.keep_checking(stack)
    pages.pool_connections(stack)
    server = pages.load(options, chosen)
    runner = stack.enter_context(pages.event_loop())
    runner.run(watcher.wait_until_started())
    pages.configure(options, watcher.names, stack)
    liveness_checks.append(watcher.unhealthy)

    from xpviz.server import schedule
    from xpviz.watcher.announce import Announcer

    if not options.file:
        stack.enter_context(schedule.on_threads())
    logs.say(f"xpviz is showing {', '.join(watcher.names)} at {settings.LISTENING_URL}")
    announcer = Announcer(runner.get_loop())
    runner.run(pages.run(server, listener, announcer, watcher.supervise(announcer)))
