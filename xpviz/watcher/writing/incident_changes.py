"""Finds the change that came just before a problem began or ended, and copies it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.changes import ChangeType
from xpviz.core.tree.tree import Tree
from xpviz.features.history import queries
from xpviz.features.history.logic.entries import StoredEntry
from xpviz.features.history.logic.preceding import preceding
from xpviz.store.models.incidents import COPIED_FIELDS, ChangeCopy
from xpviz.watcher.writing.batch import Batch

MAX_COPIED_DIFF_LINES = 40


class ChangeSearch(NamedTuple):
    root: ResourceId
    tree: Tree | None
    cause: Cause
    start: float
    """The change is between this time and now."""


def last_changes(
    batch: Batch, searches: Sequence[ChangeSearch]
) -> Iterator[tuple[float | None, ChangeCopy | None]]:
    """For each search, the change's time and its copy. It takes two queries for all of them."""
    if batch.unwatched or not searches:
        yield from ((None, None) for _ in searches)
        return
    related = [_related_objects(each) for each in searches]
    inside, about = defaultdict(list), defaultdict(list)
    period = min(each.start for each in searches), batch.now
    for entry in queries.edits_in(batch.cluster, {str(each.root) for each in searches}, period):
        inside[entry.root].append(entry)
    for entry in queries.edits_of(batch.cluster, set().union(*related), period):
        about[entry.rid].append(entry)
    origin = cache(partial(queries.origin_of, batch.cluster))
    moves: dict[str, StoredEntry] = {}
    for each, rids in zip(searches, related, strict=True):
        entries = [*inside[str(each.root)], *(entry for rid in rids for entry in about[rid])]
        found = preceding(entry for entry in entries if _may_explain(entry, each))
        if found is None:
            yield None, None
        elif found.type == ChangeType.REVISION:
            yield found.at, _copy(found, *origin(moves.setdefault(found.data.to or "", found)))
        else:
            yield found.at, _copy(found)


def _copy(entry: StoredEntry, editor: str | None = None, restored: str | None = None) -> ChangeCopy:
    copied = {name: getattr(entry, name) for name in COPIED_FIELDS}
    if diff := entry.data.diff:
        copied["data"] = replace(entry.data, diff=diff[:MAX_COPIED_DIFF_LINES])
    return ChangeCopy(**copied, editor=editor, restored=restored)


def _related_objects(search: ChangeSearch) -> set[str]:
    """The packages that a tree depends on, and the object at fault if it is not a member."""
    dependencies = search.tree.dependencies if search.tree else ()
    packages = (node.id for node in dependencies if node.role is Role.PACKAGE)
    return set(map(str, (*packages, search.cause.resource)))


def _may_explain(entry: StoredEntry, search: ChangeSearch) -> bool:
    cause = search.cause
    if entry.at < search.start or cause.category is Category.UNREADABLE:
        return False
    # An edit in one tree does not break or repair a package.
    return cause.resource.group != names.PACKAGE_GROUP or not entry.root
