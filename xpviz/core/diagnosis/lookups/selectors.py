"""Finds an object that fails a selector only by its kind, namespace, controller or one label."""

from collections.abc import Iterator

from xpviz.core.diagnosis.lookups import search
from xpviz.core.diagnosis.lookups.similarity import SIMILAR, label_mismatches
from xpviz.core.diagnosis.outcomes import a
from xpviz.core.diagnosis.rules.references import selector_of
from xpviz.core.graph.reader import EXAMPLES, GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.graph.targets import kinds_for
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.references import Reference
from xpviz.core.tree.causes import Category, Cause, Hint, Overrules
from xpviz.core.tree.drafts import DraftNode


def closest_match(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    source = node.record
    if cause.category is not Category.UNRESOLVED_REFERENCE or source is None:
        return
    if "no resources matched selector" not in cause.evidence or not (selector := selector_of(node)):
        return
    kinds, guess = kinds_for(reader, source, selector)
    members = node.tree.members.values() if node.tree else ()
    records = [member.record for member in members if member.role is Role.MANAGED]
    for kind in (*kinds, *(k for each in kinds for k in reader.shared(search.related_kinds, each))):
        search.request_samples(reader, kind.named("", selector.namespace))
        labels = tuple(sorted((selector.labels or {}).items()))
        ids = reader.unrecorded().shared(_candidates, kind, selector.namespace, labels)
        records += map(reader.graph.records.get, ids)
    candidates = {record.id: record for record in records if record and record is not source}
    inside = {member.id for member in members}
    mismatches = (
        (mismatch, record.id)
        for record in candidates.values()
        # Without labels, every other tree has an object that differs only in its controller.
        if (selector.labels or record.id in inside or not record.owner)
        and (mismatch := _mismatch(record, source, selector, kinds, guess))
    )
    if best := min(mismatches, key=lambda each: (-each[0][0], each[1]), default=None):
        (_, words), id = best
        reader.get(id)
        text = f"{search.qualified_label(id, source.id)} {words}."
        yield Hint(text, (id, source.id), Overrules.ALL)
    elif selector.same_controller and kinds and not guess:
        text = f"{selector.field} looks for {a(kinds[0].kind, start=False)} of the same XR."
        yield Hint(text, (source.id,))


def _candidates(
    reader: GraphReader, kind: GroupKind, namespace: str, labels: tuple[tuple[str, str], ...]
) -> list[ResourceId]:
    """Objects with the labels come first, and then those in the namespace."""
    wanted, records = dict(labels), reader.graph.records

    def distance(id: ResourceId) -> tuple[bool, bool]:
        return not records[id].has_labels(wanted), id.namespace != namespace

    return sorted(reader.everywhere(kind), key=distance)[:EXAMPLES]


def _mismatch(
    record: Record, source: Record, selector: Reference, kinds: list[GroupKind], guess: bool
) -> tuple[float, str] | None:
    """If exactly one thing prevents a match, return a likelihood score and its description."""
    field, id = selector.field, record.id
    sibling = source.owner is not None and record.owner == source.owner
    mismatches = [
        (score, f"{words}, which {field} asks for. Correct the label or the selector")
        for score, words in label_mismatches(selector.labels or {}, record.labels)
    ]
    # If the selector's only label is not even similar, the object is unrelated.
    similar = not mismatches or mismatches[0][0] >= SIMILAR or len(selector.labels or {}) > 1
    if not (similar or sibling):
        return None
    if id.group_kind not in kinds and (kinds or not mismatches or not similar):
        same_name = next((kind for kind in kinds if kind.kind == id.kind), None)
        if not (selector.labels or same_name):
            return None
        wanted = f"only {kinds[0].kind}" if kinds and not guess else "another kind"
        if same_name:
            wanted = f"only {same_name}"
        actual = id.group_kind if same_name else id.kind
        words = f"would match, but {field} selects {wanted}, not {actual}"
        mismatches.append((0.7, f"{words}. Set the value directly, without a selector"))
    elif id.namespace != selector.namespace:
        words = f"would match, but {field} looks in namespace {selector.namespace}"
        mismatches.append((0.85, f"{words}. Set its namespace, or move one of the two"))
    elif selector.same_controller and not sibling:
        whose = "another XR composes it" if record.owner else "no XR composes it"
        words = f"would match, but {whose}. Remove matchControllerRef from {field}"
        mismatches.append((0.9, words))
    return (mismatches[0][0] + sibling, mismatches[0][1]) if len(mismatches) == 1 else None
