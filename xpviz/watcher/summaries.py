"""Stores what concerns the whole graph, and not one tree or object."""

import json
import math
from collections.abc import Callable

from django.db import transaction

from xpviz.core.building import isolation
from xpviz.core.graph.queries import Access
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.mounts import WORKLOADS
from xpviz.core.objects.names import REPORTS
from xpviz.core.redaction.readable import printable
from xpviz.features.snapshot.logic.documents import coverage
from xpviz.sources.cache import ClusterCache
from xpviz.sources.files.snapshot import write_header
from xpviz.store import models, topics
from xpviz.store.unwritten import is_outage
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.creations import write_creations
from xpviz.watcher.writing.integrations import write_violations
from xpviz.watcher.writing.platform_problems import write_platform_problems
from xpviz.watcher.writing.trend import TrendWriter


class Summaries:
    """No tree needs these rows, so each part has a savepoint, and its failure stops no tree."""

    def __init__(self, cache: ClusterCache) -> None:
        self._cache = cache
        self.failures: dict[ResourceId, str] = {}
        """Why each part failed, under the kind that it mainly reads."""
        self._retry_at: dict[ResourceId, float] = {}
        self.reset()

    def reset(self) -> None:
        """Write every part in full next time, because the last write was rolled back."""
        self._problems_due: float | None = None
        self._has_violations = self._has_mounts = self._has_times = False
        self._discovered: int | None = None
        self._trend = TrendWriter()

    def write(self, batch: Batch) -> None:
        cache = self._cache
        is_due = self._problems_due is None or batch.now >= self._problems_due
        if is_due or not batch.topics.isdisjoint((topics.PACKAGES, topics.OPERATIONS)):
            what = "problems of packages and Operations"
            self._attempt(batch, self._problems, names.PROVIDER, what)
        if cache.graph.reports.changed or not self._has_violations:
            self._attempt(batch, self._violations, REPORTS[0], "policy violations")
        if cache.mounts.changed or not self._has_mounts:
            self._attempt(batch, self._mounts, WORKLOADS[0], "mounts of workloads")
        if cache.graph.coverage_changes != self._discovered:
            self._attempt(batch, self._discovery, names.CRD, "list of kinds")
        times = cache.graph.usual_times
        if times.changed or times.unstored or not self._has_times:
            self._attempt(batch, self._times, names.XRD, "creation times")
        if not (batch.unwatched or cache.replaying) and self._trend.is_due(batch):
            self._attempt(batch, self._trend_update, names.COMPOSITION, "trend")

    def _discovery(self, batch: Batch) -> None:
        """Store which kinds are served, and which were read."""
        graph = self._cache.graph
        # Reads of single objects change often, and the stored trees have their results.
        read = {
            q: f for q, f in coverage(graph).items() if not q.name or graph.access is Access.NONE
        }
        found = write_header("", 0, graph.kinds.values(), read, graph.contents)
        # The names of kinds have not been through redaction, and a file can hold any text.
        header = printable(json.dumps(found, ensure_ascii=False))
        rows = models.Discovery.objects.filter(cluster=batch.cluster)
        if not rows.filter(header=header).exists():
            rows.delete()
            rows.create(cluster=batch.cluster, header=header)
        self._discovered = graph.coverage_changes

    def _times(self, batch: Batch) -> None:
        from_scratch, self._has_times = not self._has_times, False
        write_creations(batch, self._cache.graph.usual_times, from_scratch)
        self._has_times = True

    def _problems(self, batch: Batch) -> None:
        graph, thresholds = self._cache.graph, self._cache.forest.thresholds
        due, self._problems_due = self._problems_due, None
        self._problems_due = write_platform_problems(batch, graph, thresholds, due)

    def _violations(self, batch: Batch) -> None:
        from_scratch, self._has_violations = not self._has_violations, False
        write_violations(batch, self._cache.graph, from_scratch=from_scratch)
        self._has_violations = True

    def _mounts(self, batch: Batch) -> None:
        """For the workloads that are in no tree."""
        from_scratch, self._has_mounts, mounts = not self._has_mounts, False, self._cache.mounts
        table = batch.table(models.Mount)
        changed = mounts.by_workload.keys() if from_scratch else mounts.changed
        if from_scratch:
            models.Mount.objects.filter(cluster=batch.cluster).delete()
        else:
            table.delete(table.find("holder", changed))
        table.insert(
            [
                {"holder": str(workload), "subject": str(target), "field": field}
                for workload in changed
                for target, field in mounts.by_workload.get(workload, ())
            ]
        )
        if changed:
            batch.topics.add(topics.SPECS)
        self._has_mounts = True

    def _trend_update(self, batch: Batch) -> None:
        # A failed update may have added to its sums, so the next one starts again.
        trend, self._trend = self._trend, TrendWriter()
        trend.write(batch)
        self._trend = trend

    def _attempt(
        self, batch: Batch, write: Callable[[Batch], None], kind: GroupKind, what: str
    ) -> None:
        key = kind.named("")
        if batch.now < self._retry_at.get(key, -math.inf):
            return
        try:
            with transaction.atomic():
                write(batch)
            self.failures.pop(key, None)
        except Exception as error:
            if is_outage(error):
                raise
            self.failures[key] = isolation.report("store", f"the {what}", error)
            self._retry_at[key] = batch.now + isolation.RETRY_SECONDS
