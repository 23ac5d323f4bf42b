"""Choosing incidents for a list."""

from typing import Any

from django.core.exceptions import BadRequest
from django.db.models import Case, F, Q, QuerySet, When

from xpviz.store.queries import incidents
from xpviz.store.queries.incidents import BRIEF_SECONDS

STATES = {
    "open": Q(end=None),
    "ended": Q(end__isnull=False),
    "lasting": Q(end=None) | Q(end__gte=F("start") + BRIEF_SECONDS),
    "brief": Q(end__lt=F("start") + BRIEF_SECONDS),
}


def matching(
    cluster: str,
    state: str = "",
    since: float | None = None,
    until: float | None = None,
    open_first: bool = False,
) -> QuerySet[Any, dict[str, Any]]:
    """Newest first. With `since` and `until`, those that lasted during any part of that period."""
    if state and state not in STATES:
        raise BadRequest(f"state must be one of {', '.join(STATES)}, not {state!r}.")
    rows = incidents.spans(cluster).filter(STATES.get(state, Q()), incidents.during(since, until))
    has_ended = Case(When(end=None, then=0), default=1)
    return rows.order_by(has_ended, "-start", "key") if open_first else rows
