"""Shows a result as it changes: redrawn on a terminal, and as a list of changes in a pipe."""

import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from rich.console import Console
from rich.live import Live
from rich.text import Text

from xpviz.cli.output import harmless, show, styled, warn, write_bytes
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import counted, without_volatile_parts
from xpviz.render.printout import Printout


class Frame(NamedTuple):
    printout: Printout | None = None
    """None while the source cannot be read."""
    states: Mapping[str, str] = {}
    """The state of each thing that is shown, by its id."""
    notes: Sequence[str] = ()


def rest_after(began: float) -> float:
    """The seconds until the next poll. A slow answer is asked for less often."""
    return min(max(1.0, 3 * (time.monotonic() - began)), 30)


async def watch(frames: AsyncIterator[Frame], is_table: bool) -> int:
    """Output that is not a table is printed in full at each change."""
    console = Console(highlight=False)
    with ExitStack() as stack:
        if is_table and sys.stdout.isatty() and console.is_interactive:
            view: _Screen | _Log = _Screen(console, stack)
        else:
            view = _Log(is_table)
        async for frame in frames:
            view.show(frame)
    return 0


class _Screen:
    def __init__(self, console: Console, stack: ExitStack) -> None:
        self._console, self._stack = console, stack
        self._live = Live(console=console, auto_refresh=False)
        self._last, self._as_of = Printout(""), ""

    def show(self, frame: Frame) -> None:
        head = [Text(" ".join(harmless(note).split()), "yellow") for note in frame.notes]
        if frame.printout is not None:
            self._last, self._as_of = frame.printout, _now()
        elif self._as_of:
            head.append(Text(f"This is how it was at {self._as_of}.", "yellow"))
        self._live.update(_Cropped(head, self._last, current=frame.printout is not None))
        # Not before the first frame: an exec plugin may ask for a login on this terminal.
        if not self._live.is_started:
            self._stack.enter_context(self._live)
        self._live.refresh()


class _Cropped(NamedTuple):
    """rich renders it at each refresh, with the terminal's size at that time."""

    head: list[Text]
    printout: Printout
    current: bool

    def __rich_console__(self, console: Console, _options: object) -> list[Text]:
        head = [line for note in self.head for line in note.wrap(console, console.width)]
        *lines, rest = self.printout.text.split("\n", max(console.height - len(head) - 2, 1))
        text = "\n".join(lines)
        styles = [each for each in self.printout.styles if each[0] < len(text) and self.current]
        body = styled(Printout(text, styles))
        body.style, body.no_wrap, body.overflow = "" if self.current else "dim", True, "ellipsis"
        more = f"{counted(count, 'more line')}. " if (count := rest.count("\n")) else ""
        return [*head, body, Text(f"{more}Watching; Ctrl-C ends it.", "dim", end="")]


class _Log:
    def __init__(self, is_table: bool) -> None:
        self._is_table = is_table
        self._states: dict[str, str] | None = None
        self._notes: Sequence[str] = ()
        self._is_down = False

    def show(self, frame: Frame) -> None:
        for note in frame.notes:
            if without_volatile_parts(note) not in self._notes:
                warn(f"{_now()} {note}")
        self._notes = list(map(without_volatile_parts, frame.notes))
        was_down, self._is_down = self._is_down, frame.printout is None
        if frame.printout is None:
            return
        if was_down:
            warn(f"{_now()} it answers again")
        old = self._states
        # A retry with a new request id is no change.
        self._states = new = {id: without_volatile_parts(s) for id, s in frame.states.items()}
        if old is None or (new != old and not self._is_table):
            show(frame.printout)
        elif new != old:
            changed = [id for id in old | new if old.get(id) != new.get(id)]
            lines = (f"{_now()}  {id}  {frame.states.get(id, 'is gone')}\n" for id in changed)
            write_bytes("".join(lines).encode())
        sys.stdout.flush()


def _now() -> str:
    return format_time(int(time.time())) or ""
