"""The base class of every table that belongs to a cluster."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

from django.apps import apps
from django.db import models

from xpviz.store import permissions


class GuardedManager(models.Manager[Any]):
    """Fails closed: while a limited viewer is served, a query that skips access checks raises."""

    def get_queryset(self) -> models.QuerySet[Any]:
        if permissions.is_limited():
            raise permissions.UncheckedRead(f"Read {self.model.__name__} through store.visibility")
        return super().get_queryset()


class Row(models.Model):
    cluster = models.TextField()

    objects: ClassVar[models.Manager[Self]] = GuardedManager()
    id_columns: ClassVar[dict[str, tuple[str, str]]] = {}
    """For each column that holds an id, the columns that hold its `Kind.group` and its namespace.

    Access depends on those two columns. `bulk.Table.insert` fills them.
    """

    class Meta:
        abstract = True


def kind_and_namespace(id: str) -> tuple[str, str]:
    """Both are empty if the id is empty."""
    kind, _, rest = id.partition("/")
    return kind, rest.rpartition("/")[0]


def rows_by_table(cluster: str) -> Iterator[models.QuerySet[Any]]:
    """All rows of a cluster, except its row in the `Cluster` table."""
    for model in apps.get_app_config("store").get_models():
        if issubclass(model, Row):
            yield model._default_manager.filter(cluster=cluster)
