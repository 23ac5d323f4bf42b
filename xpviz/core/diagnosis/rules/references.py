"""Managed resources that wait for another object."""

from itertools import islice

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.excerpts import excerpt
from xpviz.core.diagnosis.outcomes import Outcome, a, in_progress, unready_producers
from xpviz.core.diagnosis.patterns import Extractor, MessagePattern
from xpviz.core.diagnosis.rules.composing import errors_of
from xpviz.core.diagnosis.rules.inputs import not_found, unready_writers
from xpviz.core.diagnosis.rules.packages import broken_provider
from xpviz.core.graph.details import Managed
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.targets import MAX_MATCHES, resembles
from xpviz.core.objects.caching import regex
from xpviz.core.objects.kinds import PARENT_ROLES, Role, family_of
from xpviz.core.objects.references import Reference
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Need, Relation

_UNRESOLVED = MessagePattern(r"cannot resolve (?:resource )?references")
_FIELD = Extractor(r"resolve references: (?>(?:[\w\[\]]++\.)*)(\w++)(?:\[\w++\])?: ")
_NOT_FOUND = Extractor(r"referenced resource: (\w++)[\w.]*+ <quoted> not found")
_REJECTED_KIND = Extractor(r": (\w++)[\w.]*+ (?:<quoted> )?is (?:invalid|forbidden)")
_CACHE_LAG = 5
_SUFFIXES = regex(r"s?(?:refs?|selector)?\Z")


def is_unresolved(node: DraftNode) -> bool:
    return node.role is Role.MANAGED and _UNRESOLVED.fits(node.error)


def unresolved(node: DraftNode, reader: GraphReader) -> Outcome:
    if node.record is None or not is_unresolved(node):
        return []
    needs = _named_references(node)
    # A resource that is being deleted is not waiting for a target to be created.
    if node.deleted:
        return [_unresolvable(node, needs)]
    targets = [need.target for need in needs]
    upstream = (
        [target for target in targets if _has_no_value_yet(target)]
        or unready_writers(targets, node)
        or unready_producers(node, node.error)
        or ([] if needs else _possible_targets(node) or _rejected_parents(node, reader))
    )
    # With its provider down, the error may be long out of date.
    if explained := upstream or broken_provider(node, reader):
        return explained
    ready_times = [target.condition("Ready").changed or 0 for target in targets]
    settled = max([node.record.created or 0, *ready_times])
    expected = node.waiting or _error_predates(node, targets)
    if expected and not reader.elapsed(settled, reader.thresholds.not_reconciled):
        return [in_progress(node, "resolving its references")]
    return [_unresolvable(node, needs)]


def circular(cycle: list[DraftNode]) -> Cause:
    first, *others = cycle
    whom = "itself"
    if others:
        whom = f"itself through {listed([other.id.label for other in others])}"
    return Cause(
        first.id,
        Category.UNRESOLVED_REFERENCE,
        f"{first.id.label} refers to {whom}, so it can never be created",
        evidence=first.error,
        excerpt=excerpt(first.error.partition("references: ")[2]),
        advice="Break the cycle: move the reference to a resource of its own, or make its "
        "policy.resolution Optional.",
        command=commands.show(first.id),
        problem=f"{a(first.id.kind)} has a circular reference",
    )


def _named_references(node: DraftNode) -> list[Need]:
    """Return the references that the error names, or all of them if it names none."""
    needs = [n for n in node.needs if n.relation in (Relation.REFERENCE, Relation.INPUT)]
    field = _field(node)
    if not field:
        named = not_found([need.target for need in needs], node.error)
        return [need for need in needs if need.target in named] or needs
    references = [need for need in needs if need.label]
    exact = [need for need in references if _stem(need.label) == field]
    return exact or [need for need in references if resembles(field, need.target.id.kind)]


def _field(node: DraftNode) -> str:
    return _FIELD.first(node.error).lower().removesuffix("s")


def _stem(reference_field: str) -> str:
    return _SUFFIXES.sub("", reference_field.lower())


def _has_no_value_yet(target: DraftNode) -> bool:
    """A Ready target has published its id, so its other problems do not explain a wait."""
    seen = target.record is not None or target.member
    return seen and (target.unready or bool(target.deleted))


def _error_predates(node: DraftNode, targets: list[DraftNode]) -> bool:
    """Whether the error is from before its targets existed, so that a retry will clear it."""
    failed = node.condition("Synced").changed or 0
    records = [target.record for target in targets if target.record]
    # The provider's cache may lag a few seconds behind the API server.
    late = any((record.created or 0) >= failed - _CACHE_LAG for record in records)
    return late and len(records) == len(targets)


def _possible_targets(node: DraftNode) -> list[DraftNode]:
    """Return the siblings that may be the target, for a reference whose target is unknown."""
    if not node.parents:
        return []
    parent, field = node.parents[0], _field(node)
    unseen = (other for other in parent.unseen_children if resembles(field, other.id.kind))
    if matching := list(islice(unseen, MAX_MATCHES)):
        return matching
    if not node.waiting and not _selects_siblings(node):
        return _still_composing(node, field)
    # "Was empty" means that a target exists. Its kind may not be in the field's name:
    # `allocationId` refers to an EIP.
    selector = selector_of(node) if node.waiting else None
    if selector is None:
        return []
    labels = selector.labels or {}
    selectable = (other for other in parent.stalled_children if _may_match(other, node, labels))
    return list(islice(selectable, MAX_MATCHES))


def _still_composing(node: DraftNode, field: str) -> list[DraftNode]:
    """Return what may still provide a target: a listed object, or an XR that has not composed."""
    pending = (other for xr in node.ancestors if not xr.parents for other in xr.uncreated)
    matching = (
        other
        for other in pending
        if other not in node.ancestors
        and (other.role in PARENT_ROLES or resembles(field, other.id.kind))
    )
    return sorted(matching, key=lambda other: other.id)[:MAX_MATCHES]


def _selects_siblings(node: DraftNode) -> bool:
    references = node.detail.references if isinstance(node.detail, Managed) else ()
    return any(r.same_controller and _stem(r.field) == _field(node) for r in references)


def _rejected_parents(node: DraftNode, reader: GraphReader) -> list[DraftNode]:
    """A selector matches nothing if the API server rejected the sibling that it should match."""
    field = _field(node)
    if not field or "no resources matched selector" not in node.error:
        return []
    return [
        parent
        for parent in node.parents
        if parent.troubled
        and any(resembles(field, kind) for kind in _rejected_kinds(parent, reader))
    ]


def _rejected_kinds(parent: DraftNode, reader: GraphReader) -> list[str]:
    kinds = map(_REJECTED_KIND.first, errors_of(parent, reader))
    return [kind.removesuffix("s") for kind in kinds if kind]


def _may_match(other: DraftNode, source: DraftNode, labels: dict[str, str]) -> bool:
    related = family_of(other.id.group) == family_of(source.id.group)
    return related and other.record is not None and other.record.has_labels(labels)


def selector_of(node: DraftNode) -> Reference | None:
    """The selector that a resource's error is about, or else its first."""
    references = node.detail.references if isinstance(node.detail, Managed) else ()
    selectors = [reference for reference in references if reference.labels is not None]
    named = [selector for selector in selectors if _stem(selector.field) == _field(node)]
    return next(iter(named or selectors), None)


def _empty_value_advice(node: DraftNode, need: Need) -> str:
    """Most references read the target's external name. The others read its status.atProvider."""
    target, value = need.target, _FIELD.first(node.error) or need.label
    if target.role is Role.MANAGED and target.record and not target.record.external_name:
        return f"{target.id.label} has no external name, which most references read. Find out why."
    advice = f"Check that the target's status.atProvider has a value for {value}, or set it here."
    if (target.condition("Ready").changed or 0) > (node.condition("Synced").changed or 0):
        advice += (
            " The target became ready after this error. If the value is there, annotate this "
            "resource to trigger a reconcile, or restart its provider."
        )
    return advice


def _unresolvable(node: DraftNode, needs: list[Need]) -> Cause:
    id, error = node.id, node.error
    absent = next((need.target for need in needs if need.target.record is None), None)
    fault = problem = "cannot resolve a reference"
    advice = "Check the reference that the message names, and its target."
    confidence = Confidence.MEDIUM
    if "no resources matched selector" in error:
        fault = problem = "has a selector that matches nothing"
        advice = (
            "Compare matchLabels with the target's labels. With matchControllerRef, both must "
            "belong to the same XR."
        )
        confidence = Confidence.HIGH
    elif "not found" in error or (absent and absent.gone):
        problem = "refers to something that does not exist"
        # The message gives the target's real kind. The kind from the reference is only a guess.
        reported = _NOT_FOUND.search(error)
        target = f"{reported[1]} {reported[2]}" if reported else absent and absent.id.label
        fault = f"refers to {target}, which does not exist" if target else problem
        advice = "Create the target, or correct the name in the reference."
        confidence = Confidence.HIGH
    elif needs and not absent:
        problem = "waits for a value that its target does not have"
        fault = f"waits for a value that {needs[0].target.id.label} does not have"
        advice = _empty_value_advice(node, needs[0])
    field = _FIELD.first(error)
    return Cause(
        id,
        Category.UNRESOLVED_REFERENCE,
        f"{id.label} {fault}",
        evidence=error,
        advice=advice,
        command=commands.describe(id),
        confidence=confidence,
        problem=f"{a(id.kind)} {problem}" + (f" ({field})" if field else ""),
    )
