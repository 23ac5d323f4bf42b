"""`xpviz serve`, `web`, `watch` or `worker` in a process of its own, on a free loopback port."""

import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

import psutil


def eventually(check, seconds=40):
    """Poll until `check` returns something true, and return that. The limit only ends a hang."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r}"
        time.sleep(0.05)
    return result


def run_patched(module):
    """Runs `xpviz` from a test module that has patched it. The watcher process runs it too."""
    if sys.argv[1].isdecimal():
        importlib.import_module("xpviz.server.watcher_main").main()
    else:
        importlib.import_module("xpviz.server.watcher_main").MODULE = module
        sys.exit(importlib.import_module("xpviz.cli.main").main())


def split_env(database_url, redis_url, base=os.environ, **more):
    """The environment that the roles of one split deployment share."""
    urls = {"XPVIZ_DATABASE_URL": database_url, "XPVIZ_REDIS_URL": redis_url}
    return base | urls | {"XPVIZ_SECRET_KEY": "shared-by-every-role-" * 3} | more


class Server:
    """Use as `with Server("--demo") as server`. A `role` other than serve needs `split_env`."""

    def __init__(
        self, *arguments, env=None, port=0, ready=True, role="serve", module="xpviz", **popen
    ):
        self._folder = tempfile.TemporaryDirectory(prefix="xpviz-serve-")
        self._log = Path(self._folder.name, "log")
        options = [*map(str, arguments), "--port", str(port)]
        if role == "serve" and "--data-dir" not in options:
            options += ["--data-dir", self._folder.name]
        with self._log.open("wb") as log:
            command = [sys.executable, "-m", module, role, *options]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=env, **popen)
        try:
            self.url = eventually(self._announced, seconds=120)
            if ready:
                self.wait_until_ready()
        except BaseException:
            self.stop()
            raise

    @property
    def log(self):
        return self._log.read_text()

    @property
    def watcher(self):
        """The watcher process of `xpviz serve`, or None while there is none."""
        return next(iter(psutil.Process(self.process.pid).children()), None)

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.log
            try:
                return self.get("/readyz")[0] == 200
            except OSError as error:
                raise AssertionError(self.log) from error

        eventually(is_ready, seconds=120)

    def get(self, path, headers=None):
        """The status and the body."""
        request = urllib.request.Request(self.url + path, headers=headers or {})
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(request, timeout=60) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def api(self, path):
        """The JSON at /api/v1/clusters/`path`; None for a 404."""
        status, body = self.get(f"/api/v1/clusters/{path}")
        assert status in (200, 404), body
        return json.loads(body) if status == 200 else None

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def _announced(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"xpviz .* at (http://\S+?:\d+)", self.log)
        return found and found[1]
