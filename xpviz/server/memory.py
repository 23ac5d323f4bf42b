"""Tunes malloc and the garbage collector for a process that runs for a long time."""

import ctypes
import gc
import platform
import threading
import time

TRIM_SECONDS = 2
COLLECT_SECONDS = 30
# After a collection that takes longer, the objects that survived it are frozen.
MAX_PAUSE = 0.02
# Frozen objects are collected at most this often, and in at most this share of the time.
MIN_FREEZE_SECONDS, COLLECTING_SHARE = 1200, 0.0003
# The buffer of each TLS connection, which a watch hardly uses.
TLS_BUFFER_BYTES = 2**18
# From glibc's malloc.h.
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


def tune_malloc(watches: bool = False) -> None:
    """Call it before any thread starts. It does nothing unless the C library is glibc.

    By default glibc gives each thread its own heap, and returns only the top of a heap to the
    system. That added 50 MB to a process with 200 open pages.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_ARENA_MAX, 1)
    # In the heap, hundreds of such buffers would keep the freed pages that they cover in memory.
    libc.mallopt(_M_MMAP_THRESHOLD, TLS_BUFFER_BYTES if watches else 2**20)

    def trim() -> None:
        while True:
            time.sleep(TRIM_SECONDS)
            libc.malloc_trim(0)

    threading.Thread(target=trim, name="trim", daemon=True).start()


def keep_collecting_garbage() -> None:
    """Ends `postpone_garbage_collection` once a first sync has had time to run."""

    def collect() -> None:
        time.sleep(COLLECT_SECONDS)
        collector = Collector(time.monotonic())
        gc.set_threshold(10_000, 100, 100)
        while True:
            time.sleep(COLLECT_SECONDS)
            collector.collect(time.monotonic())

    threading.Thread(target=collect, name="collect", daemon=True).start()


class Collector:
    """Runs the full collections that Python would not run while the number of objects is steady.

    Only they empty Python's free lists, and free a closed connection, which is an old reference
    cycle with large buffers. They stop every thread, so most of them skip the frozen objects.
    """

    def __init__(self, now: float) -> None:
        self._unfreeze_at = now + MIN_FREEZE_SECONDS
        gc.freeze()

    def collect(self, now: float) -> None:
        if everything := now >= self._unfreeze_at:
            gc.unfreeze()
        began = time.thread_time()
        gc.collect()
        seconds = time.thread_time() - began
        if everything:
            self._unfreeze_at = now + max(MIN_FREEZE_SECONDS, seconds / COLLECTING_SHARE)
        if seconds > MAX_PAUSE:
            gc.freeze()
