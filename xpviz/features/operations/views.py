"""The list of Operations, and the page of one Operation or parent."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from xpviz.core.health import Health, Status
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.features.operations import queries
from xpviz.features.operations.logic.runs import OperationStep
from xpviz.features.operations.lookup import OperationDetails, get_owner, load_details
from xpviz.features.packages.queries.packages import function_statuses
from xpviz.features.trees.drawer import drawer
from xpviz.features.trees.views import ids_in
from xpviz.render import svg
from xpviz.render.manifests import to_yaml
from xpviz.render.outline import Folding
from xpviz.render.scene import Scene, scene
from xpviz.store import topics
from xpviz.store.codec import digest
from xpviz.store.models import Cluster
from xpviz.store.queries import own_kinds
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import page, paged, parse_id

CARDS_PER_PAGE, RUNS_PER_PAGE, APPLIED_PER_PAGE = 12, 20, 8
RUNS_ON_CARD, APPLIED_ON_CARD = 3, 3
RUNS_ON_PAGE, APPLIED_ON_PAGE = 4, 4
CARD_SCALE = 0.84
# The pages show the health of applied resources, which changes with the trees.
FOLLOW = [topics.OPERATIONS, topics.TREES]


@dataclass(frozen=True)
class Card:
    details: OperationDetails
    scene: Scene
    drawing: SafeString
    width: int


@dataclass(frozen=True)
class StepRow:
    step: OperationStep
    function: ResourceId
    function_status: Status
    input: str
    output: str


def operations(request: HttpRequest, cluster: str) -> HttpResponse:
    row, text = get_cluster(cluster), request.GET.get("q", "").strip()
    found = queries.owners(row, text)
    card_page = paged(request, found, CARDS_PER_PAGE)
    context = {
        "text": text,
        "failing": sum(not e.deleted and e.status.health is Health.FAILING for e in found),
        "card_page": card_page,
        "cards": [_card(row, owner) for owner in card_page],
        "absence": own_kinds.why_absent(row, *names.OPERATIONS),
        "runs_incomplete": own_kinds.why_incomplete(row, names.OPERATION),
        "unread": own_kinds.unreadable(row, *names.OPERATIONS),
    }
    return page(request, row, "operations/list.html", context, section="operations", follow=FOLLOW)


def applying(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    """Lists every run that applied one resource."""
    row, resource = get_cluster(cluster), parse_id(id)
    run_page = paged(request, queries.runs_that_applied(row, resource), RUNS_PER_PAGE)
    context = {"resource": resource, "run_page": run_page, "history": queries.runs(row, run_page)}
    context["runs_incomplete"] = own_kinds.why_incomplete(row, names.OPERATION)
    template = "operations/applying.html"
    return page(request, row, template, context, section="operations", follow=FOLLOW)


def operation(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    row, wanted = get_cluster(cluster), parse_id(id)
    uid = request.GET.get("uid", "")
    owner = get_owner(row, wanted, uid)
    selected = next(iter(ids_in(request, "node")), None)
    run_id = selected if selected and selected.group_kind == names.OPERATION else wanted
    run_uid = uid if run_id == wanted else ""
    details = load_details(row, owner, RUNS_ON_PAGE, APPLIED_ON_PAGE, run_id, run_uid)
    selected = selected if selected in details.tree.by_id else None
    highlighted = selected or (wanted if wanted != owner.id else None)
    folding = Folding(collapsed=frozenset(ids_in(request, "collapse")), fold_above=None)
    layout = scene(details.tree_with_ages(row.now), folding)
    run_page = paged(request, queries.runs_of(row, owner.run_filter), RUNS_PER_PAGE)
    earlier = queries.runs_of(row, queries.earlier_runs(owner))
    at = _time_before_replacement(details, selected) if selected else None
    context = {
        "details": details,
        "scene": layout,
        "drawing": mark_safe(svg.draw(layout, selected=highlighted, link="")),
        "drawer": selected and drawer(request, row, details.tree, selected, at),
        "earlier_count": earlier.count() if owner.trigger else 0,
        "earlier_run": next(iter(queries.runs(row, earlier[:1])), None),
        "own_root": details.roots.get(selected) if selected else None,
        "then": row.now,
        "runs_incomplete": own_kinds.why_incomplete(row, names.OPERATION),
        "run_page": run_page,
        "history": [] if owner.standalone else queries.runs(row, run_page),
        "unread": own_kinds.unreadable(row, *names.OPERATIONS),
        **_run_context(request, row, details),
    }
    follow = [*FOLLOW, topics.PACKAGES, topics.resource(selected or wanted)]
    template = "operations/operation.html"
    return page(request, row, template, context, section="operations", follow=follow)


def _time_before_replacement(details: OperationDetails, id: ResourceId) -> float | None:
    """If an object's name was reused, a time at which the name still meant that object."""
    if details.owner.superseded and id == details.owner.id:
        return next((run.finished or run.started for run in details.runs), None)
    ends = (run.pruned for run in details.runs if run.id == id and run.replaced)
    return next((end - 0.001 for end in ends if end), None)


def _card(cluster: Cluster, owner: queries.RunOwner) -> Card:
    details = load_details(cluster, owner, RUNS_ON_CARD, APPLIED_ON_CARD)
    layout = scene(details.tree_with_ages(cluster.now), Folding(fold_above=None))
    id = str(owner.id)
    query = {"uid": owner.replaced_uid} if owner.replaced_uid else {}
    link = reverse("operation", args=[cluster.name, id], query=query | {"node": ""})
    drawing = mark_safe(svg.draw(layout, f"o{digest(id + owner.replaced_uid)}", link=link))
    return Card(details, layout, drawing, round(layout.width * CARD_SCALE))


def _run_context(
    request: HttpRequest, cluster: Cluster, details: OperationDetails
) -> dict[str, Any]:
    """The context for the selected run. Without a run, it has the parent's pipeline."""
    run, trigger = details.focus, details.owner.trigger
    steps = run.pipeline if run else list(trigger.steps if trigger else ())
    functions = function_statuses(cluster, (step.function for step in steps))
    applied_page = paged(request, run.applied if run else (), APPLIED_PER_PAGE, "applied")
    nodes, roots = queries.resources(cluster, applied_page)
    return {
        "run": run,
        "steps": [
            StepRow(
                step,
                names.FUNCTION.named(step.function),
                functions[step.function],
                *(to_yaml(part) if part else "" for part in (step.input, step.output)),
            )
            for step in steps
        ],
        "applied_page": applied_page,
        "applied": [(node, roots.get(id)) for id, node in nodes.items()],
    }
