"""Problems that only a custom health rule detects."""

from dataclasses import replace

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import Outcome, a, in_progress
from xpviz.core.graph.reader import GraphReader
from xpviz.core.health import Health
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import DraftNode, Relation


def paused_or_failing(node: DraftNode, _reader: GraphReader) -> Outcome:
    if node.status.rule and node.health is Health.PAUSED:
        return [replace(_cause(node, "is paused"), category=Category.PAUSED, minor=True)]
    if node.status.rule and node.health is Health.FAILING:
        return [_cause(node, f"is failing: {node.status.summary}")]
    return []


def not_ready(node: DraftNode, reader: GraphReader) -> Outcome:
    if not node.status.rule or node.health is not Health.PROGRESSING:
        return []
    # Crossplane's own reasons for Ready=False, and a workload's Pods, say more than the rule.
    other_controller = node.role is Role.RESOURCE and not node.needed(Relation.POD)
    if not other_controller and not node.condition("Ready").true:
        return []
    cause = _cause(node, "is not ready")
    # Fields have no timestamps, so only a condition can show for how long it has been unready.
    change_times = [c.changed for c in node.record.conditions if not c.true] if node.record else []
    since = min(filter(None, change_times), default=None)
    if since and reader.elapsed(since, reader.thresholds.stuck):
        stuck = f"{node.id.label} has been stuck"
        category = Category.STUCK if node.role is Role.MANAGED else cause.category
        return [replace(cause, category=category, statement=stuck, since=since, timed=True)]
    waiting = in_progress(node, "getting ready", cause.evidence, since)
    return [replace(waiting, advice=cause.advice, timed=bool(since))]


def _cause(node: DraftNode, state: str) -> Cause:
    status = node.status
    return Cause(
        node.id,
        Category.PROVIDER_ERROR if node.role is Role.MANAGED else Category.WORKLOAD,
        f"{node.id.label} {state}",
        evidence=status.message or f"It counts as {status.rule}.",
        advice=f"A custom health rule counts it as {status.rule}. Read its status and events.",
        command=commands.describe(node.id),
        problem=f"{a(node.id.kind)} counts as {status.rule}",
    )
