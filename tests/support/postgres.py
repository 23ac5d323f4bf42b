"""A real PostgreSQL on loopback, which a test may stop and start again."""

import itertools
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.apiserver import free_port
from tests.support.programs import require
from tests.support.server import eventually

# PostgreSQL refuses to run as root.
_ACCOUNT = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}


class Postgres:
    """Use as `with Postgres() as postgres`. Its collation is a language's, as most servers' is."""

    def __init__(self):
        # Resolved, as a link may lie in a folder that is closed to `nobody`.
        self._initdb, self._postgres = map(os.path.realpath, map(require, ("initdb", "postgres")))
        self._temporary = tempfile.TemporaryDirectory(prefix="xpviz-postgres-")
        self._folder = Path(self._temporary.name)
        self._serial = itertools.count()
        self.port, self.password = free_port(), secrets.token_hex(8)
        self.url = self._url_of("postgres")
        self.process = None

    def __enter__(self):
        (self._folder / "password").write_text(self.password)
        if _ACCOUNT:
            shutil.chown(self._folder, "nobody")
        options = ["--username=xpviz", "--pwfile=password", "--auth=password", "--no-sync"]
        options += ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        assert self._spawn(self._initdb, "data", *options).wait(120) == 0, self.log
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._temporary.cleanup()

    @property
    def log(self):
        return (self._folder / "log").read_text(errors="replace")

    def start(self):
        """Start, again if it was stopped: same port and data."""
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self.process = self._spawn(self._postgres, *options)
        eventually(self._answers, seconds=120)

    def stop(self):
        """Cut every connection without warning, as a crash would."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(60)

    def new_database(self):
        """The URL of an empty one."""
        name = f"database_{next(self._serial)}"
        self.query(f"CREATE DATABASE {name}")
        return self._url_of(name)

    def query(self, statement, url=None):
        with psycopg.connect(url or self.url, autocommit=True) as session:
            cursor = session.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def _url_of(self, name):
        return f"postgres://xpviz:{self.password}@127.0.0.1:{self.port}/{name}?sslmode=disable"

    def _spawn(self, *command):
        with (self._folder / "log").open("ab") as log:
            return subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log, **_ACCOUNT)

    def _answers(self):
        assert self.process.poll() is None, self.log
        try:
            return self.query("SELECT 1")
        except psycopg.OperationalError:
            return False
