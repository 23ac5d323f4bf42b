"""An object is not ready and has no error. Is it on time, slow or stuck?"""

from dataclasses import replace

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import Outcome, a, in_progress, last_warning, state_of
from xpviz.core.diagnosis.problems import generalised
from xpviz.core.diagnosis.rules.workloads import unseen_pods
from xpviz.core.graph.creation import start_of
from xpviz.core.graph.details import Managed, Workload
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.usual_times import Usual
from xpviz.core.health import Health
from xpviz.core.health.vocabulary import Tone, tone_of, words_of
from xpviz.core.objects import names
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import word_set
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Relation

# A quick kind may still wait for a busy provider, or for its next poll.
_LEAST_DELAY = 5 * 60
_LONGEST_WORK = 24 * 3600
# Each of these holds something else, so its time says little about the next one's.
_WRAPPERS = word_set("Object Release Workspace Request DisposableRequest AnsibleRun Stack")
_WORK = word_set("backup maintenance optimization")
# These say no more than the Ready condition does, and do not show that anything is happening.
_ONLY_UNREADY = word_set("create creating deleting new pending provisioning queued waiting")
_WHEN_STUCK = {Role.MANAGED: Category.STUCK, Role.PACKAGE: Category.PACKAGE_UNHEALTHY}
_LOOK_OUTSIDE = "Look at it in the external system, and at its status.atProvider."


def slow(node: DraftNode, reader: GraphReader) -> Outcome:
    """No other object explains it."""
    record, ready = node.record, node.condition("Ready")
    if record is None or node.health is not Health.PROGRESSING:
        return []
    creating, new = ready.reason == "Creating", reader.graph.usual_times.is_new(record)
    # Time spent waiting for a reference, before the create was sent, does not count.
    since = (ready.changed if creating else start_of(record) if new else None) or _since(
        node, reader
    )
    usual = reader.usual(node.id) if creating or new else ()
    limit, work = _limit(node, usual, reader), _work(node)
    if work and _ONLY_UNREADY.isdisjoint(words_of(work)) and not reader.thresholds.stuck_is_set:
        limit = max(limit, _LONGEST_WORK)
    lost = ready.reason == "Unavailable" and not (work or new)
    if lost and reader.elapsed(record.created, limit):
        return [_stuck(node, "unavailable", since, reader)]
    if reader.elapsed(since, limit):
        cause = _stuck(node, "stuck creating" if creating else "stuck", since, reader)
        return [replace(cause, usual=usual)]
    doing = "creating" if creating else "getting ready"
    cause = in_progress(node, doing, _external_state(node), since)
    if work and reader.elapsed(since, _limit(node, usual, reader)):
        cause = replace(cause, advice="Wait. It is slow, but its provider reports work under way.")
    return [replace(cause, limit=unseen_pods(node, reader), usual=usual)]


def _since(node: DraftNode, reader: GraphReader) -> float | None:
    """An old object may have been ready a moment ago, as a workload is before it scales up."""
    record = node.record
    if record is None or any(c.changed and not c.true for c in record.conditions):
        return node.since
    pods = [pod.since for pod in node.needed(Relation.POD) if pod.since]
    # A Job's Pods are not ready while they start, however long the Job has run.
    waiting = min(pods, default=None) if node.id.kind != "Job" else None
    seen = list(filter(None, (waiting, reader.graph.fine_until.get(node.id))))
    # With no better evidence, the last edit may be the one that made a workload scale up.
    edited = record.written if isinstance(node.detail, Workload) and not seen else None
    return max(filter(None, (node.since, edited, *seen)), default=None)


def _limit(node: DraftNode, usual: tuple[Usual, ...], reader: GraphReader) -> float:
    """After how many seconds it is stuck."""
    fixed = reader.thresholds.stuck
    if not usual or reader.thresholds.stuck_is_set:
        return fixed
    slowest = usual[0].nine_in_ten
    learnt = slowest + max(slowest, _LEAST_DELAY)
    alike = node.role is Role.MANAGED and node.id.kind not in _WRAPPERS
    return learnt if alike else max(learnt, fixed)


def _work(node: DraftNode) -> str:
    """The provider's word for what the external system is doing, such as `backing-up`."""
    if not isinstance(node.detail, Managed):
        return ""
    reason = node.condition("Ready").reason
    for state in (node.detail.state, "" if reason == "Creating" else reason):
        tone, words = tone_of(state), words_of(state)
        busy = any(word.endswith("ing") or word in _WORK for word in words)
        if tone is Tone.UNDER_WAY or (tone is Tone.NONE and busy):
            return state
    return ""


def _external_state(node: DraftNode) -> str:
    detail = node.detail
    if not isinstance(detail, Managed) or not detail.state:
        return ""
    return f"Its external state is {detail.state}. {detail.state_reason}".strip()


def _stuck(node: DraftNode, state: str, since: float | None, reader: GraphReader) -> Cause:
    id, warning = node.id, last_warning(node, reader)
    evidence = node.status.message or warning or _external_state(node) or state_of(node)
    category = _WHEN_STUCK.get(node.role, Category.WORKLOAD)
    advice = "Read its events, and check that the controller for this kind runs."
    if id.group_kind in names.USAGES:
        category = Category.UNRESOLVED_REFERENCE if warning else Category.NOT_RECONCILED
    elif node.condition("Synced").stale:
        category = Category.NOT_RECONCILED
    elif node.role is Role.MANAGED and state == "unavailable":
        category, advice = Category.PROVIDER_ERROR, _LOOK_OUTSIDE
    elif node.role is Role.MANAGED:
        advice = f"Its conditions show no error, so it may only be slow. {_LOOK_OUTSIDE}"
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
        limit=unseen_pods(node, reader),
    )
