"""Actions on an incident: acknowledge it, add a note, silence it, and undo any of these."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from django.conf import settings
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404

from xpviz.config.variables import parse_duration
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import duration
from xpviz.core.redaction import Redactor
from xpviz.core.redaction.readable import printable
from xpviz.errors import UserError
from xpviz.features.incidents import changes
from xpviz.store import topics, visibility
from xpviz.store.models import Cluster, IncidentAction
from xpviz.store.models.incidents import RETURN_SECONDS
from xpviz.store.models.rows import kind_and_namespace
from xpviz.store.permissions import is_limited
from xpviz.store.queries import incidents
from xpviz.store.queries.incidents import Incident
from xpviz.web import announcements
from xpviz.web.login.viewer import Viewer
from xpviz.web.pages import parse_moment

MAX_TEXT_LENGTH = 4000
MAX_SILENCE_SECONDS = 30 * 86_400
MAX_BY_ONE_USER = 200


class ActionType(StrEnum):
    ACKNOWLEDGE = "acknowledge"
    NOTE = "note"
    SILENCE = "silence"


@dataclass(frozen=True)
class Action:
    id: str
    type: ActionType
    at: float
    user: str
    """Empty if login was off, or if the name is hidden from the viewer."""
    text: str
    until: float | None
    outgrown: float | None
    """When a tenant's silence ended early, because the incident reached other trees."""
    undone: float | None
    undone_by: str
    unrestricted: bool

    @property
    def who(self) -> str:
        return self.user or ("An administrator" if settings.AUTH != "none" else "Someone")

    @property
    def end(self) -> float:
        """When the silence ends or ended."""
        return min(filter(None, (self.until, self.outgrown, self.undone)))

    @property
    def can_be_undone(self) -> bool:
        return not (self.undone or (self.unrestricted and is_limited()))


def of_incident(cluster: str, incident: Incident) -> list[Action]:
    """Oldest first. A tenant sees no time earlier than when the incident reached their trees."""
    return [
        _action(cluster, row, max(row.at, incident.began))
        for row in visibility.incident_actions(cluster, incident.id)
        if not is_limited() or max(row.at, row.undone or row.until or 0) >= incident.began
    ]


def silences(cluster: str, ids: Iterable[str]) -> dict[str, list[Action]]:
    """The silences of each incident that were not undone. It does not check permissions."""
    found: dict[str, list[Action]] = {id: [] for id in ids}
    for row in IncidentAction.objects.filter(cluster=cluster, type=ActionType.SILENCE, undone=None):
        if row.incident in found:
            found[row.incident].append(_action(cluster, row, row.at))
    return found


def acknowledgement(actions: Iterable[Action]) -> Action | None:
    return next((a for a in actions if a.type is ActionType.ACKNOWLEDGE and not a.undone), None)


def silence(actions: Iterable[Action], now: float) -> Action | None:
    """The active silence that ends last."""
    given = (a for a in actions if a.type is ActionType.SILENCE and not (a.undone or a.outgrown))
    return max((a for a in given if a.end > now), key=lambda action: action.end, default=None)


def can_reopen(incident: Incident, now: float) -> bool:
    return incident.ended is None or now - incident.ended < RETURN_SECONDS


def add(
    cluster: Cluster,
    incident: Incident,
    viewer: Viewer | None,
    type: ActionType,
    text: str = "",
    until: str = "",
    length: str = "",
) -> Action:
    """A silence lasts `until` a time, or for the duration `length`."""
    name, now, user = cluster.name, round(cluster.now, 3), _name(viewer)
    text, earlier = _clean_text(text), of_incident(name, incident)
    if type is ActionType.NOTE and not text:
        raise BadRequest("A note needs some text.")
    if type is not ActionType.NOTE and not can_reopen(incident, now):
        raise BadRequest("This incident is over. You can still add a note.")
    if type is not ActionType.SILENCE and (until or length):
        raise BadRequest("Only a silence has until or duration.")
    if sum(action.user == user for action in earlier) >= MAX_BY_ONE_USER:
        raise BadRequest(f"One user can add {MAX_BY_ONE_USER} entries to an incident at most.")
    existing = acknowledgement(action for action in earlier if action.user == user)
    if type is ActionType.ACKNOWLEDGE and existing and not text:
        return existing
    end = _end_of_silence(until, length, now) if type is ActionType.SILENCE else None
    trees = sorted({(member.kind, member.namespace) for member in incident.members})
    if end and is_limited() and visibility.first_time_outside(name, incident.id, trees, now):
        raise PermissionDenied(
            "Only an administrator can silence an incident that reaches beyond your own trees."
        )
    row = IncidentAction(
        cluster=name,
        uid=secrets.token_hex(6),
        incident=incident.id,
        type=type.value,
        at=now,
        user=user,
        text=text,
        until=end,
        unrestricted=not is_limited(),
        trees=trees,
        sources=_visible_sources(name, incident),
    )
    row.save()
    announcements.announce(name, {topics.INCIDENTS})
    return _action(name, row, now)


def undo(cluster: Cluster, incident: Incident, viewer: Viewer | None, id: str) -> Action:
    """The action stays on the timeline, but a note loses its text."""
    name, user = cluster.name, _name(viewer)
    known = {action.id: action for action in of_incident(name, incident)}
    if not (action := known.get(id)):
        raise Http404(f"This incident has no action {id}.")
    if action.undone:
        return action
    if not action.can_be_undone:
        raise PermissionDenied("Only an administrator can undo what an administrator did.")
    if action.type is ActionType.NOTE and is_limited() and action.user != user:
        raise PermissionDenied("Only its author or an administrator can remove a note.")
    changed = {"undone": round(cluster.now, 3), "undone_by": user}
    changed |= {"text": ""} if action.type is ActionType.NOTE else {}
    IncidentAction._base_manager.filter(cluster=name, incident=incident.id, uid=id).update(
        **changed
    )
    announcements.announce(name, {topics.INCIDENTS})
    return next(action for action in of_incident(name, incident) if action.id == id)


def _action(cluster: str, row: IncidentAction, at: float) -> Action:
    outgrown = None
    if row.until and not row.unrestricted:
        outgrown = visibility.first_time_outside(cluster, row.incident, row.trees, row.at)
    if outgrown and outgrown >= min(filter(None, (row.until, row.undone))):
        outgrown = None
    values = (row.user, row.text, row.until, outgrown, row.undone, row.undone_by, row.unrestricted)
    return Action(row.uid, ActionType(row.type), at, *values)


def _name(viewer: Viewer | None) -> str:
    return printable(viewer.name) if viewer else ""


def _clean_text(text: str) -> str:
    """Users paste error messages into notes, so notes are redacted in the same way."""
    text = printable(text.replace("\r\n", "\n")).strip()
    if len(text) > MAX_TEXT_LENGTH:
        raise BadRequest(
            f"The text has {len(text):,} characters. The limit is {MAX_TEXT_LENGTH:,}."
        )
    return str(Redactor(settings.SECRET_KEY.encode()).redact({"message": text})["message"])


def _end_of_silence(until: str, length: str, now: float) -> float:
    if bool(until) == bool(length):
        raise BadRequest("A silence needs either an end time (until) or a duration, but not both.")
    try:
        end = parse_moment(until, "until", future_too=True)
        end = now + parse_duration(length, "duration") if end is None and length else end or 0
    except (UserError, OverflowError, ValueError) as error:
        raise BadRequest(f"duration must look like 90m, 4h or 2d, not {length!r}.") from error
    if end <= now:
        raise BadRequest(f"The silence must end in the future. It is now {format_time(int(now))}.")
    if end > now + MAX_SILENCE_SECONDS:
        raise BadRequest(f"A silence can last {duration(MAX_SILENCE_SECONDS)} at most.")
    return end


def _visible_sources(cluster: str, incident: Incident) -> list[tuple[str, str]]:
    """The kinds and namespaces of the objects that the user could have quoted from the page."""
    seen = incidents.sources(cluster, [member for member in incident.members if not member.hidden])
    found = (*changes.before(cluster, [incident]).values(), changes.before_end(cluster, incident))
    return sorted(seen | {kind_and_namespace(change.entry.rid) for change in found if change})
