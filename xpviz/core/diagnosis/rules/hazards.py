"""Objects that look healthy, but are about to be deleted or duplicated."""

from dataclasses import replace

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import a
from xpviz.core.diagnosis.rules.usages import protecting
from xpviz.core.graph.details import Managed, Usage
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects import names
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Relation

_REMOVE_OWNERS_PATCH = '{"metadata":{"ownerReferences":null}}'


def pending_deletion(node: DraftNode, reader: GraphReader) -> list[Cause]:
    """A refused delete sets no deletionTimestamp, but it may be retried automatically."""
    record = node.record
    if record is None or node.deleted:
        return []
    usages, refused = protecting(node), record.deletion_refused
    if record.owner and not node.parents and (usages or refused):
        # If the owner cannot be read, a refused delete suggests that the owner was deleted.
        suspected = refused and reader.get(reader.graph.scoped(record.owner)) is None
        if node.orphan or suspected:
            return [_owner_gone(node, record.owner.label, usages)]
    replaying = [u for u in usages if isinstance(u.detail, Usage) and u.detail.replay]
    return [_replayed(node, replaying[0])] if replaying and refused else []


def external_name_lost(node: DraftNode) -> list[Cause]:
    """Some providers get the id after the create, and save it only through late initialisation."""
    record, detail = node.record, node.detail
    if not isinstance(detail, Managed) or record is None or node.deleted:
        return []
    if detail.late_initialises or record.external_name or not node.condition("Ready").true:
        return []
    cause = Cause(
        node.id,
        Category.CREATE_PENDING,
        f"{node.id.label} is ready, but its external name was never saved",
        evidence=f"It has no {names.EXTERNAL_NAME} annotation, and its managementPolicies have "
        "Create without LateInitialize.",
        advice="When its provider restarts, the provider will create a duplicate. Set the "
        "annotation to status.atProvider.id, add LateInitialize to managementPolicies, and look "
        "for duplicates in the external system.",
        command=commands.show(node.id),
        confidence=Confidence.MEDIUM,
        problem=f"{a(node.id.kind)} without LateInitialize has no external name",
    )
    return [cause]


def definition_deleted(node: DraftNode) -> list[Cause]:
    definitions = [found for found in node.needed(Relation.DEFINITION) if found.deleted]
    if not definitions:
        return []
    id, kind = definitions[0].id, node.id.kind
    advice = f"Every {kind} is deleted with it. Save their manifests now."
    if node.role is Role.XR and node.id.namespace:
        advice = (
            f"On Crossplane 2.3 the XRD waits until every {kind} is deleted by hand. Other "
            "versions may delete them. Save their manifests now, and before any upgrade."
        )
    display_kind = "XRD" if node.role in PARENT_ROLES else id.kind
    cause = Cause(
        id,
        Category.DELETION_BLOCKED,
        f"{display_kind} {id.name} is being deleted",
        evidence=f"{id} has a deletionTimestamp, which cannot be removed.",
        advice=advice,
        command=commands.list_all(node.id.group_kind, node.id.namespace),
        since=definitions[0].deleted,
    )
    return [cause]


def _owner_gone(node: DraftNode, owner: str, usages: list[DraftNode]) -> Cause:
    id = node.id
    outlived = f"{id.label} {'has' if node.orphan else 'may have'} outlived {owner}"
    cause = Cause(
        id,
        Category.DELETION_BLOCKED,
        f"{outlived}, and Kubernetes keeps trying to delete it",
        evidence="Kubernetes deletes an object whose owner is gone, and retries until it succeeds.",
        advice="It will be deleted, with everything that it composes or manages, as soon as no "
        "Usage protects it. To keep it, remove its owner reference first.",
        command=commands.merge_patch(id, _REMOVE_OWNERS_PATCH),
        caution="nothing then owns it, so it stays until it is deleted by hand.",
        confidence=Confidence.HIGH if node.orphan else Confidence.MEDIUM,
        problem=f"{a(id.kind)} has outlived its owner, and only a Usage keeps it",
    )
    if not usages:
        return cause
    usage_labels = listed([usage.id.label for usage in usages])
    verb = "stops" if len(usages) == 1 else "stop"
    return replace(cause, statement=f"{outlived}, and only {usage_labels} {verb} its deletion")


def _replayed(node: DraftNode, usage: DraftNode) -> Cause:
    id = node.id
    return Cause(
        id,
        Category.DELETION_BLOCKED,
        f"{id.label} will be deleted together with {usage.id.label}",
        evidence=f"A delete was refused, and {usage.id.label} has replayDeletion: true.",
        advice="To keep it, remove the annotation that records the attempt.",
        command=commands.on(id, "annotate", f"{names.DELETION_ATTEMPT}-"),
        caution="the refused delete is then not repeated.",
        problem=f"{a(id.kind)} will be deleted when its Usage goes",
    )
