"""Putting the change that came just before a tree's trouble at the head of its advice."""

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


def led_by(cluster: str, stored: StoredTree, before: StoredEntry | None) -> StoredTree:
    """`before` is the result of `just_before`. It replaces what the objects suggest."""
    causes = stored.tree.causes
    if not (before and causes and stored.since) or causes[0].category is Category.IN_PROGRESS:
        return stored
    first = causes[0]
    own = next((hint for hint in first.hints if hint.change), None)
    # A tree that was failing already can get a new fault, with a change of its own.
    if own and (first.since or 0) > stored.since + queries.RECENT_SECONDS:
        return stored
    # A fault in a package that is older than the change does not come from it.
    if first.resource.group == names.PACKAGE_GROUP and (first.since or inf) < before.at - 5:
        return stored
    words = change_words(before, queries.origin_of(cluster, before))
    led = led_by_change(first, before, words, stored.since - before.at)
    return replace(stored, tree=replace(stored.tree, causes=(led, *causes[1:])))


def with_change(cluster: str, root: ResourceId, stored: StoredTree) -> StoredTree:
    return led_by(cluster, stored, queries.just_before(cluster, root, stored))


def led_by_change(cause: Cause, change: StoredEntry, words: str, seconds: float) -> Cause:
    """`seconds` is the time from the change to the trouble."""
    lead = change_hint(f"The trouble began {duration(max(seconds, 1))} after {words}", (change.id,))
    kept = (hint for hint in cause.hints if not hint.change or _is_about_access(hint))
    return cause.with_hints((lead, *(hint for hint in kept if hint.sources != lead.sources)))


def _is_about_access(hint: Hint) -> bool:
    """`just_before` does not look at provider configs or their Secrets."""
    return hint.sources[0].kind in (*names.CONFIG_KINDS, names.SECRET.kind)


def change_words(entry: StoredEntry, origin: Origin) -> str:
    words = f"{entry.id.label} {entry.summary}"
    if entry.type == ChangeType.REVISION:
        words += f" of Composition {entry.composition}"
        if origin.restored:
            words += f" (a rollback to revision {origin.restored})"
        if entry.writer and not entry.by_crossplane:
            return f"{words}, as set by {entry.writer}"
        return f"{words}, edited by {origin.editor}" if origin.editor else words
    return f"{words}, by {entry.writer}" if entry.writer not in words else words
