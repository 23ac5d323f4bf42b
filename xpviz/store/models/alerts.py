"""The alerts that each destination has received, and the messages that wait to be sent."""

from dataclasses import dataclass

from django.db import models

from xpviz.store.models.fields import json_field
from xpviz.store.models.rows import Row


class AlertCheck(models.Model):
    """When a cluster was last checked for alerts. Workers lock this row to take turns."""

    cluster = models.TextField(primary_key=True)
    at = models.FloatField()


class Alert(Row):
    """A problem that was sent to one destination. The row is kept for a time after it clears."""

    destination = models.TextField()
    """A digest of the URL, because the URL contains credentials."""
    problem = models.TextField()
    route = models.TextField()
    key = models.TextField()
    """Links an alert to the message that resolves it. All problems in one summary share it."""
    incident = models.TextField(db_default="")
    reach = models.IntegerField(db_default=1)
    """How many trees had the problem at the time of its last message, `told`."""
    told = models.FloatField(null=True)
    summarised = models.BooleanField(default=False)
    title = models.TextField()
    began = models.FloatField()
    roots = models.JSONField(default=list)
    """The trees that had the problem when it was last seen."""
    culprit = models.TextField()
    """The kind of the object at fault."""
    unreadable = models.JSONField(default=list)
    """The kinds that were unreadable while the problem was seen."""
    absent_since = models.FloatField(null=True)
    longest_recovery = models.FloatField(default=0)
    """The longest time for which the problem was absent before it returned."""
    cleared = models.BooleanField(default=False)
    configured = models.FloatField()
    """About when the destination was last seen in the configuration."""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cluster", "destination", "problem"], name="alert_problem"
            )
        ]


@dataclass(frozen=True, slots=True)
class Message:
    type: str
    """Apprise's notification type: failure, warning or success."""
    key: str
    """The same for an alert, its repeats and its resolution."""
    title: str
    text: str
    link: str
    repeats: bool = False
    """Absent in messages of 0.2.0."""


class QueuedMessage(Row):
    """A message that its destination has not accepted yet."""

    destination = models.TextField()
    route = models.TextField()
    topic = models.TextField()
    """A destination gets the messages of one topic in order."""
    incident = models.TextField(db_default="")
    message = json_field(Message)
    queued = models.FloatField()
    due = models.FloatField()
    attempts = models.IntegerField(default=0)
    error = models.TextField(default="")

    class Meta:
        indexes = [models.Index(fields=["destination", "topic"])]


class PastMessage(Row):
    """A message that was delivered, or given up."""

    destination = models.TextField()
    route = models.TextField()
    incident = models.TextField()
    title = models.TextField()
    queued = models.FloatField()
    finished = models.FloatField()
    error = models.TextField()
    """Empty if it was delivered."""

    class Meta:
        indexes = [
            models.Index(fields=["incident"], name="message_of_incident"),
            models.Index(fields=["cluster", "error"], name="message_by_error"),
        ]
