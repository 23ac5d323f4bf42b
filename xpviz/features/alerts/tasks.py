"""The task that raises, clears and sends alerts. Any number of workers may run it at once."""

import logging
from functools import cache

from django.conf import settings
from django.db import Error as DatabaseError

from xpviz.config import configuration
from xpviz.features.alerts import queries as store
from xpviz.features.alerts.destinations import destinations
from xpviz.features.alerts.reconciler import reconcile
from xpviz.features.alerts.sending import GIVE_UP_SECONDS, Sender
from xpviz.sources.clock import Clock

log = logging.getLogger(__name__)

FINISH_SECONDS = 10

clock = Clock()
sender = Sender(clock.now)


def send_alerts() -> None:
    alerting = configuration.current().alerts
    known = destinations(alerting)
    store.forget_unconfigured([d.key for d in known], clock.now(), GIVE_UP_SECONDS)
    if not known:
        return
    for cluster in store.clusters():
        try:
            reconcile(cluster, known, alerting, _base_url(), clock.now())
        except DatabaseError:
            raise
        except Exception:
            log.exception("Cannot check %s for alerts", cluster.name)
    sender.start(known, first_wait=alerting.interval)


def finish() -> None:
    sender.stop(FINISH_SECONDS)


@cache
def _base_url() -> str:
    url: str = settings.PUBLIC_URL or settings.LISTENING_URL
    if not url:
        log.warning("Set XPVIZ_PUBLIC_URL: without it, the links in alerts are only paths")
    return url
