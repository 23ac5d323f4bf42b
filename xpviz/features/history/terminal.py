"""The text that `xpviz timeline` prints."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from xpviz.core.health import Health
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import shortened
from xpviz.features.history.logic.entries import Gap
from xpviz.features.history.logic.headlines import Row
from xpviz.render.terminal import STYLES

_MAX_DETAILS = 3


def timeline_lines(items: Iterable[Row | Gap], width: int) -> Iterator[Text]:
    """Each change is on one line, for `grep`. Only its detail lines are cut to `width`."""
    for item in items:
        if isinstance(item, Gap):
            until = "since then" if item.ongoing else f"until {_time(item.end)}"
            yield Text(f"{_time(item.start)}  {'gap':<9}  xpviz was not watching {until}", "yellow")
            continue
        entry, is_single = item.lead, len(item.entries) == 1
        words = [f"{entry.id.kind}/{entry.id.name}"]
        words += [f"({entry.id.namespace})"] if entry.id.namespace else []
        words += [entry.summary if is_single else item.headline]
        notes = [
            f"by {entry.writer}" if is_single and entry.writer not in entry.summary else "",
            f"{entry.count:,} times" if is_single and entry.count > 1 else "",
            "" if is_single else f"{len(item.entries):,} changes",
            "while not watching" if entry.unwatched else "",
        ]
        style = STYLES[Health(entry.health)] if entry.health else ""
        yield Text.assemble(
            (_time(item.at), "dim"),
            (f"  {entry.type:<9}  ", style),
            _one_line(" · ".join(filter(None, [" ".join(words), *notes]))),
        )
        if not is_single:
            continue
        diff = (line for line in entry.data.diff or () if line[:1] in ("+", "-"))
        details = list(filter(None, [entry.message, *map(str, entry.drifted), *diff]))
        for line in details[:_MAX_DETAILS]:
            yield Text(shortened(f"    {_one_line(line)}", width), "dim")
        if len(details) > _MAX_DETAILS:
            yield Text(f"    … and {len(details) - _MAX_DETAILS} more; -o json has all", "dim")


def _time(moment: float) -> str:
    return format_time(int(moment)) or ""


def _one_line(value: str) -> str:
    return " ".join(value.split())
