"""What is stored about the whole graph, and not about one tree or object."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.db import transaction

from xpviz.core.building import isolation
from xpviz.core.graph.graph import Graph
from xpviz.core.graph.queries import Access, rbac_rule
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES
from xpviz.core.objects.mounts import WORKLOADS
from xpviz.core.objects.names import REPORTS
from xpviz.core.redaction.readable import printable
from xpviz.core.tree.coverage import coverage
from xpviz.features.upgrade.logic.coverage import find_gaps
from xpviz.sources.cache import ClusterCache
from xpviz.store import topics
from xpviz.store.unwritten import is_outage
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.creations import write_creations
from xpviz.watcher.writing.discovery import write_discovery
from xpviz.watcher.writing.integrations import write_violations
from xpviz.watcher.writing.mounts import write_mounts
from xpviz.watcher.writing.outside import write_outside_findings
from xpviz.watcher.writing.trend import TrendWriter
from xpviz.watcher.writing.unseen import Place

Columns = dict[str, Any]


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
        self._outside_due: float | None = None
        self._has_violations = self._has_mounts = self._has_times = False
        self._discovered: int | None = None
        self._trend = TrendWriter()

    def write(self, batch: Batch) -> None:
        cache = self._cache
        is_due = self._outside_due is None or batch.now >= self._outside_due
        if is_due or not batch.topics.isdisjoint((topics.PACKAGES, topics.OPERATIONS)):
            what = "problems of packages and Operations"
            self._attempt(batch, self._outside, names.PROVIDER, what)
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
            self._attempt(batch, self._trend.write, names.COMPOSITION, "trend")

    def _discovery(self, batch: Batch) -> None:
        write_discovery(batch, self._cache.graph)
        self._discovered = self._cache.graph.coverage_changes

    def _times(self, batch: Batch) -> None:
        from_scratch, self._has_times = not self._has_times, False
        write_creations(batch, self._cache.graph.usual_times, from_scratch)
        self._has_times = True

    def _outside(self, batch: Batch) -> None:
        graph, thresholds = self._cache.graph, self._cache.forest.thresholds
        due, self._outside_due = self._outside_due, None
        self._outside_due = write_outside_findings(batch, graph, thresholds, due)

    def _violations(self, batch: Batch) -> None:
        from_scratch, self._has_violations = not self._has_violations, False
        write_violations(batch, self._cache.graph, from_scratch=from_scratch)
        self._has_violations = True

    def _mounts(self, batch: Batch) -> None:
        from_scratch, self._has_mounts, mounts = not self._has_mounts, False, self._cache.mounts
        write_mounts(batch, mounts.by_workload, None if from_scratch else mounts.changed)
        self._has_mounts = True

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


class Coverage:
    """The columns of the cluster's row that say which kinds are served, and which can be read.

    They take a pass over every kind, so they are cached until a kind changes.
    """

    def __init__(self, graph: Graph, namespaces: Sequence[str]) -> None:
        self._graph = graph
        self._namespaces = namespaces
        self._known: dict[tuple[int, bool], Columns] = {}
        self._unreadable: tuple[int, frozenset[Place], frozenset[Place]] = (
            -1,
            frozenset(),
            frozenset(),
        )

    @property
    def has_changed(self) -> bool:
        return (self._graph.coverage_changes, True) not in self._known

    @property
    def unreadable(self) -> frozenset[Place]:
        """The kinds whose lists fail."""
        return self._failed()[0]

    @property
    def unreadable_with_events(self) -> frozenset[Place]:
        return self._failed()[1]

    def _failed(self) -> tuple[frozenset[Place], frozenset[Place]]:
        graph = self._graph
        if self._unreadable[0] != graph.coverage_changes:
            failed = [query for query, failure in graph.query_status.items() if failure]
            places = frozenset((str(q.kind), q.namespace) for q in failed if q.broad)
            events = frozenset((str(q.kind), q.namespace) for q in failed if q.for_events)
            self._unreadable = graph.coverage_changes, places, places | events
        return self._unreadable[1:]

    def columns(self, synced: bool) -> Columns:
        key = (self._graph.coverage_changes, synced)
        if key not in self._known:
            self._known = {key: self._gaps(synced) | self._kinds()}
        return self._known[key]

    def _gaps(self, synced: bool) -> Columns:
        gaps = find_gaps(self._graph, self._namespaces) if synced else ()
        left_out = self._graph.contents.left_out
        return {
            "upgrade_gaps": [[gap.message, list(gap.kinds), gap.rbac] for gap in gaps],
            "left_out": [{"file": left.file, "reason": left.reason} for left in left_out],
        }

    def _kinds(self) -> Columns:
        graph = self._graph
        if not graph.kinds:
            # Until discovery answers, the stored values are kept.
            return {"has_crossplane": True}
        own = (kind for kind in graph.kinds if kind.group in names.CROSSPLANE_GROUPS)
        has_roots = any(kind.role in ROOT_ROLES for kind in graph.kinds.values())
        return {
            "has_crossplane": has_roots or names.XRD in graph.kinds or graph.access is Access.NONE,
            "own_kinds": sorted(printable(str(kind)) for kind in own),
            "unreadable": _unreadable(graph),
            "integrations": coverage(graph),
            "unread_workloads": sorted(
                {
                    str(q.kind)
                    for q, failure in graph.query_status.items()
                    if failure and q.for_mounts
                }
            ),
        }


def failed_on(reasons: Mapping[ResourceId, str]) -> list[Columns]:
    """Entries for `unreadable`, since an object on which xpviz has failed may be in no tree."""
    by_kind: dict[str, list[str]] = {}
    for id in sorted(reasons):
        by_kind.setdefault(str(id.group_kind), []).append(reasons[id])
    return [
        {
            "kind": kind,
            "namespace": None,
            "forbidden": False,
            "message": f"{first} It failed on {len(more)} more of this kind." if more else first,
            "rbac": None,
        }
        for kind, (first, *more) in by_kind.items()
    ]


def _unreadable(graph: Graph) -> list[Columns]:
    # Events have several queries, and need one entry.
    failures = {
        query._replace(fields=""): failure
        for query, failure in graph.query_status.items()
        if failure and (query.broad or query.for_events)
    }
    return [
        {
            "kind": str(query.kind),
            "namespace": query.namespace or None,
            "forbidden": failure.forbidden,
            "message": failure.message,
            "rbac": rbac_rule(graph.kinds[query.kind]) if failure.forbidden else None,
        }
        for query, failure in sorted(failures.items(), key=lambda entry: entry[0])
        if query.kind in graph.kinds
        and not query.optional
        # The recommended RBAC rules leave Secrets out, and trees do not need them.
        and not (query.kind == names.SECRET and failure.forbidden)
    ]
