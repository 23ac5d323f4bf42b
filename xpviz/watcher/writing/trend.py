"""Stores the overview's trend, so that its cost to a page does not depend on how much happened."""

from collections import Counter, defaultdict
from itertools import pairwise

from xpviz.core.objects.words import DAY, MINUTE
from xpviz.features.history.queries import first_watched
from xpviz.features.report import queries
from xpviz.features.report.logic import rows
from xpviz.features.report.logic.watched import Overlaps, WatchedTime, steps
from xpviz.store import codec
from xpviz.store.bulk import chunks
from xpviz.store.models import TreePeriod, Trend
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.unseen import KindScope

MAX_STEPS = 48
# For each length of step, the seconds between two updates. A short history has short steps.
# Each length must be a multiple of the one before.
_INTERVALS = {10: 4, MINUTE: 9, 5 * MINUTE: 29, 10 * MINUTE: 29, 30 * MINUTE: 59}
_VERDICTS_AT_ONCE = 10_000

_ALL: KindScope = ("", "")


class TrendWriter:
    """Each update reads only the verdicts since the last. A new writer reads the whole day."""

    def __init__(self) -> None:
        self._step, self._end = 0, 0.0
        self._watched: Counter[int] = Counter()
        self._trouble: dict[tuple[KindScope, str], Counter[int]] = defaultdict(Counter)
        """Both hold milliseconds, by the number of the step since the epoch."""

    def is_due(self, batch: Batch) -> bool:
        return (batch.unseen.since or 0) > self._end + _INTERVALS.get(self._step, 0)

    def write(self, batch: Batch) -> None:
        """The trend ends at the previous write: `WatchPeriod` does not cover this one yet."""
        end = batch.unseen.since or 0
        start = max(first_watched(batch.cluster) or end, end - DAY)
        if start >= end:
            return
        step = next(length for length in _INTERVALS if length * MAX_STEPS >= end - start)
        if step > self._step > 0:
            self._lengthen_steps(step)
        elif step != self._step:
            self._step, self._end = step, start
            self._watched.clear()
            self._trouble.clear()
        self._add(batch, max(start, self._end), end)
        self._store(batch, start, end)

    def _lengthen_steps(self, step: int) -> None:
        """Add up the shorter steps. Reading the whole history again would take much memory."""
        for lengths in (self._watched, *self._trouble.values()):
            shorter = dict(lengths)
            lengths.clear()
            for number, length in shorter.items():
                lengths[number * self._step // step] += length
        self._step = step

    def _add(self, batch: Batch, start: float, end: float) -> None:
        watched = WatchedTime(queries.watch_periods(batch.cluster, start, end), start, end)
        edges = [0, *(watched.at(until) for _, until in steps(start, end, self._step))]
        first = int(start // self._step)
        for number, (before, after) in enumerate(pairwise(edges), first):
            self._watched[number] += after - before
        verdicts = queries.unhealthy_verdicts(batch.cluster, start, end, batch.now, self._step)
        for chunk in chunks(verdicts, _VERDICTS_AT_ONCE):
            for key, overlaps in _overlaps(batch, chunk, watched).items():
                self._trouble[key].update(dict(enumerate(overlaps.totals(edges), first)))
        self._end = end

    def _store(self, batch: Batch, start: float, end: float) -> None:
        first = int(start // self._step)
        numbers = range(first, first + len(steps(start, end, self._step)))
        for lengths in (self._watched, *self._trouble.values()):
            for old in [number for number in lengths if number < first]:
                del lengths[old]
        averages: dict[KindScope, dict[str, list[float]]] = {_ALL: {}}
        watched = [(number, self._watched[number] or 1) for number in numbers]
        for (scope, health), lengths in list(self._trouble.items()):
            if lengths.total():
                each = [lengths.get(number, 0) / whole for number, whole in watched]
                averages.setdefault(scope, {})[health] = each
            else:
                del self._trouble[scope, health]
        Trend.objects.filter(cluster=batch.cluster).delete()
        batch.table(Trend).insert(
            [
                {"kind": kind, "namespace": namespace, "data": codec.encode(data)}
                | {"start": start, "end": end, "step": self._step}
                for (kind, namespace), data in averages.items()
            ]
        )


def _overlaps(
    batch: Batch, verdicts: list[rows.UnhealthyVerdict], watched: WatchedTime
) -> dict[tuple[KindScope, str], Overlaps]:
    """The watched time of these verdicts, by kind and namespace and by health."""
    columns = queries.PERIOD_COLUMNS
    stored = batch.table(TreePeriod).find("root", (root for root, *_ in verdicts), *columns[1:])
    periods = (rows.TreePeriod(*map(row.__getitem__, columns)) for row in stored)
    trees = rows.watched_trees(periods, watched)
    found: dict[tuple[KindScope, str], Overlaps] = defaultdict(Overlaps)
    for period, health, began, ended in rows.split_by_period(verdicts, trees, watched):
        for scope in (_ALL, (period.kind, period.namespace)):
            found[scope, health].starts.append(began)
            found[scope, health].ends.append(ended)
    return found
