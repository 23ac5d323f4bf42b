"""Reading files, with word of how far that has come."""

import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from xpviz.sources.files.dump import Dump, read_dump

QUIET_SECONDS = 1.0


def read_showing_progress(paths: list[str]) -> Dump:
    """A bar on a terminal, a line now and then in a log, and nothing for a quick load."""
    console = Console(stderr=True)
    columns = (
        TextColumn("Reading {task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
    )
    bar = Progress(*columns, console=console, transient=True)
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
        return read_dump(paths, report)
    finally:
        if bar.live.is_started:
            bar.stop()
