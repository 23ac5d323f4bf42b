"""The timeline's filters."""

import re
from dataclasses import dataclass
from typing import Any

from django.db.models import Func, Q, TextField
from django.db.models.lookups import IContains, Regex

from xpviz.core.objects.ids import ResourceId

RANGES = {"1h": 3600, "6h": 6 * 3600, "24h": 86400, "7d": 7 * 86400, "30d": 30 * 86400}
# A search covers only the keys of an entry's data that a page shows.
_SEARCHED_KEYS = ("message", "writer", "diff", "fields", "was")


@dataclass(frozen=True)
class TimelineFilter:
    root: ResourceId | None = None
    namespace: str | None = None
    since: float | None = None
    until: float | None = None
    type: str = ""
    text: str = ""
    resource: ResourceId | None = None

    @property
    def can_group(self) -> bool:
        """These filters select only part of a group, so a summary of the group would mislead."""
        return not (self.type or self.text.strip() or self.resource)


def containing(word: str) -> Q:
    """Match the entries whose visible text contains `word`, which must be in lower case."""
    columns = (Func(name, function="") for name in ("rid", "root", "summary", "manager"))
    texts = (*columns, _JsonValues("data"))
    if word.isascii():
        return Q(*(IContains(text, word) for text in texts), _connector=Q.OR)
    # SQLite ignores case only for ASCII letters, and so does PostgreSQL in the C locale.
    pattern = "".join(f"(?:{re.escape(letter)}|{re.escape(letter.upper())})" for letter in word)
    return Q(*(Regex(text, pattern) for text in texts), _connector=Q.OR)


class _JsonValues(Func):
    """The values in an entry's JSON as one text, without its keys and escapes."""

    output_field = TextField()
    template = (
        "(SELECT string_agg(v #>> '{}', ' ') FROM jsonb_path_query(jsonb_build_array("
        + ", ".join(f"%(expressions)s -> '{key}'" for key in _SEARCHED_KEYS)
        + "), 'strict $.**') v WHERE jsonb_typeof(v) NOT IN ('object', 'array'))"
    )

    def as_sqlite(self, compiler: Any, connection: Any, **options: Any) -> Any:
        paths = ", ".join(f"'$.{key}'" for key in _SEARCHED_KEYS)
        template = (
            "(SELECT group_concat(IIF(v.type IN ('true', 'false'), v.type, v.atom), ' ') "
            f"FROM json_tree(json_extract(%(expressions)s, {paths})) v)"
        )
        return self.as_sql(compiler, connection, template=template, **options)
