"""Resident memory and processor time of a process with all its descendants. Linux only."""

import re
import threading
from contextlib import suppress
from pathlib import Path

import psutil

SAMPLE_EVERY = 0.1


class Meter:
    """Samples until the process ends. Megabytes are millions of bytes."""

    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)
        self._peak = 0.0
        self._seen: set[psutil.Process] = set()
        self._stopping = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def megabytes(self) -> float:
        return sum(_status(each.pid, "VmRSS") for each in self._family())

    def peak(self) -> float:
        """The kernel's own mark catches a peak between two samples."""
        self._peak = max(self._peak, _status(self._process.pid, "VmHWM"))
        return self._peak

    def processor_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:4]) for each in self._family())

    def _family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]

    def _watch(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while not self._stopping.wait(SAMPLE_EVERY):
                children = set(self._process.children(recursive=True))
                # Between fork and exec a child shows its parent's memory, so look at it twice.
                held = sum(_status(child.pid, "VmHWM") for child in children & self._seen)
                self._seen = children
                self._peak = max(self.peak(), held + _status(self._process.pid, "VmRSS"))


def _status(pid: int, field: str) -> float:
    try:
        found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0
    return int(found[1]) * 1024 / 1e6 if found else 0
