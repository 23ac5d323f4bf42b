"""What each destination has been told, and what it is still owed."""

from django.db import models

from xpviz.store.models.rows import Row


class Alert(Row):
    """A problem, as far as one destination's routes cover it, from its alert until it clears."""

    destination = models.TextField()
    """A digest: the URL holds credentials."""
    problem = models.TextField()
    route = models.TextField()
    incident = models.TextField()
    """Names it in both of its messages."""
    title = models.TextField()
    began = models.FloatField()
    members = models.JSONField(default=list)
    """The roots of the trees that had it when it was last seen."""
    absent_since = models.FloatField(null=True)
    relapses = models.IntegerField(default=0)
    """How often it has come back soon after clearing."""
    cleared = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "destination", "problem"], name="alert_problem"
            )
        ]


class Delivery(models.Model):
    """A message that has yet to arrive. Each destination gets its own in order."""

    destination = models.TextField()
    route = models.TextField()
    message = models.JSONField()
    queued = models.FloatField()
    due = models.FloatField()
    attempts = models.IntegerField(default=0)
    error = models.TextField(default="")

    class Meta:
        indexes = [models.Index(fields=["destination", "due"])]
