"""The `xpviz serve` that is measured."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import urllib3

from benchmarks.memory import Meter
from tests.support.server import Server

LONGEST_WAIT = 900
BROWSER_HEADERS = {"Accept": "*/*", "Accept-Encoding": "gzip, deflate"}


def environment() -> dict[str, str]:
    """Default settings, and never the database of whoever runs the benchmark."""
    return {name: value for name, value in os.environ.items() if not name.startswith("XPVIZ_")}


class Product:
    def __init__(self, kubeconfig: Path, data: Path) -> None:
        self.data = data
        self._started = time.monotonic()
        arguments = ("--kubeconfig", kubeconfig, "--data-dir", data)
        self._server = Server(*arguments, env=environment(), ready=False)
        self.url: str = self._server.url
        self.pid: int = self._server.process.pid
        self.meter = Meter(self.pid)
        self._http = urllib3.PoolManager(maxsize=4, timeout=120, retries=False)

    @property
    def age(self) -> float:
        """Seconds since just before the process was started."""
        return time.monotonic() - self._started

    @property
    def alive(self) -> bool:
        return self._server.process.poll() is None

    def stop(self) -> None:
        self.meter.stop()
        try:
            self._server.stop()
        except subprocess.TimeoutExpired:
            print("xpviz did not stop when asked, and was killed.", file=sys.stderr)
            self._server.process.kill()
        self._server.__exit__()

    def get(self, path: str) -> tuple[int, str]:
        reply = self._http.request("GET", self.url + path, headers=BROWSER_HEADERS)
        return reply.status, reply.data.decode()

    def api(self, path: str) -> Any:
        status, body = self.get(f"/api/v1/clusters/test{path}")
        assert status == 200, f"{status} from {path}: {body[:300]}"
        return json.loads(body)

    def time_page(self, path: str, showing: str) -> float:
        """From the request to the last byte. A quick page that is wrong does not count."""
        started = time.monotonic()
        status, body = self.get(path)
        seconds = time.monotonic() - started
        assert status == 200, f"{status} from {path}"
        assert showing in body, f"{path} does not show {showing!r}"
        return seconds

    def wait(self, check: Callable[[], object], every: float, limit: float = LONGEST_WAIT) -> None:
        deadline = time.monotonic() + limit
        while not check():
            assert self.alive, f"xpviz ended: {self._server.log[-2000:]}"
            assert time.monotonic() < deadline, f"still waiting after {limit} s"
            time.sleep(every)

    def wait_until_ready(self) -> None:
        self.wait(lambda: self.get("/readyz")[0] == 200, every=0.1)
