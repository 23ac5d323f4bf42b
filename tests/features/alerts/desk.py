"""From manifests to a receiver without threads, on a clock that the test moves."""

import yaml

from tests.support import objects
from tests.support.recorder import START, Recorder
from xpviz.config.file.alerts import read_alerts
from xpviz.config.file.entries import Entry
from xpviz.features.alerts.destinations import destinations
from xpviz.features.alerts.reconciler import reconcile
from xpviz.features.alerts.sending import Sender
from xpviz.store.models import Cluster

BASE_URL = "https://tools.example.org/xpviz"
BUCKET = "Bucket.s3.example.org"


def read(text):
    return read_alerts(Entry("xpviz.yaml", yaml.compose(text, yaml.SafeLoader), "alerts"))


def bucket(place, error=None, kind=BUCKET):
    """`place` is namespace/name. Buckets with the same error have one problem."""
    conditions = objects.failing(f"create failed: {error}") if error else objects.ready()
    return objects.managed(f"{kind}/{place}", conditions)


class Desk:
    def __init__(self, *routes, **section):
        self.configure(*routes, **section)
        self.recorder = Recorder()
        self.recorder.show([], at=-1)
        self._objects, self.now = [], START

    def configure(self, *routes, **section):
        self.alerting = read(yaml.dump({"routes": list(routes), **section}))

    def at(self, seconds, objects=None, **cluster):
        """Show `objects` or else the same again, and alert as if the cluster had these fields."""
        self._objects = self._objects if objects is None else objects
        self.recorder.show(self._objects, seconds)
        written = Cluster.objects.values().get()
        Cluster.objects.update(**written | cluster)
        self.check(seconds)
        Cluster.objects.update(**written)
        self.send()

    def check(self, seconds):
        self.now = START + seconds
        known = destinations(self.alerting)
        reconcile(Cluster.objects.get(), known, self.alerting, BASE_URL, self.now)

    def send(self):
        for destination in destinations(self.alerting):
            Sender(lambda: self.now).drain(destination, self.alerting.interval)
