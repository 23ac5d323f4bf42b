"""Reading the history: the timeline, past health, and the periods that were watched."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from heapq import nlargest
from statistics import median
from typing import Any, Literal

import orjson
from django.db import connection
from django.db.models import F, Q, QuerySet

from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.filtering import query_words
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Role
from xpviz.core.tree.changes import ChangeType
from xpviz.core.tree.tree import Tree
from xpviz.features.history.filters import TimelineFilter, containing
from xpviz.features.history.logic.entries import Gap, Origin, StoredEntry
from xpviz.features.history.logic.headlines import FLAP_COUNT
from xpviz.features.history.logic.preceding import PRECEDING, preceding
from xpviz.store import probes
from xpviz.store.bulk import chunks, quoted, repeated
from xpviz.store.models import Change, Cluster, NodeVersion, Resource, TreeDependency, WatchPeriod
from xpviz.store.models.fields import decoder
from xpviz.store.queries.trees import StoredTree
from xpviz.store.visibility import select, visible

Namespaces = Set[str] | None
"""A time counts as watched if one of these namespaces was watched. None accepts any namespace."""

# The period in which a node's failures count as flapping.
FLAP_SECONDS = 3600
# A change counts as "just before" a failure if it is at most this much earlier.
RECENT_SECONDS = 1800
# How far back the first query of `newest` looks.
INITIAL_WINDOW_SECONDS = 3600

_COMMON_TYPES = (ChangeType.HEALTH, ChangeType.CONDITION)
_FINE = [health.value for health in Health if health.fine]


def timeline(cluster: str, filters: TimelineFilter) -> QuerySet[Change]:
    """All changes that match, newest first."""
    return _matching(cluster, filters, Q(*_namespace_conditions(filters), _connector=Q.OR))


def newest(
    cluster: Cluster, filters: TimelineFilter, most: int, before: tuple[float, int] | None = None
) -> list[StoredEntry]:
    """The newest changes that match. `before` is the position of an entry.

    The access check reads every matching row, so this starts with a short period and extends it.
    """
    end = min(cluster.now, filters.until or math.inf, before[0] if before else math.inf)
    oldest = max(filters.since or 0, first_watched(cluster.name) or end)
    upper_bound = Q(at__lte=before[0]) & ~Q(at=before[0], pk__gte=before[1]) if before else Q()
    found: list[StoredEntry] = []
    length = INITIAL_WINDOW_SECONDS
    while len(found) < most:
        is_last = end - length <= oldest
        period = upper_bound if is_last else upper_bound & Q(at__gt=end - length)
        remaining = most - len(found)
        for condition in _namespace_conditions(filters):
            found += entries(_matching(cluster.name, filters, period & condition)[:remaining])
        if is_last:
            break
        upper_bound, length = Q(at__lte=end - length), length * 8
    return sorted(found, key=lambda entry: entry.position, reverse=True)[:most]


def of_object(cluster: str, id: ResourceId, most: int) -> list[StoredEntry]:
    """An object in several trees has a copy of each change per tree. This removes the copies."""
    found = select_entries(cluster, keys=probes.last_changes(cluster, str(id), most))
    return list({(e.at, e.summary, e.message): e for e in found}.values())[:most]


def entries(rows: QuerySet[Change]) -> list[StoredEntry]:
    return [StoredEntry(*row) for row in rows.values_list(*StoredEntry.__match_args__)]


def select_entries(cluster: str, *where: Any, **equal: Any) -> list[StoredEntry]:
    """Newest first. Takes the same conditions as `select`, which is faster than the ORM."""
    columns = quoted(("id", *StoredEntry.__match_args__[1:]))
    found = [StoredEntry(*row) for row in select(Change, cluster, columns, *where, **equal)]
    decode = decoder(Change, "data")
    for entry in found:
        entry.data, entry.unwatched = decode(str(entry.data)), bool(entry.unwatched)
    return sorted(found, key=lambda entry: entry.position, reverse=True)


def _matching(cluster: str, filters: TimelineFilter, where: Q) -> QuerySet[Change]:
    # A tree has fewer changes than a common type. `LIKE` makes SQLite use the index on the tree.
    type_lookup = "type__startswith" if filters.root and filters.type in _COMMON_TYPES else "type"
    lookups = {
        "root": filters.root and str(filters.root),
        "rid": filters.resource and str(filters.resource),
        type_lookup: filters.type or None,
        "at__gte": filters.since,
        "at__lte": filters.until,
    }
    rows = visible(Change, cluster, where, **{k: v for k, v in lookups.items() if v is not None})
    return rows.filter(*map(containing, query_words(filters.text))).order_by("-at", "-pk")


def _namespace_conditions(filters: TimelineFilter) -> list[Q]:
    """Match a namespace's trees, and its objects in other trees. Each condition has an index."""
    if not filters.namespace:
        return [Q() if filters.namespace is None else Q(namespace="")]
    in_other_trees = Q(object_namespace=filters.namespace) & ~Q(namespace=F("object_namespace"))
    return [Q(namespace=filters.namespace), in_other_trees]


def namespaces(cluster: str) -> set[str]:
    """The namespaces that have changes, even if they have no tree now."""
    of_roots, of_objects = (
        select(Change, cluster, column, keys=probes.last_change_by_namespace(cluster, of_object))
        for column, of_object in (("namespace", False), ("object_namespace", True))
    )
    return {name for (name,) in of_roots} | {name for (name,) in of_objects if name}


def dependencies(cluster: str, roots: Collection[str]) -> dict[str, list[str]]:
    """What each tree depends on now."""
    found = defaultdict(list)
    for part in chunks(roots):
        for root, target in select(TreeDependency, cluster, "root, target", root=part):
            found[root].append(target)
    return found


def healths(cluster: str, rids: Collection[str]) -> dict[tuple[str, str], Health]:
    """The present health of these objects, by root and id."""
    return {
        (root, rid): Health(health)
        for part in chunks(rids)
        for root, rid, health in select(
            NodeVersion, cluster, "root, rid, health", keys=probes.current_versions(cluster, part)
        )
    }


def existing(cluster: str, shown: Collection[StoredEntry]) -> set[tuple[str, str]]:
    """The root and id of each entry whose object is still in that tree, or still exists."""
    found = {key for key in healths(cluster, {e.rid for e in shown if e.root}) if key[0]}
    for rids in chunks({entry.rid for entry in shown if not entry.root}):
        rows = select(Resource, cluster, "rid, deleted", rid=rids)
        found.update(("", rid) for rid, deleted in rows if not deleted)
    return found


def first_watched(cluster: str) -> float | None:
    rows = select(WatchPeriod, cluster, "cluster", totals="MIN(began)")
    return min((began for _, began in rows), default=None)


def gaps(cluster: Cluster, start: float, end: float, wanted: Namespaces = None) -> list[Gap]:
    """The parts of a period in which xpviz was not watching."""
    found, reached = [], start
    for began, ended in _watch_periods(cluster, start, end, wanted):
        if began > reached:
            found.append(Gap(reached, began))
        reached = max(reached, ended)
    ongoing = _is_watching(cluster, reached, wanted)
    return found if ongoing or reached >= end else [*found, Gap(reached, end)]


def overlapping_gaps(
    cluster: Cluster, start: float, end: float, wanted: Namespaces = None
) -> list[Gap]:
    """The gaps that overlap a period. Unlike `gaps`, this does not clip them to the period."""
    first, now = first_watched(cluster.name), cluster.now
    if first is None or cluster.origin == "file":
        return []
    found = (gap for gap in gaps(cluster, first, now, wanted) if gap.end > start)
    return [gap._replace(ongoing=gap.end == now) for gap in found if gap.start < end]


def was_watching(cluster: Cluster, at: float, wanted: Namespaces = None) -> bool:
    return _is_watching(cluster, at, wanted) or bool(_watch_periods(cluster, at, at, wanted))


def namespaces_of(tree: Tree) -> Namespaces:
    """With -n, a tree is watched if it has a member in one of the namespaces."""
    namespaces = {node.id.namespace for node in tree.nodes}
    return namespaces if any(namespaces) or tree.root.role in ROOT_ROLES else None


def namespaces_for(cluster: str, filters: TimelineFilter) -> Namespaces:
    if filters.root and not filters.root.namespace:
        keys = probes.one_version_of_each(cluster, str(filters.root))
        return {name for (name,) in select(NodeVersion, cluster, "namespace", keys=keys)} or None
    namespace = filters.root.namespace if filters.root else filters.namespace
    return None if namespace is None else {namespace}


def _is_watching(cluster: Cluster, since: float, wanted: Namespaces) -> bool:
    """The end of the current period is stored only with each heartbeat."""
    live = cluster.state == "live" and since >= (cluster.as_of or 0)
    return live and _covers(cluster.namespaces, wanted)


def _watch_periods(
    cluster: Cluster, start: float, end: float, wanted: Namespaces
) -> list[tuple[float, float]]:
    overlapping = "ended >= %s AND began <= %s"
    rows = select(WatchPeriod, cluster.name, "began, ended, namespaces", overlapping, (start, end))
    return sorted(row[:2] for row in rows if not wanted or _covers(orjson.loads(row[2]), wanted))


def _covers(namespaces: list[str], wanted: Namespaces) -> bool:
    return not (namespaces and wanted) or not wanted.isdisjoint(namespaces)


def switches(cluster: str, xrs: Iterable[ResourceId], since: float, most: int) -> list[StoredEntry]:
    """The latest times that these XRs moved to another revision."""
    # `+ 0` stops SQLite from using the index on the type, which covers all trees.
    equal = ({"rid": rids, "type": ChangeType.REVISION.value} for rids in chunks(map(str, xrs)))
    found = (e for each in equal for e in select_entries(cluster, "at + 0 >= %s", (since,), **each))
    return nlargest(most, found, key=lambda entry: entry.position)


def flapping(
    cluster: str, now: float, roots: Iterable[ResourceId] | None = None
) -> dict[tuple[str, str], int]:
    """For each flapping node, by root and id: how many times it recently became unhealthy."""
    on_sqlite = connection.vendor == "sqlite"
    previous = "json_extract(data, '$.from')" if on_sqlite else "data ->> 'from'"
    fine = repeated("%s", len(_FINE))
    # `+ 0` and `|| ''` stop SQLite from using the indexes that cover all trees.
    where = (
        f"at >= %s AND at + 0 <= %s AND type || '' = '{ChangeType.HEALTH}' "
        f"AND {previous} IN ({fine}) AND health NOT IN ({fine})"
    )
    values = (now - FLAP_SECONDS, now, *_FINE, *_FINE)
    equal: dict[str, Any] = {} if roots is None else {"root": list(map(str, roots))}
    rows = select(Change, cluster, "root, rid", where, values, totals="COUNT(*)", **equal)
    return {(root, rid): count for root, rid, count in rows if count >= FLAP_COUNT}


def preceding_change(cluster: str, root: ResourceId, stored: StoredTree) -> StoredEntry | None:
    """The change that came just before the tree's current trouble."""
    if stored.tree.health is Health.HEALTHY or not stored.since or not stored.since_exact:
        return None
    period = stored.since - RECENT_SECONDS, stored.since
    members = {str(node.id) for node in stored.tree.nodes}
    packages = [str(node.id) for node in stored.tree.dependencies if node.role is Role.PACKAGE]
    inside = edits_in(cluster, [str(root)], period)
    outside = _edits(cluster, period, (ChangeType.PACKAGE,), "rid", packages)
    return preceding([entry for entry in inside if entry.rid in members] + outside)


def edits_in(cluster: str, roots: Iterable[str], period: tuple[float, float]) -> list[StoredEntry]:
    """The changes in these trees that could cause trouble."""
    return _edits(cluster, period, PRECEDING, "root", roots)


def edits_of(cluster: str, rids: Iterable[str], period: tuple[float, float]) -> list[StoredEntry]:
    """Like `edits_in`, for objects that are in no tree, such as packages and provider configs."""
    types = (ChangeType.PACKAGE, ChangeType.SPEC, ChangeType.LEFT, ChangeType.JOINED)
    return [entry for entry in _edits(cluster, period, types, "rid", rids) if not entry.root]


def _edits(
    cluster: str,
    period: tuple[float, float],
    types: Collection[ChangeType],
    column: str,
    ids: Iterable[str],
) -> list[StoredEntry]:
    # `|| ''` stops SQLite from using the index on the type, which covers all trees.
    type = "type || ''" if column == "root" else "type"
    test = f"at BETWEEN %s AND %s AND NOT unwatched AND {type} IN ({repeated('%s', len(types))})"
    values = (*period, *map(str, types))
    found = [
        e for part in chunks(ids) for e in select_entries(cluster, test, values, **{column: part})
    ]
    for entry in found:
        # Many similar edits share one row, and only the last of them matters.
        if entry.last and entry.last <= period[1]:
            entry.at = entry.last
    return found


def origin_of(cluster: str, move: StoredEntry) -> Origin:
    """What happened to the Composition just before an XR moved to its new revision."""
    if move.type != ChangeType.REVISION:
        return Origin()
    # The watch on XRs can be a moment ahead of the watch on Compositions.
    period = move.at - RECENT_SECONDS, move.at + 5
    rid = str(names.COMPOSITION.named(move.composition))
    found = select_entries(cluster, "at BETWEEN %s AND %s", period, rid=rid)
    editors = (entry.writer for entry in found if entry.type == ChangeType.SPEC)
    to = move.data.to
    made = (e for e in found if e.type == ChangeType.REVISION and e.data.to == to)
    return Origin(next(editors, ""), next((entry.restored for entry in made), ""))


def times_to_ready(
    cluster: str, compositions: Iterable[str], by: Literal["composition", "revision"]
) -> dict[str, tuple[float, int]]:
    """For each name, the median seconds from creation to Ready, and the number of XRs measured."""
    times: dict[str, list[float]] = defaultdict(list)
    for part in chunks(compositions):
        rows = visible(Change, cluster, type=ChangeType.READY, composition__in=part)
        for composition, data in rows.values_list("composition", "data"):
            times[data.revision if by == "revision" else composition].append(data.seconds)
    return {name: (median(seconds), len(seconds)) for name, seconds in times.items()}
