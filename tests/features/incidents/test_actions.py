"""Acknowledging, notes and silences, and what alerts make of them."""

from urllib.parse import urlencode

import pytest

from tests.features.alerts.desk import BASE_URL, Desk
from tests.features.incidents.scene import (
    API,
    PAGE,
    PLACES,
    RED,
    act,
    buckets,
    latest,
    told,
    undo,
)
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import format_time
from xpviz.features.alerts.sending import GIVE_UP_SECONDS
from xpviz.features.metrics.families import exposition
from xpviz.sources.changes import Identified
from xpviz.store.models import Alert, IncidentAction, QueuedMessage
from xpviz.watcher.identity import Restart

FORM = "application/x-www-form-urlencoded"


@pytest.fixture
def desk(db, receiver):
    """One bucket fails at 10, after an edit. Its alert is due at 610."""
    made = Desk({"name": "ops", "urls": receiver.url("all")}, clearAfter=0)
    made.at(0, buckets())
    made.at(10, buckets("red/logs", edited=["red/logs"]))
    return made


def titles(receiver):
    return [sent["title"].split(": ")[1] for sent in receiver.got()]


def test_an_alert_links_to_the_incident_and_speaks_at_each_doubling(desk, receiver, client):
    desk.at(610)
    for count in (2, 3, 4, 2, 4, 0):
        desk.at(desk.now - START + 10, buckets(*PLACES[:count]))
    assert titles(receiver)[1:] == ["Grown from 1 to 2 trees", "Grown from 2 to 4 trees", "Cleared"]
    for sent in receiver.got():
        assert sent["message"].endswith(f"\n{BASE_URL}{PAGE}/{latest()}")
    for sent in receiver.got()[:3]:
        assert "\nChange: The trouble began 1 s after Bucket logs had its spec" in sent["message"]
    assert told(client)[0].count("An alert was sent to ops") == 4


def test_a_silence_holds_alerts_until_it_ends_but_never_a_resolution(desk, receiver, client):
    act(client, "silence", until=format_time(START + 1000))
    desk.at(999)
    assert receiver.got() == []
    desk.at(1000)
    act(client, "silence", duration="10m")
    desk.at(1599)
    desk.at(1600)
    desk.at(1610)
    assert titles(receiver)[1:] == ["Still open after its silence"]
    act(client, "silence", duration="1d")
    desk.at(1700, buckets(*PLACES))
    desk.at(1800, buckets())
    assert receiver.types() == ["failure", "failure", "success"]


def test_a_tenants_silence_ends_when_the_incident_outgrows_their_trees(desk, receiver, user):
    red = user("rhea", RED)
    assert act(red, "silence", duration="4h").json()["user"] == "rhea"
    desk.at(700, buckets("red/logs", "red/maps"))
    assert receiver.got() == []
    desk.at(800, buckets("red/logs", "blue/vault"))
    assert receiver.types() == ["failure"]
    assert red.get(f"{API}/{latest()}").json()["silenced_until"] is None
    refused = act(red, "silence", duration="4h")
    assert (refused.status_code, "administrator" in refused.json()["detail"]) == (403, True)
    by_admin = act(user("ada"), "silence", duration="4h")
    assert "An administrator</strong> silenced" in told(red)[0]
    assert undo(red, by_admin).status_code == 403


def test_an_undo_is_recorded_and_a_note_is_its_authors(desk, receiver, user):
    rhea, remy, admin = user("rhea", RED), user("remy", RED), user("ada")
    note = act(rhea, "note", text="a mistake")
    assert (undo(remy, note).status_code, undo(rhea, note).status_code) == (403, 200)
    assert undo(admin, act(rhea, "acknowledge")).json()["undone_by"] == "ada"
    undo(remy, act(rhea, "silence", duration="1d"))
    desk.at(610)
    assert receiver.types() == ["failure"]
    page, reply, _ = told(admin)
    assert ("remy ended the silence" in page, "a mistake" in page + reply) == (True, False)
    assert admin.get(f"{API}/{latest()}").json()["acknowledged"] is False


@pytest.mark.parametrize(
    ("type", "fields", "reason"),
    [
        ("silence", {}, "needs either an end time"),
        ("silence", {"until": "tomorrow"}, "RFC 3339"),
        ("silence", {"until": "2001-01-01T00:00:00Z"}, "in the future"),
        ("silence", {"duration": "soon"}, "look like 90m"),
        ("silence", {"duration": "9" * 400}, "look like 90m"),
        ("silence", {"duration": "31d"}, "30 days at most"),
        ("note", {"text": " \n"}, "needs some text"),
        ("note", {"text": "a" * 4001}, "The limit is 4,000"),
        ("delete", {}, "type must be one of"),
    ],
)
def test_bad_input_is_explained(client, type, fields, reason):
    Recorder().show(buckets("red/logs"), 0)
    body, origin = urlencode({"type": type, **fields}), {"Origin": "http://localhost"}
    response = client.post(f"{PAGE}/{latest()}/actions", body, FORM, headers=origin)
    assert (response.status_code, reason in response.text) == (400, True)
    assert not IncidentAction.objects.exists()


def test_only_a_post_from_xpviz_itself_writes(desk, client):
    page, api = (f"{base}/{latest()}/actions" for base in (PAGE, API))
    form, json = ("type=acknowledge", FORM), ('{"type": "acknowledge"}', "application/json")
    for url, body, headers, status in (
        (page, form, {}, 403),
        (page, form, {"Origin": "http://localhost:3000"}, 403),
        (page, form, {"Origin": "null"}, 403),
        (page, form, {"Origin": "http://localhost", "Sec-Fetch-Site": "same-site"}, 403),
        (api, json, {"Origin": "https://other.example.org"}, 403),
        (api, (json[0], "text/plain"), {}, 415),
    ):
        assert client.post(url, *body, headers=headers).status_code == status
    assert {client.get(f"{url}?type=acknowledge").status_code for url in (page, api)} == {405}
    assert not IncidentAction.objects.exists()
    assert client.post(page, *form, headers={"Origin": "http://localhost"}).status_code == 303
    assert "Someone</strong> acknowledged it" in told(client)[0]


def test_a_password_in_a_note_is_not_stored(desk, client):
    act(client, "note", text="I tried postgres://app:hunter2secret@db.example.org/app\0")
    assert "hunter2secret" not in IncidentAction.objects.get().text


def test_an_undelivered_alert_is_shown_to_administrators_without_its_url(desk, receiver, user):
    admin = user("ada")

    def pages():
        return [*told(admin), *(admin.get(f"/c/test/{path}").text for path in ("", "problems"))]

    receiver.down.add("all")
    desk.at(610)
    assert all("JSON answered with status 503" in text for text in pages())
    QueuedMessage.objects.update(attempts=20)
    desk.at(GIVE_UP_SECONDS + 611)
    assert not QueuedMessage.objects.exists()
    for text in pages():
        assert "JSON answered with status 503" in text
        assert not any(part in text for part in ("hunter2", receiver.address))
    assert b'alert_deliveries_abandoned{cluster="test",route="ops"} 1' in exposition()
    assert not any("503" in text.replace(latest(), "") for text in told(user("rhea", RED))[1:])
    receiver.down.clear()
    desk.at(GIVE_UP_SECONDS + 620)
    assert "not been delivered" not in admin.get("/c/test/problems").text
    assert "never delivered to ops" in told(admin)[0]


def test_a_resolution_is_never_given_up(desk, receiver):
    desk.at(610)
    receiver.down.add("all")
    desk.at(620, buckets(*PLACES))
    desk.at(630, buckets())
    for later in (1000, 2000, 3000):
        QueuedMessage.objects.update(attempts=20)
        desk.at(GIVE_UP_SECONDS + later)
    receiver.down.clear()
    desk.at(GIVE_UP_SECONDS + 4000)
    assert receiver.types() == ["failure", "success"]


def test_a_replaced_clusters_alerts_are_closed(db, receiver):
    desk = Desk({"urls": receiver.url("all")}, threshold=0)
    desk.recorder = Recorder()
    desk.recorder.show(buckets(), 0, Identified("old"))
    desk.at(10, buckets("red/logs"))
    with pytest.raises(Restart):
        Recorder().show([], 20, Identified("new"))
    desk.recorder = Recorder()
    desk.at(30, [])
    desk.at(40)
    assert (receiver.types(), titles(receiver)[1]) == (["failure", "success"], "Closed")
    assert not Alert.objects.exists()
