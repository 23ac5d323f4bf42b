"""A query, with how its answer is to be shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from xpviz.features.resources.logic.columns import MOST_COLUMNS, Column, column, columns
from xpviz.features.resources.logic.query import Query


@dataclass(frozen=True)
class Question:
    query: Query
    columns: Sequence[Column] = ()
    sort: Column | None = None
    descending: bool = False
    count_by: Column | None = None

    @classmethod
    def of(cls, query: Query, listed: str, sort: str, count_by: str) -> "Question":
        """With no columns listed, it shows the fields that the query tests. Raises `BadColumn`."""
        sort, count_by = sort.strip(), count_by.strip()
        return cls(
            query,
            columns(listed) if listed else query.fields[:MOST_COLUMNS],
            column(sort.removeprefix("-")) if sort else None,
            sort.startswith("-"),
            column(count_by) if count_by else None,
        )

    @property
    def fields(self) -> list[Column]:
        """Each field of the manifest that it names."""
        named = filter(None, (*self.query.fields, *self.columns, self.sort, self.count_by))
        return list({each.name: each for each in named if not each.built_in}.values())
