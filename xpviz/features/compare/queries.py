"""Queries for the two sides of a comparison, and for a tree's twins."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import QueryDict

from xpviz.core.building.masking import is_hidden
from xpviz.core.health import Health
from xpviz.core.health.states import stub_status
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.compare.logic.comparison import StoredManifest, TreeState, Unknown, packages_of
from xpviz.features.history import queries as history
from xpviz.features.trees.fields import stored_at
from xpviz.features.trees.lookup import whole_tree
from xpviz.store.models import Cluster, CurrentTree, Placement, Resource
from xpviz.store.visibility import may_list, visible
from xpviz.web.clusters import each, get_cluster
from xpviz.web.pages import parse_id, parse_moment

MAX_TWINS = 12


class SideRef(NamedTuple):
    cluster: str
    id: ResourceId
    at: float | None


@dataclass(frozen=True)
class Side:
    cluster: Cluster
    tree: Tree
    root: ResourceId
    """The root of the whole tree. `tree` may be a subtree of it."""
    at: float | None
    deleted: float | None

    @property
    def id(self) -> ResourceId:
        return self.tree.root.id

    @property
    def watched(self) -> bool:
        if self.at is None:
            return self.cluster.state == "live"
        return history.was_watching(self.cluster, self.at)


class Twin(NamedTuple):
    cluster: str
    id: ResourceId
    health: Health
    same_name: bool


def parse_sides(cluster: str, id: str, query: QueryDict) -> tuple[SideRef, SideRef]:
    """The right side is the same tree, now, unless `with`, `with_cluster` or `with_at` is given."""
    other = parse_id(query.get("with", "").strip() or id)
    then = parse_moment(query.get("with_at"), "with_at")
    return (
        SideRef(cluster, parse_id(id), parse_moment(query.get("at"))),
        SideRef(query.get("with_cluster") or cluster, other, then),
    )


def get_side(ref: SideRef) -> Side:
    cluster = get_cluster(ref.cluster)
    whole = whole_tree(cluster, ref.id, ref.at, deleted_too=True)
    return Side(cluster, whole.under(ref.id).tree, whole.tree.root.id, ref.at, whole.ended)


def tree_state(side: Side) -> TreeState:
    nodes = (*side.tree.nodes, *packages_of(side.tree))
    return TreeState(side.tree, {node.id: _manifest(side, node) for node in nodes})


def _manifest(side: Side, node: Node) -> StoredManifest | Unknown:
    id = node.id
    if is_hidden(id) or not may_list(side.cluster.name, id.group_kind, id.namespace):
        return Unknown.HIDDEN
    if node.health is Health.MISSING:
        return Unknown.NOT_READ
    # The packages of a deleted tree are read as of its deletion, since they may have changed.
    at = side.at if id in side.tree.children else side.at or side.deleted
    manifest, exact = stored_at(side.cluster, id, at, deleted_too=bool(side.deleted))
    if manifest is None or stub_status(manifest):
        return Unknown.NOT_KEPT if at and node.uid and manifest is None else Unknown.NOT_READ
    return StoredManifest(manifest, exact)


def twins(side: Side) -> tuple[list[Twin], list[str]]:
    """The twins, same name first, and the clusters in which access cannot be checked."""
    answers = each(lambda cluster: _twins_in(cluster.name, side))
    found = [twin for _, twins in answers for twin in twins or ()]
    found.sort(key=lambda twin: (not twin.same_name, twin.id.namespace != side.id.namespace))
    return found, [cluster.name for cluster, twins in answers if twins is None]


def _twins_in(cluster: str, side: Side) -> list[Twin]:
    id = side.id
    trees = visible(CurrentTree, cluster, kind=str(id.group_kind)).values_list("root", "health")
    candidates: list[QuerySet[Any, tuple[str, str]]] = [trees.filter(name=id.name).order_by("root")]
    if xr := next((node for node in side.tree.nodes[:2] if node.composition), None):
        placements = visible(Placement, cluster, composition=xr.composition)
        # The twins of a claim are claims, and those of an XR are XRs.
        if id == side.root and xr.id != id:
            candidates.append(trees.filter(root__in=placements.values("root")).order_by("root"))
        else:
            xrs = placements.order_by("rid").values_list("rid", "health")
            namesakes = visible(Resource, cluster, role=Role.XR, deleted=None, name=id.name)
            candidates += [xrs.filter(rid__in=namesakes.values("rid")), xrs]
    # One more than is shown, because the tree itself may be among them.
    found = (row for rows in candidates for row in rows[: MAX_TWINS + 1])
    ids = {ResourceId.parse(rid): Health(health) for rid, health in found}
    if cluster == side.cluster.name:
        ids.pop(id, None)
    twins = [Twin(cluster, twin, health, twin.name == id.name) for twin, health in ids.items()]
    return twins[:MAX_TWINS]
