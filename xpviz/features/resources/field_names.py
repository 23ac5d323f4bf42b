"""Lists field names, with their original case, from a sample of the objects of each kind."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Max, Min, QuerySet

from xpviz.core.fields import flat
from xpviz.features.resources import items
from xpviz.features.resources.logic.columns import as_written
from xpviz.store.models import ResourceIndex

KINDS_SAMPLED = 100


def field_names(
    scopes: Iterable[tuple[str, QuerySet[ResourceIndex]]], substring: str = ""
) -> list[str]:
    """The names that contain `substring`, most likely first. `scopes` has each cluster's rows."""
    weights, seen = Counter[str](), set[str]()
    for cluster, rows in scopes:
        rows = rows.filter(fields__contains=substring) if substring else rows
        ends = rows.exclude(kind__in=seen).values_list("kind").annotate(Min("rid"), Max("rid"))
        sample = list(ends[: KINDS_SAMPLED - len(seen)])
        seen.update(kind for kind, *_ in sample)
        for _, _, manifest in items.manifests(cluster, {r for _, *two in sample for r in two}):
            for name, values in flat.fields_in(flat.flatten(manifest)):
                weights[name] += {flat.ELSEWHERE: 1, flat.SPEC: 100}.get(values[0], 10_000)
    names = (name for name in weights if substring in name.casefold() and name.isprintable())
    ordered = sorted(names, key=lambda n: (not n.casefold().startswith(substring), -weights[n], n))
    return list(map(as_written, ordered))
