"""An object's values in one column, and how values are ordered."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from xpviz.core.fields.spelling import milliseconds, quantity
from xpviz.core.objects.fields import format_time, parse_time

Measure = Callable[[str], Decimal | None]

_DIGITS = re.compile(r"0*([0-9]+)")
# 13 and 13.0 are one version.
_ZEROS = re.compile(r"(?<=[0-9])(?:\.0){1,3}$")
_PLAIN = re.compile(r"[1-9][0-9]*\.[0-9]+")
_WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\dt[\d:.]+[+-]\d\d:?\d\d")
_PREFIXED = re.compile(r"v[0-9]")
# Fields in which text such as "1.25" is a number and not a version.
_AMOUNT = re.compile(r"cpu|memory|price|cost|ratio\b|percent|capacity|weight|threshold|amount")
_BYTES = re.compile(r"memory|storage|size|disk|bytes|capacity")


class Cell(NamedTuple):
    values: tuple[str, ...] = ()
    """What is shown, counted and sorted. For a field, what is observed if anything is."""
    others: tuple[str, ...] = ()
    """What also matches: a wanted value that differs, or another spelling."""
    decimal: bool = False
    """The manifest has a number with a fraction here."""
    redacted: bool = False
    """The field also has a redacted value, which is in neither `values` nor `others`."""


def measure_of(field: str, *values: str, decimal: bool = False) -> Measure | None:
    """The function that converts these values to numbers. None for versions, where 1.5 < 1.25."""
    if "version" in field:
        return None
    unusual = [value for value in values if not value.isdecimal() and not _PLAIN.fullmatch(value)]
    # Next to 30s, 5m means minutes. Alone it could be a quantity, which sorts in the same way.
    if any(amount(value) is None and milliseconds(value) is not None for value in unusual):
        return milliseconds
    if decimal or _AMOUNT.search(field) or any(amount(value) is not None for value in unusual):
        return partial(amount, field=field)
    return None


def amount(value: str, field: str = "memory") -> Decimal | None:
    """A number or a Kubernetes quantity, in lower case. The field says if `m` is milli or mega."""
    unit = value.lstrip("+-.0123456789")
    small = unit in ("n", "u", "k") or (unit == "m" and not _BYTES.search(field))
    suffix = unit if small else unit.removesuffix("b").capitalize()
    return quantity(value.removesuffix(unit) + suffix) if len(value) < 40 else None


def order_key(value: str, measure: Measure | None = None) -> tuple[int, Any]:
    """Only two keys with the same first item can be compared meaningfully."""
    if measure and (number := measure(value)) is not None:
        return 0, number
    if _WITH_OFFSET.fullmatch(value):
        value = (format_time(parse_time(value.upper())) or value).lower()
    text = _ZEROS.sub("", value[1:] if _PREFIXED.match(value) else value)
    return 1 if text[:1].isdecimal() else 2, _DIGITS.sub(_with_length, text)


def _with_length(number: re.Match[str]) -> str:
    """Prefix a number with its length, so that 10 sorts after 9 as text."""
    return f"{len(number[1]):04}{number[1]}"
