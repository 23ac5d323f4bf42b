"""The child process in which `xpviz serve` watches its clusters, as the parent sees it.

The two share a socket pair. The child exits when the socket closes, so it never outlives the
parent. If the child exits or stops answering, the parent marks its clusters as stale and starts
another child.

The parent sends a pickled `Job`. All later messages are lines of JSON:

    to the child   damage     The first one also says that the database is ready.
    to the parent  refused    A `UserError` stopped the start. The child exits.
                   started    The clusters are locked and marked as syncing.
                   written    The topics that a write touched, and why writes fail if they do.
                   status     Every second: what /healthz should report, and any damage.
"""

import asyncio
import json
import logging
import os
import pickle
import subprocess
import sys
import time
import zlib
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from xpviz.cli.clusters import SelectedCluster
from xpviz.config import configuration
from xpviz.config.configuration import Configuration
from xpviz.errors import UserError
from xpviz.server.watcher_main import line_of, spawn
from xpviz.store import topics, unwritten
from xpviz.store.database import damage

log = logging.getLogger(__name__)

FIRST_DELAY, MAX_DELAY = 1, 60
# /healthz fails after this many crashes in a row. A child that runs this long resets the count.
MAX_CRASHES, STEADY_SECONDS = 3, 30
# A child that sends nothing for two of these periods is killed. One period can pass while both
# processes are suspended, as after Ctrl-Z.
SILENCE_SECONDS = 60
KILL_SECONDS = 5
MAX_LINE_LENGTH = 2**28

Message = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """All that the parent has read, so that every child watches the same clusters."""

    options: Namespace
    environment: dict[str, str]
    configuration: Configuration
    clusters: list[SelectedCluster]
    stdin: bytes
    """With `-f -`, the compressed standard input, which can be read only once."""


class WatcherProcess:
    """Call `database_ready`, `wait_until_started` and `supervise`, in that order."""

    def __init__(self, options: Namespace, clusters: list[SelectedCluster]) -> None:
        stdin = _read_stdin() if "-" in options.file else b""
        self._job = Job(options, dict(os.environ), configuration.current(), clusters, stdin)
        self.names: list[str] = []
        self._announce: Callable[[str, set[str]], None] = lambda *_: None
        self._crashes = 0
        self._unhealthy = self._shared_damage = ""
        self._spawn()

    def database_ready(self) -> None:
        self._shared_damage = damage.reason()
        with suppress(OSError):
            self._socket.sendall(line_of(damage=self._shared_damage))

    async def wait_until_started(self) -> None:
        """Raises `UserError` with the child's reason if it cannot start."""
        self._reader, self._writer = await asyncio.open_connection(
            sock=self._socket, limit=MAX_LINE_LENGTH
        )
        # There is no time limit, because a large file can take minutes to read.
        while message := await self._receive():
            if message["type"] == "refused":
                raise UserError(message["error"])
            if message["type"] == "started":
                self.names = message["clusters"]
                return
        raise UserError(f"the watcher process {await self._end()} before it started")

    async def supervise(self, announce: Callable[[str, set[str]], None]) -> None:
        """Relays the child's messages and replaces it when it ends, until cancelled."""
        self._announce = announce
        while True:
            await self._relay()
            self._crashes += 1
            await self._restart(f"the watcher process {await self._end()}")

    def unhealthy(self) -> str:
        if self._crashes >= MAX_CRASHES:
            return "the watcher process keeps ending; the log has the details"
        return self._unhealthy

    def stop(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(KILL_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _spawn(self) -> None:
        self._process, self._socket = spawn()
        with suppress(OSError):
            self._socket.sendall(pickle.dumps(self._job))

    async def _receive(self) -> Message | None:
        """None once the child has gone."""
        with suppress(OSError):
            if (line := await self._reader.readline()).endswith(b"\n"):
                message: Message = json.loads(line)
                return message
        return None

    async def _relay(self) -> None:
        started, silences = time.monotonic(), 0
        while silences < 2:
            try:
                async with asyncio.timeout(SILENCE_SECONDS):
                    message = await self._receive()
            except TimeoutError:
                silences += 1
                continue
            if message is None:
                return
            silences = 0
            self._handle(message)
            if time.monotonic() - started > STEADY_SECONDS:
                self._crashes = 0
        log.error("The watcher process does not answer")

    def _handle(self, message: Message) -> None:
        if message["type"] == "written":
            unwritten.set_reason(message["cluster"], message["unwritten"])
            self._announce(message["cluster"], set(message["topics"]))
        elif message["type"] == "status":
            self._unhealthy = message["unhealthy"]
            if message["damage"] != self._shared_damage:
                self._shared_damage = message["damage"]
                damage.adopt(self._shared_damage)
        if damage.reason() and not self._shared_damage:
            self._writer.write(line_of(damage=damage.reason()))

    async def _restart(self, reason: str) -> None:
        self._unhealthy = ""
        delay = FIRST_DELAY * 2 ** min(self._crashes - 1, 10)
        while True:
            delay = min(delay, MAX_DELAY)
            self._mark("the watcher process ended and is starting again; the log has the details")
            await asyncio.sleep(delay)
            # Not logged sooner, because a SIGTERM for both processes can end the child first.
            log.error("Starting the watcher process again: %s", reason)
            try:
                self._spawn()
                self.database_ready()
                async with asyncio.timeout(2 * SILENCE_SECONDS if self._job.clusters else None):
                    await self.wait_until_started()
            except (OSError, UserError) as error:
                self._crashes += 1
                await self._end()
                reason, delay = str(error) or "it did not start in time", 2 * delay
            else:
                self._mark("")
                return

    def _mark(self, reason: str) -> None:
        for name in self.names:
            unwritten.set_reason(name, reason)
            self._announce(name, {topics.EVERYTHING})

    async def _end(self) -> str:
        """Makes sure that the child has gone, and says how it ended."""
        self._writer.close()
        await asyncio.to_thread(self.stop)
        status = self._process.returncode
        return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"


def _read_stdin() -> bytes:
    from xpviz.sources.files.parsing import MAX_BYTES

    try:
        return zlib.compress(sys.stdin.buffer.read(MAX_BYTES + 1), 1)
    except OSError as error:
        raise UserError(f"standard input: {error.strerror}") from error
