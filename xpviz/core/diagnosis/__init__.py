"""Finds the root causes of a tree's problems. The rules for one object are in `rules/`."""

from dataclasses import replace

from xpviz.core.diagnosis.excerpts import excerpt
from xpviz.core.diagnosis.lookups import add_hints
from xpviz.core.diagnosis.ranking import BY_ELIMINATION, rank_causes
from xpviz.core.diagnosis.root_causes import find_causes
from xpviz.core.diagnosis.rules.references import is_unresolved
from xpviz.core.diagnosis.warnings import find_warnings
from xpviz.core.graph.reader import GraphReader
from xpviz.core.health import BROKEN, Health
from xpviz.core.health.crossplane import WAITING
from xpviz.core.health.states import NOT_CREATED
from xpviz.core.objects.words import counted, listed
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode

MAX_CAUSES = 100


def diagnose(
    reader: GraphReader, members: list[DraftNode], outside: list[DraftNode]
) -> tuple[tuple[Cause, ...], tuple[Cause, ...]]:
    """Return a tree's ranked causes and its warnings. The root is the first member.

    A member that is only waiting for another becomes `progressing`.
    """
    found = find_causes(members, reader)
    _mark_waiting(members, found)
    causes = rank_causes(found, members)
    reported = {(cause.resource, cause.category) for cause in causes}
    risks = find_warnings(members, outside, reader)
    warnings = [w for w in risks if (w.resource, w.category) not in reported]
    unread = _unread_note(members)
    shown = [_with_unread_note(cause, unread) for cause in causes[:MAX_CAUSES]]
    if left_out := len(causes) - len(shown):
        note = f"The list leaves out {counted(left_out, 'more cause')}."
        shown[0] = replace(shown[0], limit=f"{shown[0].limit} {note}".strip())
    if not (shown or warnings):
        return (), ()
    nodes = {node.id: node for node in (*members, *outside)}
    return (
        add_hints(list(map(finished, shown)), nodes, reader),
        add_hints(list(map(finished, warnings)), nodes, reader),
    )


def settle_health(reader: GraphReader, members: list[DraftNode]) -> None:
    """Update the members' health as `diagnose` does, without building a diagnosis."""
    _mark_waiting(members, find_causes(members, reader))


def finished(cause: Cause) -> Cause:
    """Fill in the excerpt and the problem if the rule did not set them."""
    short = cause.excerpt or excerpt(cause.evidence)
    return replace(
        cause,
        excerpt="" if short == cause.evidence else short,
        problem=cause.problem or cause.statement,
    )


def _unread_note(members: list[DraftNode]) -> str:
    unread = [member for member in members if member.health is Health.UNKNOWN]
    if not unread:
        return ""
    count = counted(len(unread), "object")
    kinds = listed(sorted({member.id.kind for member in unread}))
    return f"{count} could not be read ({kinds}), so there may be another cause."


def _with_unread_note(cause: Cause, unread: str) -> Cause:
    if not unread:
        return cause
    doubtful = cause.category in BY_ELIMINATION and cause.confidence is Confidence.HIGH
    return replace(
        cause,
        limit=f"{cause.limit} {unread}".strip(),
        confidence=Confidence.MEDIUM if doubtful else cause.confidence,
    )


def _mark_waiting(members: list[DraftNode], causes: list[Cause]) -> None:
    """Mark as `progressing` each failing or missing member that only waits for another."""
    faults = [cause for cause in causes if cause.category is not Category.IN_PROGRESS]
    at_fault = {cause.seen_at for cause in faults}
    affected = {id for cause in faults for id in cause.affected}
    # If a reference's target is failing, only the target is marked `failing`: it is the one to fix.
    failing = {member.id for member in members if member.health is Health.FAILING}
    blocked = {id for cause in faults if cause.seen_at in failing for id in cause.affected}
    for member in members:
        if member.health not in BROKEN or member.id in at_fault:
            continue
        unresolved = is_unresolved(member)
        if member.id not in affected or (unresolved and member.id in blocked):
            summary = WAITING if unresolved else "Waiting" if member.record else NOT_CREATED.summary
            member.status = replace(member.status, health=Health.PROGRESSING, summary=summary)
