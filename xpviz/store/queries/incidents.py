"""Incidents, limited to the trees that the viewer may see."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

from django.db.models import Case, Count, F, Max, Min, Q, QuerySet, When

from xpviz.core.building.masking import hidden_statement
from xpviz.core.objects.ids import GroupKind
from xpviz.core.tree.causes import COUNTING, Category
from xpviz.store import models
from xpviz.store.bulk import chunks, quoted
from xpviz.store.models.fields import decoder
from xpviz.store.models.incidents import Periods
from xpviz.store.permissions import is_limited
from xpviz.store.queries.problems import key_of
from xpviz.store.visibility import first_unlistable, masks_nodes, select, visible

# A problem that is over in less time than this is brief.
BRIEF_SECONDS = 300


@dataclass(slots=True)
class Member:
    """The small columns of an `IncidentMember`."""

    id: int
    incident: str
    root: str
    kind: str
    namespace: str
    composition: str
    in_tree: bool
    problem: str
    category: str
    title: str
    warning: bool
    began: float
    noticed: float | None
    ended: float | None
    last_seen: float | None
    deleted: bool
    returns: int
    recoveries: Periods
    hidden: GroupKind | None = None
    """A kind in its cause that the viewer may not list. If set, the title names only that kind."""


@dataclass(frozen=True)
class Incident:
    id: str
    members: Sequence[Member]
    """Ordered by when they began. Never empty."""

    @cached_property
    def example(self) -> Member:
        return min(self.members, key=lambda m: (bool(m.hidden), not m.in_tree, m.warning))

    @property
    def title(self) -> str:
        return self.example.title

    @property
    def category(self) -> str:
        return self.example.category

    @property
    def began(self) -> float:
        return self.members[0].began

    @property
    def began_exact(self) -> bool:
        return self.members[0].noticed is None

    @cached_property
    def affected(self) -> list[Member]:
        """The members that have the problem now, or had it when they could last be read."""
        return [member for member in self.members if member.ended is None]

    @cached_property
    def ended(self) -> float | None:
        return None if self.affected else max(member.ended or 0 for member in self.members)

    @cached_property
    def last_seen(self) -> float | None:
        """When the incident was last seen open, if xpviz did not see it end."""
        if self.ended is None:
            return None
        known = max(member.last_seen or member.ended or 0 for member in self.members)
        return known if known < self.ended else None

    @property
    def ended_exact(self) -> bool:
        return self.ended is not None and self.last_seen is None

    @property
    def brief(self) -> bool:
        return self.ended is not None and self.ended - self.began < BRIEF_SECONDS

    @property
    def only_warns(self) -> bool:
        return all(member.warning for member in self.members)

    @property
    def tone(self) -> str:
        """The health that gives the incident its colour."""
        if self.category == Category.PAUSED:
            return "paused"
        return "progressing" if self.only_warns else "failing"

    @cached_property
    def counted(self) -> Sequence[Member]:
        """The trees, or if there are none, the packages and Operations."""
        return [member for member in self.members if member.in_tree] or self.members

    @cached_property
    def reach(self) -> list[tuple[float, int]]:
        """Each time at which the number of `counted` members changed, and that number."""
        steps: Counter[float] = Counter()
        for member in self.counted:
            steps[member.began] += 1
            for start, end in member.recoveries:
                steps[start] -= 1
                steps[end] += 1
            if member.ended is not None:
                steps[member.ended] -= 1
        times = sorted(at for at in steps if steps[at])
        return list(zip(times, accumulate(map(steps.__getitem__, times)), strict=True))

    @property
    def peak(self) -> int:
        return max((count for _, count in self.reach), default=1)

    @property
    def peak_tree_count(self) -> int:
        return self.peak if self.counted[0].in_tree else 0


_COLUMNS = quoted(field.name for field in fields(Member)[:-1])
_decode_recoveries = decoder(models.IncidentMember, "recoveries")
_decode_sources = decoder(models.IncidentMember, "sources")


def spans(cluster: str, **filters: Any) -> QuerySet[Any, dict[str, Any]]:
    """The `key`, `start` and `end` of each incident, newest first. They can be filtered."""
    rows: QuerySet[Any, Any]
    if is_limited():
        members = visible(models.IncidentMember, cluster, **filters).values(key=F("incident"))
        rows = members.annotate(start=Min("began"), open_count=Count("pk", Q(ended=None)))
        rows = rows.annotate(end=Case(When(open_count=0, then=Max("ended"))))
    else:
        whole = models.Incident.objects.filter(cluster=cluster, **filters)
        rows = whole.annotate(key=F("uid"), start=F("began"), end=F("ended"))
    return rows.values("key", "start", "end").order_by("-start", "key")


def between(cluster: str, since: float, until: float) -> list[Incident]:
    """The incidents that lasted during any part of a period, newest first."""
    return with_ids(cluster, [row["key"] for row in spans(cluster).filter(during(since, until))])


def during(since: float | None, until: float | None) -> Q:
    """A filter for `spans`."""
    lasted = Q() if since is None else Q(end=None) | Q(end__gte=since)
    return lasted if until is None else lasted & Q(start__lte=until)


def first_with(cluster: str, key: str, among: QuerySet[Any, dict[str, Any]]) -> Incident | None:
    """The first of `among` with this problem. A masked problem never matches its real key."""
    found = (each for row in among[:10] for each in with_ids(cluster, [row["key"]]))
    return next((each for each in found if any(m.problem == key for m in each.members)), None)


def open_for(cluster: str, root: str, key: str) -> str:
    """The id of the incident in which a tree has a problem now. Empty if there is none."""
    rows = select(models.IncidentMember, cluster, "incident, problem", "ended IS NULL", root=root)
    return next((id for id, problem in rows if problem == key), "")


def with_ids(cluster: str, ids: Iterable[str]) -> list[Incident]:
    """The incidents in the order of `ids`, without those that have no visible member."""
    found: dict[str, list[Member]] = {id: [] for id in ids}
    parts = (_members(cluster, incident=part) for part in list(chunks(found)))
    return _group_by_incident(found, chain.from_iterable(parts))


def still_open(cluster: str) -> list[Incident]:
    """The incidents that have a visible member that is still affected."""
    table = models.Incident._meta.db_table
    where = f"incident IN (SELECT uid FROM {table} WHERE cluster = %s AND ended IS NULL)"
    found = _group_by_incident({}, _members(cluster, where, [cluster]))
    return [incident for incident in found if incident.ended is None]


def _group_by_incident(found: dict[str, list[Member]], members: Iterable[Member]) -> list[Incident]:
    for member in members:
        found.setdefault(member.incident, []).append(member)
    return [
        Incident(id, sorted(own, key=lambda member: (member.began, member.root)))
        for id, own in found.items()
        if own
    ]


def sources(cluster: str, of: Iterable[Member]) -> set[tuple[str, str]]:
    """The kind and namespace of each object that these members' causes name or quote."""
    stored = (
        text
        for ids in chunks(member.id for member in of)
        for (text,) in select(models.IncidentMember, cluster, "sources", keys=ids)
    )
    return {scope for text in set(stored) for scope in _decode_sources(text)}


def _members(cluster: str, *where: Any, **equal: Any) -> list[Member]:
    limited = is_limited()
    columns = f"sources, {_COLUMNS}" if limited else _COLUMNS
    rows = select(models.IncidentMember, cluster, columns, *where, **equal)
    found = [Member(*(row[1:] if limited else row)) for row in rows]
    for member in found:
        member.recoveries = _decode_recoveries(str(member.recoveries))
    if limited:
        _mask(cluster, found, [row[0] for row in rows])
    return found


def _mask(cluster: str, found: list[Member], sources: list[str]) -> None:
    # A loop or a conflict can name other trees, so it is masked even with `whole_trees`.
    masks = masks_nodes(cluster)
    needed = [
        _decode_sources(stored) if masks or member.category in COUNTING else ()
        for member, stored in zip(found, sources, strict=True)
    ]
    for member, kind in zip(found, first_unlistable(cluster, needed), strict=True):
        if kind:
            member.hidden, member.title = kind, hidden_statement(kind)
        if kind and masks:
            member.category = Category.UNREADABLE.value
            member.problem = key_of(Category.UNREADABLE, member.title)
