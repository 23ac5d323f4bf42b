"""The terms of a query, and the values that each one matches."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property
from typing import Any

from xpviz.features.resources.logic.columns import Column
from xpviz.features.resources.logic.values import Cell, amount, measure_of, order_key

ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_PERIOD = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[t ]\d\d:|$)")
_WHOLE = re.compile(r"(-?\d+)(?:\.0)?")
_HOST = re.compile(
    r"(?:s3a?://|gs://|arn:[\w-]+:s3:::)([\w.-]+)(?:/.*)?"
    r"|(?:[\w+:]+://(?:[^/]*@)?)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:[/?].*)?"
)


@dataclass(frozen=True)
class Pattern:
    text: str
    """In lower case."""
    is_glob: bool
    """Each `*` stands for any text."""

    @property
    def substring(self) -> str:
        """A substring of every matching value."""
        if self.is_glob:
            return max(self.text.split("*"), key=len)
        return "" if _has_unit(self.text) else min(self._spellings, key=len)

    def matches(self, value: str) -> bool:
        if self.is_glob:
            return self._expression.match(value) is not None
        if self._is_period:
            return self.truncated(value) == self.text
        return value in self._spellings or (
            _has_unit(self.text) and amount(value) == amount(self.text)
        )

    def truncated(self, value: str) -> str:
        """If the pattern is a day or a month, truncate a timestamp to the same precision."""
        return value[: len(self.text)] if self._is_period and _MOMENT.match(value) else value

    @cached_property
    def _is_period(self) -> bool:
        return _PERIOD.fullmatch(self.text) is not None

    @cached_property
    def _spellings(self) -> tuple[str, ...]:
        """The API server stores a manifest's 2.0 as 2, and a file keeps it."""
        whole = _WHOLE.fullmatch(self.text)
        return (whole[1], f"{whole[1]}.0") if whole else (self.text,)

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        return re.compile(translate(re.sub(r"[?[]", r"[\g<0>]", self.text)))


def _has_unit(text: str) -> bool:
    return text.endswith("i") and amount(text) is not None


@dataclass(frozen=True)
class Predicate:
    """A qualifier such as `kind:Instance`, or a comparison such as `region=us-east-1`."""

    column: Column
    operator: str
    patterns: tuple[Pattern, ...]
    negated: bool

    def matches(self, cell: Cell) -> bool:
        values = [value.casefold() for value in cell.values + cell.others]
        if self.is_ordering:
            found = any(self._in_order(value, cell.decimal) for value in values)
        else:
            found = any(pattern.matches(value) for pattern in self.patterns for value in values)
            if self.operator == "!=":
                found = bool(values) and not found
        return found != self.negated

    @property
    def is_presence(self) -> bool:
        """True for a term such as `tags=*`, which also matches a field with nested fields."""
        anything = Pattern("*", is_glob=True) in self.patterns
        return anything and self.operator == "=" and not self.column.built_in

    @property
    def substrings(self) -> list[str]:
        """Every matching object contains one of these. Empty if there is no such guarantee."""
        substrings = [pattern.substring for pattern in self.patterns]
        return substrings if self.operator == "=" and not self.negated and all(substrings) else []

    @property
    def is_ordering(self) -> bool:
        return self.operator in ORDERINGS

    def is_comparable(self, cell: Cell) -> bool:
        """False if the limit is a number and every value is a word, or the reverse."""
        keys = (self._keys(value.casefold(), cell.decimal) for value in cell.values + cell.others)
        return any(own[0] == other[0] for own, other in keys)

    def _in_order(self, value: str, decimal: bool) -> bool:
        own, other = self._keys(value, decimal)
        return own[0] == other[0] and ORDERINGS[self.operator](own, other)

    def _keys(self, value: str, decimal: bool) -> tuple[tuple[int, Any], tuple[int, Any]]:
        limit = self.patterns[0]
        measure = measure_of(self.column.key, value, limit.text, decimal=decimal)
        return order_key(limit.truncated(value), measure), order_key(limit.text, measure)


@dataclass(frozen=True)
class Word:
    text: str
    """In lower case."""
    negated: bool = False
    everywhere: bool = False
    """Search all values, and not only names and errors."""
    in_events: bool = False
    """Also search Warning events."""

    @classmethod
    def of(cls, typed: str, negated: bool = False, quoted: bool = False) -> "Word":
        # Pasted text often includes the punctuation around it.
        text = typed if quoted else typed.strip("\"'`,;()<>").rstrip(".:/") or typed
        like_an_id = len(text) > 5 and re.search(r"[0-9:./@_]|^[A-Z]+$", text)
        like_a_code = re.fullmatch(r"[A-Z][A-Za-z0-9]+[._A-Z][\w.]+", text[:100])
        return cls(
            text.casefold(), negated, quoted or bool(like_an_id), quoted or bool(like_a_code)
        )

    @property
    def parts(self) -> list[str]:
        """A slash separates names, so `team-a/db` is a namespace and a name."""
        return list(filter(None, self.text.split("/")))[:10] or [self.text]

    @property
    def host(self) -> str:
        """The host or the bucket in an address, which a provider often reports by itself."""
        found = _HOST.fullmatch(self.text)
        return found[1] or found[2] if found and ":" in self.text else ""
