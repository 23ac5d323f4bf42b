"""The parts of a snapshot that are built in the same way with and without `--server`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xpviz.core.graph.contents import Contents
from xpviz.core.graph.graph import Graph
from xpviz.core.graph.queries import CROSSPLANE_DEPLOYMENT, Access, Failure, Query
from xpviz.core.objects.events import Event
from xpviz.core.objects.fields import Manifest, format_time
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Kind
from xpviz.features.upgrade.logic.coverage import CORE_KINDS

QueryStatus = dict[Query, Failure | None]


def status_in_namespaces(
    query_status: QueryStatus, kinds: Mapping[GroupKind, Kind], namespaces: Sequence[str]
) -> QueryStatus:
    kept: QueryStatus = {}
    for query, failure in query_status.items():
        kind = kinds.get(query.kind)
        if query.broad and not query.namespace and kind and kind.namespaced:
            kept |= {query._replace(namespace=namespace): failure for namespace in namespaces}
        elif query.namespace in ("", *namespaces):
            kept[query] = failure
    return kept


def contents_in_namespaces(contents: Contents, namespaces: Sequence[str]) -> Contents:
    kept = frozenset({"", *namespaces})
    return replace(
        contents,
        nesting={id: below for id, below in contents.nesting.items() if id.namespace in kept},
        namespaces=contents.namespaces and contents.namespaces & kept,
        kind_namespaces={kind: found & kept for kind, found in contents.kind_namespaces.items()},
    )


def coverage(graph: Graph) -> QueryStatus:
    """The result of each list of a whole kind, and of each GET of one object."""
    covered = {
        query._replace(labels=""): failure
        for query, failure in graph.query_status.items()
        if not query.fields
        and (not query.labels or (query.broad and failure))
        and not query.occasion
    }
    covered |= {
        query._replace(fields=""): failure
        for query, failure in graph.query_status.items()
        if failure and query.for_events
    }
    covered |= {q: graph.query_status[q] for q in CROSSPLANE_DEPLOYMENT if q in graph.query_status}
    # If a kind is not served, its objects are known to be missing. The file must record that.
    if graph.access is not Access.NONE:
        covered |= dict.fromkeys(map(Query, CORE_KINDS - graph.kinds.keys()))
    return covered


def event_manifest(event: Event, position: int) -> Manifest:
    about = event.about
    involved = {
        # An object's id has no version, so any version will do.
        "apiVersion": f"{about.group}/v1" if about.group else "v1",
        "kind": about.kind,
        "name": about.name,
        "namespace": about.namespace,
        "uid": event.about_uid,
    }
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {
            "name": f"{about.name}.{about.kind.lower()}.{position}",
            "namespace": about.namespace or "default",
        },
        "involvedObject": involved,
        "type": event.type,
        "reason": event.reason,
        "message": event.message,
        "count": event.count,
        "firstTimestamp": format_time(event.first),
        "lastTimestamp": format_time(event.last),
    }
