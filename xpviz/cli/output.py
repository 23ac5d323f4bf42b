"""What the commands print: results on standard output, warnings and progress on standard error."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import counted
from xpviz.render.printout import Output, Printout, Screen

if TYPE_CHECKING:
    from rich.text import Text

    from xpviz.core.tree.tree import Tree
    from xpviz.sources.one_shot import OneShot

# A load that takes less time shows no progress.
QUIET_SECONDS = 1.0
# Longer lines of prose are hard to read.
_MAX_WIDTH = 100


def screen() -> Screen:
    """A pipe, or a smaller terminal, counts as 24 lines."""
    width, height = shutil.get_terminal_size(Screen())
    return Screen(min(max(width, 40), _MAX_WIDTH), min(max(height, 24), 500))


def emit(output: Output) -> None:
    show(Printout.of(output))


def show(printout: Printout) -> None:
    # rich's console is slow to import, and a pipe needs it only if a variable asks for colour.
    forced = {"FORCE_COLOR", "TTY_COMPATIBLE"} & os.environ.keys()
    if printout.styles and (sys.stdout.isatty() or forced):
        from rich.console import Console

        if (console := Console(soft_wrap=True, highlight=False)).is_terminal:
            console.print(styled(printout), end="")
            return
    write_bytes(printout.text.encode())


def styled(printout: Printout) -> "Text":
    from rich.text import Span, Text

    return Text(printout.text, spans=[Span(*each) for each in printout.styles])


def print_lines(lines: Iterable["Text"]) -> None:
    emit(lines)


def write_json(document: object) -> None:
    import orjson

    write_bytes(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def harmless(value: str) -> str:
    """Text from a server, without the control characters that a terminal would act on."""
    if value.replace("\n", "").isprintable():
        return value
    from xpviz.core.redaction.readable import printable

    return printable(value)


def harmless_json(document: Manifest) -> Manifest:
    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {harmless(key): cleaned(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        return harmless(value) if isinstance(value, str) else value

    return dict(cleaned(document))


def write_bytes(output: bytes) -> None:
    """Output is UTF-8 in every locale."""
    sys.stdout.buffer.write(output)


def warn(message: str) -> None:
    print(f"xpviz: {harmless(message)}", file=sys.stderr)


def warn_if_unchecked(source: "OneShot") -> None:
    for message in _unchecked(source):
        warn(message)


def warn_if_incomplete(source: "OneShot", trees: list["Tree"], type: str | None = None) -> None:
    for message in incomplete(source, trees, type):
        warn(message)


def incomplete(source: "OneShot", trees: list["Tree"], type: str | None = None) -> list[str]:
    """Names the kinds that could not be listed, and says why there are no trees."""
    from xpviz.core.graph.queries import Access

    if type:
        return [] if trees else [f"found no {type} in {source.name}"]
    graph, found = source.cache.graph, []
    failed = (query for query, failure in graph.query_status.items() if failure)
    if kinds := sorted({str(query.kind) for query in failed if query.broad and not query.optional}):
        found.append(f"cannot read {counted(len(kinds), 'kind')}: {', '.join(kinds)}")
    found += _unchecked(source)
    if not trees and graph.access is not Access.NONE and names.XRD not in graph.kinds:
        found.append(f"Crossplane is not installed in {source.name}")
    elif not trees:
        found.append(f"found no claims, XRs or managed resources in {source.name}")
    return found


def _unchecked(source: "OneShot") -> Iterator[str]:
    """Which loops and conflicts could not be looked for."""
    statuses = source.cache.graph.query_status.items()
    failed = {query.kind: (query, failure) for query, failure in statuses if failure}
    for kind, (query, failure) in sorted(failed.items()):
        if kind == names.EVENT:
            yield f"cannot read events, so a loop may be missed: {failure.message}"
        elif query.naming:
            yield f"a conflict with another {kind} may be missed: {failure.message}"


@contextmanager
def file_progress() -> Iterator[Callable[[str, float], None]]:
    """Yields a callback for a file's name and the fraction read.

    A terminal gets a progress bar, and a log gets a line every three seconds.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True)
    label = TextColumn("Reading {task.description}", markup=False)
    bar = Progress(label, BarColumn(), TaskProgressColumn(), console=console, transient=True)
    task = bar.add_task("", total=1)
    due = time.monotonic() + QUIET_SECONDS

    def report(name: str, done: float) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + (0.1 if console.is_terminal else 3)
        if console.is_terminal:
            bar.start()
            bar.update(task, description=name, completed=done)
        else:
            console.out(f"Reading {name}: {done:.0%}", highlight=False)

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
