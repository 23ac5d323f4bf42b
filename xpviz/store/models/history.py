"""The past. A row holds from `began` until `ended`, or still holds."""

from typing import Any, ClassVar

from django.db import models
from django.db.models import Q

from xpviz.store.models.rows import GuardedManager, Row


def held_during(start: float, end: float) -> Q:
    return (Q(ended=None) | Q(ended__gt=start)) & Q(began__lte=end)


class IntervalManager(GuardedManager):
    def current(self) -> models.QuerySet[Any]:
        return self.filter(ended=None)


class Interval(Row):
    began = models.FloatField()
    ended = models.FloatField(null=True)

    objects: ClassVar[IntervalManager] = IntervalManager()

    class Meta:
        abstract = True


class NodeVersion(Interval):
    """One state of one member of a tree. Dependencies are shared, under an empty `root`."""

    root = models.TextField()
    rid = models.TextField()
    namespace = models.TextField()
    health = models.TextField()
    digest = models.TextField()
    data = models.TextField()

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "root", "ended"]),
            models.Index(fields=["cluster", "rid", "ended"]),
            models.Index(fields=["cluster", "namespace", "ended", "root"]),
        ]


class Verdict(Interval):
    """A tree's health and causes. A tree exists for as long as it has one."""

    root = models.TextField()
    health = models.TextField()
    since = models.FloatField(null=True)
    since_exact = models.BooleanField()
    digest = models.TextField()
    data = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["cluster", "root", "ended"])]


class Watching(Interval):
    """A stretch for which xpviz was in touch. Between these it knows nothing."""

    class Meta:
        indexes = [models.Index(fields=["cluster", "ended"])]


class Change(Row):
    """An entry on the timeline."""

    at = models.FloatField()
    type = models.TextField()
    rid = models.TextField()
    root = models.TextField()
    namespace = models.TextField()
    summary = models.TextField()
    health = models.TextField()
    composition = models.TextField()
    unwatched = models.BooleanField()
    """It happened at some time in the gap before `at`."""
    data = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "at"]),
            models.Index(fields=["cluster", "root", "at"]),
            models.Index(fields=["cluster", "namespace", "at"]),
            models.Index(fields=["cluster", "type", "composition"]),
        ]
