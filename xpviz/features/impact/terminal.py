"""The text that `xpviz impact` prints."""

from collections.abc import Iterator

from rich.text import Text

from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import listed
from xpviz.core.redaction.readable import printable
from xpviz.features.impact.sections import Section, diff_lines, namespace_counts, sections, title

_MAX_ROWS = 100
_COLOURS = {"failing": "bold red", "unknown": "yellow", "progressing": "yellow"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def impact_lines(reply: Manifest) -> Iterator[Text]:
    for position, item in enumerate(reply["items"]):
        if position:
            yield Text()
        yield Text.assemble((_one_line(title(item)), "bold"), f": {item['change']}")
        colour = "bold red" if item["harmful"] else "yellow" if item["gaps"] else "green"
        yield Text(_one_line(item["summary"]), colour)
        if counts := namespace_counts(item):
            yield Text(_one_line(f"Moving: {listed(counts, 20)}."))
        yield from (Text(_one_line(note)) for note in item["notes"])
        yield from (Text(f"? {_one_line(gap)}", "yellow") for gap in item["gaps"])
        for section in sections(item):
            yield from _section_lines(section)
        if item["changes"]:
            yield Text()
        for line in diff_lines(item["changes"]):
            yield Text(_one_line(line), _DIFF_COLOURS.get(line[0], ""))
    if skipped := reply["skipped"]:
        yield Text()
        yield Text(_one_line(f"Skipped as other kinds: {listed(skipped, 20)}."), "dim")


def _section_lines(section: Section) -> Iterator[Text]:
    yield from (Text(), Text(section.title, "bold"))
    for row in section.rows[:_MAX_ROWS]:
        margin = "      " if row.nested else "  "
        verdict = (row.verdict and f"  {row.verdict}", _COLOURS.get(row.tone, ""))
        yield Text.assemble(margin, _one_line(row.resource), verdict)
        if row.reason:
            yield Text(f"{margin}  {_one_line(row.reason)}", "dim")
    if (more := len(section.rows) - _MAX_ROWS) > 0:
        yield Text(f"  … and {more:,} more; -o json lists them all", "dim")


def _one_line(value: str) -> str:
    """A line break in a name must not look like a line of the report."""
    return printable(value).replace("\n", "\\n")
