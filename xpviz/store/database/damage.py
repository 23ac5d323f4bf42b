"""Detects a damaged database, as opposed to one that is down or full, and says how to recover."""

import logging
import math
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

log = logging.getLogger(__name__)

# PostgreSQL can be repaired while it runs, so xpviz forgets its damage after this long.
POSTGRESQL_TTL = 60
# Checks of the SQLite file use at most this share of a core, and are this many seconds apart.
CHECK_SHARE, MIN_PAUSE = 0.001, 10

_SQLITE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_POSTGRESQL_CODES = ("XX001", "XX002")
_SQLITE_ADVICE = (
    "Restart xpviz with --recover or XPVIZ_RECOVER=true, "
    "which copies all that can be read and keeps the old file"
)
_POSTGRESQL_ADVICE = (
    "Rebuild its indexes with REINDEX, restore a backup, or give xpviz an empty database"
)
LONG_COLUMNS = frozenset({"data", "manifest", "cause", "fields", "header", "change", "remedy"})

_found = ("", -math.inf)


class Damaged(DatabaseError):
    pass


def reason() -> str:
    """The damage and how to recover from it. Empty if no damage is known."""
    message, until = _found
    return message if time.monotonic() < until else ""


def refuse_writes() -> None:
    """A write to a damaged SQLite file can spread the damage to rows that could be recovered.

    Alerts and logins still write, because people need them to learn about the damage.
    """
    if reason() and connection.vendor == "sqlite":
        raise Damaged(reason())


def note(error: BaseException) -> bool:
    """Remember the damage that an error reports. Return False if it reports none."""
    if sign := reported_by(error):
        _remember(sign)
    return bool(sign) or isinstance(error, Damaged)


def check(seconds: float = threading.TIMEOUT_MAX) -> str:
    """The damage that a check of the SQLite file finds within `seconds`, or an empty string."""
    try:
        # Use a new connection, so that no cached page hides the damage.
        with closing(open_readonly()) as database:
            timer = threading.Timer(seconds, database.interrupt)
            timer.daemon = True
            timer.start()
            try:
                return _find_corruption(database)
            finally:
                timer.cancel()
                timer.join()
    except sqlite3.Error as error:
        return reported_by(error)


def keep_checking(stopping: threading.Event) -> None:
    """Check the file periodically. Otherwise a bad page is found only when a query reads it."""
    file, pause = sqlite_file(), float(MIN_PAUSE)
    while not stopping.wait(pause) and not reason():
        began = time.thread_time()
        is_present = file.exists() and file.stat().st_size
        sign = check() if is_present else "its file has been emptied or deleted"
        if sign:
            _remember(sign)
        pause = max(MIN_PAUSE, (time.thread_time() - began) / CHECK_SHARE)


def explain(sign: str) -> str:
    return f"the database is damaged ({sign}). {recovery_advice()}"


def recovery_advice() -> str:
    return _SQLITE_ADVICE if connection.vendor == "sqlite" else _POSTGRESQL_ADVICE


def adopt(why: str) -> None:
    """Set `reason` without logging it, as when the other process of `xpviz serve` reports it."""
    global _found
    if why and not reason():
        on_sqlite = connection.vendor == "sqlite"
        _found = why, math.inf if on_sqlite else time.monotonic() + POSTGRESQL_TTL


def _remember(sign: str) -> None:
    if not reason():
        adopt(explain(sign))
        log.error(
            "%s: %s.", sqlite_file() if connection.vendor == "sqlite" else "PostgreSQL", reason()
        )


def reported_by(error: BaseException) -> str:
    """The damage that an error reports, or an empty string."""
    cause = error.__cause__ or error
    if getattr(cause, "sqlstate", None) in _POSTGRESQL_CODES:
        return str(cause).partition("\n")[0]
    if getattr(cause, "sqlite_errorcode", 0) & 0xFF in _SQLITE_CODES:
        return str(cause)
    garbled = isinstance(cause, sqlite3.OperationalError) and "decode to UTF-8" in str(cause)
    return "a row is garbled" if garbled else ""


def _find_corruption(database: sqlite3.Connection) -> str:
    (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        return str(verdict).splitlines()[-1]
    # SQLite has no checksums, so its check misses a zeroed page inside a long value.
    for table in tables(database):
        for column in LONG_COLUMNS.intersection(columns(database, table)):
            wiped = f"""SELECT 1 FROM "{table}" WHERE instr(CAST("{column}" AS BLOB), x'00')"""
            if database.execute(wiped).fetchone():
                return f"a row of {table} is garbled"
    return ""


def tables(database: sqlite3.Connection) -> list[str]:
    named = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return [name for (name,) in database.execute(named)]


def columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]


def open_readonly() -> sqlite3.Connection:
    return sqlite3.connect(f"{sqlite_file().absolute().as_uri()}?mode=ro", uri=True)


def sqlite_file() -> Path:
    return Path(str(settings.DATABASES["default"]["NAME"]))
