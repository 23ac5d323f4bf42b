"""The top of a tree's page: what is wrong, why, since when, after which change, and what next."""

from typing import Any, NamedTuple

from xpviz.core.building.masking import is_hidden
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Category
from xpviz.features.history import queries as history
from xpviz.features.history.advice import with_preceding_change
from xpviz.features.history.logic.entries import StoredEntry
from xpviz.render.labels import waiting_line
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited
from xpviz.store.queries import incidents, problems
from xpviz.store.queries.trees import StoredTree

_CHANGE_HINT = regex(r"(?s)(.*? after )(.*)(\. Check that.*)")


class Change(NamedTuple):
    """The text of a hint, split so that the page can show the change in bold."""

    lead: str
    words: str
    rest: str
    entry: StoredEntry | None
    """None if only the objects' own timestamps show the change."""


def verdict(cluster: Cluster, root: ResourceId, stored: StoredTree, live: bool) -> dict[str, Any]:
    first = next(iter(stored.tree.causes), None)
    if first is None:
        return {}
    key, is_failure = problems.problem_key(first), first.category is not Category.IN_PROGRESS
    is_linked = live and not is_hidden(first.resource)
    before = history.preceding_change(cluster.name, root, stored) if is_failure else None
    advised = with_preceding_change(cluster.name, stored, before)
    cause = advised.tree.causes[0]
    hints = cause.changes
    entries = [None if advised is stored else before, *[None] * len(hints)]
    # A limited viewer may not be shown every change.
    unchanged = is_failure and stored.since_exact and not (before or hints or is_limited())
    return {
        "cause": cause,
        "waiting": waiting_line(stored.tree, first),
        "began": stored.since or cause.since,
        "changes": list(map(_change, hints, entries)),
        "unchanged": unchanged,
        "advice": cause.advice_alone,
        "problem": key,
        "incident": incidents.open_for(cluster.name, str(root), key) if is_linked else "",
        "others_with_cause": max(problems.tree_count(cluster.name, key) - 1, 0) if is_linked else 0,
    }


def _change(text: str, entry: StoredEntry | None) -> Change:
    parts = _CHANGE_HINT.fullmatch(text)
    return Change(parts[1], parts[2], parts[3], entry) if parts else Change("", text, "", entry)
