"""Copying the readable rows of a damaged SQLite file into a new file."""

import math
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

from xpviz.errors import UserError
from xpviz.store.database import damage

BATCH_SIZE = 256
# After a bad page, the copy skips row ids in steps. The step doubles after this many tries.
TRIES_PER_STEP = 200
MAX_ROWID = 2**48


def recover() -> str:
    """Recover the file and return a report. The damaged files are moved aside after the copy."""
    file = damage.sqlite_file()
    new_file = file.with_name(f"recovering-{file.name}")
    backup = file.with_name(time.strftime("damaged-%Y%m%d-%H%M%S"))
    with ExitStack() as stack:
        try:
            for lock in file.parent.glob("*.lock"):
                stack.enter_context(FileLock(lock, timeout=0))
        except Timeout as error:
            raise UserError(f"another xpviz is using {file}. Stop it first.") from error
        try:
            copied, incomplete = _copy(file, new_file)
        except (sqlite3.Error, DatabaseError, OSError) as error:
            _remove(new_file)
            raise UserError(f"{file} is unchanged, because it cannot be copied: {error}") from error
        backup.mkdir()
        for part in _database_files(file):
            part.rename(backup / part.name)
        new_file.rename(file)
    if not copied:
        return f"Nothing in {file} could be read, so xpviz starts empty. It is kept in {backup}."
    lost = f"Some could not be read, in {', '.join(incomplete)}" if incomplete else "None was lost"
    return f"Recovered {copied:,} rows of {file}. {lost}. The damaged file is kept in {backup}."


def _copy(file: Path, new_file: Path) -> tuple[int, list[str]]:
    """How many rows were copied, and the tables that lost some."""
    _remove(new_file)
    with closing(damage.open_readonly()) as old:
        # Without this, SQLite refuses to read any part of a truncated file.
        old.execute("PRAGMA writable_schema = ON")
        _make_tables(new_file, _last_migrations(old))
        with closing(sqlite3.connect(new_file)) as new, new:
            copied, incomplete = 0, []
            for table in sorted(set(damage.tables(new)) - {"django_migrations"}):
                count, whole = _copy_table(old, new, table)
                copied += count
                incomplete += [] if whole else [table]
            _repair(new, incomplete)
    return copied, incomplete


def _last_migrations(old: sqlite3.Connection) -> list[tuple[str, str]]:
    try:
        return old.execute("SELECT app, max(name) FROM django_migrations GROUP BY app").fetchall()
    except sqlite3.DatabaseError:
        return []


def _make_tables(new_file: Path, migrations: list[tuple[str, str]]) -> None:
    """Use the damaged file's schema, because an older xpviz may have written it."""
    connection.close()
    name, connection.settings_dict["NAME"] = connection.settings_dict["NAME"], new_file
    try:
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        executor.migrate([key for key in migrations if key in graph.nodes] or graph.leaf_nodes())
    finally:
        connection.close()
        connection.settings_dict["NAME"] = name


def _copy_table(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> tuple[int, bool]:
    columns = damage.columns(new, table)
    documents = [number for number, name in enumerate(columns) if name in damage.LONG_COLUMNS]
    insert = f'INSERT OR IGNORE INTO "{table}" VALUES ({", ".join("?" * len(columns))})'
    count, whole = 0, True
    for row in _rows(old, table, columns):
        is_intact = row and all(type(row[n]) is str and "\0" not in row[n] for n in documents)
        added = new.execute(insert, row).rowcount if row and is_intact else 0
        count, whole = count + added, whole and bool(added)
    return count, whole


def _rows(old: sqlite3.Connection, table: str, columns: list[str]) -> Iterator[list[Any] | None]:
    """Yield a table's rows, and None for each position that cannot be read."""
    listed = ", ".join(f'"{table}"."{column}"' for column in columns)
    select = f'SELECT rowid, {listed} FROM "{table}" WHERE rowid >= ? ORDER BY rowid LIMIT ?'
    start, limit, tries = 0, BATCH_SIZE, 0
    while start < MAX_ROWID:
        try:
            rows = old.execute(select, [start, limit]).fetchall()
        except sqlite3.DatabaseError:
            if limit == 1:
                start, tries = start + 2 ** (tries // TRIES_PER_STEP), tries + 1
                yield None
            limit = 1
            continue
        if not rows:
            return
        yield from (row for _, *row in rows)
        # A damaged page can give rows in any order.
        start, limit, tries = max(start, rows[-1][0]) + 1, min(2 * limit, BATCH_SIZE), 0


def _repair(new: sqlite3.Connection, incomplete: list[str]) -> None:
    for table, rowid, *_ in new.execute("PRAGMA foreign_key_check").fetchall():
        new.execute(f'DELETE FROM "{table}" WHERE rowid = ?', [rowid])
    # `store_watching` is the table's name in 0.2.0.
    for table in {"store_watching", "store_watchperiod"}.intersection(incomplete):
        # History starts at the first watch period. Add an empty one, so that the older history
        # can still be browsed, as a gap.
        new.execute(
            f"INSERT INTO {table} (cluster, began, ended) "
            "SELECT cluster, min(began), min(began) FROM store_verdict GROUP BY cluster"
        )
    if "store_problemsource" in incomplete:
        # A cause that lost only some of its sources would be shown to too many viewers.
        new.execute("DELETE FROM store_problemsource")
    if {"store_incident", "store_incidentmember"}.intersection(incomplete):
        _match_incidents_to_members(new)
    if "store_verdict" in incomplete and "store_treeperiod" in damage.tables(new):
        _clip_periods_to_verdicts(new)
    if incomplete:
        # The next sync then writes every tree again, and does not record a lost row as a change.
        new.execute("UPDATE store_currenttree SET digest = ''")
        new.execute("UPDATE store_cluster SET as_of = NULL")


def _match_incidents_to_members(new: sqlite3.Connection) -> None:
    """An incident without a row is never listed, and one without members never ends."""
    own = "FROM store_incidentmember m WHERE m.cluster = i.cluster AND m.incident = i.uid"
    for statement in (
        "INSERT INTO store_incident (cluster, uid, problem, began, gaps) "
        "SELECT cluster, incident, max(problem), min(began), '[]' FROM store_incidentmember "
        "WHERE incident NOT IN (SELECT uid FROM store_incident) GROUP BY cluster, incident",
        f"DELETE FROM store_incident AS i WHERE NOT EXISTS (SELECT 1 {own})",
        f"UPDATE store_incident AS i SET ended = (SELECT max(m.ended) {own}) "
        f"WHERE NOT EXISTS (SELECT 1 {own} AND m.ended IS NULL)",
    ):
        new.execute(statement)


def _clip_periods_to_verdicts(new: sqlite3.Connection) -> None:
    """Otherwise the report would count the time of a lost verdict as healthy."""
    known: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    verdicts = "SELECT cluster, root, began, ended FROM store_verdict ORDER BY began, id"
    for cluster, root, began, ended in new.execute(verdicts):
        if (spans := known[cluster, root]) and began <= spans[-1][1]:
            spans[-1][1] = ended or math.inf
        else:
            spans.append([began, ended or math.inf])
    columns = [name for name in damage.columns(new, "store_treeperiod") if name != "id"]
    listed, params = ", ".join(columns), ", ".join(f":{name}" for name in columns)
    periods = new.execute(f"SELECT {listed} FROM store_treeperiod").fetchall()
    new.execute("DELETE FROM store_treeperiod")
    for row in (dict(zip(columns, values, strict=True)) for values in periods):
        first, last = row["began"], row["ended"] or math.inf
        for began, ended in known[row["cluster"], row["root"]]:
            if began < last and first < ended:
                part = row | {"began": max(began, first)}
                part |= {"ended": ended, "deleted": False} if ended < last else {}
                new.execute(f"INSERT INTO store_treeperiod ({listed}) VALUES ({params})", part)
                # Only the first part keeps the time to Ready, so that it counts once.
                row |= {"ready": row["ready"] and 0, "seconds": None}


def _database_files(file: Path) -> list[Path]:
    """The main file comes last. A leftover write-ahead log would damage the new file."""
    parts = (file.with_name(file.name + suffix) for suffix in ("-shm", "-wal", ""))
    return [part for part in parts if part.exists()]


def _remove(file: Path) -> None:
    for part in _database_files(file):
        part.unlink()
