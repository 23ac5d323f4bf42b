"""The watchers of `serve` and `watch`: one for each cluster, independent of the others."""

import threading
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from django.db import Error as DatabaseError
from django.db import connection

from xpviz.cli.clusters import SelectedCluster
from xpviz.config import variables
from xpviz.core.redaction import Redactor
from xpviz.errors import UserError
from xpviz.server import backends
from xpviz.server.listening import is_loopback
from xpviz.sources.changes import Source
from xpviz.sources.cluster.kubeconfig import endpoint_of
from xpviz.store.database import damage
from xpviz.web.serving.probes import are_synced

if TYPE_CHECKING:
    from xpviz.watcher.committer import Announce
    from xpviz.watcher.election import LeaderElector
    from xpviz.watcher.supervisor import Supervisor

# The watcher process of an xpviz that was just killed may need this long to exit.
LOCK_SECONDS = 2.5


@dataclass(frozen=True)
class Watched:
    name: str
    origin: str
    namespaces: tuple[str, ...]
    kubectl_flags: str
    open: Callable[[], Source]
    endpoint: tuple[str, ...] = ()
    """Digests of its server and CA. Set only if the cluster is named after its context."""


def plan(options: Namespace, chosen: list[SelectedCluster], local: bool = False) -> list[Watched]:
    """What to watch. Files are read now, so that a bad one stops the start.

    `local` means that the user runs kubectl on this machine.
    """
    key = variables.secret_key()
    if chosen:
        alone = options.command == "serve" and options.auth in ("", "none")
        local = local or (alone and is_loopback(options.host))
        return [_watched(each, local, key) for each in chosen]
    from xpviz.cli.sources import local_source

    read = partial(local_source, options, Redactor(key.encode()), with_history=True)
    unused = [read()]
    first = unused[0]
    facts = first.name, first.origin, tuple(options.namespace), first.kubectl_flags
    return [Watched(*facts, lambda: unused.pop() if unused else read())]


def _watched(cluster: SelectedCluster, local: bool, key: str) -> Watched:
    flags, login = cluster.kubectl_flags(local), cluster.login

    def endpoint() -> tuple[str, ...]:
        return endpoint_of(login.paths, login.context) if cluster.name == login.cluster_name else ()

    def connect() -> Source:
        from xpviz.sources.cluster.watch import ClusterSource

        source = ClusterSource(cluster.login, cluster.namespaces, Redactor(key.encode()))
        source.name, source.kubectl_flags, source.endpoint = cluster.name, flags, endpoint()
        return source

    return Watched(cluster.name, "cluster", cluster.namespaces, flags, connect, endpoint())


class Watchers:
    """The constructor claims the clusters. `start` watches them until `stack` closes."""

    def __init__(self, watched: list[Watched], announce: "Announce", stack: ExitStack) -> None:
        self._announce = announce
        self._thresholds = variables.thresholds()
        self._locked: list[Watched] = []
        self._electors: list[LeaderElector] = []
        self._supervisors: list[Supervisor] = []
        self._threads: list[threading.Thread] = []
        self._stopping = threading.Event()
        if backends.on_postgresql():
            stack.callback(self._stop)
            self._start_electors(watched)
        else:
            self._lock_files(watched, stack)
            stack.callback(self._stop)

    def start(self) -> None:
        from xpviz.watcher.supervisor import Supervisor
        from xpviz.watcher.watcher import Watcher

        make_watcher = partial(Watcher, thresholds=self._thresholds, announce=self._announce)
        for each in self._locked:
            supervisor = Supervisor(each.name, each.open, make_watcher, self._announce)
            self._supervisors.append(supervisor)
            supervisor.start_or_retry()
            thread = threading.Thread(target=supervisor.run, args=[self._stopping], daemon=True)
            thread.start()
            self._threads.append(thread)

    def ready(self) -> bool:
        """Whether each cluster is stored, has failed to be listed, or has another watcher."""
        if any(elector.state == "starting" for elector in self._electors):
            return False
        own = [elector.name for elector in self._electors if elector.state == "watching"]
        with suppress(DatabaseError), closing(connection):
            return not own or are_synced(own)
        return False

    def unhealthy(self) -> str:
        from xpviz.watcher.supervisor import needs_restart

        return needs_restart(self._supervisors)

    def _start_electors(self, watched: list[Watched]) -> None:
        from xpviz.watcher.election import LeaderElector

        for each in watched:
            self._electors.append(
                LeaderElector(each.name, each.open, self._thresholds, self._announce)
            )
            self._supervisors.append(self._electors[-1].supervisor)
            self._electors[-1].start()

    def _lock_files(self, watched: list[Watched], stack: ExitStack) -> None:
        from filelock import FileLock, Timeout

        from xpviz.store.database.registration import register

        folder = variables.data_dir()
        for each in watched:
            try:
                stack.enter_context(FileLock(folder / f"{each.name[:200]}.lock", LOCK_SECONDS))
            except Timeout as error:
                raise UserError(
                    f"another xpviz is watching {each.name} with {folder}. Give another --data-dir."
                ) from error
        try:
            damage.refuse_writes()
            for each in watched:
                register(each.name, each.origin, each.namespaces, each.kubectl_flags, each.endpoint)
        except DatabaseError as error:
            if sign := damage.reported_by(error):
                raise UserError(f"{damage.sqlite_file()}: {damage.explain(sign)}.") from error
            raise UserError(f"{folder}: the database cannot be written: {error}") from error
        self._locked = list(watched)

    def _stop(self) -> None:
        self._stopping.set()
        stops = [elector.stop for elector in self._electors]
        stops += [thread.join for thread in self._threads]
        # In parallel, because each may take seconds.
        with ThreadPoolExecutor(max(1, len(stops))) as pool:
            for stop in stops:
                pool.submit(stop)
