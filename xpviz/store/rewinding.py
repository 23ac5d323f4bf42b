"""Moves the history back in time, if the clock that stamped it was ahead."""

from itertools import pairwise
from typing import Any

from django.db import transaction
from django.db.models import F, FloatField, QuerySet, Value
from django.db.models.functions import Greatest, Round

from xpviz.store import models
from xpviz.store.models.fields import TypedJSONField
from xpviz.store.models.incidents import Periods
from xpviz.store.models.rows import rows_by_table

# If the clock goes back by less than this, the watcher waits for it to catch up.
MIN_SECONDS = 30

# These hold the cluster's own times, the times of the process that sends alerts, or a duration.
_SKIPPED_TABLES = (models.Event, models.QueuedMessage, models.PastMessage)
_SKIPPED_COLUMNS = ("started", "configured", "longest_recovery")


def rewind(cluster: str, seconds: float) -> None:
    """The clock's jump forward left a gap. Move only the times after the last such long gap."""
    periods = models.WatchPeriod.objects.filter(cluster=cluster).order_by("began")
    gaps = ((before.ended or 0, after.began) for before, after in pairwise(periods))
    starts = (start for start, end in gaps if end - start > seconds - MIN_SECONDS / 2)
    start = max(starts, default=0.0)
    with transaction.atomic():
        for rows in (*rows_by_table(cluster), models.Cluster.objects.filter(name=cluster)):
            for name in _time_columns(rows.model):
                earlier = Round((F(name) - seconds) * 1000, output_field=FloatField()) / 1000
                moved = Greatest(earlier, Value(start), output_field=FloatField())
                rows.filter(**{f"{name}__gt": start}).update(**{name: moved})
            for name in _period_columns(rows.model):
                _move_periods(rows, name, start, seconds)


def _move_periods(rows: QuerySet[Any], name: str, start: float, seconds: float) -> None:
    def moved(at: float) -> float:
        return max(round(at - seconds, 3), start) if at > start else at

    for pk, periods in list(rows.exclude(**{name: []}).values_list("pk", name)):
        rows.filter(pk=pk).update(
            **{name: [(moved(began), moved(ended)) for began, ended in periods]}
        )


def _period_columns(model: type[models.Row] | type[models.Cluster]) -> list[str]:
    typed = (field for field in model._meta.fields if isinstance(field, TypedJSONField))
    return [field.name for field in typed if field.of == Periods]


def _time_columns(model: type[models.Row] | type[models.Cluster]) -> list[str]:
    if model is models.Cluster:
        return ["as_of"]
    columns = (field.name for field in model._meta.fields if isinstance(field, FloatField))
    return [] if model in _SKIPPED_TABLES else [n for n in columns if n not in _SKIPPED_COLUMNS]
