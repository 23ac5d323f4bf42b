"""An incident's own timeline. It is made from the incident alone, so pruning does not change it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from xpviz.core.objects.words import counted, shortened
from xpviz.features.history.logic.headlines import FLAP_COUNT
from xpviz.features.incidents.actions import Action, ActionType
from xpviz.features.incidents.queries import Account
from xpviz.features.incidents.wording import length, named, size
from xpviz.store.queries.incidents import Incident, Member

Move = tuple[float, str, str, Member]
"""The time, the colour, the text and the member."""

# Trees that change at about the same time share a row, so that there are at most this many.
MOST_REACH_ROWS = 30
_SHORTEST_ROW_SECONDS = 15
_OVER = ("no longer had it", "disappeared")
_DONE = {
    ActionType.ACKNOWLEDGE: ("acknowledged it", "took back the acknowledgement"),
    ActionType.NOTE: ("added a note", "removed a note"),
    ActionType.SILENCE: ("silenced its alerts", "ended the silence"),
}
_SENT = {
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
    """It ends the sentence, so that a page can show it in the reader's time zone."""
    detail: str = ""
    action: Action | None = None


def steps(account: Account) -> list[Step]:
    """Oldest first."""
    found = [
        Step(change.entry.at, "accent", change.words)
        for change in (account.change, account.remedy)
        if change
    ]
    found += _reach(account.incident)
    found += _flapping(account.incident)
    found += (
        Step(start, "gap", f"xpviz was not watching for {length(end - start)}")
        for start, end in account.gaps
    )
    found += (
        Step(start, "gap", f"{counted(trees, 'tree')} could not be read for {length(end - start)}")
        for (start, end), trees in list(account.unseen.items())[:MOST_REACH_ROWS]
    )
    for action in account.actions:
        found += _action(action, account.now)
    for sent in account.deliveries:
        tone, text = _SENT[sent.state]
        at = sent.finished if sent.finished and not sent.error else sent.queued
        # The start of its title says which message it was. The rest is the page's own title.
        detail = sent.error or shortened(sent.title.partition(": ")[2], 70)
        found.append(Step(at, tone, text.format(route=sent.route), detail=detail))
    return sorted(found, key=lambda step: step.at)


def _reach(incident: Incident) -> Iterator[Step]:
    moves = sorted((m for member in incident.members for m in _moves(member)), key=lambda m: m[0])
    widths = (_SHORTEST_ROW_SECONDS * 2**power for power in count())
    rows = next(filter(None, (_grouped(moves, width) for width in widths)))
    for (_, tone, words), together in rows.items():
        first, last = together[0][0], together[-1][0]
        members = list({member.id: member for _, member in together}.values())
        times = f", {len(together):,} times in all" * (len(together) > len(members))
        within = f", within {length(last - first)}" * (last - first >= 1)
        detail = ""
        if incident.counted[1:] and any(m.in_tree == incident.counted[0].in_tree for m in members):
            position = bisect_right(incident.reach, last, key=lambda point: point[0])
            reach = incident.reach[position - 1][1] if position else 0
            detail = f"Reach: {size(incident, reach)}"
        # The end gets the time of its last tree, so that no tree fails again after the end.
        at = last if words in _OVER else first
        yield Step(at, tone, f"{named(members)} {words}{times}{within}", detail=detail)


def _flaps(member: Member) -> bool:
    short = (end - start < _SHORTEST_ROW_SECONDS for start, end in member.lulls)
    return member.returns >= FLAP_COUNT or any(short)


def _flapping(incident: Incident) -> Iterator[Step]:
    """One row for all repeats. The chart shows each of them."""
    if members := list(filter(_flaps, incident.members)):
        first = min(member.lulls[0][0] for member in members)
        last = max(member.lulls[-1][1] for member in members)
        detail = f"It came back {counted(sum(member.returns for member in members), 'time')}"
        yield Step(first, incident.tone, f"{named(members)} had it on and off", last, detail)


def _grouped(
    moves: list[Move], width: float
) -> dict[tuple[float, str, str], list[tuple[float, Member]]] | None:
    """Group equal changes in periods of `width` seconds. None if that gives too many rows."""
    rows = defaultdict(list)
    for at, tone, words, member in moves:
        rows[(at - moves[0][0]) // width, tone, words].append((at, member))
        if len(rows) > MOST_REACH_ROWS:
            return None
    return rows


def _moves(member: Member) -> Iterator[Move]:
    tone = Incident("", [member]).tone
    yield member.began, tone, "already had it" if member.noticed else "got the problem", member
    for start, end in () if _flaps(member) else member.lulls:
        yield start, "healthy", "lost it for a time", member
        yield end, tone, "got it again", member
    if member.ended is not None and member.deleted:
        yield member.ended, "unknown", "disappeared", member
    elif member.ended is not None:
        yield member.ended, "healthy", "no longer had it", member


def _action(action: Action, now: float) -> Iterator[Step]:
    did, undid = _DONE[action.type]
    yield Step(action.at, "accent", f"{action.who} {did}", action.until, action.text, action)
    if action.undone:
        who = action.undone_by or ("Someone" if action.who == "Someone" else "An administrator")
        yield Step(action.undone, "accent", f"{who} {undid}")
    if action.outgrown:
        text = "The silence ended early. Only an administrator can silence it now"
        yield Step(action.outgrown, "unknown", text)
    elif action.until and action.until <= now and action.until == action.end:
        yield Step(action.until, "unknown", "The silence ended")
