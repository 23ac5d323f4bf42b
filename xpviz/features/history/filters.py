"""The timeline's filters."""

import re
from dataclasses import dataclass
from typing import Any

from django.db.models import Func, Q, TextField
from django.db.models.lookups import IContains, Regex

from xpviz.core.objects.ids import ResourceId

RANGES = {"1h": 3600, "6h": 6 * 3600, "24h": 86400, "7d": 7 * 86400, "30d": 30 * 86400}
# The parts of an entry's data that a page shows.
_SHOWN = ("message", "writer", "diff", "fields", "was")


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
    def can_fold(self) -> bool:
        """These filters pick some entries of a fold, and a headline of those would mislead."""
        return not (self.type or self.text.strip() or self.resource)


def having(word: str) -> Q:
    """Entries that show a word, which is in lower case."""
    columns = (Func(name, function="") for name in ("rid", "root", "summary", "manager"))
    texts = (*columns, _ShownValues("data"))
    if word.isascii():
        return Q(*(IContains(text, word) for text in texts), _connector=Q.OR)
    # SQLite knows the case of ASCII letters only, and so does PostgreSQL in the C locale.
    pattern = "".join(f"(?:{re.escape(letter)}|{re.escape(letter.upper())})" for letter in word)
    return Q(*(Regex(text, pattern) for text in texts), _connector=Q.OR)


class _ShownValues(Func):
    """The values in an entry's JSON as one text, without its keys and escapes."""

    output_field = TextField()
    template = (
        "(SELECT string_agg(v #>> '{}', ' ') FROM jsonb_path_query(jsonb_build_array("
        + ", ".join(f"%(expressions)s -> '{key}'" for key in _SHOWN)
        + "), 'strict $.**') v WHERE jsonb_typeof(v) NOT IN ('object', 'array'))"
    )

    def as_sqlite(self, compiler: Any, connection: Any, **options: Any) -> Any:
        paths = ", ".join(f"'$.{key}'" for key in _SHOWN)
        template = (
            "(SELECT group_concat(IIF(v.type IN ('true', 'false'), v.type, v.atom), ' ') "
            f"FROM json_tree(json_extract(%(expressions)s, {paths})) v)"
        )
        return self.as_sql(compiler, connection, template=template, **options)
