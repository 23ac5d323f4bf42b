"""The counts in the sidebar: problems, and each namespace's trees."""

from collections import Counter
from functools import lru_cache
from html import escape
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from xpviz.core.health import Health
from xpviz.core.objects.caching import RECENT
from xpviz.core.objects.words import counted
from xpviz.render.diagrams import CLUSTER_SCOPED
from xpviz.store.models import Cluster
from xpviz.store.queries import problems, trees
from xpviz.store.queries.trees import Tally
from xpviz.web.clusters import counted_once
from xpviz.web.links import cluster_url, namespace_slug

NAMESPACES_IN_SIDEBAR = 40


def sidebar_counts(
    cluster: Cluster, context: dict[str, Any], every_namespace: bool = False
) -> dict[str, Any]:
    """Reuses any counts that are already in the page's `context`."""

    def count() -> tuple[list[Tally], int]:
        namespaces = context.get("namespaces") or trees.tallies(cluster.name, "namespace")
        return (
            # Not sorted by the counts, so that a link moves only when its worst health changes.
            sorted(namespaces, key=lambda tally: (tally.worst.rank, not tally.name, tally.name)),
            context.get("problem_count") or problems.count(cluster.name),
        )

    tallies, problem_count = counted_once(cluster, "sidebar", count)
    here, base = context.get("namespace"), cluster_url(cluster.name)
    links = [
        _namespace_link(base, each.name, tuple(each.counts.items()), each.name == here, unlisted)
        for position, each in enumerate(tallies)
        if not (unlisted := position >= NAMESPACES_IN_SIDEBAR)
        or every_namespace
        or each.name == here
    ]
    return {
        "namespace_links": mark_safe("\n".join(links)),
        "namespace_count": len(tallies),
        "more_namespaces": len(tallies) > NAMESPACES_IN_SIDEBAR,
        "problem_count": problem_count,
    }


def tree_count(tally: Tally) -> SafeString:
    """How many trees have the worst health, or how many there are if all are healthy."""
    if not tally.troubled:
        return mark_safe(f"<small>{counted(tally.total, 'tree')}</small>")
    (worst, count), *_ = tally.parts
    return mark_safe(f'<span class="pill {worst}">{count:,} {worst}</span>')


@lru_cache(maxsize=RECENT)
def _namespace_link(
    base: str, namespace: str, counts: tuple[tuple[Health, int], ...], current: bool, unlisted: bool
) -> str:
    """Built without a template, because 40 template renders would take most of a page's time."""
    tally = Tally(namespace, Counter(dict(counts)))
    name = escape(tally.name or CLUSTER_SCOPED)
    state = ' aria-current="page"' if current else " hidden" * unlisted
    return (
        f'<a id="nav-{escape(tally.name)}" href="{escape(base)}ns/{namespace_slug(tally.name)}"'
        f'{state} title="{name}: {tally.troubled} of {counted(tally.total, "tree")} not healthy">'
        f'<span class="clip">{name}</span>{tree_count(tally)}</a>'
    )
