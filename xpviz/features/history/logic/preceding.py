"""Chooses the recent change that is shown with a tree's failure."""

from collections.abc import Iterable

from xpviz.core.tree.changes import ChangeType
from xpviz.features.history.logic.entries import StoredEntry
from xpviz.features.history.logic.folding import QUIET

PRECEDING = (ChangeType.REVISION, ChangeType.SPEC, ChangeType.DRIFT, ChangeType.REPLACED)


def preceding(entries: Iterable[StoredEntry]) -> StoredEntry | None:
    """The latest change, unless a change shortly before it caused it."""
    found = [entry for entry in entries if not (entry.routine or entry.corrects)]
    latest = max((entry.at for entry in found), default=0)
    near = (entry for entry in found if entry.at >= latest - QUIET)
    return max(near, key=lambda entry: (_weight(entry), entry.position), default=None)


def _weight(entry: StoredEntry) -> int:
    """A new revision, or a person's edit of an XR, edits or replaces children moments later."""
    if entry.type == ChangeType.SPEC:
        return 2 if entry.manager and not entry.by_crossplane else 0
    return 1 if entry.type == ChangeType.REPLACED else 2
