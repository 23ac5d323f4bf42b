"""The latest changes, for the overview. The query's cost does not grow with the history."""

from collections.abc import Sequence
from dataclasses import dataclass

from xpviz.core.health import BROKEN
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history import queries as history
from xpviz.features.history.logic.entries import StoredEntry
from xpviz.features.history.logic.grouping import POLL_SECONDS, RECONCILE_SECONDS
from xpviz.store import probes
from xpviz.store.models import Cluster
from xpviz.web.links import resource_url, tree_url

MAX_CHANGES = 6
_MAX_NAMESPACES = 5
_PER_NAMESPACE = 40
# How many of the newest entries of each type are read. Most edits are Crossplane's own.
_PER_TYPE = {
    ChangeType.SPEC: 24,
    ChangeType.HEALTH: 16,
    ChangeType.JOINED: 12,
    ChangeType.LEFT: 12,
    **dict.fromkeys(
        (ChangeType.REVISION, ChangeType.PACKAGE, ChangeType.DRIFT, ChangeType.REPLACED),
        MAX_CHANGES,
    ),
}


@dataclass
class LatestChange:
    entry: StoredEntry
    link: str
    has_others: bool = False
    """Other trees had the same change at about the same time."""


def latest(cluster: Cluster, namespaces: Sequence[str] = ()) -> list[LatestChange]:
    """One change per object. Similar changes are merged, so that a burst does not hide others.

    For a tenant, pass their `namespaces`: their changes may not be among the cluster's newest.
    """
    per_namespace = dict.fromkeys(namespaces[:_MAX_NAMESPACES], _PER_NAMESPACE)
    keys = probes.newest_changes(cluster.name, _PER_TYPE, per_namespace)
    found: dict[tuple[str, str], LatestChange] = {}
    seen = set()
    entries = list(filter(_is_notable, history.select_entries(cluster.name, keys=keys)))
    appeared = {e.root: e.at for e in reversed(entries) if e.type == ChangeType.JOINED}
    for entry in entries:
        subject = entry.rid, entry.type == ChangeType.HEALTH
        # Recreating a tree replaces all of its members, which is not worth listing.
        is_recreated = abs(entry.at - appeared.get(entry.root, 0)) < RECONCILE_SECONDS
        if subject in seen or (is_recreated and entry.type == ChangeType.REPLACED):
            continue
        seen.add(subject)
        key = entry.type, entry.health if entry.type == ChangeType.HEALTH else entry.summary
        if similar := found.get(key):
            is_other = similar.entry.root != entry.root or not entry.root
            similar.has_others |= is_other and similar.entry.at - entry.at < POLL_SECONDS
        elif len(found) < MAX_CHANGES:
            found[key] = LatestChange(entry, _link(cluster, entry))
    # A row of repeated edits shows the time of the last one.
    return sorted(found.values(), key=lambda each: -each.entry.ended)


def _is_notable(entry: StoredEntry) -> bool:
    """Edits by users, and objects that started or stopped failing."""
    match entry.type:
        case ChangeType.SPEC:
            is_composed = entry.root not in ("", entry.rid)
            return not (entry.by_crossplane or (is_composed and not entry.manager))
        case ChangeType.HEALTH:
            return (entry.health in BROKEN) != entry.was_broken
        case ChangeType.JOINED | ChangeType.LEFT:
            return entry.rid == entry.root
    return entry.type in _PER_TYPE


def _link(cluster: Cluster, entry: StoredEntry) -> str:
    if entry.type == ChangeType.LEFT:
        return tree_url(cluster, entry.root)
    return resource_url(cluster, entry.id, entry.root)
