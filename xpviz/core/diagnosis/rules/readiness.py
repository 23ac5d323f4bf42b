"""XRs, claims and Objects that are not Ready and report no error."""

from dataclasses import replace

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import Outcome, a, in_progress, last_warning
from xpviz.core.diagnosis.patterns import Extractor
from xpviz.core.diagnosis.rules.packages import broken_functions
from xpviz.core.diagnosis.rules.pipelines import resource_skipped
from xpviz.core.graph.details import Composition
from xpviz.core.graph.reader import GraphReader
from xpviz.core.health import Health
from xpviz.core.health.states import Unassessed
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Relation, listed_names

# Crossplane reconciles an unready XR at least once a minute.
_RECONCILE_DELAY = 120
_EVENT_SOURCE = Extractor(r"watch events from (\w++)/(\S{1,253}?)\.?(?: |\Z)")
_MARKS_READY = ("auto-ready", "patch-and-transform")


def waits_for_children(node: DraftNode, _reader: GraphReader) -> Outcome:
    if node.role not in PARENT_ROLES or node.error:
        return []
    unready = set(_unready_names(node))
    if node.role is Role.CLAIM or not unready:
        return node.troubled_children
    # A child that is Ready but failing, or suspended, has its own cause and explains nothing here.
    children = [c for c in node.troubled_children if not _cannot_be_marked(c, node)]
    return [c for c in children if _blocks_readiness(c) or c.resource_name in unready]


def unready_with_healthy_children(node: DraftNode, reader: GraphReader) -> Outcome:
    """The XR or claim is not Ready, although every child looks fine."""
    if node.role not in PARENT_ROLES or node.error or node.record is None:
        return []
    if throttled := open_circuit(node):
        return throttled
    if down := broken_functions(node, reader):
        return down
    unready = _unready_names(node)
    created = {child.resource_name for child in node.children}
    absent = [name for name in unready if name not in created]
    if (absent or not unready) and (skipped := resource_skipped(node, reader)):
        return [skipped]
    if not reader.elapsed(max(map(_ready_since, (node, *node.children))), _RECONCILE_DELAY):
        return [in_progress(node, "waiting for Crossplane to mark it Ready")]
    if node.role is Role.CLAIM or node.condition("Ready").stale:
        return [_status_outdated(node, reader)]
    return [_not_marked(node, unready, absent)]


def not_understood(node: DraftNode, reader: GraphReader) -> Outcome:
    """Its XR waits for it, and its own status does not show why."""
    if node.status.unassessed is not Unassessed.NOT_UNDERSTOOD:
        return []
    if parents := [parent for parent in node.parents if _cannot_be_marked(node, parent)]:
        return parents
    id = node.id
    evidence = f"{node.status.message} {last_warning(node, reader)}".strip()
    limit = "xpviz does not understand its status, which may show a fault."
    since = max(parent.condition("Ready").changed or 0 for parent in node.parents) or None
    if not reader.elapsed(since, reader.thresholds.not_reconciled):
        waiting = in_progress(node, "unready", evidence, since)
        return [replace(waiting, advice="Wait, or read its status.", limit=limit)]
    cause = Cause(
        id,
        Category.READINESS_NOT_REPORTED,
        f"Crossplane waits for {id.label}, whose status xpviz does not understand",
        evidence=evidence,
        advice="Read its status. If the status is fine, add a readiness check for it in the "
        "Composition. A custom health rule tells xpviz what the status means.",
        command=commands.show(id),
        confidence=Confidence.MEDIUM,
        since=since,
        problem=f"Crossplane waits for {id.kind} objects whose status xpviz does not understand",
    )
    return [cause]


def open_circuit(node: DraftNode) -> list[Cause]:
    responsive = node.condition("Responsive")
    if node.role is not Role.XR or not responsive.false:
        return []
    found = _EVENT_SOURCE.search(responsive.message)
    source = f"{found[1]} {found[2]}" if found else "something"
    cause = Cause(
        node.id,
        Category.THROTTLED,
        f"Crossplane is throttling {node.id.label} because {source} changes too often",
        evidence=responsive.words,
        advice="Crossplane delays changes to the XR until that stops. Find the writer. Usually "
        "two controllers disagree, or a template's output differs each time.",
        command=commands.describe(node.id),
        since=responsive.changed,
        problem=f"The circuit breaker is open for {node.id.kind}",
    )
    return [cause]


def readiness_policy_unmet(node: DraftNode, reader: GraphReader) -> Outcome:
    """A provider-kubernetes Object stays unready although the object inside it is fine."""
    inner = node.record.wraps if node.record else None
    if inner is None or not inner.status.health.fine:
        return []
    ready = node.condition("Ready")
    if ready.reason != "Unavailable" or not reader.elapsed(ready.changed, reader.thresholds.stuck):
        return []
    fine = "" if inner.status.unassessed else " is fine, but"
    cause = Cause(
        node.id,
        Category.READINESS_NOT_REPORTED,
        f"{inner.id.label}{fine} does not meet the readiness policy of {node.id.label}",
        evidence=f"{inner.id.label}: {inner.status.summary}. The Object is {ready.words}.",
        advice="Check spec.readiness. DeriveFromObject needs a Ready condition, which many kinds "
        "never have: use DeriveFromCelQuery or SuccessfulCreate for those.",
        command=commands.show(node.id),
        confidence=Confidence.MEDIUM,
        problem=f"{a(inner.id.kind)} does not meet its Object's readiness policy",
    )
    return [cause]


def _unready_names(node: DraftNode) -> list[str]:
    return listed_names(node.condition("Ready").message)


def _cannot_be_marked(child: DraftNode, parent: DraftNode) -> bool:
    """Without a step that marks resources ready, the XR lists even healthy ones as unready."""
    return child.status.unassessed is not None and _lacks_readiness_step(parent)


def _blocks_readiness(child: DraftNode) -> bool:
    suspended = child.health is Health.PAUSED and child.role is Role.RESOURCE
    return child.unready and not suspended


def _ready_since(node: DraftNode) -> float:
    """When it was created, or last became ready."""
    created = node.record.created if node.record else None
    conditions = (node.condition("Ready"), node.condition("Available"))
    became_ready = [found.changed for found in conditions if found.true and found.changed]
    # An object restored from a backup is younger than its own conditions.
    return max(became_ready, default=min(created or 0, node.since or 0))


def _status_outdated(node: DraftNode, reader: GraphReader) -> Cause:
    return Cause(
        node.id,
        Category.NOT_RECONCILED,
        f"Crossplane is not keeping up with {node.id.label}",
        evidence=last_warning(node, reader) or node.condition("Ready").words,
        advice="Check that Crossplane is running, and that the XRD is established and offered. A "
        "restart often helps.",
        command=commands.crossplane_logs(reader),
        confidence=Confidence.MEDIUM,
        problem=f"Crossplane does not reconcile {node.id.kind}",
    )


def _lacks_readiness_step(node: DraftNode) -> bool:
    for used in node.needed(Relation.COMPOSITION):
        if isinstance(used.detail, Composition):
            functions = " ".join(step.function for step in used.detail.steps)
            return bool(functions) and not any(mark in functions for mark in _MARKS_READY)
    return False


def _not_marked(node: DraftNode, unready: list[str], absent: list[str]) -> Cause:
    label, composition = node.id.label, node.composition or node.id.kind
    without_condition = [
        child.id.label
        for child in node.children
        if child.resource_name in unready and not child.condition("Ready").type
    ]
    what = listed(unready) or "it"
    statement = f"The resources of {label} are fine, but nothing marks {what} ready"
    if any(child.status.unassessed for child in node.children):
        statement = f"Nothing marks {what} ready in {label}"
    problem = f"Composition {composition} does not mark its resources ready"
    advice = (
        "Check the readiness checks, and that no step after function-auto-ready adds resources. "
        "If both are right, Crossplane may have missed a change: restart it."
    )
    confidence = Confidence.MEDIUM
    if _lacks_readiness_step(node):
        advice = "Add function-auto-ready as the pipeline's last step."
        confidence = Confidence.HIGH
    elif absent:
        statement = f"{label} waits for {listed(absent)}, which the Composition has not created"
        problem = f"Composition {composition} waits for a resource that it has not created"
        advice = "Check which step should create it, and what that step waits for."
    elif without_condition:
        advice = (
            f"There is no Ready condition on {listed(without_condition)}. Mark it ready in the "
            "Composition: a readiness check of type None, or the function's ready annotation."
        )
        confidence = Confidence.HIGH
    nothing_listed = "Ready is not True, and no resource is listed as unready."
    return Cause(
        node.id,
        Category.READINESS_NOT_REPORTED,
        statement,
        evidence=node.condition("Ready").message or nothing_listed,
        advice=advice,
        command=commands.show_composition(node),
        confidence=confidence,
        problem=problem,
    )
