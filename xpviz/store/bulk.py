"""The watcher's SQL. The ORM takes ten times as long to build a query as SQLite takes to run it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, repeat
from typing import Any, TypeVar

import orjson
from django.db import models
from django.db.backends.utils import CursorWrapper
from django.db.models.expressions import RawSQL

from xpviz.core.objects.ids import bounded
from xpviz.store.models.fields import as_column, decoder
from xpviz.store.models.rows import Row, kind_and_namespace

Item = TypeVar("Item")
Values = dict[str, Any]

# Rows for each INSERT. sqlite3 releases the GIL for each statement, and must then wait for the
# thread that reads the source.
BATCH_SIZE = 32
# PostgreSQL refuses an index row of over 2,700 bytes. Every id is shorter than this limit.
MAX_INDEXED_LENGTH = 1700


def chunks(items: Iterable[Item], size: int = 400) -> Iterator[list[Item]]:
    """By default, each chunk is small enough for one `IN (…)`."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def in_key_order(
    rows: models.QuerySet[Any], *columns: str, size: int = 400
) -> Iterator[list[tuple[Any, ...]]]:
    """Yield chunks of each row's primary key and `columns`, with one short query for each chunk."""
    ordered, last = rows.order_by("pk").values_list("pk", *columns), 0
    while chunk := list(ordered.filter(pk__gt=last)[:size]):
        yield chunk
        last = chunk[-1][0]


def with_keys(keys: Iterable[int]) -> models.Q:
    """A filter by primary key. The keys are inlined, because a query has a limit on parameters."""
    listed = ",".join(str(int(key)) for key in keys)
    return models.Q(pk__in=RawSQL(listed, ()) if listed else [])


def repeated(part: str, times: int) -> str:
    return ", ".join([part] * times)


def quoted(columns: Iterable[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


class Table:
    """One cluster's rows of a model. Every method finds rows by key, and never scans the table."""

    def __init__(self, model: type[Row], cluster: str, cursor: CursorWrapper) -> None:
        self._cursor = cursor
        self._cluster = cluster
        self._name = f'"{model._meta.db_table}"'
        self._id_columns = model.id_columns
        self._json, self._indexed = _json_columns(model), _indexed_text_columns(model)

    def find(self, key: str, values: Iterable[object], *columns: str, **equal: Any) -> list[Values]:
        """The `id`, `key` and `columns` of each row whose `key` is `str()` of one of `values`."""
        where, params = self._where(equal)
        match, rows = f'"{key}" = asked.column1', []
        for chunk in chunks(dict.fromkeys(map(str, values))):
            # With `IN`, SQLite often scans the cluster's rows. `CROSS JOIN` forces lookups by key.
            asked = f"(VALUES {repeated('(%s)', len(chunk))}) AS asked"
            source = f"{asked} CROSS JOIN {self._name} WHERE {match} AND {where}"
            rows += self._select(("id", key, *columns), source, [*chunk, *params])
        return rows

    def exists(self, **equal: Any) -> bool:
        """The `equal` columns must be in an index."""
        where, params = self._where(equal)
        return bool(self._select(("cluster",), f"{self._name} WHERE {where} LIMIT 1", params))

    def newest(self, order: str, most: int, *columns: str, **equal: Any) -> list[Values]:
        """The last rows by `order`. An index must have the `equal` columns and then `order`."""
        where, params = self._where(equal)
        source = f'{self._name} WHERE {where} ORDER BY "{order}" DESC LIMIT {most}'
        return self._select(("id", *columns), source, params)

    def insert(self, rows: Sequence[Values], replacing: Sequence[str] = ()) -> None:
        """Add rows, which must all have the same keys.

        A row overwrites a stored row that has the same values in the `replacing` columns.
        """
        if not rows:
            return
        columns = self._encode(rows)
        start = f"INSERT INTO {self._name} (cluster, {quoted(columns)}) VALUES"
        updates = ", ".join(f'"{column}" = excluded."{column}"' for column in columns)
        end = f"ON CONFLICT (cluster, {quoted(replacing)}) DO UPDATE SET {updates}"
        placeholders, upsert = f"(%s{', %s' * len(columns)})", end if replacing else ""
        values = list(zip(repeat(self._cluster), *columns.values()))
        # Use only two statement sizes, because sqlite3 caches each statement with its last values.
        whole = len(rows) - len(rows) % BATCH_SIZE
        for size, part in ((BATCH_SIZE, values[:whole]), (1, values[whole:])):
            if part:
                flat = [list(chain.from_iterable(chunk)) for chunk in chunks(part, size)]
                self._cursor.executemany(f"{start} {repeated(placeholders, size)} {upsert}", flat)

    def update(self, rows: Iterable[Values], **values: Any) -> int:
        """Change rows from `find`, and return how many of them still existed.

        A new id must have the same kind and namespace as the old one.
        """
        changes = ", ".join(f'"{column}" = %s' for column in values)
        values |= {name: _json_text(values[name]) for name in self._json.keys() & values}
        return sum(
            self._run(f"UPDATE {self._name} SET {changes} {where}", [*values.values(), *ids])
            for where, ids in _where_id_in(rows)
        )

    def delete(self, rows: Iterable[Values], by: str = "id") -> None:
        """Delete rows from `find`. With `by`, delete the rows whose foreign key points to them."""
        for where, ids in _where_id_in(rows, by):
            self._run(f"DELETE FROM {self._name} {where}", ids)

    def _where(self, equal: Values) -> tuple[str, list[Any]]:
        where = "cluster = %s" + "".join(
            f' AND "{name}" {"IS NULL" if value is None else "= %s"}'
            for name, value in equal.items()
        )
        return where, [self._cluster, *(value for value in equal.values() if value is not None)]

    def _encode(self, rows: Sequence[Values]) -> dict[str, Sequence[Any]]:
        """The values of each column, including the kinds and namespaces that access depends on."""
        columns: dict[str, Sequence[Any]] = {name: [row[name] for row in rows] for name in rows[0]}
        for id, (kind, namespace) in self._id_columns.items():
            parts = map(kind_and_namespace, columns[id])
            columns[kind], columns[namespace] = zip(*parts, strict=True)
        for name in self._json.keys() & columns:
            columns[name] = list(map(_json_text, columns[name]))
        for name in self._indexed.intersection(columns):
            if max(map(len, columns[name])) > MAX_INDEXED_LENGTH // 4:
                columns[name] = [bounded(value, MAX_INDEXED_LENGTH) for value in columns[name]]
        return columns

    def _run(self, statement: str, values: Sequence[Any]) -> int:
        self._cursor.execute(statement, values)
        return int(self._cursor.rowcount)

    def _select(self, columns: Sequence[str], source: str, values: Sequence[Any]) -> list[Values]:
        self._run(f"SELECT {quoted(columns)} FROM {source}", values)
        rows = [dict(zip(columns, row, strict=True)) for row in self._cursor.fetchall()]
        for column in self._json.keys() & columns:
            decode = self._json[column]
            for row in rows:
                row[column] = decode(row[column])
        return rows


def _json_text(value: object) -> str:
    return orjson.dumps(as_column(value)).decode()


@cache
def _json_columns(model: type[Row]) -> dict[str, Callable[[str], Any]]:
    """For each JSON column, the function that reads it."""
    names = (field.name for field in model._meta.fields if isinstance(field, models.JSONField))
    return {name: decoder(model, name) for name in names}


@cache
def _indexed_text_columns(model: type[Row]) -> set[str]:
    unique = [each for each in model._meta.constraints if isinstance(each, models.UniqueConstraint)]
    indexed = {name for index in model._meta.indexes for name in index.fields}
    indexed.update(*(constraint.fields for constraint in unique))
    return {f.name for f in model._meta.fields if isinstance(f, models.TextField)} & indexed


def _where_id_in(rows: Iterable[Values], column: str = "id") -> Iterator[tuple[str, list[int]]]:
    for ids in chunks(row["id"] for row in rows):
        yield f'WHERE "{column}" IN ({repeated("%s", len(ids))})', ids
