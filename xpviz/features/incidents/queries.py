"""Reads incidents for their list, their page, the API and the post-mortem."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import orjson
from django.core.exceptions import BadRequest
from django.db.models import Case, F, Q, QuerySet, When
from django.http import Http404

from xpviz.core.tree.causes import ON_OFFER, Cause
from xpviz.core.tree.kubectl import cause_in_cluster
from xpviz.features.incidents import actions, changes, deliveries
from xpviz.features.incidents.actions import Action
from xpviz.features.incidents.changes import PrecedingChange
from xpviz.features.incidents.deliveries import Delivery
from xpviz.store import codec, visibility
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster, CurrentTree, IncidentMember
from xpviz.store.models.fields import decoder
from xpviz.store.models.incidents import Period
from xpviz.store.permissions import is_limited
from xpviz.store.queries import incidents, problems
from xpviz.store.queries.incidents import BRIEF_SECONDS, Incident
from xpviz.store.queries.owners import owner_in
from xpviz.store.visibility import may_list, select


@dataclass(frozen=True)
class IncidentDetails:
    cluster: Cluster
    """The cluster that had the incident. A newer cluster may now have its name."""
    incident: Incident
    now: float

    @property
    def name(self) -> str:
        return self.cluster.name

    @property
    def end(self) -> float:
        return self.incident.ended or max(self.now, self.incident.began)

    @property
    def seconds(self) -> float:
        return self.end - self.incident.began

    @property
    def is_former(self) -> bool:
        return bool(self.cluster.former_name)

    @property
    def is_watched(self) -> bool:
        return self.cluster.state == "live" and self.cluster.origin != "file" and not self.is_former

    @property
    def may_have_ended(self) -> bool:
        """The incident is open, but xpviz cannot read any affected tree."""
        affected = self.incident.affected
        return bool(affected) and (not self.is_watched or all(m.last_seen for m in affected))

    @cached_property
    def change(self) -> PrecedingChange | None:
        return changes.before(self.name, [self.incident]).get(self.incident.id)

    @cached_property
    def remedy(self) -> PrecedingChange | None:
        return changes.before_end(self.name, self.incident)

    @cached_property
    def cause(self) -> Cause | None:
        """Prefer the current cause to the stored one, because lookups add facts to it later."""
        example, name = self.incident.example, self.name
        if example.hidden:
            return None
        is_open = self.incident.ended is None
        if is_open and (current := problems.cause_in(name, example.root, example.problem)):
            return current
        for (stored,) in select(IncidentMember, name, "cause", keys=[example.id]):
            cause = codec.decode_cause(stored)
            cause = cause.revealing_only(lambda id: may_list(name, id.group_kind, id.namespace))
            cause = replace(cause, affected=(), advice=cause.advice.partition(ON_OFFER)[0].strip())
            return cause_in_cluster(cause, self.cluster.kubectl_flags)
        return None

    @property
    def advice(self) -> str:
        if self.cause and self.change:
            return self.change.added_to(self.cause).advice_alone
        return self.cause.advice_alone if self.cause else ""

    @cached_property
    def suggested_change(self) -> str:
        """Changes inferred from the manifests, other than the one that xpviz saw happen."""
        if self.cause and self.change:
            return " ".join(self.change.added_to(self.cause).changes[1:])
        return " ".join(self.cause.changes) if self.cause else ""

    @cached_property
    def _members(self) -> list[tuple[str, str, str]]:
        return select(IncidentMember, self.name, "root, labels, unseen", incident=self.incident.id)

    @cached_property
    def owners(self) -> dict[str, str]:
        """The owner of each root. A tree that has recovered keeps the owner that it had then."""
        labels = {root: stored for root, stored, _ in self._members}
        for roots in chunks(member.root for member in self.incident.affected):
            labels.update(select(CurrentTree, self.name, "root, labels", root=roots))
        return {root: owner_in(orjson.loads(stored)) for root, stored in labels.items()}

    @property
    def owner_counts(self) -> list[tuple[str, int]]:
        return Counter(sorted(filter(None, self.owners.values()))).most_common()

    @cached_property
    def unseen(self) -> dict[Period, int]:
        """For each period in which only some trees were unreadable, the number of those trees."""
        decode = decoder(IncidentMember, "unseen")
        periods = [period for _, _, stored in self._members for period in decode(stored)]
        periods += [
            (m.last_seen, m.ended or self.end) for m in self.incident.members if m.last_seen
        ]
        counts = Counter(self._clip(periods))
        return {period: counts[period] for period in sorted(counts) if period not in self.gaps}

    @cached_property
    def gaps(self) -> list[Period]:
        """The periods in which xpviz did not watch the cluster."""
        gaps = visibility.incident_gaps(self.name, self.incident.id)
        first = self.incident.members[0]
        if not self.is_watched:
            gaps.append((self.cluster.as_of or first.began, self.now))
        if first.noticed and not any(start <= first.began < end for start, end in gaps):
            gaps.append((first.began, first.noticed))
        return sorted(self._clip(gaps))

    def _clip(self, periods: Iterable[Sequence[float]]) -> list[Period]:
        clipped = ((max(start, self.incident.began), min(end, self.end)) for start, end in periods)
        return [(start, end) for start, end in clipped if start < end]

    @cached_property
    def actions(self) -> list[Action]:
        return actions.of_incident(self.name, self.incident)

    @property
    def acknowledgement(self) -> Action | None:
        return actions.acknowledgement(self.actions)

    @property
    def silence(self) -> Action | None:
        return actions.silence(self.actions, self.now)

    @cached_property
    def deliveries(self) -> list[Delivery]:
        return deliveries.of_incident(self.incident.id)

    @cached_property
    def earlier(self) -> Incident | None:
        return self._neighbour(start__lt=self.incident.began)

    @cached_property
    def later(self) -> Incident | None:
        return self._neighbour(start__gt=self.incident.began)

    def _neighbour(self, **bound: float) -> Incident | None:
        key = self.incident.example.problem
        spans = incidents.spans(self.name, problem=key).filter(**bound)
        return incidents.first_with(
            self.name, key, spans.reverse() if "start__gt" in bound else spans
        )


def get_details(cluster: Cluster, id: str) -> IncidentDetails:
    """Also searches replaced clusters, so that links in old alerts still work.

    That is only for administrators, because a tenant's access to such a cluster cannot be checked.
    """
    for incident in incidents.with_ids(cluster.name, [id]):
        return IncidentDetails(cluster, incident, cluster.now)
    former_clusters = Cluster.with_former.filter(former_name=cluster.name)
    for former in () if is_limited() else former_clusters:
        for incident in incidents.with_ids(former.name, [id]):
            return IncidentDetails(former, incident, cluster.now)
    raise Http404(f"There is no incident {id}{' that you may see' * is_limited()}.")


def get_actionable(cluster: Cluster, id: str) -> Incident:
    """An incident that can still be acted on."""
    found = get_details(cluster, id)
    if found.is_former:
        raise Http404(f"Incident {id} belongs to an earlier cluster named {cluster.name}.")
    return found.incident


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
    """Newest first. `since` and `until` select the incidents that overlap that period."""
    if state and state not in STATES:
        raise BadRequest(f"state must be one of {', '.join(STATES)}, not {state!r}.")
    rows = incidents.spans(cluster).filter(STATES.get(state, Q()), incidents.during(since, until))
    has_ended = Case(When(end=None, then=0), default=1)
    return rows.order_by(has_ended, "-start", "key") if open_first else rows
