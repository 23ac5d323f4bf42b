"""Extracts the messages and errors from a status."""

from itertools import islice
from typing import Any

from xpviz.core.health.keys import ERRORS, MESSAGES, read_key
from xpviz.core.health.vocabulary import words_of
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.words import shortened, word_set

_MAX_FIELDS = 200
_MAX_ERRORS = 3
_MAX_LENGTH = 2000
_NO_ERROR_WORDS = word_set("none null nil false ok no 0 n success")
_TIME = regex(r"\d{4}-\d\d-\d\dT[\d:.+Z-]+")


def errors_in(value: Any) -> str:
    """The first few errors of a field that holds one, a list of them, or a map of them."""
    if isinstance(value, dict) and not _messages(value):
        entries = islice(value.items(), _MAX_FIELDS)
        value = [f"{name}: {message}" for name, error in entries if (message := _error_text(error))]
    items = value[:_MAX_FIELDS] if isinstance(value, list) else [value]
    errors = [message for item in items if (message := _error_text(item))]
    more = f" (and {len(errors) - _MAX_ERRORS} more)" if len(errors) > _MAX_ERRORS else ""
    return "; ".join(errors[:_MAX_ERRORS]) + more


def message_in(values: Manifest, without: str = "") -> str:
    """The message of a map, from any field but the one named."""
    return next(iter(_messages(values, without)), "") or _error_text(values.get("error"))


def _messages(values: Manifest, without: str = "") -> list[str]:
    found = [
        (MESSAGES.index(key.last_word), value)
        for name, value in islice(values.items(), _MAX_FIELDS)
        if isinstance(value, str) and value and name != without
        if (key := read_key(name)).last_word in MESSAGES and key.current
    ]
    return [value for _, value in sorted(found)]


def _error_text(error: Any) -> str:
    if isinstance(error, dict):
        fields = islice(error.items(), 20)
        plain = (f"{name}={value}" for name, value in fields if value and text(value))
        error = ": ".join(_messages(error)[:2]) or ", ".join(plain)
    if not isinstance(error, str) or _means_no_error(error):
        return ""
    return shortened(error, _MAX_LENGTH)


def _means_no_error(error: str) -> bool:
    """As in "none", "no errors" and "N/A". A bare timestamp is the time of a past failure."""
    words = words_of(error)
    if not words or words[-1] == "unspecified" or _TIME.fullmatch(error):
        return True
    return words[0] in _NO_ERROR_WORDS and (len(words) == 1 or words[1] in (*ERRORS, "a"))
