from collections import Counter

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from ninja import Query, Router

from xpviz.core.fields.compare import compared, reports_values
from xpviz.core.fields.managers import without_managers, writer_of
from xpviz.core.health import TREE_HEALTHS, Health
from xpviz.features.history import queries as history
from xpviz.features.history.advice import with_preceding_change
from xpviz.features.integrations.context import links_of
from xpviz.features.trees import schemas
from xpviz.features.trees.fields import stored_at
from xpviz.features.trees.lookup import is_in_gap, whole_tree, with_own_causes
from xpviz.features.trees.source import source_of, with_sources
from xpviz.features.trees.waterfall import waterfall_of
from xpviz.store.models import Cluster
from xpviz.store.queries import resources, trees
from xpviz.store.queries.trees import WARNED, StoredTree, TreeFilter
from xpviz.web.clusters import get_cluster
from xpviz.web.links import namespace_named
from xpviz.web.listings import Window
from xpviz.web.pages import parse_id, parse_moment

router = Router(by_alias=True)


@router.get("/clusters/{cluster}/trees", response=schemas.Trees)
def list_trees(
    request: HttpRequest,
    cluster: str,
    window: Query[Window],
    namespace: str = "",
    health: str = "",
    kind: str = "",
    label: str = "",
    q: str = "",
    elsewhere: bool = False,
) -> schemas.Trees:
    """Trees, problems first. `namespace` is the root's, and `_cluster` means cluster-scoped.

    `elsewhere` lists the trees that have a node in `namespace` and their root elsewhere.
    `health` takes a comma-separated list, `problems`, or `warnings`.
    """
    now = get_cluster(cluster).now
    if health not in ("", "problems", WARNED) and not set(health.split(",")) <= set(TREE_HEALTHS):
        raise BadRequest(
            f"health must be `problems`, `{WARNED}` or among {', '.join(TREE_HEALTHS)}, "
            f"not {health!r}."
        )
    if elsewhere and not namespace:
        raise BadRequest("elsewhere needs a namespace.")
    wanted = TreeFilter(namespace_named(namespace) if namespace else None, health, kind, label, q)
    rooted_elsewhere = trees.rooted_elsewhere(cluster, wanted)
    rows = rooted_elsewhere if elsewhere else trees.matching(cluster, wanted)
    return schemas.Trees.of(
        count=rows.count(),
        items=[_summary(StoredTree.of(row), now) for row in rows[window.rows]],
        rooted_elsewhere=Counter(rooted_elsewhere.values_list("health", flat=True)),
    )


@router.get("/clusters/{cluster}/trees/{path:id}", response=schemas.Tree)
def get_tree(request: HttpRequest, cluster: str, id: str, at: str = "") -> schemas.Tree:
    """A tree, now or at an RFC 3339 time. Any member's id gives the subtree under it."""
    row, top, moment = get_cluster(cluster), parse_id(id), parse_moment(at)
    whole = whole_tree(row, top, moment)
    stored = with_sources(cluster, whole.under(top), moment)
    root, then = whole.tree.root.id, moment or row.now
    in_gap = is_in_gap(row, whole, moment)
    flaps = history.flapping(cluster, then, [root])
    before = history.preceding_change(cluster, root, stored)
    return schemas.Tree.of_tree(
        (
            with_own_causes(row, stored, moment) or with_preceding_change(cluster, stored, before)
        ).tree,
        stored,
        now=then,
        cluster=cluster,
        health=Health.UNKNOWN if in_gap else stored.tree.health,
        last_known_health=stored.tree.health,
        watched=_is_watched(row, moment, in_gap),
        preceded_by=before,
        flapping=[rid for _, rid in flaps if parse_id(rid) in stored.tree.children],
        external_links=links_of(cluster, top),
    )


@router.get("/clusters/{cluster}/waterfall/{path:id}", response=schemas.Waterfall)
def get_waterfall(request: HttpRequest, cluster: str, id: str, at: str = "") -> schemas.Waterfall:
    """How a tree or a subtree was created, as known now or at an RFC 3339 time."""
    row, top, moment = get_cluster(cluster), parse_id(id), parse_moment(at)
    whole = whole_tree(row, top, moment)
    then = moment or whole.ended or row.now
    found = waterfall_of(cluster, whole.under(top).tree, then)
    return schemas.Waterfall.of(
        found,
        root=top,
        as_of=then,
        watched=_is_watched(row, moment, is_in_gap(row, whole, moment)),
        count=len(found.bars),
        items=[schemas.Bar.of(bar, seconds=bar.seconds(then)) for bar in found.bars],
    )


@router.get("/clusters/{cluster}/resources/{path:id}", response=schemas.Resource)
def get_resource(request: HttpRequest, cluster: str, id: str, at: str = "") -> schemas.Resource:
    """One node with its events, fields and redacted manifest, now or at an RFC 3339 time."""
    row, wanted, moment = get_cluster(cluster), parse_id(id), parse_moment(at)
    whole = whole_tree(row, wanted, moment, unwatched_too=False)
    tree = whole.tree
    node = tree.by_id[wanted]
    manifest, exact = stored_at(row, wanted, moment, deleted_too=False)
    return schemas.Resource.of(
        node,
        cluster=cluster,
        root=tree.root.id,
        watched=_is_watched(row, moment, is_in_gap(row, whole, moment)),
        events=resources.events(cluster, wanted, node.uid, moment),
        manifest=manifest and without_managers(manifest),
        manifest_exact=exact if manifest else None,
        source=source_of(cluster, tree, node, moment),
        fields=[
            schemas.ComparedField.of(field, writer=writer_of(manifest or {}, field.steps))
            for field in compared(manifest or {})
        ],
        reports_values=reports_values(manifest) if manifest else None,
        external_links=links_of(cluster, wanted),
    )


def _is_watched(cluster: Cluster, at: float | None, in_gap: bool) -> bool:
    return not in_gap and (bool(at) or cluster.state == "live")


def _summary(stored: StoredTree, now: float) -> schemas.TreeSummary:
    summary = next((cause.summary(now) for cause in stored.tree.causes), None)
    return schemas.TreeSummary.of(stored.tree, stored, summary=summary)
