"""The titles and notes of an export: the time of its trees, and the notices of their page."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from xpviz.core.building.masking import is_hidden
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted
from xpviz.core.tree.tree import Tree
from xpviz.features.trees.lookup import is_in_gap
from xpviz.render.view import View
from xpviz.store.models import Cluster
from xpviz.store.queries.trees import StoredTree
from xpviz.web.caveats import caveats, known_at, unread


def cluster_view(cluster: Cluster, shown: Sequence[Tree], at: float | None = None) -> View:
    notes = [f"Cluster: {cluster.name}.", *caveats(cluster)]
    if hidden := sum(is_hidden(node.id) for tree in shown for node in tree.nodes):
        notes.append(f"The names and errors of {counted(hidden, 'node')} are hidden.")
    return View(
        at or known_at(cluster),
        notes=tuple(notes),
        current=not at and cluster.origin != "file" and cluster.state == "live",
        complete=not any(unread(cluster)),
    )


def tree_view(cluster: Cluster, whole: StoredTree, top: ResourceId, at: float | None) -> View:
    shown = whole.under(top)
    view = cluster_view(cluster, [shown.tree], at or whole.ended)
    title, time_note = _title_and_note(top, whole, at, is_in_gap(cluster, whole, at))
    notes = [time_note, *view.notes] if time_note else [*view.notes]
    if top != whole.tree.root.id:
        notes.append(f"This is only the part of a tree that is under {top.label}.")
    return replace(view, title=title, notes=tuple(notes), since=since_by_root([shown]))


def since_by_root(shown: Iterable[StoredTree]) -> dict[ResourceId, str]:
    """For each tree, the text that follows "Since" in its verdict."""
    return {
        s.tree.root.id: f"{format_time(int(s.since))}{'' if s.since_exact else ' or earlier'}"
        for s in shown
        if s.since
    }


def _title_and_note(
    top: ResourceId, whole: StoredTree, at: float | None, in_gap: bool
) -> tuple[str, str]:
    """Both are empty for a current tree. A past tree needs only the note."""
    when = format_time(int(at or whole.ended or 0))
    if whole.unwatched:
        return f"{top} is no longer watched", f"This is the last state that xpviz saw, at {when}."
    if in_gap:
        return f"{top} was not watched at {when}", "This is its last known state before that time."
    if at:
        return "", f"This is the tree as it was at {when}."
    if whole.ended:
        return f"{top} was deleted", f"It left the cluster at {when}. This is its last state."
    return "", ""
