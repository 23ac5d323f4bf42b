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
    wild: bool
    """Each `*` stands for any text."""

    @property
    def piece(self) -> str:
        """Text that every value that matches contains."""
        if self.wild:
            return max(self.text.split("*"), key=len)
        return "" if _has_unit(self.text) else min(self._spellings, key=len)

    def matches(self, value: str) -> bool:
        if self.wild:
            return self._expression.match(value) is not None
        if self._is_period:
            return self.as_precise(value) == self.text
        return value in self._spellings or (
            _has_unit(self.text) and amount(value) == amount(self.text)
        )

    def as_precise(self, value: str) -> str:
        """When it is compared with a day or a month, a time is cut to its day or month."""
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
class Test:
    """A qualifier such as `kind:Instance`, or a comparison such as `region=us-east-1`."""

    column: Column
    operator: str
    patterns: tuple[Pattern, ...]
    negated: bool

    def holds(self, cell: Cell) -> bool:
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
        """As `tags=*`, which also holds for a field that has other fields in it."""
        anything = Pattern("*", wild=True) in self.patterns
        return anything and self.operator == "=" and not self.column.built_in

    @property
    def pieces(self) -> list[str]:
        """One of these is in each object that matches. Empty if that cannot be said."""
        pieces = [pattern.piece for pattern in self.patterns]
        return pieces if self.operator == "=" and not self.negated and all(pieces) else []

    @property
    def is_ordering(self) -> bool:
        return self.operator in ORDERINGS

    def can_order(self, cell: Cell) -> bool:
        """False if the limit is a number and every value is a word, or the reverse."""
        keys = (self._keys(value.casefold(), cell.decimal) for value in cell.values + cell.others)
        return any(own[0] == other[0] for own, other in keys)

    def _in_order(self, value: str, decimal: bool) -> bool:
        own, other = self._keys(value, decimal)
        return own[0] == other[0] and ORDERINGS[self.operator](own, other)

    def _keys(self, value: str, decimal: bool) -> tuple[tuple[int, Any], tuple[int, Any]]:
        limit = self.patterns[0]
        measure = measure_of(self.column.key, value, limit.text, decimal=decimal)
        return order_key(limit.as_precise(value), measure), order_key(limit.text, measure)


@dataclass(frozen=True)
class Word:
    text: str
    """In lower case."""
    negated: bool = False
    everywhere: bool = False
    """It is looked for in all values, and not only in names and errors."""
    in_events: bool = False
    """It is also looked for in Warning events."""

    @classmethod
    def of(cls, typed: str, negated: bool = False, quoted: bool = False) -> "Word":
        # Pasted text often brings the punctuation around it.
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
