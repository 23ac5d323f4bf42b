"""The alert for a stale cluster. Without it, silence could be read as good news."""

import uuid
from urllib.parse import quote

from xpviz.config.alerting import STALE, Alerting
from xpviz.core.objects.words import duration
from xpviz.features.alerts.destinations import Destination
from xpviz.features.alerts.messages import escaped
from xpviz.store.models import Alert, Cluster, QueuedMessage
from xpviz.store.models.alerts import Message

# A restart of xpviz or of the API server must not raise an alert.
MIN_THRESHOLD_SECONDS = 300
TITLE = "xpviz is out of touch"


def is_live(cluster: Cluster) -> bool:
    return cluster.state == "live" and cluster.ready


def reconcile(
    cluster: Cluster, destination: Destination, alerting: Alerting, base_url: str, now: float
) -> None:
    """The time counts from the first check that fails, because xpviz may have been stopped.

    The row has no `key` until a message is queued.
    """
    keys = {"cluster": cluster.name, "destination": destination.key}
    routes = [
        route
        for route in destination.routes
        if route.covers_cluster(cluster.name, cluster.origin) and STALE not in route.ignored
    ]
    route, live = min(routes, key=lambda route: route.threshold, default=None), is_live(cluster)
    row = Alert.objects.filter(**keys, problem=STALE)
    if not (alert := row.first()):
        if route and not live:
            Alert.objects.create(**keys, problem=STALE, title=TITLE, began=now, configured=now)
        return

    if max(alert.began, alert.absent_since or 0) > now + MIN_THRESHOLD_SECONDS:
        # The clock has been set back.
        row.update(began=min(alert.began, now), absent_since=None)
        return

    def queue(type: str, title: str, text: str) -> None:
        link = f"{base_url}/c/{quote(cluster.name)}/"
        title = escaped(f"{cluster.name}: {title}")
        message = Message(type=type, key=alert.key, title=title, text=text, link=link)
        QueuedMessage.objects.create(
            **keys,
            route=alert.route,
            topic=STALE,
            message=message,
            queued=now,
            due=now,
        )

    if not alert.key:
        if live or not route:
            row.delete()
        elif now - alert.began >= max(route.threshold, MIN_THRESHOLD_SECONDS):
            alert.key, alert.route = uuid.uuid4().hex, route.name
            alert.save()
            queue("failure", TITLE, _explain(cluster, now - alert.began))
    elif not live:
        row.update(absent_since=None)
    elif now - (ended := alert.absent_since or now) < alerting.clear_after:
        row.update(absent_since=ended)
    else:
        row.delete()
        queue("success", f"Cleared: {TITLE}", f"It lasted {duration(ended - alert.began)}.")


def _explain(cluster: Cluster, seconds: float) -> str:
    """Omits the error, which may quote a credential plugin's output. The linked page shows it."""
    if cluster.trouble:
        cause = "xpviz cannot read the cluster, or cannot store what it reads"
    elif cluster.state == "stale":
        cause = "No watcher is running for the cluster"
    else:
        cause = "The first sync has not ended"
    return (
        f"Cause: {cause}.\n"
        f"This has lasted {duration(seconds)}. Until it ends, no problem is raised or cleared."
    )
