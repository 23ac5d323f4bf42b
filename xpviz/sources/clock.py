"""A clock that does not follow every jump of the machine's clock."""

import threading
import time

# A smaller difference from the machine's clock is drift, and is followed at once.
STEP_SECONDS = 1
# The machine's clock counts as right if it is this close to the API server's.
SKEW_SECONDS = 15
# A jump that nothing confirms is followed once it has lasted this long.
CONFIRM_SECONDS = 60


class Clock:
    """Tells the machine's time, or the API server's if the two differ. Any thread may use it.

    A jump forward may be real, because the monotonic clock stops while a machine sleeps. So it is
    followed as soon as the server confirms it. Until then, the monotonic clock counts on.
    """

    def __init__(self) -> None:
        self.checked = False
        """It has been compared with the server's clock."""
        self._lock = threading.Lock()
        self._base = time.time() - time.monotonic()
        self._skew = self._settled_skew = self._last_step = 0.0
        self._differs_since: float | None = None

    def now(self) -> float:
        with self._lock:
            ticks = time.monotonic()
            step = self._step(ticks)
            if abs(step) < STEP_SECONDS:
                self._follow(step)
            elif self._differs_since is None:
                self._differs_since = ticks
            elif ticks - self._differs_since > CONFIRM_SECONDS:
                self._follow(step)
            return self._base + ticks

    def compare(self, server_time: float) -> None:
        with self._lock:
            skew = server_time - time.time()
            both_moved = abs(skew - self._settled_skew) < SKEW_SECONDS
            if abs(skew) < SKEW_SECONDS:
                self._skew = 0
            elif both_moved:
                self._skew = self._settled_skew
            else:
                # The server's time has whole seconds, so prefer the skew that means no jump.
                steady = self._base + time.monotonic() - time.time()
                self._skew = steady if abs(skew - steady) < SKEW_SECONDS else skew
            step = self._step(time.monotonic())
            # A cluster on this machine has the same clock, and confirms a wrong jump too.
            undoes = abs(step + self._last_step) < 2 * STEP_SECONDS
            if not self.checked or (both_moved and (step > 0 or undoes)):
                self._follow(step)
            self.checked = True

    def _step(self, ticks: float) -> float:
        return time.time() + self._skew - (self._base + ticks)

    def _follow(self, step: float) -> None:
        self._base += step
        self._settled_skew, self._differs_since = self._skew, None
        if abs(step) >= STEP_SECONDS:
            self._last_step = step
