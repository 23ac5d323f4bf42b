from typing import Annotated, Any, Literal

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from ninja import Field, Query, Router

from xpviz.core.health import Health
from xpviz.features.compare import queries
from xpviz.features.compare.logic.comparison import Unknown, compare
from xpviz.render.schemas import Id, OrNull, Reply, Time, read
from xpviz.web.listings import Listing, Window
from xpviz.web.pages import parse_id

router = Router()


class ComparedTree(Reply):
    cluster: str = read("cluster.name")
    id: Id
    at: Time | None
    health: Health = read("tree.health")
    watched: bool = Field(description="If false, this is the last state seen before that time.")
    deleted: Time | None = Field(description="If set, this is the last state of a deleted tree.")


class ComparedVersion(Reply):
    type: str = Field(description="`Composition`, or the kind of a package.")
    name: OrNull[str]
    left: OrNull[str] = read("left.text")
    right: OrNull[str] = read("right.text")
    left_unknown: Unknown | None = read("left.unknown")
    right_unknown: Unknown | None = read("right.unknown")
    same: bool | None = Field(description="Null if a side is unknown.")


class NodeOnSide(Reply):
    id: Id
    health: Health


class FieldDifference(Reply):
    path: str
    left: Any
    right: Any
    generated: bool = Field(description="The values differ only in names, ids or times.")
    observed: bool = Field(description="The observed values differ, but not the desired ones.")


class ComparedNode(Reply):
    path: list[str] = Field(description="The composition resource names from the root.")
    state: Literal["only-left", "only-right", "differs", "unknown", "same"]
    left: NodeOnSide | None
    right: NodeOnSide | None
    fields: list[FieldDifference]
    left_unknown: Unknown | None = Field(description="Why the fields could not be compared.")
    right_unknown: Unknown | None
    exact: bool = Field(description="If false, a manifest is an earlier copy and may be outdated.")


class Comparison(Listing):
    left: ComparedTree
    right: ComparedTree
    summary: str
    differs: bool
    complete: bool = read("is_complete", "If false, they may differ in what was not compared.")
    versions: list[ComparedVersion]
    items: list[ComparedNode]


class Twin(Reply):
    cluster: str
    id: Id
    health: Health
    same_name: bool = Field(description="If false, it only has the same Composition.")


class Twins(Listing):
    items: list[Twin]
    unchecked: list[str] = Field(description="The clusters in which your access is not known.")


@router.get("/clusters/{cluster}/compare/{path:id}", response=Comparison)
def compare_trees(
    request: HttpRequest,
    cluster: str,
    id: str,
    window: Query[Window],
    at: str = "",
    other: Annotated[str, Query(alias="with")] = "",
    with_cluster: str = "",
    with_at: str = "",
    generated: bool = False,
) -> Comparison:
    """Compares the tree at `at` (left) with the tree `with` in `with_cluster` at `with_at` (right).

    The defaults are the same tree, the same cluster and now. `generated` also lists the fields
    that differ only in ids.
    """
    wanted = queries.parse_sides(cluster, id, request.GET)
    left, right = map(queries.get_side, wanted)
    if wanted[0] == wanted[1]:
        raise BadRequest("Both sides are the same. Give at, with, with_cluster or with_at.")
    found = compare(queries.tree_state(left), queries.tree_state(right))
    items = [
        ComparedNode.of(node, fields=node.all_fields if generated else node.fields)
        for node in found.nodes[window.rows]
    ]
    return Comparison.of(found, left=left, right=right, count=len(found.nodes), items=items)


@router.get("/clusters/{cluster}/twins/{path:id}", response=Twins)
def list_twins(request: HttpRequest, cluster: str, id: str, window: Query[Window]) -> Twins:
    """Trees with the same kind and name, or the same Composition: up to 12 in each cluster."""
    found, unchecked = queries.twins(queries.get_side(queries.SideRef(cluster, parse_id(id), None)))
    return Twins.of(count=len(found), items=found[window.rows], unchecked=unchecked)
