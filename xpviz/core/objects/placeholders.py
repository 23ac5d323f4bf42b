"""Paths into a manifest, and text with `{placeholders}`, as the configuration file writes them."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest

Path = tuple[str, ...]

_NAME, _BRACKETED = r"[\w-]+", r"\[[^\[\]\s]+\]"
_PATH = regex(rf"{_NAME}(?:\.{_NAME}|{_BRACKETED})*")
_STEP = regex(f"{_BRACKETED}|{_NAME}")
_PIECE = regex(r"\{\{|\}\}|\{[^{}]*\}|[{}]|[^{}]+")
_SECTIONS = ("metadata", "spec", "status", "data")


def parse_path(source: str) -> Path:
    if not _PATH.fullmatch(source):
        raise ValueError(
            f"{source!r} is not a path such as status.phase or metadata.labels[example.org/team]"
        )
    return tuple(step.strip("[]").strip("\"'") for step in _STEP.findall(source))


def value_at(manifest: Manifest, path: Path) -> Any:
    found: Any = manifest
    for step in path:
        if isinstance(found, list) and step.isdecimal() and int(step) < len(found):
            found = found[int(step)]
        elif isinstance(found, dict):
            found = found.get(step)
        else:
            return None
    return found


def text_at(manifest: Manifest, path: Path) -> str:
    """Return a scalar as YAML writes it, or an empty string for any other value."""
    found = value_at(manifest, path)
    if isinstance(found, bool):
        return str(found).lower()
    return str(found) if isinstance(found, str | int | float) else ""


class Template(NamedTuple):
    pieces: tuple[str | Path, ...] = ()

    @classmethod
    def parse(cls, source: str, words: Collection[str] = (), paths: bool = True) -> "Template":
        """A placeholder is one of `words` or, if `paths`, a field of the manifest."""
        pieces: list[str | Path] = []
        for piece in _PIECE.findall(source):
            if piece in ("{", "}"):
                raise ValueError(f"a {piece} has no partner; write {piece * 2} for a literal brace")
            if piece in ("{{", "}}"):
                pieces.append(piece[0])
            elif not piece.startswith("{"):
                pieces.append(piece)
            elif piece[1:-1] in words:
                pieces.append((piece[1:-1],))
            elif paths and re.match(rf"\{{({'|'.join(_SECTIONS)})[.\[]", piece):
                pieces.append(parse_path(piece[1:-1]))
            else:
                known = [f"{{{word}}}" for word in words]
                if paths:
                    known.append("a field such as {spec.region}")
                raise ValueError(f"{piece} is not a placeholder; use {', '.join(known)}")
        return cls(tuple(pieces))

    def fill(self, value_of: Callable[[Path], str]) -> str:
        """Return the text, or an empty string if any placeholder has no value."""
        parts = [piece if isinstance(piece, str) else value_of(piece) for piece in self.pieces]
        return "".join(parts) if all(parts) else ""
