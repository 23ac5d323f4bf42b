from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router

from xpviz.features.incidents import actions, changes, queries, schemas, views, wording
from xpviz.features.incidents.changes import Preceding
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
    """Every problem that there has been, whether or not it alerted. Newest first."""
    name = get_cluster(cluster).name
    spans = matching(name, state, parse_moment(since, "since"), parse_moment(until, "until", True))
    found = incidents.with_ids(name, [span["key"] for span in spans[window.rows]])
    before = changes.before(name, found)
    items = [schemas.Incident.of(each, **_common(each, before.get(each.id))) for each in found]
    return Incidents.of(count=spans.count(), items=items)


@router.get("/clusters/{cluster}/incidents/{id}", response=WholeIncident)
def get_incident(
    request: HttpRequest, cluster: str, id: str, format: Literal["json", "markdown"] = "json"
) -> WholeIncident | HttpResponse:
    """One incident. As Markdown, it is the post-mortem."""
    if format == "markdown":
        return views.export(request, cluster, id)
    account = queries.account(get_cluster(cluster), id)
    found, owners = account.incident, account.owners
    return WholeIncident.of(
        found,
        **_common(found, account.change),
        cause=account.cause,
        ended_after=account.remedy and account.remedy.entry,
        trees=[schemas.Member.of(each, owner=owners.get(each.root)) for each in found.members],
        reach=[{"at": at, "count": count} for at, count in found.reach],
        unwatched=[{"start": start, "end": end} for start, end in account.gaps],
        caveats=list(wording.caveats(account)),
        actions=account.actions,
        acknowledged=bool(account.acknowledgement),
        silenced_until=account.silence and account.silence.until,
        alerts=account.deliveries,
        earlier=account.earlier and account.earlier.id,
        later=account.later and account.later.id,
        now=account.now,
    )


def _common(incident: Incident, change: Preceding | None) -> dict[str, Any]:
    return {
        "tree_count": sum(member.in_tree for member in incident.affected),
        "preceded_by": change and change.entry,
    }


@router.post("/clusters/{cluster}/incidents/{id}/actions", response=Action)
def add_action(request: HttpRequest, cluster: str, id: str, new: NewAction) -> Action:
    """Acknowledge an incident, add a note, or silence its alerts. No cluster is written to."""
    row, viewer = get_cluster(cluster), vars(request)["viewer"]
    found = queries.present(row, id)
    return Action.of(actions.add(row, found, viewer, new.type, new.text, new.until, new.duration))


@router.post("/clusters/{cluster}/incidents/{id}/actions/{action}/undo", response=Action)
def undo_action(request: HttpRequest, cluster: str, id: str, action: str) -> Action:
    """Take back an acknowledgement, remove a note, or end a silence."""
    row = get_cluster(cluster)
    return Action.of(actions.undo(row, queries.present(row, id), vars(request)["viewer"], action))
