"""Chooses the recent change that is shown with a tree's failure."""

from collections.abc import Iterable

from xpviz.core.tree.changes import ChangeType
from xpviz.features.history.logic.entries import StoredEntry
from xpviz.features.history.logic.grouping import SETTLE_SECONDS

PRECEDING = (ChangeType.REVISION, ChangeType.SPEC, ChangeType.DRIFT, ChangeType.REPLACED)


def preceding(entries: Iterable[StoredEntry]) -> StoredEntry | None:
    """The latest change, or an earlier change that probably caused it."""
    found = [entry for entry in entries if not (entry.routine or entry.corrects)]
    latest = max((entry.at for entry in found), default=0)
    recent = (entry for entry in found if entry.at >= latest - SETTLE_SECONDS)
    return max(recent, key=lambda entry: (_priority(entry), entry.position), default=None)


def _priority(entry: StoredEntry) -> int:
    """Revisions and users' edits rank highest, because they cause other edits and replacements."""
    if entry.type == ChangeType.SPEC:
        return 2 if entry.manager and not entry.by_crossplane else 0
    return 1 if entry.type == ChangeType.REPLACED else 2
