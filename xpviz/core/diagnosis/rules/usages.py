"""Usages that block a deletion."""

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import Outcome, a
from xpviz.core.graph.details import Usage
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.usages import usage_effect
from xpviz.core.objects import names
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Relation

FINALIZER = "usage.apiextensions.crossplane.io"


def protecting(node: DraftNode) -> list[DraftNode]:
    return [
        usage
        for usage in node.needed(Relation.USAGE)
        if usage.record and usage_effect(usage.record, node.id, node.record).guards
    ]


def protection_of(node: DraftNode, reader: GraphReader) -> Outcome:
    """A Usage makes the API server refuse the delete, so its target never shows as deleting."""
    if node.record is None or node.deleted:
        return []
    usages = protecting(node)
    if not usages and node.record.deletion_refused:
        return [_unseen_usage(node, reader)]
    return [_blocker(usage, node) for usage in usages]


def waits_for_user(usage: DraftNode, reader: GraphReader) -> Outcome:
    """A composed Usage that is being deleted stays until its `spec.by` is gone."""
    user = next((user for user in usage.needed(Relation.USER) if not user.gone), None)
    if user is None or usage.id.group_kind not in names.USAGES:
        return []
    if user in usage.ancestors:
        return [_waiting(usage, user, "which in turn waits for the Usage")]
    if user.deleted:
        return [user]
    if user.record is None:
        return [_waiting(usage, user, "which xpviz cannot read")]
    return protection_of(user, reader) or [_waiting(usage, user, "which is not being deleted")]


def _blocker(usage: DraftNode, target: DraftNode) -> Cause | DraftNode:
    if usage.deleted:
        return usage
    user = next(iter(usage.needed(Relation.USER)), None)
    # The Usage is deleted when the resource in its `spec.by` is.
    if user and user.deleted and user not in target.ancestors:
        return user
    for_user = f" for {user.id.label}" if user else ""
    reason = usage.detail.reason if isinstance(usage.detail, Usage) else ""
    evidence = f"{target.id} is in use, so the API server refuses to delete it."
    return Cause(
        usage.id,
        Category.DELETION_BLOCKED,
        f"{usage.id.label} protects {target.id.label}{for_user}",
        evidence=f"{evidence} Reason: {reason}" if reason else evidence,
        advice="First delete the resource that uses it. If the protection is no longer needed, "
        "delete the Usage.",
        command=commands.on(usage.id, "delete"),
        caution=f"{target.id.label} is then destroyed.",
        problem=f"{a(target.id.kind)} is protected by a Usage",
    )


def _unseen_usage(target: DraftNode, reader: GraphReader) -> Cause:
    # kubectl refuses the whole list if the cluster lacks one kind, as Crossplane 1.x does.
    served = [kind for kind in names.USAGES if reader.kind(kind)]
    return Cause(
        target.id,
        Category.DELETION_BLOCKED,
        f"A Usage has refused the deletion of {target.id.label}",
        evidence=f"It has the annotation {names.DELETION_ATTEMPT}.",
        advice="Find the Usage. If it no longer exists, Kubernetes retries the delete.",
        command=commands.list_everywhere(served or names.USAGES[:1]),
        confidence=Confidence.MEDIUM,
        problem=f"{a(target.id.kind)} is protected by a Usage",
    )


def _waiting(usage: DraftNode, user: DraftNode, why: str) -> Cause:
    return Cause(
        usage.id,
        Category.DELETION_BLOCKED,
        f"{usage.id.label} waits for {user.id.label}, {why}",
        evidence=f"A composed Usage stays until its spec.by, {user.id}, is gone.",
        advice="Remove the Usage's finalizer, and make spec.by name a resource that is deleted "
        "before it.",
        command=commands.remove_finalizer(usage, FINALIZER),
        caution="the resource that it protects can then be deleted.",
        confidence=Confidence.HIGH if user.record else Confidence.MEDIUM,
        problem=f"A Usage waits for its {user.id.kind}, {why}",
    )
