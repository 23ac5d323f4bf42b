"""Hiding known secret values. Providers quote rejected values in errors, without their keys."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

import orjson

from xpviz.core.objects.caching import regex
from xpviz.core.redaction import randomness
from xpviz.core.redaction.keys import Meaning, is_credential, meaning_of
from xpviz.core.redaction.literals import MASK

# A shorter value is too likely to be an ordinary word as well.
MIN_SECRET_LENGTH = 6
# For a longer value, each of its words is searched for.
MAX_SECRET_LENGTH = 512
# For up to this many values, searching for each is faster than using the index.
_MAX_WITHOUT_INDEX = 40

_HOST = regex(r"[a-z0-9-]++(?>(?:\.[a-z0-9-]++)+)(?::\d++)?")
_NAME_PART = regex(r"[\w-]|\.\w")
_PROSE = ("message", "note", "error", "reason", "description")


def spellings(value: str) -> Iterator[str]:
    """Yield the forms in which a value may be quoted: plain, escaped, in a URL or in base64."""
    value = value.strip()
    if "\n" in value or len(value) > MAX_SECRET_LENGTH:
        yield from (
            word
            for word in value.split()
            if len(word) <= MAX_SECRET_LENGTH and randomness.is_random(word)
        )
    elif len(value) >= MIN_SECRET_LENGTH and not MASK.search(value) and not _is_vocabulary(value):
        data = value.encode(errors="replace")
        yield value
        yield orjson.dumps(data.decode()).decode()[1:-1]
        yield quote(data, safe="")
        yield base64.b64encode(data).decode()


def is_shared(value: str) -> bool:
    """Whether to hide the value in other objects too. A host name is left visible there."""
    return not _HOST.fullmatch(value)


def _is_vocabulary(value: str) -> bool:
    """If a password is `password`, that word must still be visible in messages."""
    return value.isalpha() and is_credential(value) and len(value) <= len("credentials")


class KnownSecrets:
    """Values that were hidden, each with its mask."""

    def __init__(self, masks: Mapping[str, str] | None = None) -> None:
        self.masks: dict[str, str] = {}
        self._lengths: dict[str, set[int]] = {}
        """The lengths of the values, by their first `MIN_SECRET_LENGTH` characters."""
        self.add(masks or {})

    def __bool__(self) -> bool:
        return bool(self.masks)

    def add(self, masks: Mapping[str, str]) -> bool:
        """Add values, and return whether any of them was new."""
        new = [
            value for value in masks if value not in self.masks and len(value) >= MIN_SECRET_LENGTH
        ]
        for value in new:
            self.masks[value] = masks[value]
            self._lengths.setdefault(value[:MIN_SECRET_LENGTH], set()).add(len(value))
        return bool(new)

    def occur_in(self, text: str) -> bool:
        return next(self._matches(text), None) is not None

    def hide(self, text: str, in_prose: bool = True) -> str:
        """A value that is a word or a name is hidden only in prose, and only as a whole word."""
        if not self.occur_in(text):
            return text
        masked = {at for mask in MASK.finditer(text) for at in range(*mask.span())}
        pieces, done = [], 0
        for start, value in self._matches(text):
            end = start + len(value)
            if start < done or start in masked or end - 1 in masked:
                continue
            if randomness.is_unusual(value) or (in_prose and _stands_alone(text, start, end)):
                pieces += [text[done:start], self.masks[value]]
                done = end
        return "".join([*pieces, text[done:]])

    def hide_in(self, value: Any, key: str = "") -> Any:
        """Hide the values in a section of a manifest, except in its names and ids."""
        if isinstance(value, dict):
            return {name: self.hide_in(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.hide_in(inner, key) for inner in value]
        if not isinstance(value, str) or meaning_of(key) is Meaning.IDENTIFIER:
            return value
        return self.hide(value, in_prose=key.lower().endswith(_PROSE))

    def _matches(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield matches in order. The longest comes first, in case it contains a shorter one."""
        if len(self.masks) <= _MAX_WITHOUT_INDEX and not any(map(text.__contains__, self.masks)):
            return
        for start in range(len(text) - MIN_SECRET_LENGTH + 1):
            if lengths := self._lengths.get(text[start : start + MIN_SECRET_LENGTH]):
                for length in sorted(lengths, reverse=True):
                    if (value := text[start : start + length]) in self.masks:
                        yield start, value


def hide_all(secrets: Iterable[KnownSecrets], text: str) -> str:
    for each in secrets:
        text = each.hide(text)
    return text


def _stands_alone(text: str, start: int, end: int) -> bool:
    joined = _NAME_PART.match(text, end) or (start and _NAME_PART.match(text, start - 1))
    # A Secret's name is hidden under the key `secret`, but a "not found" error must show it.
    return not joined and not text.startswith('" not found', end)


def equal_ignoring_masks(old: str, new: str) -> bool:
    """Whether two texts could be the same text with different parts hidden."""
    if old == new:
        return True
    if not (MASK.search(old) or MASK.search(new)):
        return False
    return _matches_parts(MASK.split(old), new) or _matches_parts(MASK.split(new), old)


def _matches_parts(parts: list[str], text: str) -> bool:
    if len(parts) == 1 or not (text.startswith(parts[0]) and text.endswith(parts[-1])):
        return False
    at = len(parts[0])
    for part in parts[1:-1]:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return at <= len(text) - len(parts[-1])
