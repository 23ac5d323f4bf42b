"""What blocks a deletion."""

from dataclasses import replace

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.errors import Meaning, parse
from xpviz.core.diagnosis.outcomes import Outcome, a, in_progress
from xpviz.core.diagnosis.rules import usages
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects import names
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Relation

# These finalizers are removed automatically once what they wait for is gone.
_AUTOMATIC_FINALIZERS = frozenset(
    {
        names.MANAGED_FINALIZER,
        names.COMPOSITE_FINALIZER,
        names.CLAIM_FINALIZER,
        usages.FINALIZER,
        "in-use.crossplane.io",
        "foregroundDeletion",
        "orphan",
    }
)
_REFERRED_BY = "referred-by-object-"
# It is never right to remove one of these finalizers by hand.
_PROTECTION_FINALIZERS = {
    "kubernetes.io/pvc-protection": "A Pod still mounts it. Delete that Pod, or its workload.",
    "kubernetes.io/pv-protection": "A PersistentVolumeClaim is bound to it. Delete that claim.",
}


def blocked_by_finalizer(node: DraftNode, reader: GraphReader) -> Outcome:
    """A provider starts to delete only when its own finalizer is the last one left."""
    foreign = [name for name in node.finalizers if name not in _AUTOMATIC_FINALIZERS]
    if not node.deleted or not foreign or "delete failed" in node.error:
        return []
    if referrers := _referrers(node, foreign):
        return referrers
    if not reader.elapsed(node.deleted, reader.thresholds.not_reconciled):
        return []
    finalizer = foreign[0]
    subject = f"finalizers {listed(foreign)} have" if foreign[1:] else f"finalizer {finalizer} has"
    without_uid = "".join(finalizer.partition(_REFERRED_BY)[:2]).removesuffix("-")
    cause = Cause(
        node.id,
        Category.DELETION_BLOCKED,
        f"The {subject} blocked the deletion of {node.id.label}",
        evidence=f"{_finalizers(node)} {node.status.message}".strip(),
        advice="Fix the finalizer's controller. If it no longer exists, remove the finalizer.",
        command=commands.remove_finalizer(node, finalizer),
        caution="the controller's clean-up is then skipped, and the deletion goes ahead.",
        timed=True,
        problem=f"The finalizer {without_uid} holds a deletion",
    )
    if advice := _PROTECTION_FINALIZERS.get(finalizer):
        return [replace(cause, advice=advice, command=commands.describe(node.id), caution="")]
    return [cause]


def namespace_terminating(node: DraftNode, _reader: GraphReader) -> Outcome:
    """A provider must create a ProviderConfigUsage, which a terminating namespace refuses."""
    if node.role is not Role.MANAGED or not node.deleted:
        return []
    if "because it is being terminated" not in node.error:
        return []
    cause = Cause(
        node.id,
        Category.DELETION_BLOCKED,
        f"The provider cannot delete {node.id.label} while its namespace is being deleted",
        evidence=node.error,
        advice="Delete the external resource yourself, then remove the finalizer. Next time, "
        "delete managed resources before their namespace.",
        command=commands.remove_finalizer(node, names.MANAGED_FINALIZER),
        caution="if the external resource still exists, it is left behind.",
        problem="A namespace was deleted before its managed resources",
    )
    return [cause]


def blocked_by_dependants(node: DraftNode, _reader: GraphReader) -> Outcome:
    """A cloud cannot delete a network that has subnets, so look at what blocks the subnets."""
    if not node.deleted or parse(node.error).meaning is not Meaning.IN_USE:
        return []
    dependants = node.dependants(Relation.REFERENCE)
    return [other for other in dependants if other.deleted and other is not node]


def waiting(node: DraftNode, reader: GraphReader) -> Outcome:
    if not node.deleted:
        return []
    blockers: list[Cause | DraftNode] = [*usages.waits_for_user(node, reader)]
    blockers += [user for user in node.dependants(Relation.CONFIG) if user.troubled]
    for child in node.children:
        blockers += usages.protection_of(child, reader) or ([child] if child.troubled else [])
    return blockers or [_not_blocked(node, reader)]


def _referrers(node: DraftNode, finalizers: list[str]) -> list[DraftNode]:
    """provider-kubernetes adds a finalizer with an Object's uid to the objects that it uses."""
    uids = {name.partition(_REFERRED_BY)[2] for name in finalizers} - {""}
    others = node.dependants(Relation.REFERENCE, Relation.INPUT)
    return [
        other for other in others if other.deleted and other.record and other.record.uid in uids
    ]


def _finalizers(node: DraftNode) -> str:
    return f"Finalizers: {', '.join(node.finalizers) or 'none'}."


def _not_blocked(node: DraftNode, reader: GraphReader) -> Cause:
    """Nothing visible blocks the deletion, so it is in progress or no controller handles it."""
    id, role = node.id, node.role
    # A provider reports when it starts to delete. Crossplane deletes its own objects at once.
    ignored = role is Role.MANAGED and node.condition("Ready").reason != "Deleting"
    quick = ignored or role in PARENT_ROLES or role is Role.CONFIG
    limit = reader.thresholds.not_reconciled if quick else reader.thresholds.stuck
    if not reader.elapsed(node.deleted, limit):
        return in_progress(node, "deleting", _finalizers(node))
    cause = Cause(
        id,
        Category.DELETION_BLOCKED,
        f"{id.label} has been stuck deleting",
        evidence=f"{_finalizers(node)} {node.status.message}".strip(),
        advice="Check whether the external system is still deleting it. Read the controller's log.",
        command=commands.describe(id),
        confidence=Confidence.MEDIUM,
        timed=True,
        problem=f"{a(id.kind)} is stuck deleting",
    )
    if ignored:
        return replace(
            cause,
            statement=f"{id.label} has been waiting for its provider to delete it",
            advice="Check that its provider is installed and running. Only the provider removes "
            "the finalizer.",
            command=commands.list_all(names.PROVIDER),
        )
    if role is Role.CONFIG:
        advice = "It is kept while managed resources use it. Its ProviderConfigUsages list them."
        users = id.group_kind._replace(kind="ProviderConfigUsage")
        return replace(cause, advice=advice, command=commands.list_all(users, id.namespace))
    if role in PARENT_ROLES:
        advice = "Check that Crossplane is running, and that the XRD is established."
        return replace(cause, advice=advice, command=commands.crossplane_logs(reader))
    return cause
