"""Buckets that fail in one way after an edit, and requests about their incident."""

from tests.features.alerts.desk import BUCKET, bucket
from xpviz.store.models import Incident

API, PAGE = "/api/v1/clusters/test/incidents", "/c/test/incidents"
PLACES = ("red/logs", "red/maps", "blue/ledger", "blue/vault")
RED, BLUE = f"{BUCKET}/red/", f"{BUCKET}/blue/"


def buckets(*failing, edited=(), places=PLACES):
    made = [bucket(place, "no room" * (place in failing)) for place in places]
    for place, manifest in zip(places, made, strict=True):
        manifest["metadata"]["labels"] = {"team": f"{place.partition('/')[0]}-team"}
        manifest["spec"]["forProvider"]["gigabytes"] = 9000 if place in edited else 10
    return made


def latest():
    return Incident.objects.latest("began").uid


def act(client, type, **fields):
    return client.post(f"{API}/{latest()}/actions", {"type": type, **fields}, "application/json")


def undo(client, action):
    url = f"{API}/{latest()}/actions/{action.json()['id']}/undo"
    return client.post(url, "{}", "application/json")


def told(client, id=None):
    """The page, the reply and the post-mortem."""
    id = id or latest()
    urls = f"{PAGE}/{id}", f"{API}/{id}", f"/c/test/export/markdown/incident/{id}"
    responses = list(map(client.get, urls))
    assert [response.status_code for response in responses] == [200] * 3
    return [response.text for response in responses]
