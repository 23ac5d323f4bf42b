"""Adds the change that preceded a tree's failure to the start of its advice."""

from dataclasses import replace
from math import inf

from xpviz.core.diagnosis.lookups.changes import change_hint
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import duration
from xpviz.core.tree.causes import Category, Cause, Hint
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history import queries
from xpviz.features.history.logic.entries import Origin, StoredEntry
from xpviz.store.queries.trees import StoredTree


def with_preceding_change(
    cluster: str, stored: StoredTree, before: StoredEntry | None
) -> StoredTree:
    """`before` comes from `preceding_change`. It replaces changes inferred from the manifests."""
    causes = stored.tree.causes
    if not (before and causes and stored.since) or causes[0].category is Category.IN_PROGRESS:
        return stored
    first = causes[0]
    has_change_hint = any(hint.change for hint in first.hints)
    # A tree that was already failing can get a new fault, which a later change caused.
    if has_change_hint and (first.since or 0) > stored.since + queries.RECENT_SECONDS:
        return stored
    # The change cannot have caused a package fault that began before it.
    if first.resource.group == names.PACKAGE_GROUP and (first.since or inf) < before.at - 5:
        return stored
    words = describe_change(before, queries.origin_of(cluster, before))
    updated = with_change_hint(first, before, words, stored.since - before.at)
    return replace(stored, tree=replace(stored.tree, causes=(updated, *causes[1:])))


def with_change(cluster: str, root: ResourceId, stored: StoredTree) -> StoredTree:
    return with_preceding_change(cluster, stored, queries.preceding_change(cluster, root, stored))


def with_change_hint(cause: Cause, change: StoredEntry, words: str, seconds: float) -> Cause:
    """`seconds` is the time from the change to the trouble."""
    new = change_hint(f"The trouble began {duration(max(seconds, 1))} after {words}", (change.id,))
    kept = (hint for hint in cause.hints if not hint.change or _is_about_credentials(hint))
    return cause.with_hints((new, *(hint for hint in kept if hint.sources != new.sources)))


def _is_about_credentials(hint: Hint) -> bool:
    """Keep these hints: `preceding_change` ignores provider configs and their Secrets."""
    return hint.sources[0].kind in (*names.CONFIG_KINDS, names.SECRET.kind)


def describe_change(entry: StoredEntry, origin: Origin) -> str:
    words = f"{entry.id.label} {entry.summary}"
    if entry.type == ChangeType.REVISION:
        words += f" of Composition {entry.composition}"
        if origin.restored:
            words += f" (a rollback to revision {origin.restored})"
        if entry.writer and not entry.by_crossplane:
            return f"{words}, as set by {entry.writer}"
        return f"{words}, edited by {origin.editor}" if origin.editor else words
    return f"{words}, by {entry.writer}" if entry.writer not in words else words
