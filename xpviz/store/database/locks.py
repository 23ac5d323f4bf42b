"""PostgreSQL's advisory locks, which coordinate the processes of a split deployment."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

import psycopg
from django.db import OperationalError, connection
from psycopg.rows import TupleRow

# How long a watcher keeps its lease after it freezes or loses its host.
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
    """Yields whether the lock was free. If it was, it is held until the block ends."""
    with connect() as session:
        yield _query_bool(session, "SELECT pg_try_advisory_lock(%s)", _key(name))


class Lease:
    """The right to write one cluster's rows. It ends with its session, and cannot be taken again.

    The writer uses another connection, which could outlive the lease. So `admit` accepts that
    connection only while the lease is held, and gives it a shared lock, the fence. The next
    holder of the lease terminates every connection that has the fence.
    """

    def __init__(self, cluster: str, seconds: int = LEASE_SECONDS) -> None:
        self._lock, self._fence = _key(f"watch {cluster}"), _key(f"write {cluster}")
        self._session = connect()
        self._session.execute(f"SET idle_session_timeout = '{seconds}s'")
        self._identity = self._session.execute(
            "SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()"
        ).fetchall()[0]

    def take(self) -> bool:
        """Try to acquire the lease. If this returns True, no other watcher can write any more."""
        if not _query_bool(self._session, "SELECT pg_try_advisory_lock(%s)", self._lock):
            return False
        while not _query_bool(self._session, "SELECT pg_try_advisory_lock(%s)", self._fence):
            self._session.execute(
                f"SELECT pg_terminate_backend(pid, 500) {_HOLDERS}", [self._fence]
            )
        self._session.execute("SELECT pg_advisory_unlock(%s)", [self._fence])
        return True

    def renew(self) -> None:
        """Raises psycopg.Error if the lease is lost."""
        self._session.execute("SELECT")

    def admit(self, writer: psycopg.Connection[Any]) -> None:
        # Take the fence first, so that a new holder that arrives after the check always finds it.
        writer.execute("SELECT pg_advisory_lock_shared(%s)", [self._fence])
        holds = f"SELECT EXISTS (SELECT {_HOLDERS} AND pid = %s AND backend_start = %s)"
        if not _query_bool(writer, holds, self._lock, *self._identity):
            raise OperationalError("this watcher no longer holds the cluster's lock")

    def close(self) -> None:
        self._session.close()


def _query_bool(session: psycopg.Connection[Any], query: str, *values: Any) -> bool:
    return bool(session.execute(query, values).fetchall()[0][0])
