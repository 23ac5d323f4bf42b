"""The list of incidents, an incident's page and its post-mortem, and the page's forms."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.safestring import mark_safe
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from xpviz.features.incidents import actions, changes, queries, timeline, wording
from xpviz.features.incidents.actions import ActionType
from xpviz.features.incidents.postmortem import postmortem
from xpviz.features.incidents.queries import STATES, IncidentDetails, matching
from xpviz.render.charts import Chart, Series, steps_between
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.queries import incidents as store
from xpviz.store.queries.incidents import Incident
from xpviz.web.clusters import get_cluster
from xpviz.web.downloads import download
from xpviz.web.links import absolute, incident_url
from xpviz.web.pages import page, paged, parse_moment
from xpviz.web.serving.guards import plain

PER_PAGE, TREES_PER_PAGE = 30, 25
SILENCES = {"1h": "1 hour", "4h": "4 hours", "1d": "1 day", "7d": "1 week"}


def incidents(request: HttpRequest, cluster: str) -> HttpResponse:
    row, state = get_cluster(cluster), request.GET.get("state", "")
    since, until = (parse_moment(request.GET.get(name), name, True) for name in ("since", "until"))
    shown = paged(request, matching(row.name, state, since, until, open_first=True), PER_PAGE)
    found = store.with_ids(row.name, [span["key"] for span in shown])
    before = changes.before(row.name, found)
    items = [_item(row, each) | {"change": before.get(each.id)} for each in found]
    context: dict[str, Any] = {"page": shown, "items": items, "state": state, "states": STATES}
    context |= {"since": since, "until": until}
    return page(
        request, row, "incidents/list.html", context, section="problems", follow=[topics.INCIDENTS]
    )


def _item(cluster: Cluster, incident: Incident) -> dict[str, Any]:
    recorded = actions.of_incident(cluster.name, incident) if incident.ended is None else []
    return {
        "incident": incident,
        "peak": wording.describe_size(incident, incident.peak),
        "length": wording.describe_duration(IncidentDetails(cluster, incident, cluster.now)),
        "where": wording.where(incident),
        "returns": max(member.returns for member in incident.members),
        "acknowledgement": actions.acknowledgement(recorded),
        "silence": actions.silence(recorded, cluster.now),
    }


def incident(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    row = get_cluster(cluster)
    details = queries.get_details(row, id)
    found = details.incident
    members = paged(request, sorted(found.members, key=lambda m: bool(m.ended)), TREES_PER_PAGE)
    context = {
        "details": details,
        "incident": found,
        "length": wording.describe_duration(details),
        "peak": wording.describe_size(found, found.peak),
        "reach": wording.describe_size(found, sum(each.ended is None for each in found.counted)),
        "caveats": list(wording.caveats(details)),
        "chart": mark_safe(_chart(details).html()),
        "steps": timeline.steps(details),
        "page": members,
        "members": [(member, details.owners.get(member.root)) for member in members],
        "failed": [sent for sent in details.deliveries if sent.error],
        "has_login": settings.AUTH != "none",
        "can_reopen": actions.can_reopen(found, details.now),
        "silences": SILENCES,
        "longest_text": actions.MAX_TEXT_LENGTH,
    }
    follow = [topics.INCIDENTS]
    return page(request, row, "incidents/incident.html", context, section="problems", follow=follow)


def _chart(details: IncidentDetails) -> Chart:
    incident = details.incident
    peak = wording.describe_size(incident, incident.peak)
    margin = max(details.seconds / 20, 5)
    start, end = incident.began - margin, min(details.end + margin, max(details.now, details.end))
    series = Series("trees" if incident.peak_tree_count else "affected", incident.tone)
    everywhere = (period for period, count in details.unseen.items() if count >= incident.peak)
    unwatched = sorted([*details.gaps, *everywhere])
    steps = steps_between(incident.reach, end)
    return Chart(
        "reach", f"Reach over time, at most {peak}", start, end, [series], steps, unwatched
    )


def export(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    row = get_cluster(cluster)
    link = absolute(request, incident_url(row, id))
    text = postmortem(queries.get_details(row, id), row.name, link)
    return download(text, f"post-mortem-{id}", "markdown")


# Viewers share a page's HTML, so it has no CSRF token. `guards` rejects cross-site posts instead.
@csrf_exempt
@require_POST
def act(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    def add(row: Cluster, found: Incident) -> None:
        type, *rest = (request.POST.get(name, "") for name in ("type", "text", "until", "duration"))
        if type not in tuple(ActionType):
            raise BadRequest(f"type must be one of {', '.join(ActionType)}, not {type!r}.")
        actions.add(row, found, vars(request)["viewer"], ActionType(type), *rest)

    return _handle_post(request, cluster, id, add)


@csrf_exempt
@require_POST
def undo(request: HttpRequest, cluster: str, id: str, action: str) -> HttpResponse:
    viewer = vars(request)["viewer"]
    return _handle_post(
        request, cluster, id, lambda row, found: actions.undo(row, found, viewer, action)
    )


def _handle_post(
    request: HttpRequest, cluster: str, id: str, write: Callable[[Cluster, Incident], object]
) -> HttpResponse:
    """An error is returned as plain text, which the page's script shows beside the form."""
    try:
        row = get_cluster(cluster)
        write(row, queries.get_actionable(row, id))
    except (BadRequest, PermissionDenied, Http404) as error:
        return plain(str(error), {BadRequest: 400, PermissionDenied: 403}.get(type(error), 404))
    # The script must not get a redirect, which it treats as a login proxy ending the session.
    if "X-In-Place" in request.headers:
        return plain("Done.", 200)
    return HttpResponseRedirect(incident_url(row, id), status=303)
