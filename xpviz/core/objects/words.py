"""Helpers for sentences, and for comparing messages."""

import re
from collections.abc import Sequence

from xpviz.core.objects.caching import regex

MINUTE, HOUR, DAY = 60, 3600, 86_400

_UNITS = ((MINUTE, 1, "s"), (HOUR, MINUTE, "min"), (2 * DAY, HOUR, "h"))


def duration(seconds: float) -> str:
    seconds = max(seconds, 0)
    for below, size, unit in _UNITS:
        if seconds < below:
            return f"{int(seconds // size)} {unit}"
    return f"{int(seconds // DAY)} days"


def fine_duration(seconds: float) -> str:
    """Like `duration`, for times that are compared. It rounds, and uses minutes up to 3 hours."""
    seconds = max(seconds, 0)
    if seconds < 90:
        return f"{round(seconds)} s"
    if seconds < 3 * HOUR:
        return f"{round(seconds / 60)} min"
    return f"{round(seconds / HOUR)} h" if seconds < 2 * DAY else duration(seconds)


def so_far(seconds: float) -> str:
    """Like `fine_duration`, but it counts only whole minutes, as other ages on a page do."""
    return fine_duration(seconds if seconds < 120 else seconds // 60 * 60)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[str], most: int = 3) -> str:
    """`a`, `a and b`, `a, b and c`, `a, b, c and 4 more`."""
    shown = [*items[:most], f"{len(items) - most} more"] if len(items) > most else list(items)
    return " and ".join([", ".join(shown[:-1]), shown[-1]] if len(shown) > 1 else shown)


def shortened(value: str, most: int) -> str:
    return value if len(value) <= most else value[: most - 1].rstrip() + "…"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_VOLATILE = regex(
    r"(?:request|correlation|trace|activity|operation|host|tracking)[ _-]?id"
    r"\"?[:=]? ?\"?[\w/+=.-]{6,}"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*(?:Z|[+-]\d\d:?\d\d)?"
    r"|(?<=\d):\d{5}(?=->)"
    r"|(?<=authorization failure message: )[\w-]+",
    re.IGNORECASE,
)


HTTP_STATUS = r"(?i:status ?code|status|error|code|http)[:= ]{1,2}[45]\d\d\b"
_NUMBERED = regex(
    rf"({HTTP_STATUS})"
    r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b"
    r"|(?<![0-9a-f:])[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){3,7}"
    r"|(?<![A-Za-z0-9+/=_-])[A-Za-z+/=_-]*+\d[A-Za-z0-9+/=_-]*+(?>(?:[.:]\d++[a-zµ]*+)*)"
)


def without_numbers(message: str) -> str:
    """Remove dates and each word that has a digit from a message, but keep an HTTP status."""
    return _NUMBERED.sub(lambda found: found[1] or "…", without_volatile_parts(message))


def without_volatile_parts(message: str) -> str:
    """Remove the parts of a message that change on every retry: request ids, times and ports."""
    return _VOLATILE.sub("…", message) if message else message
