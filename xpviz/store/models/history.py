"""The history. A row is valid from `began` until `ended`, which is null while it is valid."""

from typing import Any, ClassVar

from django.db import models

from xpviz.core.tree.changes import ChangeData
from xpviz.store.models.fields import json_field
from xpviz.store.models.rows import GuardedManager, Row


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
    """One state of one member of a tree. All trees share a dependency, whose `root` is empty."""

    root = models.TextField()
    rid = models.TextField()
    namespace = models.TextField()
    health = models.TextField()
    digest = models.TextField()
    data = models.TextField()
    kind = models.TextField()
    root_kind = models.TextField()
    root_namespace = models.TextField()

    id_columns = {"root": ("root_kind", "root_namespace"), "rid": ("kind", "namespace")}

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "root", "ended"]),
            models.Index(fields=["cluster", "rid", "ended"]),
            models.Index(
                fields=["cluster", "namespace"],
                condition=~models.Q(root_namespace=models.F("namespace")),
                name="version_outside_root_namespace",
            ),
            # `store.probes` jumps through a node's past with this. A first sync adds nothing to it.
            models.Index(
                fields=["cluster", "root", "rid", "health", "ended", "began"],
                condition=models.Q(ended__isnull=False),
                name="ended_version_by_health",
            ),
            # For `visibility.memberships`. The condition on health keeps other queries away.
            models.Index(
                fields=["cluster", "ended", "health", "rid", "root"],
                condition=models.Q(ended=None, health__gt=""),
                name="open_version_by_health",
            ),
        ]


class Verdict(Interval):
    """A tree's health and causes. A tree exists for as long as it has a valid verdict."""

    root = models.TextField()
    health = models.TextField()
    since = models.FloatField(null=True)
    since_exact = models.BooleanField()
    unwatched = models.FloatField(null=True)
    """Since when -n leaves the tree out. Its rows stay valid, as in any other gap."""
    digest = models.TextField()
    data = models.TextField()
    kind = models.TextField()
    namespace = models.TextField()

    id_columns = {"root": ("kind", "namespace")}

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "root", "ended"]),
            # A report reads only this, and not the large rows.
            models.Index(
                fields=["cluster", "ended", "began", "namespace", "kind", "health", "root"],
                condition=~models.Q(health="healthy"),
                name="verdict_not_healthy",
            ),
        ]


class PastManifest(Interval):
    """A manifest that has since changed. The last one of each object is its `Resource` row."""

    rid = models.TextField()
    compressed = models.BinaryField()
    deleted = models.BooleanField()
    """It ended because the object was deleted."""
    kind = models.TextField()
    namespace = models.TextField()

    id_columns = {"rid": ("kind", "namespace")}

    class Meta:
        indexes = [models.Index(fields=["cluster", "rid", "began"])]


class FirstReady(Row):
    """When an object first became Ready. Its own timestamps lose that when Ready changes."""

    rid = models.TextField()
    uid = models.TextField()
    started = models.BigIntegerField()
    ready = models.BigIntegerField()
    seen = models.BooleanField()
    """If false, the times are those that it had when xpviz first read it."""
    noted = models.FloatField()
    kind = models.TextField()
    namespace = models.TextField()

    id_columns = {"rid": ("kind", "namespace")}

    class Meta:
        indexes = [models.Index(fields=["cluster", "uid"])]


class UsualTime(Row):
    """How many seconds a kind takes to create. An empty namespace is the whole cluster."""

    kind = models.TextField()
    namespace = models.TextField()
    median = models.IntegerField()
    nine_in_ten = models.IntegerField()
    samples = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["cluster", "kind"])]


class WatchPeriod(Interval):
    """A period in which xpviz watched the cluster. Nothing is known about other times."""

    namespaces = models.JSONField(default=list, db_default=[])
    """Those given with -n. Empty means all."""

    class Meta:
        indexes = [models.Index(fields=["cluster", "ended"])]


class Change(Row):
    """An entry on the timeline."""

    at = models.FloatField()
    type = models.TextField()
    rid = models.TextField()
    root = models.TextField()
    namespace = models.TextField()
    """The root's namespace, or the object's if it is in no tree."""
    summary = models.TextField()
    health = models.TextField()
    composition = models.TextField()
    unwatched = models.BooleanField()
    """The change happened at an unknown time before `at`, while xpviz was not watching."""
    data = json_field(ChangeData, empty=ChangeData(), default=dict)
    manager = models.TextField(db_default="")
    """The field manager that made the change, if it is known."""
    count = models.IntegerField(db_default=1)
    last = models.FloatField(null=True)
    """The time of the last repeat, if `count` is over 1."""
    object_kind = models.TextField()
    object_namespace = models.TextField()
    root_kind = models.TextField()
    root_namespace = models.TextField()

    id_columns = {
        "root": ("root_kind", "root_namespace"),
        "rid": ("object_kind", "object_namespace"),
    }

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "at"]),
            models.Index(fields=["cluster", "root", "at"]),
            models.Index(fields=["cluster", "namespace", "at"]),
            models.Index(fields=["cluster", "type", "composition"]),
            models.Index(fields=["cluster", "rid", "type", "at"]),
            models.Index(fields=["cluster", "type", "at"]),
            models.Index(
                fields=["cluster", "object_namespace", "at"],
                condition=~models.Q(namespace=models.F("object_namespace")),
                name="change_outside_root_namespace",
            ),
        ]
