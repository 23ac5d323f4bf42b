"""Reconciliation that somebody has paused."""

from dataclasses import replace

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import Outcome, a
from xpviz.core.graph.reader import GraphReader
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import DraftNode


def paused(node: DraftNode, _reader: GraphReader) -> Outcome:
    record, id = node.record, node.id
    if record is None:
        return []
    # Other controllers ignore Crossplane's annotation.
    foreign = node.role is Role.RESOURCE and id.group not in names.CROSSPLANE_GROUPS
    if foreign:
        return [_suspended(node)] if node.health is Health.PAUSED else []
    if not record.paused and node.health is not Health.PAUSED:
        return []
    cause = Cause(
        id,
        Category.PAUSED,
        f"{id.label} is paused, so its status is frozen",
        evidence=f'It is paused by the annotation {names.PAUSED}: "true".',
        advice="Find out why it was paused, then resume it.",
        command=commands.on(id, "annotate", f"{names.PAUSED}-"),
        caution="changes made while it was paused are then applied.",
        problem=f"{a(id.kind)} is paused",
        minor=node.condition("Ready").true and not _blocks_changes(node),
    )
    if record.paused_by_policy:
        evidence = "It is paused because spec.managementPolicies is empty."
        command = commands.patch_spec(id, managementPolicies=["*"])
        caution = "the provider may then update and delete the external resource."
        cause = replace(cause, evidence=evidence, command=command, caution=caution)
    if any(parent.role is Role.XR for parent in node.parents):
        advice = f"{cause.advice} If its Composition sets the pause, remove it there instead."
        cause = replace(cause, advice=advice)
    if record.deleted:
        statement = f"{id.label} is paused, which blocks its deletion"
        caution = "the deletion then goes ahead, and destroys the external resources."
        cause = replace(cause, statement=statement, caution=caution)
    return [cause]


def _blocks_changes(node: DraftNode) -> bool:
    return bool(node.deleted) or any(child.gone for child in node.unseen_children)


def _suspended(node: DraftNode) -> Cause:
    state = node.status.summary.lower()
    return Cause(
        node.id,
        Category.PAUSED,
        f"{node.id.label} is {state}",
        evidence=node.status.message or f"Its spec says that it is {state}.",
        advice="If that is not intended, change the Composition. Crossplane would undo a direct "
        "edit.",
        command=commands.show(node.id),
        problem=f"{a(node.id.kind)} is {state}",
        minor=True,
    )
