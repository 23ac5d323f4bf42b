"""Fitting text into a box, which SVG does not do."""

from bisect import bisect_right
from functools import lru_cache
from unicodedata import east_asian_width


def text_width(text: str, size: float) -> float:
    """An estimate for the usual sans-serif fonts: the server cannot measure the browser's."""
    return sum(map(_letter_width, text)) * size


@lru_cache(maxsize=1024)
def _letter_width(letter: str) -> float:
    if letter in "iljI.,:;/|!'· ":
        return 0.29
    if letter in "ftr-()":
        return 0.39
    if letter in "mwMW" or not letter.isascii():
        return 1.0 if east_asian_width(letter) in "WF" else 0.86
    return 0.67 if letter.isupper() else 0.59


def fitted(text: str, size: float, room: float, keep_end: bool = True) -> str:
    """Shortened in the middle: generated names differ only at the end."""
    if len(text) < 200 and text_width(text, size) <= room + 0.01:
        return text

    def keeping(letters: int) -> str:
        tail = min(letters // 2, 12) if keep_end else 0
        return f"{text[: letters - tail]}…{text[len(text) - tail :]}"

    lengths = range(2, min(len(text), 70))
    fitting = bisect_right(lengths, room, key=lambda letters: text_width(keeping(letters), size))
    return keeping(lengths[fitting - 1]) if fitting else "…"
