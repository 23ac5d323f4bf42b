"""The API for a command that has no server: the real watcher, and a temporary database."""

import math
import os
import signal
import sys
import tempfile
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from xpviz.cli.clusters import SelectedCluster, is_cluster, one_cluster
from xpviz.config import backend_urls, variables
from xpviz.core.objects.words import counted
from xpviz.errors import UserError

if TYPE_CHECKING:
    from xpviz.cli.api import Api

# How long the first sync waits for a cluster that has answered, and then has trouble.
TROUBLE_SECONDS = 20


@contextmanager
def synced(options: Namespace) -> Iterator["Api"]:
    """One source, after its first sync."""
    with ExitStack() as stack:
        local = Local(options, [one_cluster(options)] if is_cluster(options) else [], stack)
        local.start()
        local.wait(local.names[0])
        yield local.api(local.names[0])


class Local:
    """Make it on the main thread, at most once in a process. It watches until `stack` closes."""

    def __init__(self, options: Namespace, chosen: list[SelectedCluster], stack: ExitStack) -> None:
        self.names: list[str] = []
        self._options, self._chosen, self._stack = options, chosen, stack
        self._written = threading.Condition()
        _exit_on_signals(stack)
        os.environ |= {
            "XPVIZ_DATA_DIR": stack.enter_context(tempfile.TemporaryDirectory(prefix="xpviz-")),
            "XPVIZ_SECRET_KEY": variables.temporary_key(),
            "XPVIZ_LOG_LEVEL": variables.text("XPVIZ_LOG_LEVEL", "warning"),
            backend_urls.DATABASE: "",
            backend_urls.REDIS: "",
            # A command is a coroutine, and has nothing else to do while it waits for a query.
            "DJANGO_ALLOW_ASYNC_UNSAFE": "true",
        }

    def start(self) -> None:
        """Reads the files, or begins to connect."""
        from django.conf import settings

        from xpviz.server import backends, watchers

        if settings.configured:
            raise RuntimeError("Django already has another database")
        watched = watchers.plan(self._options, self._chosen, local=True)
        backends.set_up_django("watch")
        backends.prepare()
        watchers.Watchers(watched, self._announce, self._stack).start()
        self.names = [each.name for each in watched]

    def wait(self, name: str, seconds: float = math.inf) -> None:
        """Waits for the first sync. Raises UserError if it fails, or takes longer than this."""
        from xpviz.store.models import Cluster

        began = last_fine = time.monotonic()
        while True:
            row, now = Cluster.objects.get(name=name), time.monotonic()
            if row.ready and not row.syncing:
                return
            if not row.trouble:
                last_fine = now
            elif now - last_fine >= _timeout_for(row.trouble, bool(row.progress.kinds)):
                raise UserError(row.trouble)
            if now - began > seconds:
                done = counted(row.progress.objects or 0, "object")
                raise UserError(row.trouble or f"{name} is still being read: {done} so far.")
            with self._written:
                self._written.wait(0.25)

    def api(self, name: str) -> "Api":
        from xpviz.web.in_process import InProcess

        return InProcess(name)

    def _announce(self, _cluster: str, _topics: set[str]) -> None:
        with self._written:
            self._written.notify_all()


def _timeout_for(trouble: str, has_answered: bool) -> float:
    # This imports aiohttp, which files and the demo do not need.
    from xpviz.sources.cluster.watch import LOGGING_IN, THROTTLED

    if trouble == LOGGING_IN:
        return math.inf
    return TROUBLE_SECONDS if has_answered or trouble == THROTTLED else 0


def _exit_on_signals(stack: ExitStack) -> None:
    """By default these signals end the process at once, which would leave the database behind."""
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
            stack.callback(signal.signal, number, signal.SIG_DFL)
