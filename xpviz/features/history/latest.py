"""The few latest changes, for the overview. Their cost does not depend on how much happened."""

from collections.abc import Sequence
from dataclasses import dataclass

from xpviz.core.health import BROKEN
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history import queries as history
from xpviz.features.history.logic.entries import StoredEntry
from xpviz.features.history.logic.folding import POLL, REACTION
from xpviz.store import probes
from xpviz.store.models import Cluster
from xpviz.web.links import resource_url, tree_url

MOST = 6
_MOST_NAMESPACES = 5
_PER_NAMESPACE = 40
# How many of the newest entries of each type are read. Most edits are Crossplane's own.
_PER_TYPE = {
    ChangeType.SPEC: 24,
    ChangeType.HEALTH: 16,
    ChangeType.JOINED: 12,
    ChangeType.LEFT: 12,
    **dict.fromkeys(
        (ChangeType.REVISION, ChangeType.PACKAGE, ChangeType.DRIFT, ChangeType.REPLACED), MOST
    ),
}


@dataclass
class Latest:
    entry: StoredEntry
    link: str
    has_others: bool = False
    """The same has just happened to other trees."""


def latest(cluster: Cluster, namespaces: Sequence[str] = ()) -> list[Latest]:
    """One for each object. Similar changes share one, so that a burst does not hide the others.

    A tenant's changes need not be among the newest of all, so pass the tenant's `namespaces`.
    """
    own = dict.fromkeys(namespaces[:_MOST_NAMESPACES], _PER_NAMESPACE)
    keys = probes.newest_changes(cluster.name, _PER_TYPE, own)
    found: dict[tuple[str, str], Latest] = {}
    seen = set()
    entries = list(filter(_is_news, history.selected(cluster.name, keys=keys)))
    appeared = {e.root: e.at for e in reversed(entries) if e.type == ChangeType.JOINED}
    for entry in entries:
        subject = entry.rid, entry.type == ChangeType.HEALTH
        # A tree that is created again has all of its members replaced.
        is_recreated = abs(entry.at - appeared.get(entry.root, 0)) < REACTION
        if subject in seen or (is_recreated and entry.type == ChangeType.REPLACED):
            continue
        seen.add(subject)
        sort = entry.type, entry.health if entry.type == ChangeType.HEALTH else entry.summary
        if like := found.get(sort):
            is_other = like.entry.root != entry.root or not entry.root
            like.has_others |= is_other and like.entry.at - entry.at < POLL
        elif len(found) < MOST:
            found[sort] = Latest(entry, _link(cluster, entry))
    # A row of repeated edits shows the time of the last one.
    return sorted(found.values(), key=lambda each: -each.entry.ended)


def _is_news(entry: StoredEntry) -> bool:
    """Edits by users, and objects that started or stopped failing."""
    match entry.type:
        case ChangeType.SPEC:
            is_composed = entry.root not in ("", entry.rid)
            return not (entry.by_crossplane or (is_composed and not entry.manager))
        case ChangeType.HEALTH:
            return (entry.health in BROKEN) != (entry.data.get("from") in BROKEN)
        case ChangeType.JOINED | ChangeType.LEFT:
            return entry.rid == entry.root
    return entry.type in _PER_TYPE


def _link(cluster: Cluster, entry: StoredEntry) -> str:
    if entry.type == ChangeType.LEFT:
        return tree_url(cluster, entry.root)
    return resource_url(cluster, entry.id, entry.root)
