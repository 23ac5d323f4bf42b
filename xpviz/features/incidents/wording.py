"""The sentences that an incident's page and its post-mortem share."""

from collections.abc import Iterator, Sequence

from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import DAY, HOUR, MINUTE, counted, duration, listed
from xpviz.features.incidents.queries import IncidentDetails
from xpviz.store.permissions import is_limited
from xpviz.store.queries.incidents import Incident, Member
from xpviz.store.queries.problems import reach_outside_trees

# The key is (the start is exact, the end is exact).
_BOUNDS = {
    (True, True): "",
    (False, True): "at least",
    (True, False): "at most",
    (False, False): "perhaps",
}


def moment(at: float) -> str:
    return str(format_time(int(at)))


def length(seconds: float) -> str:
    """Uses two units, because `1 h` would be misleading for 119 minutes."""
    unit, smaller = (DAY, HOUR) if seconds >= 2 * DAY else (HOUR, MINUTE)
    if seconds >= HOUR and (rest := seconds % unit) >= smaller:
        return f"{duration(seconds)} {duration(rest)}"
    return duration(seconds)


def describe_duration(details: IncidentDetails) -> str:
    """If xpviz did not see the start or the end, the real time may be earlier than recorded."""
    incident = details.incident
    # The time of a file never advances, so it has no gaps.
    unseen = details.may_have_ended and details.cluster.origin != "file"
    bound = _BOUNDS[incident.began_exact, not (incident.last_seen or unseen)]
    return f"{bound} {length(details.seconds)}".lstrip()


def describe_size(incident: Incident, count: int) -> str:
    """`3 trees`, or `1 package`."""
    if incident.counted[0].in_tree:
        return counted(count, "tree")
    return reach_outside_trees([ResourceId.parse(each.root) for each in incident.counted], count)


def named(members: Sequence[Member]) -> str:
    ids = (ResourceId.parse(member.root) for member in members)
    return listed([f"{id.kind} {id.namespace}{'/' * bool(id.namespace)}{id.name}" for id in ids])


def where(incident: Incident) -> str:
    namespaces = sorted({member.namespace for member in incident.counted} - {""})
    return listed(namespaces) if incident.counted[1:] and namespaces else named(incident.counted)


def caveats(details: IncidentDetails) -> Iterator[str]:
    incident = details.incident
    if is_limited():
        yield "This covers only the trees that you may see."
    if details.cluster.origin == "file":
        yield "This is from a file, which shows one moment."
    if details.is_former:
        yield "Another cluster has since taken this name, and xpviz no longer watches this one."
    if not incident.began_exact:
        yield "xpviz did not see it begin, so it may have begun earlier."
    if incident.last_seen:
        between = f"{moment(incident.last_seen)} and {moment(details.end)}"
        yield f"xpviz did not see it end. It ended between {between}."
    if gaps := details.gaps:
        total = length(sum(end - start for start, end in gaps))
        yield f"For {total} of this time xpviz was not watching, so the reach then is not known."
    if unseen := sum(member.last_seen is not None for member in incident.affected):
        unreadable = describe_size(incident, unseen)
        yield f"{unreadable} cannot be read now, and may or may not have recovered."
    elif details.unseen:
        yield "Some trees could not be read for a time, and count as affected for that time."
    if any(member.returns > len(member.recoveries) for member in incident.members):
        yield "The problem returned so often that the shortest recoveries are left out."
