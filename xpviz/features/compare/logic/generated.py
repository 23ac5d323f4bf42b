"""The parts of a value that differ between any two trees: names, ids and times."""

import re
from collections.abc import Iterable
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
# The suffix of a generated name: Kubernetes' five random characters, or Crossplane's hash.
_SUFFIX = r"(?:[-_](?:[bcdfghjklmnpqrstvwxz2456789]{5}|[0-9a-f]{12})(?![a-z0-9]))*"


class Normaliser:
    """Replaces one tree's own names and ids with placeholders that are the same for its twin."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """`names` are pairs of a name and its placeholder. If a name repeats, the first wins."""
        self._placeholders: dict[str, str] = {}
        for name, placeholder in names:
            for spelling in (name, name.replace("-", "_")) if name else ():
                self._placeholders.setdefault(spelling, placeholder)
        longest_first = sorted(self._placeholders, key=len, reverse=True)
        any_name = "|".join(map(re.escape, longest_first)) or "(?!)"
        self._names = re.compile(rf"(?<![A-Za-z0-9])({any_name}){_SUFFIX}(?![A-Za-z0-9])")

    def normalised(self, value: Any, replace_ids: bool) -> Any:
        if isinstance(value, dict):
            return {key: self.normalised(item, replace_ids) for key, item in value.items()}
        if isinstance(value, list):
            return [self.normalised(item, replace_ids) for item in value]
        if not isinstance(value, str):
            return value
        value = _TIME.sub("\0", _ID.sub("\0", value) if replace_ids else value)
        return self._names.sub(lambda found: f"\0{self._placeholders[found[1]]}\0", value)
