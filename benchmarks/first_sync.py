"""How long `xpviz serve` takes to be ready, beside kubectl listing the same objects. Linux only."""

import argparse
import os
import re
import statistics
import sys
import time
from pathlib import Path

import psutil

from benchmarks import control_plane, objects
from tests.support.apiserver import PROGRAMS, ApiServer, program
from tests.support.server import Server

KINDS = "managed,composite,deployments,services,configmaps"
MOST_MEGABYTES = 400
LONGEST_SYNC = 600


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trees", type=int, default=1000)
    parser.add_argument("--idle-kinds", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not all(map(program, PROGRAMS)):
        parser.error(f"needs {', '.join(PROGRAMS)}: run `make servers`")
    with ApiServer(audit=False) as server:
        print(f"Creating {options.trees:,} trees; this takes a minute or two.", file=sys.stderr)
        control_plane.build(server, options.trees, options.idle_kinds)
        return 0 if compare(server, options.trees, options.rounds) else 1


def compare(server: ApiServer, trees: int, rounds: int) -> bool:
    """Print the table, and say whether the targets are met."""
    # Not measured: it fills the server's caches and kubectl's record of discovery.
    time_kubectl(server, trees)
    runs = [(*time_kubectl(server, trees), *time_xpviz(server, trees)) for _ in range(rounds)]
    kubectl, kubectl_cpu, ready, cpu, memory = zip(*runs, strict=True)
    print("| Measure | Median | Range |\n|---|---|---|")
    for name, values, unit in (
        (f"`kubectl get {KINDS} -A`", kubectl, "{:.1f} s"),
        ("`xpviz serve`, process start to `/readyz`", ready, "{:.1f} s"),
        ("kubectl's processor time", kubectl_cpu, "{:.1f} s"),
        ("xpviz's processor time", cpu, "{:.1f} s"),
        ("`xpviz serve`, peak resident memory", memory, "{:.0f} MB"),
    ):
        middle, low, high = (unit.format(f(values)) for f in (statistics.median, min, max))
        print(f"| {name} | {middle} | {low} to {high} |")
    sooner, small = (
        statistics.median(ready) < statistics.median(kubectl),
        max(memory) < MOST_MEGABYTES,
    )
    print(f"\n{rounds} rounds, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}.")
    print(f"Sooner than kubectl: {sooner}. Under {MOST_MEGABYTES} MB: {small}.")
    return sooner and small


def time_kubectl(server: ApiServer, trees: int) -> tuple[float, float]:
    """Seconds on the clock, and on a processor."""
    started, used = time.monotonic(), os.times()
    listing = server.kubectl("get", KINDS, "-A")
    seconds = time.monotonic() - started
    assert listing.count("/app-") >= trees * objects.OBJECTS_PER_TREE
    return seconds, sum(os.times()[2:4]) - sum(used[2:4])


def time_xpviz(server: ApiServer, trees: int) -> tuple[float, float, float]:
    """From an empty database until ready: the same two, and the most megabytes held."""
    started = time.monotonic()
    with Server("--kubeconfig", server.kubeconfig(), ready=False) as served:
        while served.get("/readyz")[0] != 200:
            assert time.monotonic() - started < LONGEST_SYNC, served.log
            time.sleep(0.1)
        seconds = time.monotonic() - started
        cpu = sum(psutil.Process(served.process.pid).cpu_times()[:4])
        # Ready must mean that every answer is already right.
        failing = objects.failing(trees)
        for health, count in (("failing", failing), ("healthy", trees - failing)):
            assert served.api(f"test/trees?health={health}&limit=1")["count"] == count
        assert not served.api("test")["unreadable"]
        status = Path(f"/proc/{served.process.pid}/status").read_text()
    (kilobytes,) = re.findall(r"VmHWM:\s+(\d+)", status)
    return seconds, cpu, int(kilobytes) * 1024 / 1e6


if __name__ == "__main__":
    sys.exit(main())
