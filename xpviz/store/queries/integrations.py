"""Deliveries and policy results. They have their own tables, so a search loads no tree."""

from typing import Any

from django.db.models import Q, QuerySet

from xpviz.core.graph.policy import Violation
from xpviz.core.objects.filtering import query_words
from xpviz.core.objects.ids import ResourceId
from xpviz.store import codec
from xpviz.store.models import DeliveryStatus, PolicyResult, Row
from xpviz.store.visibility import has_rows, visible


def matching(cluster: str, table: type[Row], namespace: str | None, text: str) -> QuerySet[Any]:
    """`table` is `DeliveryStatus` or `PolicyResult`."""
    place = Q() if namespace is None else Q(namespace=namespace)
    words = (Q(search__contains=word) | Q(rid__icontains=word) for word in query_words(text))
    return visible(table, cluster, place, *words).order_by("rid", "pk")


def violations(cluster: str, id: ResourceId) -> tuple[Violation, ...]:
    rows = visible(PolicyResult, cluster, rid=str(id)).order_by("pk")
    return tuple(codec.decode(Violation, row.data) for row in rows)


def mentioning(cluster: str, word: str) -> Q:
    """A filter for resources whose delivery or policy results contain a word.

    The filter is empty if none do, so that the search can use its own index alone.
    """
    found = Q()
    for table in (DeliveryStatus, PolicyResult):
        # Most clusters have no such rows, and an ORM query would add a tenth to the search's time.
        if not has_rows(table, cluster):
            continue
        rows: QuerySet[Any] = visible(table, cluster, search__contains=word)
        if rows.exists():
            found |= Q(rid__in=rows.values("rid"))
    return found
