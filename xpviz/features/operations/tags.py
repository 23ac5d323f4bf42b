"""Template tags: the runs in a resource's drawer, a run's URL, and the time until the next run."""

from typing import Any

from django import template
from django.urls import reverse

from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import duration
from xpviz.features.operations import queries
from xpviz.features.operations.logic.runs import Run
from xpviz.store.models import Cluster

MAX_RUNS_IN_DRAWER = 5

register = template.Library()


@register.inclusion_tag("operations/applied_by.html")
def applied_by_runs(cluster: Cluster, id: ResourceId, at: float | None) -> dict[str, Any]:
    rows = queries.runs_that_applied(cluster, id, at or None)
    runs = queries.runs(cluster, rows[:MAX_RUNS_IN_DRAWER])
    more = rows.count() - len(runs) if runs else 0
    return {"cluster": cluster, "id": id, "runs": runs, "more": more, "now": cluster.now}


@register.simple_tag
def run_url(cluster: Cluster, run: Run) -> str:
    query = {"uid": run.uid} if run.replaced else None
    return reverse("operation", args=[cluster.name, run.id], query=query)


@register.filter
def until(moment: float, now: float) -> str:
    return f"in {duration(moment - now)}" if moment > now else "now"
