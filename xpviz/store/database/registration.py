"""Registering a cluster when its watcher starts, and separating clusters that share a name."""

import logging
import secrets
import time
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q

from xpviz.config.alerting import STALE
from xpviz.errors import UserError
from xpviz.store.models import Alert, Cluster, QueuedMessage, Verdict
from xpviz.store.models.cluster import Progress
from xpviz.store.models.rows import rows_by_table

log = logging.getLogger(__name__)


def register(
    name: str,
    origin: str,
    namespaces: Sequence[str],
    kubectl_flags: str,
    endpoint: Sequence[str] = (),
) -> None:
    """Mark the cluster as syncing, so that no page shows its old rows as current."""
    syncing = _syncing_fields() | {"kubectl_flags": kubectl_flags}
    with transaction.atomic():
        if origin != "cluster":
            _delete_earlier_run(name, origin)
        elif endpoint:
            _match_by_endpoint(name, endpoint)
        row = Cluster.objects.filter(name=name)
        if not row.update(**syncing):
            Cluster.objects.create(
                name=name, origin=origin, namespaces=sorted(namespaces), **syncing
            )
        if not has_history(row.get()):
            row.update(endpoint=list(endpoint))


def _delete_earlier_run(name: str, origin: str) -> None:
    """Delete the rows of an earlier run, because the demo and files bring their own history."""
    earlier = Cluster.objects.filter(name=name).first()
    if earlier is None:
        return
    if earlier.origin != origin:
        raise UserError(f"the database already holds a real cluster named {name}")
    for rows in rows_by_table(name):
        rows.delete()
    Cluster.objects.filter(name=name).update(as_of=None)


def clusters_named(name: str) -> list[Cluster]:
    """The clusters with a history that have had this name. The one that has it now is first."""
    rows = Cluster.with_former.filter(Q(name=name) | Q(former_name=name), expired=False)
    # A first sync asks this, and reading these columns would make it wait for pydantic's import.
    rows = rows.defer("progress", "unreadable", "integrations", "upgrade_gaps", "left_out")
    return list(filter(has_history, rows.order_by("former_name", "-heartbeat")))


def has_history(cluster: Cluster) -> bool:
    """A recovered database has no `as_of`."""
    return bool(cluster.as_of) or Verdict.objects.filter(cluster=cluster.name).exists()


def assign_name(name: str, owner: Cluster | None, identity: str, endpoint: Sequence[str]) -> bool:
    """Assign the name to one of `clusters_named`, or to a new cluster. True if nothing changed."""
    with transaction.atomic():
        known = clusters_named(name)
        holder = known[0] if known and not known[0].former_name else None
        if owner != holder:
            _reassign_name(name, owner)
        row = Cluster.objects.filter(name=name)
        row.update(endpoint=list(endpoint), **{"identity": identity} if identity else {})
    if owner == holder:
        return True
    if owner:
        log.warning("%s is a cluster that xpviz has watched before. Restored its history", name)
    else:
        log.warning("%s is a different cluster from last time. Each keeps its own history", name)
    return False


def _match_by_endpoint(name: str, endpoint: Sequence[str]) -> None:
    """Until the cluster answers, identify it by its address and CA. Either may change alone."""
    row = Cluster.objects.filter(name=name).first()
    if row and row.endpoint and set(row.endpoint).isdisjoint(endpoint):
        matching = (each for each in clusters_named(name) if set(each.endpoint) & set(endpoint))
        _reassign_name(name, next(matching, None))
        log.info("%s has a new address and CA, and may be a different cluster from last time", name)


def _reassign_name(name: str, owner: Cluster | None) -> None:
    row, known = Cluster.objects.get(name=name), clusters_named(name)
    keep = row in known
    # No cluster's name can contain a tilde.
    archived_name = f"{name}~{secrets.token_hex(4)}"
    for rows in rows_by_table(name):
        # Queued messages and stale alerts are about xpviz's connection, so they stay with the name.
        if rows.model is not QueuedMessage:
            own = rows.exclude(problem=STALE) if rows.model is Alert else rows
            if keep:
                own.update(cluster=archived_name)
            else:
                own.delete()
    if keep:
        Cluster.objects.filter(name=name).update(name=archived_name, former_name=name)
    else:
        Cluster.objects.filter(name=name).delete()
    if owner:
        for rows in rows_by_table(owner.name):
            rows.update(cluster=name)
        Cluster.with_former.filter(name=owner.name).update(name=name, former_name="")
    fields = _syncing_fields() | {"origin": row.origin, "kubectl_flags": row.kubectl_flags}
    fields["version"] = row.version + 1
    if known and owner != known[0]:
        fields["replaced"] = row.now
    Cluster.objects.update_or_create(name=name, defaults=fields)


def _syncing_fields() -> dict[str, Any]:
    state = {"syncing": True, "ready": False, "trouble": "", "progress": Progress()}
    return state | {"heartbeat": time.time()}
