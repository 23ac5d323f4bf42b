"""Single objects, their events, and the tables that index them."""

from django.db import models

from xpviz.store.models.rows import Row


class Resource(Row):
    """An object's last known manifest, redacted."""

    rid = models.TextField()
    group = models.TextField()
    kind = models.TextField()
    namespace = models.TextField()
    name = models.TextField()
    uid = models.TextField()
    role = models.TextField()
    parent = models.TextField()
    """The name of a revision's Composition, or of a managed resource's provider config."""
    parent_kind = models.TextField(db_default="")
    """Without a group, because a reference to a provider config has none."""
    parent_namespace = models.TextField(db_default="")
    numbers = models.JSONField(default=list)
    """For a revision, every number that it has had."""
    deleted = models.FloatField(null=True)
    """When it was deleted, or when -n left it out."""
    digest = models.TextField()
    manifest = models.TextField()
    changed = models.FloatField(null=True)
    """When this manifest was first seen."""
    repeat = models.BooleanField(db_default=False)
    """It says nothing new, as after a retry, so it will not become a `PastManifest`."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "rid"], name="resource_id")]
        indexes = [
            models.Index(fields=["cluster", "kind", "parent"]),
            # The condition stops SQLite from scanning this one for queries by kind or by id.
            models.Index(
                fields=["cluster", "role", "deleted", "group", "kind", "namespace", "name"],
                condition=models.Q(deleted=None),
                name="resource_by_role",
            ),
        ]


class Event(Row):
    """An event, kept after Kubernetes deletes it. A repeated event updates the same row."""

    rid = models.TextField()
    topic = models.TextField()
    uid = models.TextField()
    type = models.TextField()
    reason = models.TextField()
    message = models.TextField()
    count = models.IntegerField()
    first = models.FloatField()
    last = models.FloatField()
    kind = models.TextField()
    namespace = models.TextField()

    id_columns = {"rid": ("kind", "namespace")}

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["cluster", "rid", "topic"], name="event_topic")
        ]


class DeliveryStatus(Row):
    """The status of the Argo CD or Flux object that delivers a root."""

    rid = models.TextField()
    kind = models.TextField()
    namespace = models.TextField()
    deliverer = models.TextField()
    deliverer_kind = models.TextField()
    deliverer_namespace = models.TextField()
    search = models.TextField()
    data = models.TextField()

    id_columns = {
        "rid": ("kind", "namespace"),
        "deliverer": ("deliverer_kind", "deliverer_namespace"),
    }

    class Meta:
        indexes = [models.Index(fields=["cluster", "rid"])]


class PolicyResult(Row):
    """A result in a policy report that an object did not pass."""

    rid = models.TextField()
    kind = models.TextField()
    namespace = models.TextField()
    search = models.TextField()
    data = models.TextField()

    id_columns = {"rid": ("kind", "namespace")}

    class Meta:
        indexes = [models.Index(fields=["cluster", "rid"])]


class ReferenceIndex(Row):
    """An object refers to something else, or blocks an upgrade."""

    holder = models.TextField()
    subject = models.TextField()
    """An id, or another key to search by, such as a Helm release or an ARN."""
    data = models.TextField()
    kind = models.TextField()
    namespace = models.TextField()
    subject_namespace = models.TextField()
    """Set only if the subject is a Secret, a ConfigMap or a volume claim."""

    id_columns = {"holder": ("kind", "namespace")}

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "holder"]),
            models.Index(fields=["cluster", "subject"]),
        ]


class Mount(Row):
    """A workload that is in no tree needs a Secret, a ConfigMap or a volume claim."""

    holder = models.TextField()
    subject = models.TextField()
    field = models.TextField()
    kind = models.TextField()
    namespace = models.TextField()

    id_columns = {"holder": ("kind", "namespace")}

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "holder"]),
            models.Index(fields=["cluster", "subject"]),
        ]


class OperationRun(Row):
    """The fields by which Operations are sorted and counted."""

    name = models.TextField()
    uid = models.TextField()
    parent = models.TextField()
    parent_uid = models.TextField(db_default="")
    """Empty if only a label names the parent."""
    started = models.FloatField()
    health = models.TextField()
    error = models.TextField()
    """The last error in its Synced condition."""
    pruned = models.FloatField(null=True)
    manifest = models.TextField(db_default="")
    """Set once a later run has its name, and so has its `Resource` row."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "name", "uid"], name="run_id")]
        indexes = [models.Index(fields=["cluster", "parent", "started"])]


class Applied(Row):
    """A resource that an Operation applied."""

    run = models.TextField()
    run_uid = models.TextField(db_default="")
    rid = models.TextField()
    kind = models.TextField()
    namespace = models.TextField()

    id_columns = {"rid": ("kind", "namespace")}

    class Meta:
        indexes = [models.Index(fields=["cluster", "rid"]), models.Index(fields=["cluster", "run"])]


class Discovery(Row):
    """A cluster's one row: the kinds that it serves, and which of them were read."""

    header = models.TextField()
    """As the first document of a snapshot, in JSON."""
