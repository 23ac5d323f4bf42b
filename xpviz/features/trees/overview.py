"""A cluster's first page: its trees by health, its trend, problems and changes."""

from collections import Counter
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

from xpviz.core.health import Health
from xpviz.features.history.latest import latest
from xpviz.features.report.trend import trend
from xpviz.store import topics
from xpviz.store.permissions import is_limited
from xpviz.store.queries import problems, trees
from xpviz.store.queries.trees import Tally
from xpviz.store.visibility import failing_in_unseen_trees
from xpviz.web.clusters import get_cluster, served
from xpviz.web.links import cluster_url
from xpviz.web.pages import page, paged

ROWS_PER_PAGE = 50


def home(request: HttpRequest) -> HttpResponse:
    names = settings.SERVED_CLUSTERS or served().values_list("name", flat=True)
    if not names:
        raise Http404("No cluster is being watched yet. Start `xpviz serve`.")
    return overview(request, names[0])


def overview(request: HttpRequest, cluster: str) -> HttpResponse:
    row = get_cluster(cluster)
    tree_counts = trees.TreeCounts(cluster)
    namespaces, total = tree_counts.by("namespace"), tree_counts.total
    groups = problems.grouped(cluster)
    context = {
        "namespaces": namespaces,
        "tables": [
            _table(request, cluster, "namespace", namespaces, ""),
            _table(request, cluster, "kind", tree_counts.by("kind"), "kinds"),
        ],
        "total": total,
        "counted_twice": trees.combined(namespaces).total > total.total,
        "warned_count": any(g.warning_count for g in groups) and trees.warned_count(cluster),
        "rbac_rules": "\n".join(dict.fromkeys(e.rbac for e in row.unreadable if e.rbac)),
        "node_count": tree_counts.node_count,
        "problems": problems.detailed(cluster, problems.for_overview(groups), most_roots=1),
        "problem_count": len(groups),
        "failing_elsewhere": failing_in_unseen_trees(cluster),
    }
    if row.origin != "file":
        context["trend"] = trend(row)
        context["changes"] = latest(row, [tally.name for tally in namespaces if is_limited()])
    follow = [topics.TREES, topics.TIMELINE]
    return page(request, row, "trees/overview.html", context, section="overview", follow=follow)


def _table(
    request: HttpRequest, cluster: str, by: str, tallies: list[Tally], parameter: str
) -> dict[str, Any]:
    shown, base = paged(request, tallies, ROWS_PER_PAGE, parameter or "page"), cluster_url(cluster)
    rows = "".join(_row(base, by, tally.name, tuple(tally.parts)) for tally in shown)
    return {"by": by, "page": shown, "parameter": parameter, "rows": mark_safe(rows)}


@lru_cache(maxsize=512)
def _row(base: str, by: str, name: str, counts: tuple[tuple[Health, int], ...]) -> str:
    """The HTML depends only on the arguments, so viewers with the same counts can share it."""
    context = {"base": base, "by": by, "tally": Tally(name, Counter(dict(counts)))}
    return render_to_string("trees/parts/tally_row.html", context)
