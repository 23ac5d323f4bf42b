"""Whether alerts were delivered. Only administrators see this, since routes name other teams."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from xpviz.store.models import PastMessage, QueuedMessage
from xpviz.store.permissions import is_limited
from xpviz.store.visibility import select

# An abandoned message is shown for this long, unless a later one has been delivered.
SHOWN_SECONDS = 7 * 86_400


@dataclass(frozen=True)
class Delivery:
    incident: str
    route: str
    title: str
    queued: float
    finished: float | None
    """When the message was delivered or abandoned."""
    error: str

    @property
    def state(self) -> str:
        if self.finished is None:
            return "failing" if self.error else "waiting"
        return "abandoned" if self.error else "delivered"


_COLUMNS = tuple(Delivery.__annotations__)


def of_incident(id: str) -> list[Delivery]:
    if is_limited():
        return []
    past = PastMessage.objects.filter(incident=id).values_list(*_COLUMNS)
    found = [Delivery(*row) for row in past] + _queued(incident=id)
    return sorted(found, key=lambda delivery: delivery.queued)


def undelivered(cluster: str, now: float) -> list[Delivery]:
    """The messages that are failing or were abandoned, newest first."""
    tables = (QueuedMessage, PastMessage)
    # Check with raw SQL first, because the ORM would add a tenth to the overview's render time.
    if is_limited() or not any(select(table, cluster, "id", "error > ''") for table in tables):
        return []
    past = PastMessage.objects.filter(cluster=cluster)
    later = past.filter(
        destination=OuterRef("destination"), error="", finished__gt=OuterRef("finished")
    )
    abandoned = past.filter(~Exists(later), error__gt="", finished__gt=now - SHOWN_SECONDS)
    found = [Delivery(*row) for row in abandoned.values_list(*_COLUMNS)]
    found += _queued(cluster=cluster, error__gt="")
    return sorted(found, key=lambda delivery: -delivery.queued)


def _queued(**filters: str) -> list[Delivery]:
    return [
        Delivery(row.incident, row.route, row.message.title, row.queued, None, row.error)
        for row in QueuedMessage.objects.filter(**filters)
    ]
