"""Unready objects that no controller handles, or that keep being retried."""

from dataclasses import replace

from xpviz.core.diagnosis import commands, patterns
from xpviz.core.diagnosis.outcomes import Outcome, in_progress, last_warning
from xpviz.core.diagnosis.patterns import MessagePattern
from xpviz.core.diagnosis.rules.loops import MIN_LOOP_WRITES, create_loop_cause
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects import names
from xpviz.core.objects.events import CREATED
from xpviz.core.objects.kinds import PARENT_ROLES, ROOT_ROLES, Role
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import DraftNode, Relation

_TRANSIENT_ERRORS = {
    patterns.WRITE_CONFLICT: "retrying a write after a conflict",
    # XRs move to a new revision a moment before Crossplane has checked its pipeline.
    MessagePattern(patterns.PIPELINE_UNCHECKED): "waiting for Crossplane to check its revision",
}


def transient_error(node: DraftNode, reader: GraphReader) -> Outcome:
    """These errors normally clear at the next attempt, so they are faults only if they continue."""
    since = node.condition("Synced").changed
    for pattern, activity in _TRANSIENT_ERRORS.items():
        if pattern.fits(node.error) and not reader.elapsed(since, reader.thresholds.not_reconciled):
            return [in_progress(node, activity, since=since)]
    return []


def not_reconciled(node: DraftNode, reader: GraphReader) -> Outcome:
    record, id = node.record, node.id
    if record is None or record.conditions or node.role not in ROOT_ROLES:
        return []
    if reader.graph.contents.manifests_only:
        return [_not_applied(node)]
    # Exported manifests have no creation time. The XR became unready when it composed this.
    created = record.created or max((parent.since or 0 for parent in node.parents), default=0)
    if not reader.elapsed(created, reader.thresholds.not_reconciled):
        return [in_progress(node, "waiting for its first reconcile")]
    for xrd in node.needed(Relation.DEFINITION) if node.role in PARENT_ROLES else ():
        if xrd.troubled and xrd.record:
            return [_not_established(xrd, node, reader)]
    managed = node.role is Role.MANAGED
    controller = "its provider" if managed else "Crossplane"
    cause = Cause(
        id,
        Category.NOT_RECONCILED,
        f"No controller has acted on {id.label}",
        evidence=last_warning(node, reader) or f"{id} has no conditions.",
        advice=f"Check that {controller} is running and watches this kind. A restart often helps.",
        command=commands.list_all(names.PROVIDER) if managed else commands.crossplane_logs(reader),
        timed=True,
        problem=f"No controller acts on {id.group_kind}",
        limit="xpviz could not read its provider." if managed and not _sees_provider(node) else "",
    )
    return [cause]


def create_loop(node: DraftNode, reader: GraphReader) -> Outcome:
    """Each create resets the time of Ready, so the resource would never count as stuck."""
    record = node.record
    if record is None or node.role is not Role.MANAGED or not node.unready:
        return []
    activity = reader.repeats(record)
    creates = activity.writes.get(CREATED) if activity else None
    if (
        creates is None
        or creates.series.count < MIN_LOOP_WRITES
        or reader.elapsed(creates.series.last, reader.thresholds.stuck)
    ):
        return []
    cause = create_loop_cause(node, creates)
    return [replace(cause, statement=f"{cause.statement}, and is still not ready")]


def _not_applied(node: DraftNode) -> Cause:
    return Cause(
        node.id,
        Category.IN_PROGRESS,
        f"{node.id.label} is only a manifest, so it has no status",
        evidence="Nothing in the file has been applied to a cluster.",
        advice="To see its health, apply it and read the cluster.",
        problem="Not applied yet",
    )


def _sees_provider(node: DraftNode) -> bool:
    holders = (node, *node.needed(Relation.DEFINITION))
    return any(package.record for holder in holders for package in holder.needed(Relation.PACKAGE))


def _not_established(xrd: DraftNode, node: DraftNode, reader: GraphReader) -> Cause:
    problem = f"XRD {xrd.id.name} is {xrd.status.summary.lower()}"
    return Cause(
        xrd.id,
        Category.NOT_RECONCILED,
        f"{problem}, so nothing reconciles {node.id.label}",
        evidence=last_warning(xrd, reader) or xrd.status.message or xrd.status.summary,
        advice="The XRD's events say why Crossplane could not start its controller.",
        command=commands.describe(xrd.id),
        problem=problem,
    )
