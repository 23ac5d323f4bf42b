"""Resident memory and processor time of some processes and all their descendants. Linux only."""

import re
import threading
from contextlib import suppress
from pathlib import Path

import psutil

SAMPLE_EVERY = 0.1


class Meter:
    """Samples until it is stopped. Megabytes are millions of bytes."""

    def __init__(self, *pids: int) -> None:
        self._processes = [psutil.Process(pid) for pid in pids]
        self._peak = 0.0
        self._marks: dict[psutil.Process, float] = dict.fromkeys(self._processes, 0.0)
        self._sampling = threading.Lock()
        self._stopping = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def anonymous(self) -> float:
        """Without the pages of files. The kernel takes those back, which would hide growth."""
        return sum(_status(each.pid, "RssAnon") for each in self._family())

    def peak(self) -> float:
        """The highest sum so far. The kernel's high-water marks catch peaks between samples."""
        with self._sampling, suppress(psutil.NoSuchProcess):
            total, marks = 0.0, {}
            for each in self._family():
                marks[each] = _status(each.pid, "VmHWM")
                # Between fork and exec a child shows its parent's memory, so it waits one sample.
                if each in self._marks:
                    risen = marks[each] > self._marks[each]
                    total += marks[each] if risen else _status(each.pid, "VmRSS")
            self._peak, self._marks = max(self._peak, total), marks
        return self._peak

    def processor_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:4]) for each in self._family())

    def _family(self) -> list[psutil.Process]:
        return [p for root in self._processes for p in (root, *root.children(recursive=True))]

    def _watch(self) -> None:
        while not self._stopping.wait(SAMPLE_EVERY):
            self.peak()


def _status(pid: int, field: str) -> float:
    try:
        found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0
    return int(found[1]) * 1024 / 1e6 if found else 0
