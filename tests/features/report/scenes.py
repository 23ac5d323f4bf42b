"""Small histories for the real watcher. Times are seconds after the recorder's START."""

from tests.support.objects import condition, managed, xr
from tests.support.recorder import START
from xpviz.core.objects.fields import format_time

QUEUE, APP = "Queue.sqs.aws.m.upbound.io", "App.example.org"
LONG_AGO = -86_400


def stamp(at):
    return format_time(START + at)


def _fields(state, created, changed):
    when = {"lastTransitionTime": stamp(created if changed is None else changed)}
    conditions = {
        "ready": [condition("Synced", **when), condition("Ready", **when)],
        "creating": [condition("Synced", **when), condition("Ready", False, "Creating", **when)],
        "failing": [
            condition("Synced", False, "ReconcileError", "create failed: no room", **when),
            condition("Ready", False, "Unavailable", **when),
        ],
    }
    metadata = {"creationTimestamp": stamp(created), "uid": f"made-at-{created}"}
    return {"conditions": conditions[state], "metadata": metadata}


def queue(place, state="ready", created=LONG_AGO, changed=None):
    fields = _fields(state, created, changed)
    fields["metadata"]["uid"] += place
    return managed(f"{QUEUE}/{place}", **fields)


def app(place, composition, state="ready", created=LONG_AGO, changed=None, **more):
    fields = _fields(state, created, changed)
    fields["metadata"]["uid"] += f"app-{place}"
    made = xr(f"{APP}/{place}", **fields, **more)
    made["spec"].get("crossplane", made["spec"])["compositionRef"] = {"name": composition}
    return made


def report(client, since, until, status=200):
    query = {"since": stamp(since), "until": stamp(until)}
    response = client.get("/api/v1/clusters/test/report", query)
    assert response.status_code == status
    return response.json()


def by_name(rows):
    return {row["name"]: row for row in rows}
