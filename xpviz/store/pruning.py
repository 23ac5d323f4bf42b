"""Deleting old history, in steps that are short enough for the watcher to write in between."""

import math
import time
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from xpviz.core.objects import names
from xpviz.store import models
from xpviz.store.bulk import in_key_order
from xpviz.store.database import damage, space
from xpviz.store.models.rows import rows_by_table
from xpviz.store.unused_dependencies import end_unused

_NEVER_PRUNED = (models.Incident, models.IncidentMember, models.IncidentAction, models.PastMessage)


def trusted_time() -> float:
    """The latest time that a watcher has checked against a cluster's clock."""
    times = (
        (row.as_of or 0) if row.trouble or row.syncing else row.heartbeat + row.clock_offset
        for row in models.Cluster.with_former.all()
    )
    return max(times, default=math.inf)


def prune(before: float) -> int:
    """Delete the rows that ended before a time. Older rows that were still valid then are kept."""
    damage.refuse_writes()
    # Do this first, so that no page shows a past moment whose rows are partly deleted.
    models.WatchPeriod.objects.filter(began__lt=before, ended__gte=before).update(began=before)
    _end_unwatched_trees(before)
    count = _prune_former_clusters(before) + sum(map(_delete, _expired(before)))
    if sum(end_unused(cluster, before) for cluster in models.Cluster.objects.all()):
        count += _delete(models.NodeVersion.objects.filter(root="", ended__lte=before))
    space.vacuum()
    return count


def _expired(before: float) -> Iterator[QuerySet[Any]]:
    yield models.WatchPeriod.objects.filter(ended__lt=before)
    for model in (models.Verdict, models.NodeVersion, models.PastManifest, models.TreePeriod):
        yield model.objects.filter(ended__lte=before)
    yield models.Change.objects.filter(Q(last=None) | Q(last__lt=before), at__lt=before)
    yield models.PastMessage.objects.filter(incident="", finished__lt=before)
    yield models.Event.objects.filter(last__lt=before)
    # Deleted revisions are kept forever, because there is no other copy of them.
    yield models.Resource.objects.filter(deleted__lt=before).exclude(**names.REVISION._asdict())
    existing = models.Resource.objects.filter(
        cluster=OuterRef("cluster"), rid=OuterRef("rid"), uid=OuterRef("uid"), deleted=None
    )
    yield models.FirstReady.objects.filter(~Exists(existing), noted__lt=before)
    runs = models.OperationRun.objects
    yield runs.filter(pruned__lt=before)
    own = runs.filter(cluster=OuterRef("cluster"), name=OuterRef("run"), uid=OuterRef("run_uid"))
    yield models.Applied.objects.filter(~Exists(own))


def _prune_former_clusters(before: float) -> int:
    """Delete each replaced cluster once all of its history has expired. Keep its incidents."""
    count, former = 0, models.Cluster.with_former.exclude(former_name="")
    expired = Q(as_of__lt=before) | Q(as_of=None, heartbeat__lt=before)
    # Mark it first, so that a half-deleted cluster cannot be restored.
    former.filter(expired).update(expired=True)
    for cluster in former.filter(expired=True):
        for rows in rows_by_table(cluster.name):
            if rows.model in _NEVER_PRUNED:
                continue
            # With `in_key_order`, SQLite would sort the cluster's rows for each chunk.
            while keys := list(rows.values_list("pk", flat=True)[:400]):
                count += _delete_chunk(rows.model.objects.all(), keys)
        if not models.Incident.objects.filter(cluster=cluster.name).exists():
            cluster.delete()
    return count


def _end_unwatched_trees(before: float) -> None:
    """End the trees that -n has excluded for the whole retention period."""
    expired = models.Verdict.objects.current().filter(unwatched__lt=before)
    for rows in in_key_order(expired, "cluster", "root", "unwatched", size=50):
        with transaction.atomic():
            for pk, cluster, root, since in rows:
                # The watcher may have started to watch the tree again.
                if expired.filter(pk=pk).update(ended=since):
                    versions = models.NodeVersion.objects.current()
                    versions.filter(cluster=cluster, root=root).update(ended=since)


def _delete(rows: QuerySet[Any]) -> int:
    return sum(_delete_chunk(rows, [pk for (pk,) in chunk]) for chunk in in_key_order(rows))


def _delete_chunk(rows: QuerySet[Any], keys: list[int]) -> int:
    started = time.monotonic()
    # Apply the filter again, because an object that is created again reuses its row.
    count, _ = rows.filter(pk__in=keys).delete()
    space.yield_to_writers(started)
    return count
