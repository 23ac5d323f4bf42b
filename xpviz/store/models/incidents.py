"""Incidents. They keep all that their pages need, because pruning leaves them and not history."""

from dataclasses import dataclass, field, fields

from django.db import models

from xpviz.core.tree.changes import ChangeData
from xpviz.store.models.fields import json_field
from xpviz.store.models.rows import Row

# A problem that returns within this time continues its incident.
RETURN_SECONDS = 1800

# A page can read thousands of these pairs, and a NamedTuple takes over twice as long to read.
Period = tuple[float, float]
"""A start and an end."""
Periods = tuple[Period, ...]
"""`store.rewinding` moves the times in every column of this type."""
Scopes = tuple[tuple[str, str], ...]
"""Each is a `Kind.group` and a namespace."""


@dataclass(frozen=True, slots=True)
class ChangeCopy:
    """An incident's copy of a `Change` row."""

    type: str
    rid: str
    root: str = ""
    namespace: str = ""
    summary: str = ""
    health: str = ""
    composition: str = ""
    manager: str = ""
    data: ChangeData = field(default_factory=ChangeData)
    editor: str | None = None
    """With `restored`, the `Origin` of a move to another revision."""
    restored: str | None = None


COPIED_FIELDS = [
    each.name for each in fields(ChangeCopy) if each.name not in ("editor", "restored")
]
"""The fields that a `ChangeCopy` shares with a timeline entry."""


class Incident(Row):
    """One problem, from the first tree that had it until the last one recovered."""

    uid = models.TextField()
    """Random, so that it does not tell a tenant how many other incidents there are."""
    problem = models.TextField()
    began = models.FloatField()
    ended = models.FloatField(null=True)
    gaps = json_field(Periods, default=list)
    """The periods in which xpviz was not watching the cluster."""

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "uid"]),
            models.Index(fields=["cluster", "problem", "began"]),
            models.Index(fields=["cluster", "ended"]),
        ]


class IncidentMember(Row):
    """One tree, package or Operation in one incident. It is one row however often it flaps."""

    incident = models.TextField()
    root = models.TextField()
    in_tree = models.BooleanField()
    problem = models.TextField()
    category = models.TextField()
    title = models.TextField()
    warning = models.BooleanField()
    """It has had the problem only as a warning."""
    began = models.FloatField()
    noticed = models.FloatField(null=True)
    """If xpviz did not see it begin: when it first saw it. `began` is then the latest it can be."""
    ended = models.FloatField(null=True)
    last_seen = models.FloatField(null=True)
    """If xpviz cannot see the problem now, or did not see it end: when it last saw it."""
    deleted = models.BooleanField(db_default=False)
    """It ended because the tree was deleted."""
    returns = models.IntegerField(db_default=0)
    recoveries = json_field(Periods, db_default=[])
    """The periods in which the problem was absent, before it returned."""
    unseen = json_field(Periods, db_default=[])
    """The past periods in which this tree could not be read."""
    readable = models.JSONField()
    """The kinds with which the problem was seen. It cannot end while one of them is unreadable."""
    cause = models.TextField()
    sources = json_field(Scopes)
    """The kind and namespace of each object that the cause names or quotes."""
    composition = models.TextField()
    labels = models.JSONField()
    """The root's labels, which name its owner."""
    change = json_field(ChangeCopy, empty=None, db_default={})
    """A copy of the timeline entry that came just before, at the time `changed`. Or None."""
    changed = models.FloatField(null=True)
    remedy = json_field(ChangeCopy, empty=None, db_default={})
    """A copy of the timeline entry that came just before the end, at `remedied`. Or None."""
    remedied = models.FloatField(null=True)
    kind = models.TextField()
    namespace = models.TextField()

    id_columns = {"root": ("kind", "namespace")}

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "incident", "ended"]),
            models.Index(fields=["cluster", "root", "ended"]),
        ]


class IncidentAction(Row):
    """A viewer acknowledged an incident, added a note to it, or silenced it."""

    uid = models.TextField()
    incident = models.TextField()
    type = models.TextField()
    at = models.FloatField()
    user = models.TextField()
    """Empty if login was off."""
    text = models.TextField(default="")
    until = models.FloatField(null=True)
    unrestricted = models.BooleanField()
    """The user was an administrator, or login was off."""
    trees = json_field(Scopes)
    """The kind and namespace of each root that the user could see in the incident."""
    sources = json_field(Scopes)
    """The same for the objects in the causes and changes that the user could see."""
    undone = models.FloatField(null=True)
    undone_by = models.TextField(default="")

    class Meta:
        indexes = [models.Index(fields=["cluster", "incident"])]
