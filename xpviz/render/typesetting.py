"""Fitting text into a box, which SVG does not do."""

from bisect import bisect_right
from functools import lru_cache
from unicodedata import east_asian_width

BOLD = 1.14
"""How much wider bold text is."""

_WIDTHS = {
    letter: width
    for letters, width in (
        ("ijlIJ'", 0.29),
        (" .,:;/|·", 0.33),
        ("ft-()!", 0.39),
        ("r", 0.42),
        ("csz?", 0.55),
        ("aeokvxyFL", 0.61),
        ("bdghnpqu0123456789EPSTY", 0.64),
        ("ABCKRVXZ", 0.7),
        ("mW", 0.99),
    )
    for letter in letters
}


def text_width(text: str, size: float) -> float:
    """Assumes DejaVu Sans, the widest common font, because the browser's font is not known."""
    return sum(map(_letter_width, text)) * size


@lru_cache(maxsize=1024)
def _letter_width(letter: str) -> float:
    if letter == "…" or east_asian_width(letter) in "WF":
        return 1.0
    return _WIDTHS.get(letter, 0.79 if letter.isupper() and letter != "M" else 0.87)


def fitted(text: str, size: float, room: float, keep_end: bool = True) -> str:
    """Shortens text to fit. It cuts the middle, because generated names differ only at the end."""
    if len(text) < 200 and text_width(text, size) <= room + 0.01:
        return text

    def shorten_to(letters: int) -> str:
        tail = min(letters // 2, 12) if keep_end else 0
        return f"{text[: letters - tail]}…{text[len(text) - tail :]}"

    lengths = range(2, min(len(text), 70))
    fitting = bisect_right(lengths, room, key=lambda letters: text_width(shorten_to(letters), size))
    return shorten_to(lengths[fitting - 1]) if fitting else "…"
