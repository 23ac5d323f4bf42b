"""The changes that came just before an incident began, and before it ended."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from xpviz.core.objects import names
from xpviz.core.objects.words import duration
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history.advice import describe_change, with_change_hint
from xpviz.features.history.logic.entries import Origin, StoredEntry
from xpviz.store.bulk import chunks
from xpviz.store.models import IncidentMember
from xpviz.store.models.fields import decoder
from xpviz.store.models.incidents import COPIED_FIELDS, ChangeCopy
from xpviz.store.queries.incidents import Incident, Member
from xpviz.store.visibility import masks_nodes, may_list, select

# How many of an incident's first (or last) trees are searched for a change.
_MEMBERS_SEARCHED = 10


@dataclass(frozen=True)
class PrecedingChange:
    entry: StoredEntry
    origin: Origin
    seconds: float
    """The seconds from the change to the start or the end of the incident."""

    @property
    def words(self) -> str:
        return describe_change(self.entry, self.origin)

    @property
    def delay(self) -> str:
        return duration(max(self.seconds, 1))

    def added_to(self, cause: Cause) -> Cause:
        """The cause, with this change at the start of its advice."""
        return with_change_hint(cause, self.entry, self.words, self.seconds)


def before(cluster: str, incidents: Iterable[Incident]) -> dict[str, PrecedingChange]:
    """The change before each incident, by its id. Changes after it began are ignored."""
    searches = {each.id: (each.began, each.members[:_MEMBERS_SEARCHED]) for each in incidents}
    return _first_visible(cluster, "change", "changed", searches)


def before_end(cluster: str, incident: Incident) -> PrecedingChange | None:
    if incident.ended is None:
        return None
    last = sorted(incident.members, key=lambda member: -(member.ended or 0))[:_MEMBERS_SEARCHED]
    searches = {incident.id: (incident.ended, last)}
    return _first_visible(cluster, "remedy", "remedied", searches).get(incident.id)


def _first_visible(
    cluster: str,
    column: str,
    time_column: str,
    searches: Mapping[str, tuple[float, Sequence[Member]]],
) -> dict[str, PrecedingChange]:
    """`searches` has, for each incident, the latest time to accept and the members to search."""
    ids = (member.id for _, members in searches.values() for member in members)
    columns, decode = f"id, {column}, {time_column}", decoder(IncidentMember, column)
    stored = {
        id: (copy, at)
        for part in chunks(ids)
        for id, copy, at in select(IncidentMember, cluster, columns, keys=part)
        if at is not None
    }
    found = {}
    for uid, (until, members) in searches.items():
        copies = filter(None, (stored.get(member.id) for member in members))
        seen = (_if_visible(cluster, decode(copy), at, until) for copy, at in copies if at <= until)
        if first := next(filter(None, seen), None):
            found[uid] = first
    return found


def _if_visible(
    cluster: str, copy: ChangeCopy | None, at: float, until: float
) -> PrecedingChange | None:
    """None if the viewer could not see the entry on the timeline."""
    if copy is None:
        return None
    origin = Origin(copy.editor or "", copy.restored or "")
    copied = {name: getattr(copy, name) for name in COPIED_FIELDS}
    entry = StoredEntry(pk=0, at=at, unwatched=False, count=1, last=None, **copied)
    is_status = entry.type == ChangeType.REVISION and not masks_nodes(cluster)
    if not (is_status or may_list(cluster, entry.id.group_kind, entry.id.namespace)):
        return None
    known = any(origin) and may_list(cluster, names.COMPOSITION)
    return PrecedingChange(entry, origin if known else Origin(), until - at)
