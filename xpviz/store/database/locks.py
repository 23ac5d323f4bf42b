"""PostgreSQL's advisory locks, by which processes take turns."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

import psycopg
from django.db import OperationalError, connection
from psycopg.rows import TupleRow

# How long a watcher that is frozen, or whose host has vanished, keeps its cluster.
LEASE_SECONDS = 20

_HOLDERS = """
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND datname = current_database()
    AND (classid::bigint << 32 | objid::bigint) = %s
"""


def _key(name: str) -> int:
    return int.from_bytes(blake2b(f"xpviz {name}".encode(), digest_size=7).digest())


def connect() -> psycopg.Connection[TupleRow]:
    """A session outside Django and its pool, which never reconnects by itself."""
    parameters = connection.get_connection_params()
    return psycopg.connect(**parameters, autocommit=True)


@contextmanager
def waiting_for(name: str) -> Iterator[None]:
    with connect() as session:
        session.execute("SELECT pg_advisory_lock(%s)", [_key(name)])
        yield


@contextmanager
def trying(name: str) -> Iterator[bool]:
    """Whether nobody else holds it."""
    with connect() as session:
        yield _ask(session, "SELECT pg_try_advisory_lock(%s)", _key(name))


class Lease:
    """The right to write one cluster's rows. It ends with its session, and never comes back.

    The writer has a connection of its own, which would outlive the lease. So that connection is
    admitted only while the lease holds, and it carries a mark by which a successor ends it.
    """

    def __init__(self, cluster: str) -> None:
        self._lock, self._mark = _key(f"watch {cluster}"), _key(f"write {cluster}")
        self._session = connect()
        self._session.execute(f"SET idle_session_timeout = '{LEASE_SECONDS}s'")
        self._identity = self._session.execute(
            "SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()"
        ).fetchall()[0]

    def take(self) -> bool:
        """True once no other watcher can write any more."""
        if not _ask(self._session, "SELECT pg_try_advisory_lock(%s)", self._lock):
            return False
        while not _ask(self._session, "SELECT pg_try_advisory_lock(%s)", self._mark):
            self._session.execute(f"SELECT pg_terminate_backend(pid, 500) {_HOLDERS}", [self._mark])
        self._session.execute("SELECT pg_advisory_unlock(%s)", [self._mark])
        return True

    def renew(self) -> None:
        """Raises psycopg.Error if the lease is lost."""
        self._session.execute("SELECT")

    def admit(self, writer: psycopg.Connection[Any]) -> None:
        # Marked first: a successor that comes after the check is sure to find the mark.
        writer.execute("SELECT pg_advisory_lock_shared(%s)", [self._mark])
        holds = f"SELECT EXISTS (SELECT {_HOLDERS} AND pid = %s AND backend_start = %s)"
        if not _ask(writer, holds, self._lock, *self._identity):
            raise OperationalError("this watcher no longer holds the cluster's lock")

    def close(self) -> None:
        self._session.close()


def _ask(session: psycopg.Connection[Any], question: str, *values: Any) -> bool:
    return bool(session.execute(question, values).fetchall()[0][0])
