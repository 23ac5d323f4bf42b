"""The queries for alerts. The database decides which of two workers does a piece of work."""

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

# No retry and no claim lasts this long.
_LONGEST_WAIT = 1200
_KEPT = ("cluster", "destination", "route", "incident", "queued")


class Share(NamedTuple):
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
def turn(cluster: str, now: float) -> Iterator[None]:
    """A transaction that no other check of this cluster overlaps."""
    AlertCheck.objects.get_or_create(cluster=cluster, defaults={"at": now})
    with transaction.atomic():
        AlertCheck.objects.filter(cluster=cluster).update(at=now)
        yield


def shares(cluster: str) -> list[Share]:
    rows = ProblemOccurrence.objects.filter(cluster=cluster).values_list(*Share._fields)
    return [Share(*row) for row in rows]


def open_incidents(cluster: str) -> dict[str, str]:
    """By problem."""
    return dict(Incident.objects.filter(cluster=cluster, ended=None).values_list("problem", "uid"))


def left_behind(cluster: str, destination: str) -> QuerySet[Alert]:
    """The alerts about clusters that have lost this name to another."""
    formers = Cluster.with_former.filter(former_name=cluster).values("name")
    return Alert.objects.filter(cluster__in=formers, destination=destination)


def cause(cluster: str, share: Share) -> Cause | None:
    """None if the row was deleted after `shares` read it."""
    rows = _rows_of(cluster, share)
    stored = rows.values_list("cause", flat=True).first()
    return codec.decode_cause(stored) if stored else None


def namespaces_quoted(cluster: str, share: Share) -> set[str]:
    """The other namespaces that have trees, and whose objects a cause names or quotes."""
    quoted = _rows_of(cluster, share).values_list("sources__source_namespace", flat=True)
    others = set(filter(None, quoted)) - {share.namespace}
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
    while delivery := sendable(now).filter(destination=destination).first():
        unclaimed = QueuedMessage.objects.filter(
            _is_due(now), pk=delivery.pk, attempts=delivery.attempts
        )
        if unclaimed.update(due=until, attempts=F("attempts") + 1):
            delivery.attempts += 1
            return delivery
    return None


def postpone(delivery: QueuedMessage, due: float, error: str) -> None:
    QueuedMessage.objects.filter(pk=delivery.pk, attempts=delivery.attempts).update(
        due=due, error=error
    )


def finish(messages: Iterable[QueuedMessage], now: float, error: str = "") -> None:
    """Take messages from the queue, and record their results."""
    with transaction.atomic():
        for row in messages:
            if QueuedMessage.objects.filter(pk=row.pk).delete()[0]:
                same = {name: getattr(row, name) for name in _KEPT}
                PastMessage.objects.create(
                    **same, title=row.message["title"], finished=now, error=error
                )


def give_up(delivery: QueuedMessage, now: float, error: str) -> None:
    """An alert that never arrived needs no resolution. It is sent again if the problem remains."""
    key = delivery.message["key"]
    with turn(delivery.cluster, now):
        if delivery.message.get("repeats"):
            finish([delivery], now, error)
        else:
            finish(QueuedMessage.objects.filter(message__key=key), now, error)
            Alert.objects.filter(key=key).delete()


def forget_unconfigured(configured: Collection[str], now: float, grace: float) -> None:
    """Wait for `grace` first, because workers have different destinations during a rollout."""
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
    return Q(due__lte=now) | Q(due__gt=now + _LONGEST_WAIT)


def _rows_of(cluster: str, share: Share) -> QuerySet[ProblemOccurrence]:
    rows = ProblemOccurrence.objects.filter(cluster=cluster, root=share.root, problem=share.problem)
    return rows.filter(in_tree=share.in_tree)


def _served(field: str = "cluster") -> Q:
    """Two servers may share a data directory, each with its own clusters and routes."""
    return Q(**{f"{field}__in": settings.SERVED_CLUSTERS}) if settings.SERVED_CLUSTERS else Q()
