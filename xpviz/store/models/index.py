"""The table that queries of the inventory scan."""

from django.db import models

from xpviz.store.models.rows import Row


class ResourceIndex(Row):
    """What queries test in an object that exists. A row is small, so all of them can be scanned."""

    rid = models.TextField()
    kind = models.TextField()
    namespace = models.TextField()
    role = models.TextField()
    health = models.TextField()
    """By its manifest alone."""
    marks = models.TextField()
    composite = models.TextField()
    """Its controller, or for a claim its XR."""
    search = models.TextField()
    """Its name, kind, namespace and external name, in lower case."""
    labels = models.TextField()
    fields = models.TextField()
    """As `core.fields.flat` writes them, in lower case."""

    id_columns = {"rid": ("kind", "namespace")}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "rid"], name="indexed_resource")]
        indexes = [models.Index(fields=["cluster", "kind", "namespace"])]
