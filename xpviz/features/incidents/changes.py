"""The changes that came just before an incident began, and before it ended."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from xpviz.core.objects import names
from xpviz.core.objects.words import duration
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history.advice import change_words, led_by_change
from xpviz.features.history.logic.entries import Origin, StoredEntry
from xpviz.store.bulk import chunks
from xpviz.store.models import IncidentMember
from xpviz.store.queries.incidents import Incident, Member
from xpviz.store.visibility import masks_nodes, may_list, select

# The change is looked for in this many of an incident's first trees, or of its last.
_LOOKED_AT = 10


@dataclass(frozen=True)
class Preceding:
    entry: StoredEntry
    origin: Origin
    seconds: float
    """The seconds from the change to the start or the end of the incident."""

    @property
    def words(self) -> str:
        return change_words(self.entry, self.origin)

    @property
    def gap(self) -> str:
        return duration(max(self.seconds, 1))

    def leading(self, cause: Cause) -> Cause:
        """The cause, with this change at the head of its advice."""
        return led_by_change(cause, self.entry, self.words, self.seconds)


def before(cluster: str, incidents: Iterable[Incident]) -> dict[str, Preceding]:
    """By incident. A tree that joins later counts only if its change is older than the incident."""
    asked = {each.id: (each.began, each.members[:_LOOKED_AT]) for each in incidents}
    return _first_of_each(cluster, "change, changed", asked)


def before_end(cluster: str, incident: Incident) -> Preceding | None:
    if incident.ended is None:
        return None
    last = sorted(incident.members, key=lambda member: -(member.ended or 0))[:_LOOKED_AT]
    asked = {incident.id: (incident.ended, last)}
    return _first_of_each(cluster, "remedy, remedied", asked).get(incident.id)


def _first_of_each(
    cluster: str, columns: str, asked: Mapping[str, tuple[float, Sequence[Member]]]
) -> dict[str, Preceding]:
    ids = (member.id for _, members in asked.values() for member in members)
    stored = {
        id: (copy, at)
        for part in chunks(ids)
        for id, copy, at in select(IncidentMember, cluster, f"id, {columns}", keys=part)
        if at is not None
    }
    found = {}
    for uid, (then, members) in asked.items():
        copies = filter(None, (stored.get(member.id) for member in members))
        seen = (_seen(cluster, orjson.loads(copy), at, then) for copy, at in copies if at <= then)
        if first := next(filter(None, seen), None):
            found[uid] = first
    return found


def _seen(cluster: str, copy: dict[str, Any], at: float, then: float) -> Preceding | None:
    """None if the viewer could not see the entry on the timeline."""
    origin = Origin(*(copy.pop(name, "") for name in Origin._fields))
    entry = StoredEntry(pk=0, at=at, unwatched=False, count=1, last=None, **copy)
    is_status = entry.type == ChangeType.REVISION and not masks_nodes(cluster)
    if not (is_status or may_list(cluster, entry.id.group_kind, entry.id.namespace)):
        return None
    known = any(origin) and may_list(cluster, names.COMPOSITION)
    return Preceding(entry, origin if known else Origin(), then - at)
