"""The columns of the cluster's row that say which kinds are served, and which can be read."""

from collections.abc import Mapping, Sequence
from typing import Any

from xpviz.core.graph.graph import Graph
from xpviz.core.graph.queries import Access, rbac_rule
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES
from xpviz.core.redaction.readable import printable
from xpviz.features.upgrade.logic.coverage import find_gaps
from xpviz.store.models.cluster import Coverage, CoverageState, LeftOut, Unreadable
from xpviz.watcher.writing.unseen import KindScope

Columns = dict[str, Any]


class CoverageColumns:
    """The columns take a pass over every kind, so they are cached until a kind changes."""

    def __init__(self, graph: Graph, namespaces: Sequence[str]) -> None:
        self._graph = graph
        self._namespaces = namespaces
        self._known: dict[tuple[int, bool], Columns] = {}
        self._unreadable: tuple[int, frozenset[KindScope], frozenset[KindScope]] = (
            -1,
            frozenset(),
            frozenset(),
        )

    @property
    def has_changed(self) -> bool:
        return (self._graph.coverage_changes, True) not in self._known

    @property
    def unreadable(self) -> frozenset[KindScope]:
        """The kinds whose lists fail."""
        return self._failed()[0]

    @property
    def unreadable_with_events(self) -> frozenset[KindScope]:
        return self._failed()[1]

    def _failed(self) -> tuple[frozenset[KindScope], frozenset[KindScope]]:
        graph = self._graph
        if self._unreadable[0] != graph.coverage_changes:
            failed = [query for query, failure in graph.query_status.items() if failure]
            scopes = frozenset((str(q.kind), q.namespace) for q in failed if q.broad)
            events = frozenset((str(q.kind), q.namespace) for q in failed if q.for_events)
            self._unreadable = graph.coverage_changes, scopes, scopes | events
        return self._unreadable[1:]

    def columns(self, synced: bool) -> Columns:
        key = (self._graph.coverage_changes, synced)
        if key not in self._known:
            self._known = {key: self._gaps(synced) | self._kinds()}
        return self._known[key]

    def _gaps(self, synced: bool) -> Columns:
        left_out = self._graph.contents.left_out
        return {
            "upgrade_gaps": tuple(find_gaps(self._graph, self._namespaces)) if synced else (),
            "left_out": tuple(LeftOut(left.file, left.reason) for left in left_out),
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
            "integrations": _integrations(graph),
            "unread_workloads": sorted(
                {
                    str(q.kind)
                    for q, failure in graph.query_status.items()
                    if failure and q.for_mounts
                }
            ),
        }


def failed_on(reasons: Mapping[ResourceId, str]) -> tuple[Unreadable, ...]:
    """Entries for `unreadable`, since an object on which xpviz has failed may be in no tree."""
    by_kind: dict[str, list[str]] = {}
    for id in sorted(reasons):
        by_kind.setdefault(str(id.group_kind), []).append(reasons[id])
    return tuple(
        Unreadable(
            kind=kind,
            namespace=None,
            forbidden=False,
            message=f"{first} It failed on {len(more)} more of this kind." if more else first,
            rbac=None,
        )
        for kind, (first, *more) in by_kind.items()
    )


def _integrations(graph: Graph) -> tuple[Coverage, ...]:
    """Which kinds of other tools could be read. A missing result must not look like a pass."""
    query_status = [
        (query, failure) for query, failure in graph.query_status.items() if query.optional
    ]
    entries: list[Coverage] = []
    for id in (*names.DELIVERERS, *names.REPORTS):
        outcomes = [failure for query, failure in query_status if query.kind == id]
        failure, kind = next(filter(None, outcomes), None), graph.kinds.get(id)
        state: CoverageState
        if kind is None:
            state = "not-in-file" if graph.access is Access.NONE else "not-installed"
        elif failure is None:
            state = "read" if outcomes else "reading"
        else:
            state = "partly-read" if None in outcomes else "not-readable"
        entries.append(
            Coverage(
                kind=str(id),
                tool=names.DELIVERERS.get(id, "Policy reports"),
                state=state,
                message=failure.message if failure else None,
                rbac=rbac_rule(kind) if kind and failure and failure.forbidden else None,
            )
        )
    return tuple(entries)


def _unreadable(graph: Graph) -> tuple[Unreadable, ...]:
    # Events have several queries, and need one entry.
    failures = {
        query._replace(fields=""): failure
        for query, failure in graph.query_status.items()
        if failure and (query.broad or query.for_events)
    }
    return tuple(
        Unreadable(
            kind=str(query.kind),
            namespace=query.namespace or None,
            forbidden=failure.forbidden,
            message=failure.message,
            rbac=rbac_rule(graph.kinds[query.kind]) if failure.forbidden else None,
        )
        for query, failure in sorted(failures.items(), key=lambda entry: entry[0])
        if query.kind in graph.kinds
        and not query.optional
        # The recommended RBAC rules leave Secrets out, and trees do not need them.
        and not (query.kind == names.SECRET and failure.forbidden)
    )
