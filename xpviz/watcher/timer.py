import math
import time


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
