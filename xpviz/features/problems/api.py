from typing import Annotated

from django.http import HttpRequest
from ninja import Field, Query, Router

from xpviz.core.tree.causes import Category
from xpviz.features.history.api import Change
from xpviz.features.incidents.problems import with_incidents
from xpviz.render.schemas import Cause, Id, OrNull, Reply, Time, read
from xpviz.store.queries import problems
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Listing, Window
from xpviz.web.pages import parse_category

MAX_TREES = 100

router = Router()


class ProblemName(Reply):
    id: str = read("problem", "The same in every cluster that has the problem.")
    category: Category
    summary: str = read("title")


class ProblemCounts(Reply):
    tree_count: int
    warning_count: int = Field(description="Trees that have it only as a warning.")
    first_seen: Time = read("began")


class ProblemScope(ProblemCounts):
    namespace_count: int
    trees: list[Id] = read("roots", f"The first {MAX_TREES}.")
    resources: list[Id] = Field(description="The packages and Operations that have it.")
    incident: OrNull[str] = Field(description="The id of its incident.")
    preceded_by: Change | None = Field(description="The change just before. It may be unrelated.")


class Problem(ProblemScope, ProblemName):
    example: Cause


class Problems(Listing):
    items: list[Problem]


@router.get("/clusters/{cluster}/problems", response=Problems)
def list_problems(
    request: HttpRequest,
    cluster: str,
    window: Query[Window],
    namespace: Annotated[list[str], Query(default_factory=list)],
    category: str = "",
) -> Problems:
    """Trees, packages and Operations grouped by shared cause, worst first.

    `namespace` may be repeated, and leaves out the trees that have no node in one of them.
    """
    now = get_cluster(cluster).now
    groups = problems.grouped(cluster, category=parse_category(category), namespaces=namespace)
    items = problems.detailed(cluster, groups[window.rows], MAX_TREES)
    return Problems.of(count=len(groups), items=with_incidents(cluster, items), now=now)
