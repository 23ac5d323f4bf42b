"""The main function of the watcher process. `watcher_process` starts it and has the protocol.

Most imports are inside functions, so that signals are handled from the first moment.
"""

import gc
import io
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import zlib
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xpviz.server.watcher_process import Job

MODULE = "xpviz.server.watcher_main"
STATUS_SECONDS = 1
# After this long, the process exits without waiting for its threads. The store allows that.
STOP_SECONDS = 2


def line_of(**message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"


_spawned_early: list[tuple[subprocess.Popen[bytes], socket.socket]] = []


def spawn() -> tuple[subprocess.Popen[bytes], socket.socket]:
    """For the parent: a watcher process that waits for its job, and the connection to it."""
    if _spawned_early:
        return _spawned_early.pop()
    ours, theirs = socket.socketpair()
    # -P keeps the working directory off the import path, unless xpviz is run from there.
    safe_path = [] if Path(__file__).parents[2] == Path().absolute() else ["-P"]
    with theirs:
        theirs.set_inheritable(True)
        command = [sys.executable, *safe_path, "-m", MODULE, str(theirs.fileno())]
        # The child needs the terminal for exec plugins, and open files for `-f <(command)`.
        return subprocess.Popen(command, close_fds=False), ours


def spawn_early(stack: ExitStack) -> None:
    """The next `spawn` returns this process, which does its imports while the parent does."""

    def end_if_unused() -> None:
        if _spawned_early:
            process, connection = _spawned_early.pop()
            with process, connection:
                process.kill()

    stack.callback(end_if_unused)
    _spawned_early.append(spawn())


class Parent:
    """The connection to `xpviz serve`. Any thread may send."""

    def __init__(self, fileno: int) -> None:
        self._socket = socket.socket(fileno=fileno)
        self._socket.set_inheritable(False)
        self._sending = threading.Lock()
        self._messages = self._socket.makefile("rb")
        self.database_ready = threading.Event()

    def receive_job(self) -> "Job":
        job: Job = pickle.load(self._messages)
        threading.Thread(target=self._listen, name="parent", daemon=True).start()
        return job

    def send(self, **message: object) -> None:
        # If the parent has gone, `_listen` ends this process.
        with self._sending, suppress(OSError):
            self._socket.sendall(line_of(**message))

    def _listen(self) -> None:
        with suppress(OSError):
            for line in self._messages:
                if reason := json.loads(line)["damage"]:
                    from xpviz.store.database import damage

                    damage.adopt(reason)
                self.database_ready.set()
        os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    # Ctrl-C reaches both processes, and the parent stops this one. Exec plugins would inherit
    # SIG_IGN, so this is a handler that does nothing.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, _stop)
    parent = Parent(int(sys.argv[-1]))
    try:
        from xpviz.cli.dispatch import postpone_garbage_collection
        from xpviz.errors import UserError
        from xpviz.server import memory

        postpone_garbage_collection()
        memory.tune_malloc(watches=True)
        memory.keep_collecting_garbage()
        try:
            with ExitStack() as stack:
                _watch(parent, stack)
        except UserError as error:
            parent.send(type="refused", error=str(error))
    except BaseException as error:
        # Inside an import, KeyboardInterrupt can become another exception.
        if not _stopping.is_set() and not isinstance(error, EOFError):
            raise
    finally:
        _stopping.set()
        gc.freeze()


_stopping = threading.Event()


def _stop(*_: object) -> None:
    if not _stopping.is_set():
        _stopping.set()
        deadline = threading.Timer(STOP_SECONDS, _exit_now)
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt


def _exit_now() -> None:
    try:
        from xpviz.sources.cluster.plugins import end_plugins

        end_plugins()
    finally:
        os._exit(0)


def _watch(parent: Parent, stack: ExitStack) -> None:
    from xpviz.config import configuration, logs
    from xpviz.server import backends, listening, watchers
    from xpviz.sources.cluster.credentials import import_aiohttp
    from xpviz.store import unwritten
    from xpviz.store.database import damage

    job = parent.receive_job()
    os.environ.update(job.environment)
    listening.allow_many_connections()
    logs.set_up()
    configuration.use(job.configuration)
    if job.stdin:
        sys.stdin = io.TextIOWrapper(io.BytesIO(zlib.decompress(job.stdin)))
    watched = watchers.plan(job.options, job.clusters)
    if job.stdin:
        sys.stdin.close()
    backends.set_up_django("watch")
    if job.clusters:
        import_aiohttp()
    # The parent may be migrating the database meanwhile.
    import_module("xpviz.watcher.supervisor")
    parent.database_ready.wait()

    def announce(cluster: str, topics: set[str]) -> None:
        reason = unwritten.reason(cluster)
        parent.send(type="written", cluster=cluster, topics=list(topics), unwritten=reason)

    running = watchers.Watchers(watched, announce, stack)
    parent.send(type="started", clusters=[each.name for each in watched])
    running.start()
    while True:
        parent.send(type="status", unhealthy=running.unhealthy(), damage=damage.reason())
        time.sleep(STATUS_SECONDS)


if __name__ == "__main__":
    main()
