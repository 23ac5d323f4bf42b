"""Compares a cluster's problems with the alerts sent to each destination, and queues messages."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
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
from xpviz.features.alerts.messages import Message, MessageWriter, affected, size
from xpviz.features.alerts.queries import Share
from xpviz.features.incidents import actions, changes
from xpviz.features.incidents.actions import Action
from xpviz.store.models import Alert, Cluster, QueuedMessage
from xpviz.store.queries import incidents
from xpviz.store.queries.incidents import Incident
from xpviz.store.queries.problems import tier

# A problem that returns within this time counts as flapping.
FLAP_SECONDS = 3600
ELSEWHERE = "It involves a namespace that this route does not cover"


def review(
    cluster: Cluster,
    destinations: Sequence[Destination],
    alerting: Alerting,
    base_url: str,
    now: float,
) -> None:
    """Queues messages and updates the alerts in one transaction, so none is lost or repeated."""
    with store.turn(cluster.name, now):
        shares = store.shares(cluster.name)
        # Read after the problems, so that it shows any outage that made one disappear.
        cluster.refresh_from_db()
        for destination in destinations:
            staleness.review(cluster, destination, alerting, base_url, now)
        if not staleness.is_live(cluster) or not cluster.as_of:
            # While the cluster cannot be read, the time does not count towards clearing.
            waiting = Alert.objects.filter(cluster=cluster.name, cleared=False)
            waiting.exclude(absent_since=None).update(absent_since=None)
            return
        writer = MessageWriter(cluster.name, base_url, cluster.as_of)
        for destination in destinations:
            _Review(cluster, destination, alerting, writer, now).run(shares)


class _Review:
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
        self._own = {"cluster": cluster.name, "destination": destination.key}
        self._unreadable = {entry["kind"] for entry in cluster.unreadable}
        routes = [r for r in destination.routes if r.covers_cluster(cluster.name, cluster.origin)]
        routes.sort(key=lambda route: route.threshold)

        @cache
        def first_route(namespace: str, category: str) -> Route | None:
            return next((route for route in routes if route.covers(namespace, category)), None)

        self._route = first_route
        self._incidents = store.open_incidents(cluster.name)
        self._silences = actions.silences(cluster.name, self._incidents.values())

    def run(self, shares: Sequence[Share]) -> None:
        self._close_left_behind()
        covered: dict[str, list[Share]] = defaultdict(list)
        for share in shares:
            if self._route(share.namespace, share.category):
                covered[share.problem].append(share)
        rows = Alert.objects.filter(**self._own).exclude(problem=STALE)
        alerts, repeats = {alert.problem: alert for alert in rows}, []
        for problem, alert in alerts.items():
            if problem in covered and not alert.cleared:
                self._follow(alert, found := covered.pop(problem))
                repeats += [(alert, found, news)] if (news := self._news(alert, found)) else []
            elif not alert.cleared:
                self._await_clearing(alert, shares)
            elif problem not in covered and self._absence(alert, self._as_of) is None:
                alert.delete()
        # The rest wait for the next check.
        for repeat in repeats[: max(self._alerting.burst, 1)]:
            self._repeat(*repeat)
        unsilenced = (found for problem, found in covered.items() if not self._is_silenced(problem))
        due = [(found, route) for found in unsilenced if (route := self._overdue(found))]
        due.sort(key=lambda pair: _urgency(pair[0]))
        # A summary of one problem would save nothing.
        alone = len(due) if len(due) <= self._alerting.burst + 1 else self._alerting.burst
        for found, route in due[:alone]:
            self._raise(found, route, alerts.get(found[0].problem))
        if rest := due[alone:]:
            key = uuid.uuid4().hex
            titled = [
                (self._raise(found, route, alerts.get(found[0].problem), summary=key), found)
                for found, route in rest
            ]
            self._queue(self._writer.summary(key, titled), rest[0][1].name, key)

    def _close_left_behind(self) -> None:
        """Nobody watches a replaced cluster, so its alerts would never clear."""
        if rows := store.left_behind(self._cluster.name, self._own["destination"]):
            for alert in {alert.key: alert for alert in rows if not alert.cleared}.values():
                topic = alert.key if alert.summarised else alert.problem
                self._queue(self._writer.replaced(alert), alert.route, topic, alert.incident)
            rows.delete()

    def _silences_of(self, problem: str) -> list[Action]:
        return self._silences.get(self._incidents.get(problem, ""), [])

    def _is_silenced(self, problem: str) -> bool:
        return actions.silence(self._silences_of(problem), self._as_of) is not None

    def _news(self, alert: Alert, shares: Sequence[Share]) -> str:
        """Why an open alert should be repeated, if it should."""
        if self._is_silenced(alert.problem):
            return ""
        if len(affected(shares)) >= 2 * alert.reach:
            return f"Grown from {alert.reach:,} to {size(shares)}"
        ends = (silence.end for silence in self._silences_of(alert.problem))
        return "Still open after its silence" * any(
            (alert.told or 0) < end <= self._as_of for end in ends
        )

    def _repeat(self, alert: Alert, shares: Sequence[Share], news: str) -> None:
        if cause := self._cause(shares, alert.incident):
            message = self._writer.alert(
                alert.key, alert.incident, cause, shares, alert.began, news
            )
            topic = alert.key if alert.summarised else alert.problem
            self._queue(message, alert.route, topic, alert.incident)
            _update(alert, reach=max(alert.reach, len(affected(shares))), told=self._as_of)

    def _overdue(self, shares: Sequence[Share]) -> Route | None:
        for share in shares:
            route = self._route(share.namespace, share.category)
            if route and self._as_of - share.first_seen >= route.threshold:
                return route
        return None

    def _raise(
        self, shares: Sequence[Share], route: Route, before: Alert | None, summary: str = ""
    ) -> str:
        """Return the problem's title."""
        problem = shares[0].problem
        incident = self._incidents.get(problem, "")
        if not (cause := self._cause(shares, "" if summary else incident)):
            return shares[0].title
        began = min(share.first_seen for share in shares)
        absence = self._absence(before, began) if before else None
        alert = Alert(
            pk=before.pk if before else None,
            **self._own,
            problem=problem,
            route=route.name,
            key=summary or uuid.uuid4().hex,
            incident=incident,
            reach=len(affected(shares)),
            told=self._as_of,
            summarised=bool(summary),
            title=title_of(cause),
            began=began,
            roots=sorted({share.root for share in shares}),
            culprit=str(cause.resource.group_kind),
            unreadable=sorted(self._unreadable),
            longest_lull=max(absence, before.longest_lull) if before and absence is not None else 0,
            configured=self._now,
        )
        alert.save()
        if not summary:
            message = self._writer.alert(alert.key, incident, cause, shares, began)
            self._queue(message, route.name, problem, incident)
        return alert.title

    def _cause(self, shares: Sequence[Share], incident: str) -> Cause | None:
        """One tree's cause, with the incident's change, as far as the routes cover them."""
        name = self._cluster.name
        example = min(shares, key=lambda share: (not share.in_tree, share.warning, share.root))
        if not (cause := store.cause(name, example)):
            return None
        for change in changes.before(name, self._part_of(incident)).values():
            if self._may_name(change.entry.id.namespace, example.category):
                cause = change.leading(cause)
        cause = cause.revealing_only(lambda id: self._may_name(id.namespace, example.category))
        quoted = store.namespaces_quoted(name, example)
        if all(self._route(namespace, example.category) for namespace in quoted):
            return cause
        return Cause(cause.resource, cause.category, ELSEWHERE, problem=cause.problem)

    def _part_of(self, incident: str) -> list[Incident]:
        """The part of an incident that the routes cover, if there is one."""
        found = incidents.with_ids(self._cluster.name, [incident] if incident else [])
        own = [m for each in found for m in each.members if self._route(m.namespace, m.category)]
        return [Incident(incident, own)] if own else []

    def _may_name(self, namespace: str, category: str) -> bool:
        """A namespace without trees, such as Crossplane's own, belongs to no team."""
        covered = not namespace or self._route(namespace, category) is not None
        return covered or not store.has_trees(self._cluster.name, namespace)

    def _follow(self, alert: Alert, shares: Sequence[Share]) -> None:
        roots = {share.root for share in shares}
        # A tree that cannot be read may still have the problem.
        if (lost := set(alert.roots) - roots) and self._cannot_see(alert, lost):
            roots |= lost
        unreadable = sorted(self._unreadable.intersection(alert.unreadable))
        _update(alert, roots=sorted(roots), unreadable=unreadable, absent_since=None)
        _update(alert, incident=self._incidents.get(alert.problem, alert.incident))

    def _await_clearing(self, alert: Alert, shares: Sequence[Share]) -> None:
        roots = set(alert.roots)
        remaining = [share for share in shares if share.root in roots]
        # If the route was narrowed, it no longer covers the problem, but the problem remains.
        if any(s.problem == alert.problem for s in remaining) or self._cannot_see(alert, roots):
            _update(alert, absent_since=None)
            return
        ended = alert.absent_since or self._as_of
        quiet = max(self._alerting.clear_after, 2 * alert.longest_lull)
        _update(alert, absent_since=ended, cleared=self._as_of - ended >= quiet)
        if not alert.cleared:
            return
        if not alert.summarised:
            covered = (s for s in remaining if s.in_tree and self._route(s.namespace, s.category))
            others, exact = len({share.root for share in covered}), True
            for part in self._part_of(alert.incident):
                ended, exact = part.ended or ended, not part.last_seen
            message = self._writer.all_clear(alert, ended, exact, others)
            self._queue(message, alert.route, alert.problem, alert.incident)
        elif not Alert.objects.filter(**self._own, key=alert.key, cleared=False).exists():
            self._queue(self._writer.summary_clear(alert.key, ended), alert.route, alert.key)

    def _cannot_see(self, alert: Alert, roots: set[str]) -> bool:
        """Whether xpviz can no longer read what would show the problem in one of these trees."""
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

    def _queue(self, message: Message, route: str, topic: str, incident: str = "") -> None:
        QueuedMessage.objects.create(
            **self._own,
            route=route,
            topic=topic,
            incident=incident,
            message=asdict(message),
            queued=self._now,
            due=self._now,
        )


def _urgency(shares: Sequence[Share]) -> tuple[int, int, float, str]:
    """Sorts as the Problems page does, but newest first."""
    rank = tier(shares[0].category, all(share.warning for share in shares))
    return rank, -len(shares), -min(share.first_seen for share in shares), shares[0].problem


def _update(alert: Alert, **values: Any) -> None:
    if changed := [name for name, value in values.items() if getattr(alert, name) != value]:
        vars(alert).update(values)
        alert.save(update_fields=changed)
