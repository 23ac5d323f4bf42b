"""Finds the change that came just before a fault, from the objects' own timestamps."""

from collections.abc import Iterator
from typing import NamedTuple

from xpviz.core.diagnosis.lookups.compositions import revision_number
from xpviz.core.diagnosis.lookups.search import qualified_label
from xpviz.core.diagnosis.patterns import PIPELINE_STEP
from xpviz.core.diagnosis.rules.packages import providers_of
from xpviz.core.graph.details import Composite
from xpviz.core.graph.packages import active_revision, image_of, split_image
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import duration, without_volatile_parts
from xpviz.core.tree.causes import ACCESS_CATEGORIES, Cause, Hint, Overrules
from xpviz.core.tree.drafts import DraftNode, Relation

# A provider notices a change at its next poll, which by default is within ten minutes.
_CHANGE_WINDOW = 15 * 60


class _Change(NamedTuple):
    time: float
    words: str
    sources: tuple[ResourceId, ...]


def change_hint(words: str, sources: tuple[ResourceId, ...]) -> Hint:
    """`words` is a sentence without its full stop. The first source is what changed."""
    if sources[0].group == names.PACKAGE_GROUP:
        text = f"{words}. Check that first: the earlier version may still work."
        return Hint(text, sources, Overrules.COMPOSITION, change=True)
    return Hint(f"{words}. Check that change first.", sources, change=True)


def recent_change(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """A condition's time changes with its message, so the hint says "reported", not "began"."""
    blamed = reader.get(cause.resource) if cause.resource.group == names.PACKAGE_GROUP else None
    record, began = blamed or node.record, cause.since
    if record is None or record.deleted or not began:
        return
    error = without_volatile_parts(node.error)
    same = (
        e for e in reader.events(record) if error and without_volatile_parts(e.message) in error
    )
    began = min([began, *(event.first for event in same if event.type == "Warning")])
    found = _package_changes(blamed, reader) if blamed else _nearby_changes(cause, node, reader)
    # Ignore changes from before the object was created, unless the faulty object is a package.
    created = min(each.record.created or 0 for each in (node, *node.ancestors) if each.record)
    start = began - _CHANGE_WINDOW if blamed else max(began - _CHANGE_WINDOW, created + 1)
    if change := max((each for each in found if start <= each.time <= began), default=None):
        gap = duration(max(began - change.time, 1))
        yield change_hint(f"This was reported {gap} after {change.words}", change.sources)


def _nearby_changes(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[_Change]:
    configs = node.needed(Relation.CONFIG)
    edited = [node, *node.ancestors, *configs]
    if cause.category in ACCESS_CATEGORIES:
        edited += [secret for config in configs for secret in config.needed(Relation.INPUT)]
    for each in edited:
        if each.record and (edit := each.record.edit) and edit.time:
            label = qualified_label(each.id, node.id)
            yield _Change(edit.time, f"{edit.name} wrote to {label}", (each.id,))
    for xr in (node, *node.ancestors):
        if xr.role is Role.XR:
            yield from _new_revision(xr)
    # Request these early, so that a command needs no extra round trip.
    if node.role is Role.XR or node.parents:
        reader.covers(names.FUNCTION_REVISION)
    for package in (*providers_of(node)[:1], *_functions(cause, node)):
        if package.record:
            yield from _package_changes(package.record, reader)


def _functions(cause: Cause, node: DraftNode) -> list[DraftNode]:
    """Return the function of the failing step, or else all functions of the object's pipeline."""
    step = PIPELINE_STEP.first(cause.evidence)
    xrs = [node] if node.role is Role.XR else node.parents
    revisions = (revision for xr in xrs for revision in xr.needed(Relation.COMPOSITION))
    needs = (need for each in revisions for need in each.needs)
    return [n.target for n in needs if n.relation is Relation.FUNCTION and step in ("", n.label)]


def _new_revision(xr: DraftNode) -> Iterator[_Change]:
    used = {each.id.group_kind: each.record for each in xr.needed(Relation.COMPOSITION)}
    revision, composition = used.get(names.REVISION), used.get(names.COMPOSITION)
    number = revision_number(revision)
    if revision is None or number < 2 or not isinstance(xr.detail, Composite):
        return
    edit, made = composition.edit if composition else None, revision.created or 0
    words = f"Composition {xr.composition} got revision {number}"
    sources = (names.COMPOSITION.named(xr.composition), revision.id)
    if edit and edit.time and abs(edit.time - made) <= 5:
        yield _Change(made, f"{words}, from {edit.name}", sources)
        return
    yield _Change(made, words, sources)
    # An edit that reverts a Composition creates no revision: the old revision gets a new number.
    follows = xr.detail.update_policy != "Manual" and not xr.detail.revision_selector
    if edit and edit.time and follows:
        yield _Change(edit.time, f"{edit.name} wrote to Composition {xr.composition}", sources)


def _package_changes(package: Record, reader: GraphReader) -> Iterator[_Change]:
    id, edit = package.id, package.edit
    if id.group_kind not in names.PACKAGES:
        return
    reader.covers(GroupKind(id.group, f"{id.kind}Revision"))
    revisions = sorted(reader.indexed("revisions", id), key=lambda each: each.created or 0)
    if not revisions[1:] or revisions[-1].id != active_revision(reader, id):
        made = 0.0
    else:
        old, new = (split_image(image_of(each))[1] for each in revisions[-2:])
        made = revisions[-1].created or 0
        by = f", by {edit.name}" if edit and edit.time and 0 <= made - edit.time <= 60 else ""
        words = f"{id.label} was changed from {old} to {new}{by}"
        yield _Change(made, words, (id, revisions[-1].id))
    # A version that cannot be fetched gets no revision.
    if edit and edit.time and edit.time > made:
        version = split_image(image_of(package))[1]
        yield _Change(edit.time, f"{edit.name} wrote to {id.label}, now at {version}", (id,))
