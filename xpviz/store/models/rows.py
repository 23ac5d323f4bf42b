"""What all of a cluster's rows share."""

from typing import Any, ClassVar, Self

from django.db import models

from xpviz.store import sight


class GuardedManager(models.Manager[Any]):
    """A query that forgets about access fails, where it would otherwise show too much."""

    def get_queryset(self) -> models.QuerySet[Any]:
        if sight.is_limited():
            raise sight.UncheckedRead(f"Read {self.model.__name__} with visibility.seen")
        return super().get_queryset()


class Row(models.Model):
    cluster = models.TextField()

    objects: ClassVar[models.Manager[Self]] = GuardedManager()

    class Meta:
        abstract = True
