from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router

from xpviz.features.incidents import actions, changes, queries, schemas, views, wording
from xpviz.features.incidents.changes import PrecedingChange
from xpviz.features.incidents.queries import matching
from xpviz.features.incidents.schemas import Action, Incidents, NewAction, WholeIncident
from xpviz.store.queries import incidents
from xpviz.store.queries.incidents import Incident
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Window
from xpviz.web.pages import parse_moment

router = Router()


@router.get("/clusters/{cluster}/incidents", response=Incidents)
def list_incidents(
    request: HttpRequest,
    cluster: str,
    window: Query[Window],
    state: Literal["", "open", "ended", "lasting", "brief"] = "",
    since: str = "",
    until: str = "",
) -> Incidents:
    """All incidents, newest first, including those that raised no alert."""
    name = get_cluster(cluster).name
    spans = matching(name, state, parse_moment(since, "since"), parse_moment(until, "until", True))
    found = incidents.with_ids(name, [span["key"] for span in spans[window.rows]])
    before = changes.before(name, found)
    items = [schemas.Incident.of(each, **_computed(each, before.get(each.id))) for each in found]
    return Incidents.of(count=spans.count(), items=items)


@router.get("/clusters/{cluster}/incidents/{id}", response=WholeIncident)
def get_incident(
    request: HttpRequest, cluster: str, id: str, format: Literal["json", "markdown"] = "json"
) -> WholeIncident | HttpResponse:
    """One incident. As Markdown, it is the post-mortem."""
    if format == "markdown":
        return views.export(request, cluster, id)
    details = queries.get_details(get_cluster(cluster), id)
    found, owners = details.incident, details.owners
    return WholeIncident.of(
        found,
        **_computed(found, details.change),
        cause=details.cause,
        ended_after=details.remedy and details.remedy.entry,
        trees=[schemas.Member.of(each, owner=owners.get(each.root)) for each in found.members],
        reach=[{"at": at, "count": count} for at, count in found.reach],
        unwatched=[schemas.Period.of(start=start, end=end) for start, end in details.gaps],
        caveats=list(wording.caveats(details)),
        actions=details.actions,
        acknowledged=bool(details.acknowledgement),
        silenced_until=details.silence and details.silence.until,
        alerts=details.deliveries,
        earlier=details.earlier and details.earlier.id,
        later=details.later and details.later.id,
        now=details.now,
    )


def _computed(incident: Incident, change: PrecedingChange | None) -> dict[str, Any]:
    return {
        "tree_count": sum(member.in_tree for member in incident.affected),
        "preceded_by": change and change.entry,
    }


@router.post("/clusters/{cluster}/incidents/{id}/actions", response=Action)
def add_action(request: HttpRequest, cluster: str, id: str, new: NewAction) -> Action:
    """Acknowledge an incident, add a note, or silence its alerts. No cluster is written to."""
    row, viewer = get_cluster(cluster), vars(request)["viewer"]
    found = queries.get_actionable(row, id)
    return Action.of(actions.add(row, found, viewer, new.type, new.text, new.until, new.duration))


@router.post("/clusters/{cluster}/incidents/{id}/actions/{action}/undo", response=Action)
def undo_action(request: HttpRequest, cluster: str, id: str, action: str) -> Action:
    """Take back an acknowledgement, remove a note, or end a silence."""
    row, viewer = get_cluster(cluster), vars(request)["viewer"]
    return Action.of(actions.undo(row, queries.get_actionable(row, id), viewer, action))
