from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest
from ninja import Query, Router

from xpviz.features.fleet import schemas
from xpviz.features.fleet.problems import ClusterProblem, merge_problems, with_details
from xpviz.features.fleet.status import Gap, cluster_statuses, find_gap, unwatched_clusters
from xpviz.features.problems.api import MAX_TREES
from xpviz.features.resources import api as resources
from xpviz.features.resources.results import Results
from xpviz.store.models import Cluster
from xpviz.web.clusters import get_cluster, present_time
from xpviz.web.listings import Window
from xpviz.web.pages import parse_category

router = Router()


@router.get("/clusters", response=schemas.Clusters)
def list_clusters(request: HttpRequest, window: Query[Window]) -> schemas.Clusters:
    """Clusters by name, each with counts of the trees and problems that you may see."""
    found = sorted(cluster_statuses(), key=lambda each: each.cluster.name)
    items = [
        schemas.ClusterSummary.of(
            each.cluster,
            tree_counts=each.tally and dict(each.tally.parts),
            problem_count=each.tally and len(each.problems),
        )
        for each in found[window.rows]
    ]
    return schemas.Clusters.of(count=len(found), items=items)


@router.get(
    "/clusters/{cluster}/",
    response=schemas.ClusterState,
    include_in_schema=False,
    operation_id="slash",
)
@router.get("/clusters/{cluster}", response=schemas.ClusterState)
def get_state(request: HttpRequest, cluster: str) -> schemas.ClusterState:
    """How current the data is, and what could not be read."""
    return schemas.ClusterState.of(get_cluster(cluster))


@router.get("/search", response=schemas.FleetHits, tags=["all clusters"])
def search_all_clusters(request: HttpRequest, q: str, window: Query[Window]) -> schemas.FleetHits:
    """Objects in any cluster that have every word of `q` in a name, an id or an error."""
    found = resources.search_results(q, None)
    items = found.items(window.rows)
    return schemas.FleetHits.of(count=found.count, items=items, incomplete=_search_gaps(found))


@router.get(
    "/resources",
    response={200: schemas.FleetResources, **resources.BAD_QUERY},
    tags=["all clusters"],
)
def list_resources_of_all_clusters(request: HttpRequest, asked: Query[resources.ListParams]) -> Any:
    """The objects of all clusters that match a query."""
    if not isinstance(found := resources.respond(request, asked, None), Results):
        return found
    answer = resources.answer(found, asked)
    return schemas.FleetResources.of(incomplete=_search_gaps(found), **answer)


@router.get("/problems", response=schemas.FleetProblems, tags=["all clusters"])
def list_problems_of_all_clusters(
    request: HttpRequest, window: Query[Window], category: str = ""
) -> schemas.FleetProblems:
    """Trees of all clusters grouped by shared cause, worst first."""
    category, clusters = parse_category(category), cluster_statuses()
    matching = [each for each in merge_problems(clusters) if category in ("", each.category)]
    now = present_time()
    items = [
        schemas.FleetProblem.of(problem, clusters=[*map(_share, problem.shares)], now=now)
        for problem in with_details(matching[window.rows], None, MAX_TREES)
    ]
    incomplete = _cluster_gaps((each.cluster, each.gap) for each in clusters)
    return schemas.FleetProblems.of(count=len(matching), items=items, incomplete=incomplete)


def _search_gaps(found: Results) -> list[schemas.ClusterGap]:
    asked = [(row, matches is not None) for row, matches in found.asked]
    asked += [(row, True) for row in unwatched_clusters(row for row, _ in asked)]
    return _cluster_gaps((row, find_gap(row, checked)) for row, checked in asked)


def _cluster_gaps(gaps: Iterable[tuple[Cluster, Gap | None]]) -> list[schemas.ClusterGap]:
    reasons = sorted((cluster.name, gap) for cluster, gap in gaps if gap)
    return [schemas.ClusterGap(cluster=name, reason=gap) for name, gap in reasons]


def _share(share: ClusterProblem) -> schemas.ProblemShare:
    """A share has no detail if its problem cleared after the problems were counted."""
    if share.detail:
        return schemas.ProblemShare.of(share, share.detail)
    return schemas.ProblemShare.of(
        share, share.group, roots=[], resources=[], incident="", preceded_by=None
    )
