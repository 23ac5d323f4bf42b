"""Running the parts in order. A part that fails does not stop the others."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import (
    baselines,
    big_tree,
    endurance,
    extremes,
    flapping,
    fleets,
    latency,
    pages,
    queries,
    retrying,
    starting,
)
from benchmarks.fleets import Size
from benchmarks.profiles import profile
from benchmarks.results import Outcome, Results
from benchmarks.stage import Effort, Figures, Stage
from benchmarks.table import Table
from benchmarks.targets import LARGE_FACTOR

Parts = dict[str, Callable[[Stage], Figures]]

BASE: Parts = {
    "list": baselines.bare_list,
    "get-one": baselines.get_one,
    "get-all": baselines.get_all,
    "why": starting.why,
    "trace": starting.trace,
    "help": starting.usage,
    "first-trees": starting.first_trees,
    "sync": starting.sync,
    "pages": pages.pages,
    "why-server": starting.why_of_a_server,
    "change": latency.quiet,
    "idle": endurance.idle,
    "big-tree": big_tree.big_tree,
    "crowd": latency.crowded,
    "outage": extremes.outage,
    "restart": starting.restart,
    "churn": endurance.churn,
    "tenant": pages.tenant,
    "flapping": flapping.flapping,
    "retrying": retrying.retrying,
    "split": latency.split,
    "revisions": extremes.revisions,
    "kinds": extremes.kinds,
}
LARGE: Parts = {f"large-{name}": BASE[name] for name in ("list", "sync", "pages", "change")}
LARGE |= {"large-query": queries.on_sqlite, "large-query-postgresql": queries.on_postgresql}
# Its target is about memory, of which py-spy says nothing.
_NOT_PROFILED = ("churn",)


@dataclass
class Run:
    results: Results
    output: Path
    store: Path
    effort: Effort
    profiling: bool = False

    def measure(self, chosen: Collection[str]) -> None:
        size = Size(self.results.trees, self.results.idle_kinds)
        large = replace(size, trees=size.trees * LARGE_FACTOR)
        self._on_fleet(size, self.effort, {n: p for n, p in BASE.items() if n in chosen})
        once = replace(self.effort, rounds=1)
        self._on_fleet(large, once, {n: p for n, p in LARGE.items() if n in chosen})

    def _on_fleet(self, size: Size, effort: Effort, parts: Parts) -> None:
        with ExitStack() as stack:
            stage = None
            for name, measure in parts.items():
                outcome = self.results.parts[name] = Outcome()
                started = time.monotonic()
                try:
                    if stage is None:
                        server = stack.enter_context(fleets.serving(self.store, size))
                        stage = Stage(server, size, effort)
                        stack.callback(stage.stop)
                    outcome.figures = measure(stage)
                    outcome.load_average = os.getloadavg()[0]
                    self.results.write(self.output)
                    if self._needs_profile(name):
                        outcome.profile = profile(stage, measure)
                except Exception as error:
                    traceback.print_exc()
                    outcome.error = f"{type(error).__name__}: {error}"
                    # It may have left the fleet changed, so the next part gets a fresh copy.
                    stack.close()
                    stage = None
                outcome.seconds = time.monotonic() - started
                self.results.write(self.output)
                _report(name, outcome)

    def _needs_profile(self, name: str) -> bool:
        missed = name in Table(self.results).missed_parts()
        return self.profiling and missed and name not in _NOT_PROFILED


def _report(name: str, outcome: Outcome) -> None:
    figures = ", ".join(f"{figure} {value:.4g}" for figure, value in outcome.figures.items())
    print(f"{name} ({outcome.seconds:.0f} s): {outcome.error or figures}", file=sys.stderr)
