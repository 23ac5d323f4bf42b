"""Whether a value is a literal, or a placeholder such as a variable or a template action."""

import re
from collections.abc import Callable

from xpviz.core.objects.caching import regex

Mask = Callable[[str], str]

MASK = regex(r"<redacted:[0-9a-f]{8}>")
MASK_WITHOUT_DIGEST = "<redacted>"

QUOTED = (
    r"\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z)"
    r"|\\\"[^\"\n]*?\\\"|\"(?>(?:[^\"\\\n]|\\.)*)\"|'[^'\n]*+'"
)

_QUOTES = ('"""', "'''", '\\"', '"', "'")
_SWITCH = regex(
    r"true|false|yes|no|on|off|null|nil|none|~|enabled|disabled|required|optional|n/a|\d{1,3}"
    r"|string|integer|number|boolean|object|array",
    re.IGNORECASE,
)
_VARIABLE = regex(
    r"\$[{(][A-Za-z_][\w.]*+[})]|\$[A-Z_]++|\$[A-Z]++(?>(?:_[A-Z\d]++)+)|%[sv]|\*{3,}+"
    r"|\$(?=[a-z_]*(?:_|pass|pw|token|secret|key))[a-z_]++"
)
_REMARK = regex(
    r"[A-Za-z]+(?:ed|ing|tion|ment)|mismatch|policy|invalid|incorrect|empty|EOF|\w++://.*+"
)
_ACTIONS = regex(r"(?>(?:\{\{[^{}\"'`]*+\}\}[\s:]*+)+)")
# The quoted arguments of these template functions are names and tests, not values.
_LOOKUP = regex(
    r"\b(?:index|get\w{0,30}|hasKey|include|eq|ne)(?: [$.][\w.$]{0,200}+)?"
    r"(?>(?: \"[\w./-]{0,99}\")+)"
    r"|\bprintf \"(?=[a-z.-]*%)[%a-z.-]{1,99}+\"|\brequired \"[^\"]{1,200}+\""
)


def is_literal(value: str) -> bool:
    """False for a switch, a variable, or template actions with no text of their own."""
    if value.startswith("{{"):
        return _ACTIONS.fullmatch(_LOOKUP.sub("", value)) is None
    return not _SWITCH.fullmatch(value) and not _VARIABLE.fullmatch(value)


def is_remark(word: str) -> bool:
    """Whether a word describes a password, as `expired` does, and so is not the password."""
    return _REMARK.fullmatch(word) is not None


def mask_literal(literal: str, mask: Mask) -> str:
    """Mask a value and keep its quotes, so that the text around it still parses."""
    quote = _opening_quote(literal)
    inner = literal[len(quote) :]
    closing = quote if inner.endswith(quote) else ""
    return quote + mask(inner.removesuffix(closing)) + closing


def unquoted(literal: str) -> str:
    quote = _opening_quote(literal)
    return literal.removeprefix(quote).removesuffix(quote)


def _opening_quote(literal: str) -> str:
    return next((mark for mark in _QUOTES if literal.startswith(mark)), "")
