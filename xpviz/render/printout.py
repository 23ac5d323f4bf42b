"""What a command prints, in a form that a server can send. It imports nothing slow."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from xpviz.core.objects.fields import Manifest, mappings, sequence, text

if TYPE_CHECKING:
    from rich.text import Text

ONLY_VISIBLE = "the output includes only what you may list"

Output: TypeAlias = "str | dict[str, Any] | Iterable[Line | Text]"
"""Finished text, a JSON document, or lines for a terminal."""


def as_called(advice: str, program: str) -> str:
    """Replaces `xpviz` in advice with the name that the user typed, such as `kubectl xpviz`."""
    return advice.replace("`xpviz ", f"`{program} ")


class Screen(NamedTuple):
    width: int = 80
    height: int = 24


class Line(NamedTuple):
    """A minimal replacement for rich's `Text`, which is too slow to import in `why` and `trace`."""

    plain: str = ""
    style: str = ""
    spans: Sequence[tuple[int, int, str]] = ()

    @classmethod
    def assemble(cls, *parts: tuple[str, str], style: str = "") -> Self:
        """Each part is a text and its style."""
        plain, spans = "", []
        for part, own in parts:
            spans.append((len(plain), len(plain) + len(part), own))
            plain += part
        return cls(plain, style, spans)


class Printout(NamedTuple):
    text: str
    styles: Sequence[tuple[int, int, str]] = ()
    """The start, the end and the style of each part that has one."""

    @classmethod
    def of(cls, output: Output) -> Self:
        if isinstance(output, str):
            return cls(output)
        if isinstance(output, dict):
            import orjson

            return cls(orjson.dumps(output, option=orjson.OPT_INDENT_2).decode() + "\n")
        lines, styles, start = [], [], 0
        for line in output:
            for begin, end, style in ((0, len(line.plain), line.style), *line.spans):
                styles += [(start + begin, start + end, str(style))] if style else []
            lines.append(f"{line.plain}\n")
            start += len(lines[-1])
        return cls("".join(lines), styles)


def detail_of(error: Manifest | None) -> str:
    """The message in an error from the API, which may list the parameters that are not valid."""
    invalid = (
        f"{''.join(map(str, sequence(each, 'loc')[-1:]))}: {text(each, 'msg')}"
        for each in mappings(error, "detail")
    )
    return text(error, "detail") or "; ".join(invalid)
