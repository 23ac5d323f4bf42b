"""Decides whether an unready object with no error is on time, slow or stuck."""

from dataclasses import replace

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import Outcome, a, in_progress, last_warning, status_text
from xpviz.core.diagnosis.problems import generalised
from xpviz.core.diagnosis.rules.workloads import unread_pods_note
from xpviz.core.graph.creation import start_of
from xpviz.core.graph.details import Managed, Workload
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.usual_times import Usual
from xpviz.core.health import Health
from xpviz.core.health.vocabulary import Level, level_of, words_of
from xpviz.core.objects import names
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import word_set
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Relation

# A quick kind may still wait for a busy provider, or for its next poll.
_MIN_MARGIN = 5 * 60
_MAX_OPERATION_SECONDS = 24 * 3600
# Each of these wraps arbitrary content, so one object's time does not predict another's.
_WRAPPER_KINDS = word_set("Object Release Workspace Request DisposableRequest AnsibleRun Stack")
_OPERATION_WORDS = word_set("backup maintenance optimization")
# These say no more than the Ready condition does, and do not show that anything is happening.
_GENERIC_STATES = word_set("create creating deleting new pending provisioning queued waiting")
_STUCK_CATEGORIES = {Role.MANAGED: Category.STUCK, Role.PACKAGE: Category.PACKAGE_UNHEALTHY}
_CHECK_EXTERNAL = "Check it in the external system, and read its status.atProvider."


def slow(node: DraftNode, reader: GraphReader) -> Outcome:
    """The last rule, for an object whose state no other object explains."""
    record, ready = node.record, node.condition("Ready")
    if record is None or node.health is not Health.PROGRESSING:
        return []
    creating, new = ready.reason == "Creating", reader.graph.usual_times.is_new(record)
    # Time spent waiting for a reference, before the create was sent, does not count.
    started = ready.changed if creating else start_of(record) if new else None
    since = started or _unready_since(node, reader)
    usual = reader.usual(node.id) if creating or new else ()
    limit, operation = _stuck_after(node, usual, reader), _current_operation(node)
    specific = operation and _GENERIC_STATES.isdisjoint(words_of(operation))
    if specific and not reader.thresholds.stuck_is_set:
        limit = max(limit, _MAX_OPERATION_SECONDS)
    unavailable = ready.reason == "Unavailable" and not (operation or new)
    if unavailable and reader.elapsed(record.created, limit):
        return [_stuck(node, "unavailable", since, reader)]
    if reader.elapsed(since, limit):
        cause = _stuck(node, "stuck creating" if creating else "stuck", since, reader)
        return [replace(cause, usual=usual)]
    activity = "creating" if creating else "getting ready"
    cause = in_progress(node, activity, _external_state(node), since)
    if operation and reader.elapsed(since, _stuck_after(node, usual, reader)):
        cause = replace(cause, advice="Wait. It is slow, but its provider reports ongoing work.")
    return [replace(cause, limit=unread_pods_note(node, reader), usual=usual)]


def _unready_since(node: DraftNode, reader: GraphReader) -> float | None:
    """An old object may have become unready just now, as a workload does when it scales up."""
    record = node.record
    if record is None or any(c.changed and not c.true for c in record.conditions):
        return node.since
    pods = [pod.since for pod in node.needed(Relation.POD) if pod.since]
    # A Job's Pods are not ready while they start, however long the Job has run.
    waiting = min(pods, default=None) if node.id.kind != "Job" else None
    seen = list(filter(None, (waiting, reader.graph.fine_until.get(node.id))))
    # With no better evidence, the last edit may be the one that made a workload scale up.
    # Edits that came while it was already unready do not count.
    written = reader.graph.first_written.get(node.id)
    edited = written if isinstance(node.detail, Workload) and not seen else None
    return max(filter(None, (node.since, edited, *seen)), default=None)


def _stuck_after(node: DraftNode, usual: tuple[Usual, ...], reader: GraphReader) -> float:
    """After how many seconds it is stuck."""
    fixed = reader.thresholds.stuck
    if not usual or reader.thresholds.stuck_is_set:
        return fixed
    slowest = usual[0].nine_in_ten
    learnt = slowest + max(slowest, _MIN_MARGIN)
    comparable = node.role is Role.MANAGED and node.id.kind not in _WRAPPER_KINDS
    return learnt if comparable else max(learnt, fixed)


def _current_operation(node: DraftNode) -> str:
    """The provider's word for what the external system is doing, such as `backing-up`."""
    if not isinstance(node.detail, Managed):
        return ""
    reason = node.condition("Ready").reason
    for state in (node.detail.state, "" if reason == "Creating" else reason):
        level, words = level_of(state), words_of(state)
        busy = any(word.endswith("ing") or word in _OPERATION_WORDS for word in words)
        if level is Level.IN_PROGRESS or (level is Level.NONE and busy):
            return state
    return ""


def _external_state(node: DraftNode) -> str:
    detail = node.detail
    if not isinstance(detail, Managed) or not detail.state:
        return ""
    return f"Its external state is {detail.state}. {detail.state_reason}".strip()


def _stuck(node: DraftNode, state: str, since: float | None, reader: GraphReader) -> Cause:
    id, warning = node.id, last_warning(node, reader)
    evidence = node.status.message or warning or _external_state(node) or status_text(node)
    category = _STUCK_CATEGORIES.get(node.role, Category.WORKLOAD)
    advice = "Read its events, and check that the controller for this kind is running."
    if id.group_kind in names.USAGES:
        category = Category.UNRESOLVED_REFERENCE if warning else Category.NOT_RECONCILED
    elif node.condition("Synced").stale:
        category = Category.NOT_RECONCILED
    elif node.role is Role.MANAGED and state == "unavailable":
        category, advice = Category.PROVIDER_ERROR, _CHECK_EXTERNAL
    elif node.role is Role.MANAGED:
        advice = f"Its conditions show no error, so it may only be slow. {_CHECK_EXTERNAL}"
    return Cause(
        id,
        category,
        f"{id.label} has been {state}",
        evidence=evidence,
        advice=advice,
        command=commands.describe(id),
        confidence=Confidence.MEDIUM,
        since=since,
        timed=True,
        problem=f"{a(id.kind)} is {state}: {generalised(evidence, node)}",
        limit=unread_pods_note(node, reader),
    )
