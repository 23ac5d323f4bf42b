"""A real Redis on loopback, which a test may stop and start again. It keeps nothing."""

import secrets
import subprocess

import redis

from tests.support.apiserver import free_port
from tests.support.programs import require
from tests.support.server import eventually


class Redis:
    """Use as `with Redis() as redis`."""

    def __init__(self):
        self._program = require("redis-server")
        self.port, self.password = free_port(), secrets.token_hex(8)
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command = [self._program, *options, "--requirepass", self.password]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def stop(self):
        """Kill it, as a crash would."""
        self.client.close()
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False
