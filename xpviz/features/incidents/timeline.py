"""An incident's timeline. It uses only the incident's rows, so pruning does not change it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from xpviz.core.objects.words import counted, shortened
from xpviz.features.history.logic.headlines import FLAP_COUNT
from xpviz.features.incidents.actions import Action, ActionType
from xpviz.features.incidents.queries import IncidentDetails
from xpviz.features.incidents.wording import describe_size, length, named
from xpviz.store.queries.incidents import Incident, Member

Transition = tuple[float, str, str, Member]
"""The time, the colour, the text and the member."""

# Trees that change at about the same time share a row, so that there are at most this many.
MAX_REACH_ROWS = 30
_MIN_ROW_SECONDS = 15
_END_TEXTS = ("no longer had the problem", "disappeared")
_ACTION_TEXTS = {
    ActionType.ACKNOWLEDGE: ("acknowledged it", "took back the acknowledgement"),
    ActionType.NOTE: ("added a note", "removed a note"),
    ActionType.SILENCE: ("silenced its alerts", "ended the silence"),
}
_DELIVERY_TEXTS = {
    "waiting": ("unknown", "An alert is waiting to be sent to {route}"),
    "failing": ("failing", "An alert cannot be delivered to {route}. xpviz keeps trying"),
    "abandoned": ("failing", "An alert was never delivered to {route}"),
    "delivered": ("unknown", "An alert was sent to {route}"),
}


@dataclass(frozen=True)
class Step:
    at: float
    tone: str
    """The name of a health, `accent` for what people did, or `gap`."""
    text: str
    until: float | None = None
    """A time that follows `text`. It is separate so that a page can show it in local time."""
    detail: str = ""
    action: Action | None = None


def steps(details: IncidentDetails) -> list[Step]:
    """Oldest first."""
    found = [
        Step(change.entry.at, "accent", change.words)
        for change in (details.change, details.remedy)
        if change
    ]
    found += _member_steps(details.incident)
    found += _flapping_steps(details.incident)
    found += (
        Step(start, "gap", f"xpviz was not watching for {length(end - start)}")
        for start, end in details.gaps
    )
    found += (
        Step(start, "gap", f"{counted(trees, 'tree')} could not be read for {length(end - start)}")
        for (start, end), trees in list(details.unseen.items())[:MAX_REACH_ROWS]
    )
    for action in details.actions:
        found += _action_steps(action, details.now)
    for delivery in details.deliveries:
        tone, text = _DELIVERY_TEXTS[delivery.state]
        at = delivery.finished if delivery.finished and not delivery.error else delivery.queued
        # Only the start of the title identifies the message. The rest repeats the page's title.
        detail = delivery.error or shortened(delivery.title.partition(": ")[2], 70)
        found.append(Step(at, tone, text.format(route=delivery.route), detail=detail))
    return sorted(found, key=lambda step: step.at)


def _member_steps(incident: Incident) -> Iterator[Step]:
    transitions = [each for member in incident.members for each in _transitions(member)]
    transitions.sort(key=lambda each: each[0])
    widths = (_MIN_ROW_SECONDS * 2**power for power in count())
    rows = next(filter(None, (_grouped(transitions, width) for width in widths)))
    for (_, tone, words), grouped in rows.items():
        first, last = grouped[0][0], grouped[-1][0]
        members = list({member.id: member for _, member in grouped}.values())
        times = f", {len(grouped):,} times in all" * (len(grouped) > len(members))
        within = f", within {length(last - first)}" * (last - first >= 1)
        detail = ""
        if incident.counted[1:] and any(m.in_tree == incident.counted[0].in_tree for m in members):
            position = bisect_right(incident.reach, last, key=lambda point: point[0])
            reach = incident.reach[position - 1][1] if position else 0
            detail = f"Reach: {describe_size(incident, reach)}"
        # A recovery row has the time of its last tree, so that no failure is listed after it.
        at = last if words in _END_TEXTS else first
        yield Step(at, tone, f"{named(members)} {words}{times}{within}", detail=detail)


def _is_flapping(member: Member) -> bool:
    short = (end - start < _MIN_ROW_SECONDS for start, end in member.recoveries)
    return member.returns >= FLAP_COUNT or any(short)


def _flapping_steps(incident: Incident) -> Iterator[Step]:
    """One row for all repeats. The chart shows each of them."""
    if members := list(filter(_is_flapping, incident.members)):
        first = min(member.recoveries[0][0] for member in members)
        last = max(member.recoveries[-1][1] for member in members)
        detail = f"It came back {counted(sum(member.returns for member in members), 'time')}"
        text = f"{named(members)} had the problem on and off"
        yield Step(first, incident.tone, text, last, detail)


def _grouped(
    transitions: list[Transition], width: float
) -> dict[tuple[float, str, str], list[tuple[float, Member]]] | None:
    """Group equal changes in periods of `width` seconds. None if that gives too many rows."""
    rows = defaultdict(list)
    for at, tone, words, member in transitions:
        rows[(at - transitions[0][0]) // width, tone, words].append((at, member))
        if len(rows) > MAX_REACH_ROWS:
            return None
    return rows


def _transitions(member: Member) -> Iterator[Transition]:
    tone = Incident("", [member]).tone
    text = "already had the problem" if member.noticed else "got the problem"
    yield member.began, tone, text, member
    for start, end in () if _is_flapping(member) else member.recoveries:
        yield start, "healthy", "recovered for a time", member
        yield end, tone, "got the problem again", member
    if member.ended is not None and member.deleted:
        yield member.ended, "unknown", "disappeared", member
    elif member.ended is not None:
        yield member.ended, "healthy", "no longer had the problem", member


def _action_steps(action: Action, now: float) -> Iterator[Step]:
    did, undid = _ACTION_TEXTS[action.type]
    yield Step(action.at, "accent", f"{action.who} {did}", action.until, action.text, action)
    if action.undone:
        who = action.undone_by or ("Someone" if action.who == "Someone" else "An administrator")
        yield Step(action.undone, "accent", f"{who} {undid}")
    if action.outgrown:
        text = "The silence ended early. Only an administrator can silence it now"
        yield Step(action.outgrown, "unknown", text)
    elif action.until and action.until <= now and action.until == action.end:
        yield Step(action.until, "unknown", "The silence ended")
