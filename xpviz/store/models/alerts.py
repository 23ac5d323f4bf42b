"""What each destination has been told, and what it is still owed."""

from django.db import models

from xpviz.store.models.rows import Row


class AlertCheck(models.Model):
    """When a cluster was last checked for alerts. Writing it makes workers take turns."""

    cluster = models.TextField(primary_key=True)
    at = models.FloatField()


class Alert(Row):
    """A problem that one destination has been told of. It is kept for a while after it clears."""

    destination = models.TextField()
    """A digest: the URL holds credentials."""
    problem = models.TextField()
    route = models.TextField()
    incident = models.TextField()
    """Ties an alert to the message that clears it. The problems of one summary share it."""
    summarised = models.BooleanField(default=False)
    title = models.TextField()
    began = models.FloatField()
    roots = models.JSONField(default=list)
    """The trees that had it when it was last seen."""
    culprit = models.TextField()
    """The kind of the object at fault."""
    unreadable = models.JSONField(default=list)
    """The kinds that it has been seen without."""
    absent_since = models.FloatField(null=True)
    longest_lull = models.FloatField(default=0)
    """The longest that it has stayed away, only to come back."""
    cleared = models.BooleanField(default=False)
    configured = models.FloatField()
    """Roughly when a route last named the destination."""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "destination", "problem"], name="alert_problem"
            )
        ]


class Delivery(Row):
    """A message that has yet to arrive."""

    destination = models.TextField()
    route = models.TextField()
    topic = models.TextField()
    """A destination gets the messages of one topic in order."""
    message = models.JSONField()
    queued = models.FloatField()
    due = models.FloatField()
    attempts = models.IntegerField(default=0)
    error = models.TextField(default="")

    class Meta:
        indexes = [models.Index(fields=["destination", "topic"])]
