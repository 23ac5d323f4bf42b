"""Counts over a whole cluster. They are not filtered by viewer."""

from collections import Counter

from django.db.models import Count, Q

from xpviz.core.objects import names
from xpviz.features.compositions import queries as compositions
from xpviz.features.incidents.deliveries import SHOWN_SECONDS
from xpviz.store.models import (
    AlertCheck,
    Cluster,
    CrossNamespaceMember,
    CurrentTree,
    PastMessage,
    Placement,
    ProblemOccurrence,
    QueuedMessage,
    ReadyHistogram,
    Resource,
)

Counts = Counter[tuple[str, ...]]

_xrs_behind_cache: dict[str, tuple[set[str], Counts]] = {}


def trees(cluster: Cluster) -> Counts:
    """By namespace, kind and health."""
    rows = CurrentTree.objects.filter(cluster=cluster.name)
    counted = rows.values_list("namespace", "kind", "health").annotate(Count("pk"))
    return Counter({row[:3]: row[3] for row in counted})


def trees_rooted_elsewhere(cluster: Cluster) -> Counts:
    """By namespace and health, the trees that have a member there and their root elsewhere."""
    rows = CrossNamespaceMember.objects.filter(cluster=cluster.name)
    counted = rows.values_list("namespace", "health").annotate(Count("root", distinct=True))
    return Counter({row[:2]: row[2] for row in counted})


def problems(cluster: Cluster) -> dict[str, tuple[int, int]]:
    """By category: how many problems, and how many trees have one."""
    counted = (
        ProblemOccurrence.objects.filter(cluster=cluster.name)
        .values_list("category")
        .annotate(
            problem_count=Count("problem", distinct=True),
            tree_count=Count("root", distinct=True, filter=Q(in_tree=True)),
        )
    )
    return {category: (problems, trees) for category, problems, trees in counted}


def xrs_behind(cluster: Cluster) -> Counts:
    """By Composition, as on its rollout board. Cached, because boards are slow to build."""
    inputs = _board_inputs(cluster)
    cached_inputs, counts = _xrs_behind_cache.get(cluster.name, (None, Counter()))
    if cached_inputs != inputs:
        counts = Counter({(r.name,): r.board.behind for r in compositions.rollouts(cluster)})
        # Do not cache the counts if the watcher changed the inputs in the meantime.
        if inputs == _board_inputs(cluster):
            _xrs_behind_cache[cluster.name] = inputs, counts
    return counts


def _board_inputs(cluster: Cluster) -> set[str]:
    """Everything that the number of XRs behind depends on."""
    choices = (
        Placement.objects.filter(cluster=cluster.name)
        .values_list("kind", "composition", "revision", "update_policy", "revision_selector")
        .annotate(Count("pk"))
    )
    kinds = [kind.kind for kind in (names.XRD, names.COMPOSITION, names.REVISION)]
    definitions = Resource.objects.filter(cluster=cluster.name, kind__in=kinds)
    stored = definitions.values_list("rid", "digest", "deleted")
    return set(map(repr, (*choices, *stored, cluster.ready, cluster.unreadable)))


def times_to_ready(cluster: Cluster) -> list[tuple[str, str, list[int], int]]:
    """By kind and Composition: the count in each bucket, and the sum."""
    rows = ReadyHistogram.objects.filter(cluster=cluster.name).order_by("kind", "composition")
    return list(rows.values_list("kind", "composition", "counts", "seconds"))


def pending_deliveries(cluster: Cluster) -> dict[str, tuple[int, int]]:
    """By route: how many messages wait, and how many of those have failed before."""
    counted = (
        QueuedMessage.objects.filter(cluster=cluster.name)
        .values_list("route")
        .annotate(waiting=Count("pk"), failing=Count("pk", filter=~Q(error="")))
    )
    return {route: (waiting, failing) for route, waiting, failing in counted}


def abandoned_deliveries(cluster: Cluster) -> dict[str, int]:
    """By route."""
    since = cluster.now - SHOWN_SECONDS
    rows = PastMessage.objects.filter(cluster=cluster.name, error__gt="", finished__gt=since)
    return dict(rows.values_list("route").annotate(Count("pk")))


def last_alert_check(cluster: Cluster) -> float | None:
    return AlertCheck.objects.filter(cluster=cluster.name).values_list("at", flat=True).first()
