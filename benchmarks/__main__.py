"""Measure xpviz on a real kube-apiserver, and print the tables of docs/performance.md. Linux only.

Exits 1 if a target is missed or a part fails.
"""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import machine, profiles
from benchmarks.results import Results
from benchmarks.run import BASE, LARGE, Run
from benchmarks.stage import Effort
from benchmarks.table import Table
from tests.support.apiserver import PROGRAMS, program

PARTS = [*BASE, *LARGE]
BASELINES = ("list", "get-one")


def main(arguments: list[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    saved = None
    if options.report or options.resume:
        try:
            saved = Results.read(options.results)
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"cannot read results from {options.results}: {error}")
    if not options.report and not all(map(program, PROGRAMS)):
        parser.error(f"needs {', '.join(PROGRAMS)}: run `make servers`")
    if options.profile and not profiles.py_spy():
        parser.error("--profile needs py-spy")
    results = saved or Results(
        options.trees, options.idle_kinds, machine.describe(), os.getloadavg()[0]
    )
    finished = options.report or _run(options, results)
    table = Table(results)
    print(table.markdown())
    failed = any(outcome.error for outcome in results.parts.values())
    return 1 if failed or table.missed_parts() or not finished else 0


def _run(options: argparse.Namespace, results: Results) -> bool:
    """Whether it ran to the end."""
    done = {name for name, outcome in results.parts.items() if outcome.figures}
    chosen = ({*(BASELINES if options.only else PARTS)} - done | options.only) - options.skip
    effort = Effort(options.rounds, options.samples, options.idle, options.churn)
    with tempfile.TemporaryDirectory(prefix="xpviz-fleets-") as scratch:
        run = Run(results, options.results, options.keep or Path(scratch), effort, options.profile)
        try:
            run.measure(chosen)
        except KeyboardInterrupt:
            print("Interrupted. --resume runs the parts that are left.", file=sys.stderr)
            return False
    return True


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"PARTS is a comma-separated choice of: {', '.join(PARTS)}; `large` is large-*.",
    )
    add = parser.add_argument
    for flag, default, least, meaning in (
        ("--trees", 1000, 5, "of ten objects; the large fleet has ten times as many"),
        ("--idle-kinds", 300, 0, "managed kinds with no objects"),
        ("--rounds", Effort.rounds, 1, "repeats of each slow measure"),
        ("--samples", Effort.samples, 1, "changes to time in the browser"),
        ("--idle", Effort.idle_seconds, 1, "seconds to watch an idle xpviz"),
        ("--churn", Effort.churn_seconds, 1, "seconds of churn"),
    ):
        add(
            flag, type=_at_least(least), default=default, metavar="N", help=f"{meaning} ({default})"
        )
    add("--only", type=_parts, default=set(), metavar="PARTS", help="run these and the baselines")
    add("--skip", type=_parts, default=set(), metavar="PARTS", help="leave these out")
    add("--keep", type=Path, metavar="DIR", help="keep each fleet here, and reuse it")
    add(
        "--results",
        type=Path,
        default=Path("build/benchmark.json"),
        metavar="FILE",
        help="written after each part (%(default)s)",
    )
    add("--resume", action="store_true", help="add to the results: --only, or what they lack")
    add("--report", action="store_true", help="print the saved results, and measure nothing")
    add("--profile", action="store_true", help="run each part that misses again under py-spy")
    return parser


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


def _parts(text: str) -> set[str]:
    names = {part for name in text.split(",") for part in (LARGE if name == "large" else [name])}
    if unknown := names.difference(PARTS):
        raise argparse.ArgumentTypeError(
            f"no part is called {', '.join(sorted(unknown))}; there are {', '.join(PARTS)}"
        )
    return names


if __name__ == "__main__":
    # So that the servers are stopped, as they are after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
