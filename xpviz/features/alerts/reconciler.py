"""Compares a cluster's problems with the alerts sent to each destination, and queues messages."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from xpviz.config.alerting import STALE, Alerting, Route
from xpviz.core.diagnosis.problems import title_of
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Cause
from xpviz.features.alerts import queries as store
from xpviz.features.alerts import staleness
from xpviz.features.alerts.destinations import Destination
from xpviz.features.alerts.messages import MessageWriter, affected, describe_size
from xpviz.features.alerts.queries import Occurrence
from xpviz.features.incidents import actions, changes
from xpviz.features.incidents.actions import Action
from xpviz.store.models import Alert, Cluster, QueuedMessage
from xpviz.store.models.alerts import Message
from xpviz.store.queries import incidents
from xpviz.store.queries.incidents import Incident
from xpviz.store.queries.problems import tier

# A problem that returns within this time counts as flapping.
FLAP_SECONDS = 3600
OUTSIDE_ROUTE = "It involves a namespace that this route does not cover"


def reconcile(
    cluster: Cluster,
    destinations: Sequence[Destination],
    alerting: Alerting,
    base_url: str,
    now: float,
) -> None:
    """Queues messages and updates the alerts in one transaction, so none is lost or repeated."""
    with store.cluster_lock(cluster.name, now):
        occurrences = store.occurrences(cluster.name)
        # Read the cluster after its problems, to notice any outage that made a problem disappear.
        cluster.refresh_from_db()
        for destination in destinations:
            staleness.reconcile(cluster, destination, alerting, base_url, now)
        if not staleness.is_live(cluster) or not cluster.as_of:
            # While the cluster cannot be read, the time does not count towards clearing.
            waiting = Alert.objects.filter(cluster=cluster.name, cleared=False)
            waiting.exclude(absent_since=None).update(absent_since=None)
            return
        writer = MessageWriter(cluster.name, base_url, cluster.as_of)
        for destination in destinations:
            _Reconciler(cluster, destination, alerting, writer, now).run(occurrences)


class _Reconciler:
    """For one destination. Problems are timed by the cluster's `as_of`, messages by `now`."""

    def __init__(
        self,
        cluster: Cluster,
        destination: Destination,
        alerting: Alerting,
        writer: MessageWriter,
        now: float,
    ) -> None:
        self._cluster, self._alerting, self._writer = cluster, alerting, writer
        self._now, self._as_of = now, writer.now
        self._key_fields = {"cluster": cluster.name, "destination": destination.key}
        self._unreadable = set(cluster.unreadable_kinds)
        routes = [r for r in destination.routes if r.covers_cluster(cluster.name, cluster.origin)]
        routes.sort(key=lambda route: route.threshold)

        @cache
        def first_route(namespace: str, category: str) -> Route | None:
            return next((route for route in routes if route.covers(namespace, category)), None)

        self._route = first_route
        self._incidents = store.open_incidents(cluster.name)
        self._silences = actions.silences(cluster.name, self._incidents.values())

    def run(self, occurrences: Sequence[Occurrence]) -> None:
        self._close_replaced()
        covered: dict[str, list[Occurrence]] = defaultdict(list)
        for each in occurrences:
            if self._route(each.namespace, each.category):
                covered[each.problem].append(each)
        rows = Alert.objects.filter(**self._key_fields).exclude(problem=STALE)
        alerts, repeats = {alert.problem: alert for alert in rows}, []
        for problem, alert in alerts.items():
            if problem in covered and not alert.cleared:
                self._update_open(alert, found := covered.pop(problem))
                if reason := self._repeat_reason(alert, found):
                    repeats.append((alert, found, reason))
            elif not alert.cleared:
                self._resolve_if_absent(alert, occurrences)
            elif problem not in covered and self._absence(alert, self._as_of) is None:
                alert.delete()
        # Repeats beyond the burst limit wait for the next check.
        for repeat in repeats[: max(self._alerting.burst, 1)]:
            self._repeat(*repeat)
        unsilenced = (found for problem, found in covered.items() if not self._is_silenced(problem))
        due = [(found, route) for found in unsilenced if (route := self._due_route(found))]
        due.sort(key=lambda pair: _urgency(pair[0]))
        # A summary of one problem would save nothing.
        individual = len(due) if len(due) <= self._alerting.burst + 1 else self._alerting.burst
        for found, route in due[:individual]:
            self._fire(found, route, alerts.get(found[0].problem))
        if rest := due[individual:]:
            key = uuid.uuid4().hex
            titled = [
                (self._fire(found, route, alerts.get(found[0].problem), summary=key), found)
                for found, route in rest
            ]
            self._queue(self._writer.summary(key, titled), rest[0][1].name, key)

    def _close_replaced(self) -> None:
        """A replaced cluster is not watched, so its alerts would otherwise never clear."""
        if rows := store.of_replaced_clusters(self._cluster.name, self._key_fields["destination"]):
            for alert in {alert.key: alert for alert in rows if not alert.cleared}.values():
                self._queue_update(alert, self._writer.replaced(alert))
            rows.delete()

    def _silences_of(self, problem: str) -> list[Action]:
        return self._silences.get(self._incidents.get(problem, ""), [])

    def _is_silenced(self, problem: str) -> bool:
        return actions.silence(self._silences_of(problem), self._as_of) is not None

    def _repeat_reason(self, alert: Alert, occurrences: Sequence[Occurrence]) -> str:
        """Why an open alert must be sent again, or an empty string."""
        if self._is_silenced(alert.problem):
            return ""
        if len(affected(occurrences)) >= 2 * alert.reach:
            return f"Grown from {alert.reach:,} to {describe_size(occurrences)}"
        ends = (silence.end for silence in self._silences_of(alert.problem))
        has_expired = any((alert.told or 0) < end <= self._as_of for end in ends)
        return "Still open after its silence" if has_expired else ""

    def _repeat(self, alert: Alert, occurrences: Sequence[Occurrence], reason: str) -> None:
        if cause := self._cause(occurrences, alert.incident):
            message = self._writer.alert(
                alert.key, alert.incident, cause, occurrences, alert.began, reason
            )
            self._queue_update(alert, message)
            _update(alert, reach=max(alert.reach, len(affected(occurrences))), told=self._as_of)

    def _due_route(self, occurrences: Sequence[Occurrence]) -> Route | None:
        for each in occurrences:
            route = self._route(each.namespace, each.category)
            if route and self._as_of - each.first_seen >= route.threshold:
                return route
        return None

    def _fire(
        self, occurrences: list[Occurrence], route: Route, before: Alert | None, summary: str = ""
    ) -> str:
        """Store a new alert, queue its message unless it is in a summary, and return its title."""
        problem = occurrences[0].problem
        incident = self._incidents.get(problem, "")
        if not (cause := self._cause(occurrences, "" if summary else incident)):
            return occurrences[0].title
        began = min(each.first_seen for each in occurrences)
        absence = self._absence(before, began) if before else None
        longest = max(absence, before.longest_recovery) if before and absence is not None else 0
        alert = Alert(
            pk=before.pk if before else None,
            **self._key_fields,
            problem=problem,
            route=route.name,
            key=summary or uuid.uuid4().hex,
            incident=incident,
            reach=len(affected(occurrences)),
            told=self._as_of,
            summarised=bool(summary),
            title=title_of(cause),
            began=began,
            roots=sorted({each.root for each in occurrences}),
            culprit=str(cause.resource.group_kind),
            unreadable=sorted(self._unreadable),
            longest_recovery=longest,
            configured=self._now,
        )
        alert.save()
        if not summary:
            message = self._writer.alert(alert.key, incident, cause, occurrences, began)
            self._queue(message, route.name, problem, incident)
        return alert.title

    def _cause(self, occurrences: Sequence[Occurrence], incident: str) -> Cause | None:
        """One tree's cause and the incident's change, without what the routes do not cover."""
        name = self._cluster.name
        example = min(occurrences, key=lambda each: (not each.in_tree, each.warning, each.root))
        if not (cause := store.cause(name, example)):
            return None
        for change in changes.before(name, self._covered_part(incident)).values():
            if self._may_name(change.entry.id.namespace, example.category):
                cause = change.added_to(cause)
        cause = cause.revealing_only(lambda id: self._may_name(id.namespace, example.category))
        quoted = store.namespaces_quoted(name, example)
        if all(self._route(namespace, example.category) for namespace in quoted):
            return cause
        return Cause(cause.resource, cause.category, OUTSIDE_ROUTE, problem=cause.problem)

    def _covered_part(self, incident: str) -> list[Incident]:
        """The part of an incident that the routes cover, if there is one."""
        found = incidents.with_ids(self._cluster.name, [incident] if incident else [])
        members = (member for each in found for member in each.members)
        covered = [member for member in members if self._route(member.namespace, member.category)]
        return [Incident(incident, covered)] if covered else []

    def _may_name(self, namespace: str, category: str) -> bool:
        """A namespace without trees, such as Crossplane's own, belongs to no team."""
        covered = not namespace or self._route(namespace, category) is not None
        return covered or not store.has_trees(self._cluster.name, namespace)

    def _update_open(self, alert: Alert, occurrences: Sequence[Occurrence]) -> None:
        roots = {each.root for each in occurrences}
        # A tree that cannot be read may still have the problem.
        if (lost := set(alert.roots) - roots) and self._is_unobservable(alert, lost):
            roots |= lost
        unreadable = sorted(self._unreadable.intersection(alert.unreadable))
        _update(alert, roots=sorted(roots), unreadable=unreadable, absent_since=None)
        _update(alert, incident=self._incidents.get(alert.problem, alert.incident))

    def _resolve_if_absent(self, alert: Alert, occurrences: Sequence[Occurrence]) -> None:
        roots = set(alert.roots)
        remaining = [each for each in occurrences if each.root in roots]
        # If the route was narrowed, it no longer covers the problem, but the problem remains.
        remains = any(each.problem == alert.problem for each in remaining)
        if remains or self._is_unobservable(alert, roots):
            _update(alert, absent_since=None)
            return
        ended = alert.absent_since or self._as_of
        wait = max(self._alerting.clear_after, 2 * alert.longest_recovery)
        _update(alert, absent_since=ended, cleared=self._as_of - ended >= wait)
        if not alert.cleared:
            return
        if not alert.summarised:
            covered = (o for o in remaining if o.in_tree and self._route(o.namespace, o.category))
            others, exact = len({each.root for each in covered}), True
            for part in self._covered_part(alert.incident):
                ended, exact = part.ended or ended, not part.last_seen
            self._queue_update(alert, self._writer.resolved(alert, ended, exact, others))
        elif not Alert.objects.filter(**self._key_fields, key=alert.key, cleared=False).exists():
            self._queue(self._writer.summary_resolved(alert.key, ended), alert.route, alert.key)

    def _is_unobservable(self, alert: Alert, roots: set[str]) -> bool:
        """Whether the problem could still be in one of these trees without xpviz seeing it."""
        watched = self._cluster.namespaces
        if watched and any(ResourceId.parse(r).namespace not in ("", *watched) for r in roots):
            return True
        if watched and store.has_unwatched(self._cluster.name, roots):
            return True
        if store.has_unreadable(self._cluster.name, roots, alert.culprit):
            return True
        # A kind that was never readable must not keep an alert open for ever.
        lost = self._unreadable.difference(alert.unreadable)
        if alert.culprit in self._unreadable or str(names.EVENT) in lost:
            return True
        return bool(lost) and not (
            lost.isdisjoint(str(ResourceId.parse(root).group_kind) for root in roots)
            and lost.isdisjoint(store.kinds_in(self._cluster.name, roots))
        )

    @staticmethod
    def _absence(alert: Alert, until: float) -> float | None:
        """How long a cleared problem was absent. None if that is too long to be flapping."""
        seconds = max(0, until - (alert.absent_since or 0))
        return seconds if seconds <= FLAP_SECONDS else None

    def _queue_update(self, alert: Alert, message: Message) -> None:
        topic = alert.key if alert.summarised else alert.problem
        self._queue(message, alert.route, topic, alert.incident)

    def _queue(self, message: Message, route: str, topic: str, incident: str = "") -> None:
        QueuedMessage.objects.create(
            **self._key_fields,
            route=route,
            topic=topic,
            incident=incident,
            message=message,
            queued=self._now,
            due=self._now,
        )


def _urgency(occurrences: Sequence[Occurrence]) -> tuple[int, int, float, str]:
    """Sorts as the Problems page does, but newest first."""
    rank = tier(occurrences[0].category, all(each.warning for each in occurrences))
    began = min(each.first_seen for each in occurrences)
    return rank, -len(occurrences), -began, occurrences[0].problem


def _update(alert: Alert, **values: Any) -> None:
    if changed := [name for name, value in values.items() if getattr(alert, name) != value]:
        vars(alert).update(values)
        alert.save(update_fields=changed)
