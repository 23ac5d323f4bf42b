"""Composed and wrapped workloads, explained by their Pods where those can be read."""

from dataclasses import replace

from xpviz.core.diagnosis import commands, rejections
from xpviz.core.diagnosis.outcomes import Outcome, a, last_warning, unready_producers
from xpviz.core.diagnosis.problems import generalised
from xpviz.core.diagnosis.rules.pods import Fault, fault_of
from xpviz.core.graph.details import Scaler, Workload
from xpviz.core.graph.queries import Query
from xpviz.core.graph.reader import GraphReader, Reason
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Relation


def wrapped(node: DraftNode, reader: GraphReader) -> Outcome:
    """The object inside a provider-kubernetes Object."""
    inner = node.record.wraps if node.record else None
    if inner is None:
        return []
    health = inner.status.health
    if health is Health.FAILING:
        state = "failing"
    elif health is Health.PROGRESSING and reader.elapsed(node.since, reader.thresholds.stuck):
        state = "not ready"
    else:
        return []
    evidence = f"{inner.status.summary}. {inner.status.message}".strip()
    fault = Fault(
        f"wraps {inner.id.label}, which is {state}",
        f"wraps a {inner.id.kind} that is {state}: {generalised(evidence, node)}",
        evidence,
        "The Object's status has a copy of the wrapped object. The original is in the cluster "
        "that the Object's provider config points to.",
        commands.show(node.id),
    )
    return unready_producers(node, evidence) or [_cause(node, fault)]


def waits_for_workload(node: DraftNode, reader: GraphReader) -> Outcome:
    """Until there is a Pod, an autoscaler has no metrics and a volume claim has no node."""
    if isinstance(node.detail, Scaler):
        return [target for target in node.needed(Relation.REFERENCE) if target.troubled]
    if node.id.kind != "PersistentVolumeClaim" or last_warning(node, reader):
        return []
    pods = [pod for pod in node.dependants(Relation.INPUT) if not _lacks_a_volume(pod)]
    return [workload for pod in pods for workload in pod.dependants(Relation.POD)]


def failing(node: DraftNode, reader: GraphReader) -> Outcome:
    id = node.id
    if node.role is not Role.RESOURCE or id.group_kind in names.USAGES:
        return []
    for pod in [node] if id.group_kind == names.POD else node.needed(Relation.POD):
        volumes = [claim for claim in pod.needed(Relation.INPUT) if claim.troubled]
        if volumes and _lacks_a_volume(pod):
            return volumes
        if fault := fault_of(pod, reader):
            return unready_producers(node, fault.evidence) or [_cause(node, fault)]
    if node.health is Health.FAILING:
        return _from_own_status(node, "is failing", node.status.message, reader)
    warning = last_warning(node, reader)
    if warning and reader.elapsed(node.since, reader.thresholds.absent):
        return _from_own_status(node, "is not ready", warning, reader)
    return []


def unread_pods_note(node: DraftNode, reader: GraphReader) -> str:
    """Return the note to add to a cause if the workload's Pods cannot be read."""
    if not isinstance(node.detail, Workload) or node.needed(Relation.POD):
        return ""
    query = node.detail.pod_query(node.id)
    seen = query and reader.kind(names.POD) and _was_answered(query, reader)
    return "" if seen else "Its Pods could not be read, and may show the cause."


def _was_answered(query: Query, reader: GraphReader) -> bool:
    absence = reader.ask(query)
    return absence is None or absence.why not in (Reason.FORBIDDEN, Reason.FAILED)


def _lacks_a_volume(pod: DraftNode) -> bool:
    return "persistentvolumeclaim" in pod.status.message.lower()


def _from_own_status(node: DraftNode, what: str, message: str, reader: GraphReader) -> Outcome:
    evidence = message or node.status.summary
    advice = "Correct what the message names, in the Composition or the XR."
    problem = f"{what}: {generalised(evidence, node)}"
    cause = _cause(node, Fault(what, problem, evidence, advice, commands.describe(node.id)))
    category = rejections.category_of(evidence) if isinstance(node.detail, Workload) else None
    if category is Category.INVALID_RESOURCE:
        refused = rejections.rejection_cause(node, evidence, f"the Pods of {node.id.label}")
        cause = replace(cause, statement=refused.statement, advice=refused.advice)
    uncertain = replace(cause, confidence=Confidence.MEDIUM, limit=unread_pods_note(node, reader))
    return unready_producers(node, evidence) or [uncertain]


def _cause(node: DraftNode, fault: Fault) -> Cause:
    return Cause(
        node.id,
        Category.WORKLOAD,
        f"{node.id.label} {fault.what}",
        evidence=fault.evidence,
        advice=fault.advice,
        command=fault.command,
        problem=f"{a(node.id.kind)} {fault.problem}",
    )
