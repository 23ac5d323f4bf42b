"""Caching helpers. All are bounded, so memory does not grow as objects come and go."""

import re
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

RECENT = 256
"""The size of a cache whose keys may never recur, such as names, times and error messages.

Such a cache helps only while the same object or its siblings are read. A larger one would take
hours to fill, and the process would seem to leak memory until then.
"""


Value = TypeVar("Value")


def shared(value: Value) -> Value:
    """Like `sys.intern`, for any hashable value: return an equal value that was seen recently."""
    first: Value = _first_seen(value)
    return first


@lru_cache(maxsize=4 * RECENT, typed=True)
def _first_seen(value: Any) -> Any:
    return value


# Python 3.12 never frees an interned string. Earlier and later versions do.
intern: Callable[[str], str] = _first_seen if sys.version_info[:2] == (3, 12) else sys.intern


class LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Python calls this only once for each name, because the result becomes an attribute."""
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but compile at first use. A short command needs few of the patterns."""
    return cast(re.Pattern[str], LazyPattern(pattern, flags))
