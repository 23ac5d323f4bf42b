"""Reading many small rows while a watcher is busy."""

from typing import Any

import orjson
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet


def at_once(rows: QuerySet[Any, Any], width: int) -> list[list[Any]]:
    """The rows of a `values_list` of text and integers, in no order.

    sqlite3 gives up the interpreter for each row, and a watcher then keeps it for milliseconds.
    """
    if connection.vendor != "sqlite":
        return list(map(list, rows))
    try:
        query, values = rows.query.sql_with_params()
    except EmptyResultSet:
        return []
    columns = ", ".join(f"c{number}" for number in range(width))
    with connection.cursor() as cursor:
        gather = f"SELECT json_group_array(json_array({columns})) FROM found"
        cursor.execute(f"WITH found({columns}) AS ({query}) {gather}", values)
        return list(orjson.loads(cursor.fetchone()[0]))
