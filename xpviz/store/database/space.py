"""VACUUM for SQLite, which returns free pages to the disk, and ANALYZE."""

import logging
import shutil
import sqlite3
import time
from contextlib import closing

from django.apps import apps
from django.db import connection

from xpviz.store.database import damage

log = logging.getLogger(__name__)

# Do not vacuum for less free space than this, because new rows will soon reuse it.
MIN_FREE_BYTES, MIN_FREE_SHARE = 1 << 20, 0.1
PAGES_PER_STEP = 500
# A full VACUUM blocks the watcher, so a file with more data is vacuumed at the next start.
MAX_BYTES_WHILE_WATCHING = 150 << 20
# Statistics of a smaller table would mislead SQLite once the table has grown.
MIN_ANALYZED_OBJECTS = 1000

_INCREMENTAL = 2


def enable_incremental_vacuum() -> None:
    """This rewrites the file, because SQLite applies a new vacuum mode only in a full VACUUM."""
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA auto_vacuum = {_INCREMENTAL}")
        cursor.execute("VACUUM")


def vacuum(watching: bool = True) -> None:
    """Vacuum the file. Each step is a transaction, so a full disk or a kill loses nothing."""
    if connection.vendor != "sqlite" or connection.is_in_memory_db():  # type: ignore[attr-defined]
        return
    with closing(sqlite3.connect(damage.sqlite_file(), timeout=30, isolation_level=None)) as db:
        size, pages, free, mode = (
            _pragma(db, name)
            for name in ("page_size", "page_count", "freelist_count", "auto_vacuum")
        )
        if mode == _INCREMENTAL and not watching:
            return
        if free * size < MIN_FREE_BYTES or free < pages * MIN_FREE_SHARE:
            return
        try:
            db.execute("PRAGMA synchronous = NORMAL")
            if mode == _INCREMENTAL:
                for _ in range(0, free, PAGES_PER_STEP):
                    started = time.monotonic()
                    # `execute` would free only one page.
                    db.executescript(f"PRAGMA incremental_vacuum({PAGES_PER_STEP})")
                    yield_to_writers(started)
            else:
                _truncate_wal(db)
                if _can_vacuum((pages - free) * size, watching):
                    db.executescript(f"PRAGMA auto_vacuum = {_INCREMENTAL}; VACUUM")
            # The file shrinks only at a checkpoint.
            _truncate_wal(db)
        except sqlite3.OperationalError as error:
            log.warning("Cannot shrink the database for now: %s", error)


def analyze(objects: int, was_empty: bool) -> None:
    """Give the query planner statistics after a first sync."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and was_empty:
            # Until autovacuum analyses a newly filled table, a lookup by key scans the cluster.
            tables = (model._meta.db_table for model in apps.get_app_config("store").get_models())
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
        elif connection.vendor == "sqlite" and objects >= MIN_ANALYZED_OBJECTS:
            # Other connections read the statistics again only when the schema changes.
            cursor.execute("DROP TABLE IF EXISTS sqlite_stat1")
            # A search then reads this table in order, and skips through its kinds and namespaces.
            cursor.execute(f"ANALYZE {apps.get_model('store', 'ResourceIndex')._meta.db_table}")


def yield_to_writers(started: float) -> None:
    """Pause between steps. SQLite does not queue writers: they poll until the lock is free."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        ended = time.monotonic()
        # This blocks no writer, and keeps the write-ahead log from filling a nearly full disk.
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
        time.sleep(max(0, ended + min(ended - started, 0.2) - time.monotonic()))


def _truncate_wal(db: sqlite3.Connection) -> None:
    """TRUNCATE blocks writers while it waits for readers, so run PASSIVE first and wait briefly."""
    db.executescript(
        "PRAGMA wal_checkpoint(PASSIVE); PRAGMA busy_timeout = 500; "
        "PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 30000"
    )


def _can_vacuum(used: int, watching: bool) -> bool:
    if watching and used > MAX_BYTES_WHILE_WATCHING:
        log.info("The database will shrink at the next start. It is too large to rewrite now")
        return False
    # VACUUM needs a temporary copy, and as much space again in the write-ahead log.
    if shutil.disk_usage(damage.sqlite_file().parent).free < 3 * used:
        log.warning("Cannot shrink the database: that needs %d MB of free space", 3 * used >> 20)
        return False
    return True


def _pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])
