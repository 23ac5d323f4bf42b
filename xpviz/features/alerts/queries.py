"""Queries for alerts. Workers coordinate only through the database."""

import contextlib
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from xpviz.core.tree.causes import Category, Cause
from xpviz.store import codec
from xpviz.store.bulk import chunks
from xpviz.store.models import (
    Alert,
    AlertCheck,
    Cluster,
    CurrentTree,
    Incident,
    PastMessage,
    ProblemOccurrence,
    QueuedMessage,
    Verdict,
)

# In seconds. It is longer than any retry delay or claim.
_MAX_WAIT = 1200
_COPIED_COLUMNS = ("cluster", "destination", "route", "incident", "queued")


class Occurrence(NamedTuple):
    """The columns of a `ProblemOccurrence` that alerts need."""

    problem: str
    root: str
    namespace: str
    category: str
    title: str
    warning: bool
    first_seen: float
    in_tree: bool


def clusters() -> QuerySet[Cluster]:
    return Cluster.objects.filter(_served("name")).order_by("name")


@contextlib.contextmanager
def cluster_lock(cluster: str, now: float) -> Iterator[None]:
    """A transaction that locks the cluster's row, so that its checks run one at a time."""
    AlertCheck.objects.get_or_create(cluster=cluster, defaults={"at": now})
    with transaction.atomic():
        AlertCheck.objects.filter(cluster=cluster).update(at=now)
        yield


def occurrences(cluster: str) -> list[Occurrence]:
    rows = ProblemOccurrence.objects.filter(cluster=cluster).values_list(*Occurrence._fields)
    return [Occurrence(*row) for row in rows]


def open_incidents(cluster: str) -> dict[str, str]:
    """The id of each problem's open incident."""
    return dict(Incident.objects.filter(cluster=cluster, ended=None).values_list("problem", "uid"))


def of_replaced_clusters(cluster: str, destination: str) -> QuerySet[Alert]:
    """The alerts of earlier clusters that had this name."""
    replaced = Cluster.with_former.filter(former_name=cluster).values("name")
    return Alert.objects.filter(cluster__in=replaced, destination=destination)


def cause(cluster: str, occurrence: Occurrence) -> Cause | None:
    """None if the row was deleted after `occurrences` read it."""
    rows = _rows_of(cluster, occurrence)
    stored = rows.values_list("cause", flat=True).first()
    return codec.decode_cause(stored) if stored else None


def namespaces_quoted(cluster: str, occurrence: Occurrence) -> set[str]:
    """The other namespaces that have trees, and whose objects a cause names or quotes."""
    quoted = _rows_of(cluster, occurrence).values_list("sources__source_namespace", flat=True)
    others = set(filter(None, quoted)) - {occurrence.namespace}
    return {namespace for namespace in others if has_trees(cluster, namespace)}


def has_trees(cluster: str, namespace: str) -> bool:
    return CurrentTree.objects.filter(cluster=cluster, namespace=namespace).exists()


def has_unreadable(cluster: str, roots: Collection[str], kind: str) -> bool:
    """Whether the root of one of these trees, or a member of this kind, is unreadable."""
    rows = ProblemOccurrence.objects.filter(cluster=cluster, category=Category.UNREADABLE)
    for part in chunks(roots, 100):
        for root, stored in rows.filter(root__in=part).values_list("root", "cause"):
            resource = codec.decode_cause(stored).resource
            if str(resource) == root or str(resource.group_kind) == kind:
                return True
    return False


def has_unwatched(cluster: str, roots: Collection[str]) -> bool:
    """Whether -n leaves out one of these trees."""
    rows = Verdict.objects.current().filter(cluster=cluster, unwatched__isnull=False)
    return any(rows.filter(root__in=part).exists() for part in chunks(roots))


def kinds_in(cluster: str, roots: Iterable[str]) -> Iterator[str]:
    """The kinds of the trees' members and dependencies."""
    for part in chunks(roots, 100):
        rows = CurrentTree.objects.filter(cluster=cluster, root__in=part)
        for tree in map(codec.decode_tree, rows.values_list("data", flat=True)):
            yield from {str(node.id.group_kind) for node in (*tree.nodes, *tree.dependencies)}


def sendable(now: float) -> QuerySet[QueuedMessage]:
    """The messages that are due and first in their topic. The most overdue one comes first."""
    earlier = QueuedMessage.objects.filter(
        cluster=OuterRef("cluster"),
        destination=OuterRef("destination"),
        topic=OuterRef("topic"),
        pk__lt=OuterRef("pk"),
    )
    rows = QueuedMessage.objects.filter(_served(), ~Exists(earlier), _is_due(now))
    return rows.order_by("due", "pk")


def claim(destination: str, now: float, until: float) -> QueuedMessage | None:
    """Take the next message. No other worker gets it before `until`."""
    while queued := sendable(now).filter(destination=destination).first():
        unclaimed = QueuedMessage.objects.filter(
            _is_due(now), pk=queued.pk, attempts=queued.attempts
        )
        if unclaimed.update(due=until, attempts=F("attempts") + 1):
            queued.attempts += 1
            return queued
    return None


def postpone(queued: QueuedMessage, due: float, error: str) -> None:
    QueuedMessage.objects.filter(pk=queued.pk, attempts=queued.attempts).update(
        due=due, error=error
    )


def finish(messages: Iterable[QueuedMessage], now: float, error: str = "") -> None:
    """Take messages from the queue, and record their results."""
    with transaction.atomic():
        for row in messages:
            if QueuedMessage.objects.filter(pk=row.pk).delete()[0]:
                same = {name: getattr(row, name) for name in _COPIED_COLUMNS}
                PastMessage.objects.create(
                    **same, title=row.message.title, finished=now, error=error
                )


def give_up(queued: QueuedMessage, now: float, error: str) -> None:
    """An alert that never arrived needs no resolution. It is sent again if the problem remains."""
    key = queued.message.key
    with cluster_lock(queued.cluster, now):
        if queued.message.repeats:
            finish([queued], now, error)
        else:
            finish(QueuedMessage.objects.filter(message__key=key), now, error)
            Alert.objects.filter(key=key).delete()


def forget_unconfigured(configured: Collection[str], now: float, grace: float) -> None:
    """Delete the alerts and messages of destinations that are no longer configured.

    This waits for `grace` seconds, because workers' destinations differ during a rollout.
    """
    alerts, known = Alert.objects.filter(_served()), Q(destination__in=configured)
    if (aging := alerts.filter(known, configured__lt=now - grace / 10)).exists():
        aging.update(configured=now)
    orphaned = QueuedMessage.objects.filter(_served(), ~known, queued__lt=now - grace)
    if orphaned:
        finish(orphaned, now, "No route has its URL any more")
    for rows in (
        alerts.filter(~known, configured__lt=now - grace),
        AlertCheck.objects.none() if configured else AlertCheck.objects.filter(_served()),
    ):
        if rows.exists():
            rows.delete()


def _is_due(now: float) -> Q:
    """A time far in the future comes from a clock that has been set back since."""
    return Q(due__lte=now) | Q(due__gt=now + _MAX_WAIT)


def _rows_of(cluster: str, occurrence: Occurrence) -> QuerySet[ProblemOccurrence]:
    rows = ProblemOccurrence.objects.filter(cluster=cluster, root=occurrence.root)
    return rows.filter(problem=occurrence.problem, in_tree=occurrence.in_tree)


def _served(field: str = "cluster") -> Q:
    """Two servers may share a data directory, each with its own clusters and routes."""
    return Q(**{f"{field}__in": settings.SERVED_CLUSTERS}) if settings.SERVED_CLUSTERS else Q()
