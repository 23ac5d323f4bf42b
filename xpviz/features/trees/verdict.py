"""The top of a tree's page: what is wrong, why, since when, after which change, and what next."""

from typing import Any, NamedTuple

from xpviz.core.building.masking import is_hidden
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Category
from xpviz.features.history import queries as history
from xpviz.features.history.advice import led_by
from xpviz.features.history.logic.entries import StoredEntry
from xpviz.render.labels import waiting_line
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited
from xpviz.store.queries import incidents, problems
from xpviz.store.queries.trees import StoredTree

_AROUND_THE_CHANGE = regex(r"(?s)(.*? after )(.*)(\. Check that.*)")


class Change(NamedTuple):
    """A hint's sentences, split so that the change itself can stand out."""

    lead: str
    words: str
    rest: str
    entry: StoredEntry | None
    """None if only the objects' own timestamps show the change."""


def verdict(cluster: Cluster, root: ResourceId, stored: StoredTree, live: bool) -> dict[str, Any]:
    first = next(iter(stored.tree.causes), None)
    if first is None:
        return {}
    key, fault = problems.problem_key(first), first.category is not Category.IN_PROGRESS
    shared = live and not is_hidden(first.resource)
    before = history.just_before(cluster.name, root, stored) if fault else None
    led = led_by(cluster.name, stored, before)
    cause = led.tree.causes[0]
    told = cause.changes
    entries = [None if led is stored else before, *[None] * len(told)]
    # A limited viewer may not be shown every change.
    unchanged = fault and stored.since_exact and not (before or told or is_limited())
    return {
        "cause": cause,
        "waiting": waiting_line(stored.tree, first),
        "began": stored.since or cause.since,
        "changes": list(map(_change, told, entries)),
        "unchanged": unchanged,
        "advice": cause.advice_alone,
        "problem": key,
        "incident": incidents.open_for(cluster.name, str(root), key) if shared else "",
        "others_with_cause": max(problems.tree_count(cluster.name, key) - 1, 0) if shared else 0,
    }


def _change(text: str, entry: StoredEntry | None) -> Change:
    parts = _AROUND_THE_CHANGE.fullmatch(text)
    return Change(parts[1], parts[2], parts[3], entry) if parts else Change("", text, "", entry)
