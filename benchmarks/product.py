"""The xpviz that is measured: `xpviz serve`, or the roles of a split deployment."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import urllib3

from benchmarks.memory import Meter
from tests.support.apiserver import program
from tests.support.postgres import Postgres
from tests.support.redis import Redis
from tests.support.server import Server, split_env

MAX_WAIT = 900
BROWSER_HEADERS = {"Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
LOGIN = {
    "XPVIZ_AUTH": "proxy",
    "XPVIZ_TRUSTED_PROXIES": "127.0.0.1",
    "XPVIZ_ADMIN_GROUPS": "admins",
}
ADMIN = {"X-Forwarded-User": "admin", "X-Forwarded-Groups": "admins"}


def environment() -> dict[str, str]:
    """Default settings, and never the database of whoever runs the benchmark."""
    return {name: value for name, value in os.environ.items() if not name.startswith("XPVIZ_")}


class Product:
    """`mode` is `serve`, `login` for the same behind a login proxy, or `split`."""

    def __init__(self, kubeconfig: Path, data: Path, mode: str = "serve") -> None:
        self.data = data
        self._viewer = ADMIN if mode == "login" else {}
        self._servers: list[Server] = []
        self._started = time.monotonic()
        with ExitStack() as self._stack:
            if mode == "split":
                self._start_roles(kubeconfig)
            else:
                env = environment() | (LOGIN if mode == "login" else {})
                self._start("serve", env, "--kubeconfig", kubeconfig, "--data-dir", data)
            self._stack = self._stack.pop_all()
        self.url: str = self._servers[0].url
        self.pids: list[int] = [server.process.pid for server in self._servers]
        self.meter = Meter(*self.pids)
        self._http = urllib3.PoolManager(maxsize=4, timeout=120, retries=False)

    def _start_roles(self, kubeconfig: Path) -> None:
        assert program("postgres"), "needs postgres: run `make servers`"
        assert program("redis-server"), "needs redis-server: run `make servers`"
        postgres, redis = self._stack.enter_context(Postgres()), self._stack.enter_context(Redis())
        env = split_env(postgres.new_database(), redis.url, base=environment())
        self._start("web", env)
        self._start("watch", env, "--kubeconfig", kubeconfig)
        self._start("worker", env)

    def _start(self, role: str, env: dict[str, str], *arguments: object) -> None:
        self._servers.append(server := Server(*arguments, role=role, env=env, ready=False))
        self._stack.callback(_stop, server)

    @property
    def age(self) -> float:
        """Seconds since just before the process was started."""
        return time.monotonic() - self._started

    @property
    def alive(self) -> bool:
        return all(server.process.poll() is None for server in self._servers)

    @property
    def log(self) -> str:
        """The end of each process's log."""
        return "".join(server.log[-2000:] for server in self._servers)

    def stop(self) -> None:
        self.meter.stop()
        self._stack.close()

    def get(self, path: str, user: str = "") -> tuple[int, str]:
        """With login on, as `user` or else as an administrator."""
        viewer = {"X-Forwarded-User": user} if user else self._viewer
        reply = self._http.request("GET", self.url + path, headers=BROWSER_HEADERS | viewer)
        return reply.status, reply.data.decode()

    def api(self, path: str) -> Any:
        status, body = self.get(f"/api/v1/clusters/test{path}")
        assert status == 200, f"{status} from {path}: {body[:300]}"
        return json.loads(body)

    def time_page(self, path: str, showing: str, user: str = "") -> float:
        """From the request to the last byte. A quick page that is wrong does not count."""
        started = time.monotonic()
        status, body = self.get(path, user)
        seconds = time.monotonic() - started
        assert status == 200, f"{status} from {path}"
        assert showing in body, f"{path} does not show {showing!r}"
        return seconds

    def wait(self, check: Callable[[], object], every: float, limit: float = MAX_WAIT) -> None:
        deadline = time.monotonic() + limit
        while not check():
            assert self.alive, f"xpviz ended: {self.log}"
            assert time.monotonic() < deadline, f"still waiting after {limit} s"
            time.sleep(every)

    def wait_until_ready(self) -> None:
        self.wait(lambda: self.get("/readyz")[0] == 200, every=0.1)
        # The `web` role is ready before the first sync has ended, and `watch` is not.
        self.wait(lambda: all(s.get("/readyz")[0] == 200 for s in self._servers[1:]), every=0.1)


def _stop(server: Server) -> None:
    try:
        server.stop()
    except subprocess.TimeoutExpired:
        print("xpviz did not stop when asked, and was killed.", file=sys.stderr)
        server.process.kill()
    server.__exit__()
