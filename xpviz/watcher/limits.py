"""The watcher's limits, and the timer that applies those that are times."""

import math
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """How much the watcher does at once, and how often. Times are in seconds."""

    batch: int = 2000
    """The most changes in one turn. The source is blocked while more are queued."""
    longest_block: float = 5
    """A source that is blocked for longer finds that its requests have timed out."""
    built_nodes: int = 250
    stored_nodes: int = 2000
    """About this many nodes are built, and stored, before newer changes are applied."""
    partial_nodes: int = 500
    partial: float = 1
    """While lists are arriving, this many nodes of partial trees are stored this often."""
    heartbeat: float = 5
    progress: float = 0.5
    lookups: float = 0.25
    """Lookups for which no tree waits are sent together, this often."""
    sweep: float = 30
    stuck: float = 120
    """The watcher fails if the source's event loop does not run for this long."""


class Timer:
    """It is due from the start, and then `seconds` after each `reset`."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._due_at = seconds, -math.inf

    @property
    def remaining(self) -> float:
        return max(0, self._due_at - time.monotonic())

    def reset(self) -> None:
        self._due_at = time.monotonic() + self._seconds

    def fire(self) -> bool:
        """If it is due, reset it and return True."""
        if self.remaining:
            return False
        self.reset()
        return True
