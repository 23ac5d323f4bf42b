"""The overview's trend, from the rows that the watcher keeps."""

from collections import defaultdict
from math import fsum

import orjson

from xpviz.core.health import Health
from xpviz.core.objects.words import DAY, MINUTE
from xpviz.features.history.queries import first_watched
from xpviz.features.report import charts, queries
from xpviz.features.report.logic.watched import steps
from xpviz.render.charts import Chart
from xpviz.store.models import Cluster, Trend
from xpviz.store.permissions import is_limited
from xpviz.store.visibility import select


def trend(cluster: Cluster) -> Chart | None:
    """None if the history is only a few seconds long."""
    where = "kind <> ''" if is_limited() else "kind = ''"
    rows = select(Trend, cluster.name, 'start, "end", step, data', where)
    if not (frame := rows[0][:3] if rows else _default_frame(cluster)):
        return None
    lists: dict[str, list[list[float]]] = defaultdict(list)
    for *_, data in rows:
        for health, each in orjson.loads(data).items():
            lists[health].append(each)
    totals = {Health(name): list(map(fsum, zip(*lists[name], strict=True))) for name in lists}
    start, end, step = frame
    # After history is shifted back in time, there can be one more step than there are values.
    averages = [
        (*times, {health: sum(each[index : index + 1]) for health, each in totals.items()})
        for index, times in enumerate(steps(start, end, step))
    ]
    if cluster.state != "live":
        end = max(end, cluster.now)
        start = max(start, end - DAY)
    watched = queries.watched_time(cluster, start, end, end)
    return charts.unhealthy_trees(averages, (start, end), watched.gaps)


def _default_frame(cluster: Cluster) -> tuple[float, float, int] | None:
    """There are no rows before the first update, or for a tenant whose trees were all healthy."""
    end = (cluster.as_of or 0) // MINUTE * MINUTE
    start = max(first_watched(cluster.name) or end, end - DAY)
    return (start, end, DAY) if cluster.state == "live" and end - start > 10 else None
