"""Errors that Crossplane reports while it applies an XR's resources or binds a claim."""

from dataclasses import replace

from xpviz.core.diagnosis import commands, patterns, rejections
from xpviz.core.diagnosis.outcomes import Outcome, a, unready_producers, warning_events
from xpviz.core.diagnosis.patterns import Extractor, MessagePattern
from xpviz.core.graph.details import Composite
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, listed_names

_CHILD = Extractor(r"composed resource <quoted>")
_SEE_EVENTS = MessagePattern(r"(?:unsynced|invalid) resources|check events")
_APPLYING = MessagePattern(r"cannot apply (?:cluster scoped )?composed resource|cannot bind")
_NONE_SELECTED = Extractor(r"\bno (\w{1,63}) found that matches")
_NO_NAMESPACE = Extractor(
    r"an empty namespace may not be set|resourceRefs\[\d++\]\.namespace: field not declared"
)
_WRONG_SCOPE = "cannot apply cluster scoped composed resource"


def errors_of(node: DraftNode, reader: GraphReader) -> list[str]:
    """Return the node's error. If that only points to events, return the latest for each child."""
    if node.role not in PARENT_ROLES:
        return []
    error = node.error
    error_only_in_events = not error and not node.deleted and _has_missing_children(node, reader)
    if not error_only_in_events and not _SEE_EVENTS.fits(error):
        return [error] if error else []
    # An event may be about a child that has recovered, or about one of the unnamed "4 more".
    unsynced = listed_names(error)
    all_named = bool(unsynced) and not error.endswith(" more")
    latest: dict[str, str] = {}
    for event in warning_events(node, reader):
        child = _CHILD.first(event.message)
        if error_only_in_events:
            relevant = rejections.category_of(event.message) is not None
        else:
            relevant = child in unsynced if all_named else bool(child)
        if relevant:
            latest.setdefault(child, event.message)
    if len(latest) > 1:
        latest.pop("", None)
    return [latest[child] for child in sorted(latest)] or ([error] if error else [])


def rejected(node: DraftNode, reader: GraphReader) -> Outcome:
    """Return one cause for each child that the API server rejected."""
    return [
        _rejection(node, message)
        for message in errors_of(node, reader)
        if rejections.category_of(message) or _APPLYING.fits(message) or _SEE_EVENTS.fits(message)
    ]


def claim_unbound(node: DraftNode, _reader: GraphReader) -> Outcome:
    if node.role is not Role.CLAIM or "not bound to this claim" not in node.error:
        return []
    cause = Cause(
        node.id,
        Category.INVALID_RESOURCE,
        f"{node.id.label} points at an XR that belongs to another claim",
        evidence=node.error,
        advice="Remove spec.resourceRef, which is usually left over from a copied manifest.",
        command=commands.patch_spec(node.id, resourceRef=None),
        caution="the claim then gets an XR and external resources of its own.",
        problem="A claim points at another claim's XR",
    )
    return [cause]


def object_not_found(node: DraftNode, _reader: GraphReader) -> Outcome:
    """An object is missing, such as the namespace of a composed resource or of a Secret."""
    error = node.error
    if node.role not in PARENT_ROLES or rejections.category_of(error):
        return []
    if not (missing := patterns.objects_not_found(error)):
        return []
    # A producer that does not exist is itself blocked by this error, so it cannot explain it.
    producers = unready_producers(node, error)
    if present := [producer for producer in producers if producer.record]:
        return present
    if not_created := [producer for producer in producers if producer.gone]:
        return [_not_created(node, not_created[0])]
    kind, name = missing[0]
    cause = Cause(
        node.id,
        Category.MISSING_RESOURCE,
        f"{node.id.label} needs the {kind} {name}, which does not exist",
        evidence=error,
        advice="Create it, or correct its name in the Composition or the XR.",
        command=commands.describe(node.id),
        problem=f"{a(node.id.kind)} needs a {kind} that does not exist",
    )
    return [cause]


def selector_unmatched(node: DraftNode, _reader: GraphReader) -> Outcome:
    """The Composition selects an input, such as an EnvironmentConfig, and nothing matches."""
    kind = _NONE_SELECTED.first(node.error) if node.role is Role.XR else ""
    if not kind:
        return []
    cause = Cause(
        node.id,
        Category.MISSING_RESOURCE,
        f"No {kind} has the labels that {node.id.label} selects",
        evidence=node.error,
        advice="Create or label one, or correct the selector in the Composition.",
        command=commands.show_composition(node),
        problem=f"{a(node.id.kind)} selects no {kind}",
    )
    return [cause]


def _has_missing_children(node: DraftNode, reader: GraphReader) -> bool:
    if node.unseen_children:
        return True
    if not isinstance(node.detail, Composite) or not warning_events(node, reader):
        return False
    # In Resources mode a child that fails its dry run never gets a name, so it is no member.
    created = {child.resource_name for child in node.children}
    unready = listed_names(node.condition("Ready").message)
    return any(not ref.name for ref in node.detail.refs) or not created.issuperset(unready)


def _not_created(node: DraftNode, child: DraftNode) -> Cause:
    """A reconcile stops at its first failed apply, so the error may hide this child's own."""
    return Cause(
        child.id,
        Category.MISSING_RESOURCE,
        f"{child.id.label} has not been created, and the rest of {node.id.label} needs it",
        evidence=node.error,
        advice="The API server may have rejected it, and this error would hide that. Check its "
        "rendered manifest with `kubectl apply --dry-run=server`, and make the Composition "
        "create it first.",
        command=commands.show_composition(node),
        confidence=Confidence.MEDIUM,
        problem=f"{a(node.id.kind)} needs a {child.id.kind} that it has not created",
    )


def _rejection(node: DraftNode, message: str) -> Cause:
    label, child = node.id.label, _CHILD.first(message)
    named = [f'"{name}"' for name in ([child] if child else listed_names(message))]
    what = f"{listed(named)} of {label}" if named else f"a resource of {label}"
    if "composite resource status" in message:
        what = f"the status that the Composition sets on {label}"
    cause = rejections.rejection_cause(node, message, what)
    if _WRONG_SCOPE in message:
        return replace(
            cause,
            statement=f"{label} is namespaced, and cannot compose a cluster-scoped resource",
            advice="Use the kind's namespaced variant, or set the XRD's scope to Cluster. A "
            "namespaced managed resource has `.m.` in its API group.",
        )
    if _NO_NAMESPACE.search(message):
        return replace(
            cause,
            statement=f"{what[0].upper()}{what[1:]} cannot be put in a namespace",
            advice="Set its metadata.namespace in the Composition. Crossplane 1.x cannot compose a "
            "namespaced kind: wrap it in a provider-kubernetes Object.",
        )
    if _SEE_EVENTS.fits(message):
        advice = "The reason is only in the XR's events, and xpviz has seen none."
        return replace(cause, advice=advice, confidence=Confidence.MEDIUM)
    return cause
