"""Fleets as etcd's data: each is built once, and every API server starts on a copy.

python -m benchmarks.fleets --keep DIR   serves one until stopped, and prints its kubeconfig
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import cloning, control_plane, objects
from tests.support.apiserver import ApiServer

# etcd refuses writes past 2 GB by default, and keeps every version until it is compacted.
ETCD_QUOTA = 8 * 2**30
# The ordinary fleet goes through the API server, and only the trees beyond it do not.
CLONED_FROM = 1000


@dataclass(frozen=True, order=True)
class Size:
    trees: int
    idle_kinds: int

    @property
    def objects(self) -> int:
        return self.trees * objects.OBJECTS_PER_TREE

    def folder(self, store: Path) -> Path:
        return store / f"{self.trees}-trees-{self.idle_kinds}-kinds"


@contextmanager
def serving(store: Path, size: Size) -> Iterator[ApiServer]:
    """Nothing written to this server reaches the kept data."""
    kept = ensure(store, size)
    with (
        tempfile.TemporaryDirectory(prefix="xpviz-fleet-") as scratch,
        _server_on(shutil.copytree(kept, Path(scratch, "etcd"))) as server,
    ):
        server.await_kinds(*objects.MANAGED_KINDS, *objects.idle(size.idle_kinds))
        yield server


def ensure(store: Path, size: Size) -> Path:
    """Build the fleet unless it is kept, by growing the largest kept one that fits in it."""
    if size.folder(store).exists():
        return size.folder(store)
    print(f"Building {size.objects:,} objects, {size.idle_kinds} idle kinds.", file=sys.stderr)
    store.mkdir(parents=True, exist_ok=True)
    fitting = (s for s in _kept(store) if s.trees <= size.trees and s.idle_kinds <= size.idle_kinds)
    base = max(fitting, default=None)
    with tempfile.TemporaryDirectory(prefix="unfinished-", dir=store) as scratch:
        data = Path(scratch, "etcd")
        data.mkdir(mode=0o700)
        if base:
            shutil.copytree(base.folder(store), data, dirs_exist_ok=True)
        with _server_on(data) as server:
            if base:
                control_plane.add_idle_kinds(server, size.idle_kinds, present=base.idle_kinds)
                add = cloning.add_trees if base.trees >= CLONED_FROM else control_plane.add_trees
                add(server, range(base.trees, size.trees))
            else:
                control_plane.build(server, size.trees, size.idle_kinds)
            server.stop()
            server.compact()
        return data.rename(size.folder(store))


def _kept(store: Path) -> Iterator[Size]:
    for folder in store.glob("*-trees-*-kinds"):
        trees, _, kinds, _ = folder.name.split("-")
        yield Size(int(trees), int(kinds))


def _server_on(data: Path) -> ApiServer:
    os.environ["ETCD_QUOTA_BACKEND_BYTES"] = str(ETCD_QUOTA)
    server = ApiServer(audit=False)
    (server.folder / "etcd").symlink_to(data.resolve())
    return server


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fleets", description=__doc__)
    parser.add_argument("--keep", type=Path, required=True, metavar="DIR")
    parser.add_argument("--trees", type=int, default=1000)
    parser.add_argument("--idle-kinds", type=int, default=300)
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit())
    size = Size(options.trees, options.idle_kinds)
    ensure(options.keep, size)
    if not options.build_only:
        with serving(options.keep, size) as server:
            print(server.kubeconfig(), flush=True)
            signal.pause()


if __name__ == "__main__":
    main()
