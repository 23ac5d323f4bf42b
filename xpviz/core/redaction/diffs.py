"""Credentials in a stored diff. A diff shows only a few lines, without their parent keys."""

import re
from itertools import groupby

from xpviz.core.redaction.known_secrets import KnownSecrets
from xpviz.core.redaction.literals import MASK, Mask, is_literal
from xpviz.core.redaction.secrecy import Secrecy
from xpviz.core.redaction.text import mask_text

_BREAK = "⋯"


def mask_diff(lines: list[str], known: KnownSecrets, digest: Mask) -> list[str]:
    """Redact a diff. Add the secrets found to `known`, so that earlier diffs can hide them too."""

    def mask(value: str) -> str:
        # Line by line, so that each line keeps its place.
        return "\n".join(map(mask_line, value.split("\n"))) if is_literal(value) else value

    def mask_line(line: str) -> str:
        value = line.strip()
        if not MASK.search(value):
            known.add({value: digest(value)})
        return line.replace(value, digest(value)) if value else line

    masked = []
    for is_break, group in groupby(lines, key=lambda line: line.startswith(_BREAK)):
        hunk = list(group)
        masked += hunk if is_break else _mask_hunk(hunk, known, mask)
    return masked


def _mask_hunk(hunk: list[str], known: KnownSecrets, mask: Mask) -> list[str]:
    lines = list(hunk)
    for other_side in "-+":
        places = [at for at, line in enumerate(lines) if not line.startswith(other_side)]
        side = "\n".join(lines[at][1:] for at in places) + "\n"
        results = known.hide(mask_text(side, Secrecy.PLAIN, mask)).split("\n")
        for at, result in zip(places, results, strict=False):
            lines[at] = lines[at][:1] + result
    return _mask_replaced(lines, mask)


def _mask_replaced(hunk: list[str], mask: Mask) -> list[str]:
    """If one side of a changed line is secret, hide the other side too."""
    lines = list(hunk)
    shapes = {MASK.split(line)[0][1:] for line in lines if line[:1] != " " and MASK.search(line)}
    starts = sorted(filter(str.strip, shapes), key=len, reverse=True)
    for at, line in enumerate(lines):
        start = next((start for start in starts if line.startswith(start, 1)), None)
        if start and line[:1] != " " and not MASK.search(line):
            value = re.sub(r"[\"']\Z", "", line[1 + len(start) :])
            lines[at] = line[: 1 + len(start)] + mask(value) + line[1 + len(start) + len(value) :]
    return lines
