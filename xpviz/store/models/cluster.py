"""A watched cluster, and how current its rows are."""

import time
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from django.conf import settings
from django.db import connection, models

from xpviz.core.graph.queries import Gap
from xpviz.core.redaction import EDITION, Redactor
from xpviz.store import unwritten
from xpviz.store.models.fields import decoder, json_field

# The watcher writes a heartbeat every few seconds.
SILENT_SECONDS = 20
# For this long, pages say that the name was another cluster's.
NEWCOMER_SECONDS = 86_400

CoverageState = Literal[
    "read", "partly-read", "reading", "not-readable", "not-installed", "not-in-file"
]


@dataclass(frozen=True, slots=True)
class Progress:
    """How far the first sync is. Empty once it has ended."""

    listed: int | None = None
    kinds: int | None = None
    objects: int | None = None


# The API returns the next three types as they are, and publishes their docstrings.
@dataclass(frozen=True, slots=True)
class Unreadable:
    kind: str
    namespace: str | None
    forbidden: bool
    message: str
    rbac: str | None
    """The RBAC rule that would let xpviz read the kind."""


@dataclass(frozen=True, slots=True)
class Coverage:
    kind: str
    tool: str
    state: CoverageState
    message: str | None
    rbac: str | None
    """The RBAC rule that would let xpviz read the kind."""


@dataclass(frozen=True, slots=True)
class LeftOut:
    file: str
    reason: str


def present_redaction() -> str:
    """A digest that changes with the edition of the redaction rules and with the secret key."""
    return Redactor(settings.SECRET_KEY.encode()).digest(f"edition {EDITION}")


class NamedClusters(models.Manager["Cluster"]):
    def get_queryset(self) -> models.QuerySet["Cluster"]:
        return super().get_queryset().filter(former_name="")

    def named(self, name: str) -> "Cluster | None":
        """Every page runs this query, and the ORM would take a millisecond for it."""
        meta = self.model._meta
        columns = ", ".join(f'"{field.column}"' for field in meta.fields)
        query = f"SELECT {columns} FROM {meta.db_table} WHERE name = %s AND former_name = ''"
        with connection.cursor() as cursor:
            cursor.execute(query, [name])
            row = cursor.fetchone()
        if row is None:
            return None
        values = [
            decoder(self.model, field.name)(value) if isinstance(field, models.JSONField) else value
            for field, value in zip(meta.fields, row, strict=True)
        ]
        return self.model.from_db(self.db, [field.name for field in meta.fields], values)


class Cluster(models.Model):
    name = models.TextField(primary_key=True)
    origin = models.TextField()
    identity = models.TextField(default="", db_default="")
    """The uid of its kube-system Namespace, if xpviz may read that."""
    endpoint = models.JSONField(default=list, db_default=[])
    """Digests of the server's address and CA, which are weaker evidence than `identity`."""
    former_name = models.TextField(default="", db_default="")
    """Set while its rows are kept apart, because another cluster has this name."""
    expired = models.BooleanField(default=False, db_default=False)
    """A former cluster of which only the incidents are kept. It cannot be restored."""
    replaced = models.FloatField(null=True)
    """When it took the name from another cluster."""
    kubectl_flags = models.TextField(default="")
    """The flags that make a suggested kubectl command use this cluster."""
    namespaces = models.JSONField(default=list)
    syncing = models.BooleanField(default=True)
    ready = models.BooleanField(default=False)
    trouble = models.TextField(default="")
    as_of = models.FloatField(null=True)
    """The last time at which the stored rows were known to match the cluster."""
    heartbeat = models.FloatField(default=0)
    clock_offset = models.FloatField(default=0, db_default=0)
    """How far the history's clock is ahead of the clock of the watcher's machine."""
    version = models.BigIntegerField(default=0)
    """Counts writes, so that a page can detect that it missed one."""
    progress = json_field(Progress, empty=Progress(), default=dict)
    # Every page reads this row. Its lists can have hundreds of entries, and they seldom change.
    unreadable = json_field(tuple[Unreadable, ...], cached=True, default=list)
    has_crossplane = models.BooleanField(default=True)
    integrations = json_field(tuple[Coverage, ...], cached=True, default=list)
    """For each kind of Argo CD, Flux and the policy engines, whether it could be read."""
    own_kinds = models.JSONField(default=list)
    """The kinds of Crossplane's own groups that are served."""
    upgrade_gaps = json_field(tuple[Gap, ...], cached=True, default=list)
    """What the upgrade check needs and the source could not provide."""
    left_out = json_field(tuple[LeftOut, ...], cached=True, default=list)
    """The files of a folder or an archive that could not be read, each with the reason."""
    unread_workloads = models.JSONField(default=list)
    """The kinds whose mounts could not be listed."""
    redaction = models.TextField(default=present_redaction, db_default="")
    """The `present_redaction` with which its rows were written. Empty for rows of 0.2.0."""

    objects: ClassVar[NamedClusters] = NamedClusters()
    with_former: ClassVar[models.Manager["Cluster"]] = models.Manager()

    @classmethod
    def from_db(cls, *args: Any, **kwargs: Any) -> "Cluster":
        row: Cluster = super().from_db(*args, **kwargs)
        if why := unwritten.reason(row.name):
            row.trouble = why
        return row

    @property
    def state(self) -> str:
        if self.trouble or abs(time.time() - self.heartbeat) > SILENT_SECONDS:
            return "stale"
        return "syncing" if self.syncing else "live"

    @property
    def unreadable_kinds(self) -> list[str]:
        """With -n, `unreadable` has an entry for each namespace of a kind."""
        return sorted({entry.kind for entry in self.unreadable})

    @property
    def is_newcomer(self) -> bool:
        return bool(self.as_of and self.replaced and self.now - self.replaced < NEWCOMER_SECONDS)

    @property
    def clock_error(self) -> float:
        """While the cluster is stale, the machine may only have slept."""
        return abs(self.clock_offset) if self.state == "live" else 0

    @property
    def now(self) -> float:
        if self.origin == "file" and self.as_of:
            return self.as_of
        return time.time() + self.clock_offset
