"""What the report, the overview's trend and the histogram of time to Ready are counted from."""

from django.db import models

from xpviz.store.models.history import Interval
from xpviz.store.models.rows import Row

# The upper bounds of the histogram's buckets, in seconds. Stored counts depend on them.
READY_BUCKETS = (5, 15, 30, 60, 120, 300, 600, 900, 1200, 1800, 3600, 7200)
# No namespace, kind or Composition can have this name.
OTHER = "_other"


class TreePeriod(Interval):
    """A tree existed with one Composition, and -n did not leave it out."""

    root = models.TextField()
    uid = models.TextField()
    composition = models.TextField()
    ready = models.FloatField(null=True)
    """When xpviz learnt that the root has been Ready, or may have. Zero if in an earlier row."""
    seconds = models.BigIntegerField(null=True)
    """From its creation until it was first Ready, if xpviz saw that happen."""
    deleted = models.BooleanField(db_default=False)
    kind = models.TextField()
    namespace = models.TextField()

    id_columns = {"root": ("kind", "namespace")}

    class Meta:
        indexes = [models.Index(fields=["cluster", "root", "ended"])]


class ReadyHistogram(Row):
    """The `seconds` of every `TreePeriod` so far. It is never pruned, so its counts only grow."""

    kind = models.TextField()
    composition = models.TextField()
    counts = models.JSONField()
    """One for each of `READY_BUCKETS`, and one for longer times."""
    seconds = models.BigIntegerField()


class Trend(Row):
    """The recent health of the trees of one kind in one namespace. An empty kind is all trees."""

    kind = models.TextField()
    namespace = models.TextField()
    start = models.FloatField()
    end = models.FloatField()
    step = models.IntegerField()
    data = models.TextField()
    """As JSON: for each health other than healthy, the average number of trees in each step."""

    class Meta:
        indexes = [models.Index(fields=["cluster", "kind"])]
