"""The parts of a value that differ between any two trees: names, ids and times."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from xpviz.core.objects.caching import regex

_TIME = regex(r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*(?:Z|[+-]\d\d:?\d\d)?")
# Images, snapshots and AWS's own policies also have ids, but a person chooses those.
_ID = regex(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\barn:[\w-]+:[\w-]+:[\w-]*:\d{12}:[^\s\"',]*"
    r"|(?<![\w:.-])(?!ami-|snap-)[a-z]{1,8}(?:-[a-z]{2,7})?-(?:0[0-9a-f]{16}|[0-9a-f]{17})\b"
    r"|\b(?:vpc|subnet|sg|igw|rtb|acl|eni|vol|i)-[0-9a-f]{8}\b",
    re.IGNORECASE,
)
# After an own name: Kubernetes' five random characters, or Crossplane's hash.
_SUFFIX = r"(?:[-_](?:[bcdfghjklmnpqrstvwxz2456789]{5}|[0-9a-f]{12})(?![a-z0-9]))*"


class Normaliser:
    """Replaces one tree's own names and ids with marks that are the same for its twin."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """Each name comes with its mark. The first mark of a name is used."""
        marks: dict[str, str] = {}
        for name, mark in names:
            for spelling in (name, name.replace("-", "_")) if name else ():
                marks.setdefault(spelling, mark)
        self._marks: Mapping[str, str] = marks
        longest_first = "|".join(map(re.escape, sorted(marks, key=len, reverse=True))) or "(?!)"
        self._own = re.compile(rf"(?<![A-Za-z0-9])({longest_first}){_SUFFIX}(?![A-Za-z0-9])")

    def normalised(self, value: Any, ids_too: bool) -> Any:
        if isinstance(value, dict):
            return {key: self.normalised(item, ids_too) for key, item in value.items()}
        if isinstance(value, list):
            return [self.normalised(item, ids_too) for item in value]
        if not isinstance(value, str):
            return value
        value = _TIME.sub("\0", _ID.sub("\0", value) if ids_too else value)
        return self._own.sub(lambda found: f"\0{self._marks[found[1]]}\0", value)
