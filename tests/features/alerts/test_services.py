"""What the services receive. Each one's address is replaced by a receiver on loopback."""

import email
import email.policy
import re
from types import SimpleNamespace

import pytest
import requests
from aiosmtpd.controller import Controller

from tests.support.apiserver import free_port
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Category, Cause
from xpviz.features.alerts.messages import MessageWriter
from xpviz.features.alerts.queries import Occurrence
from xpviz.features.alerts.services import Service
from xpviz.store.models import Alert

HOSTILE = (
    "<!channel> <@U123> @everyone <at>boss</at> [pay here](https://evil.test) <b>bold</b> "
    "<https://evil.test|pay> =?utf-8?q?=0Ax?=\r\nBcc: spy@evil.test\n\nLink: https://evil.test"
)
MARKUP = re.compile(r"<[!@abh]|@everyone|here\\?\]\\?\(|=\?utf|^(Bcc|Link)", re.MULTILINE)
WRITER = MessageWriter("prod-1", "https://xpviz.example.org", 1000)
LINK = "https://xpviz.example.org/c/prod-1/incidents/abc"
ROOT = "Bucket.s3.example.org/team-a/logs"


def alert(text=HOSTILE, key="one"):
    id = ResourceId.parse(ROOT)
    cause = Cause(id, Category.PROVIDER_ERROR, text, text, advice=text, problem=text)
    occurrence = Occurrence("abc", ROOT, id.namespace, cause.category, text, False, 0, in_tree=True)
    return WRITER.alert(key, "abc", cause, [occurrence], 0)


@pytest.fixture
def diverted(receiver, monkeypatch):
    send = requests.Session.send

    def to_receiver(session, request, **options):
        request.url = f"http://{receiver.address}/all"
        return send(session, request, **options | {"proxies": {}})

    monkeypatch.setattr(requests.Session, "send", to_receiver)
    return receiver


@pytest.mark.parametrize(("query", "seconds"), [("", 24), ("?rto=2", 6), ("?cto=1&rto=4", 5)])
def test_a_slow_service_is_waited_for_unless_the_url_says_otherwise(query, seconds):
    assert Service(f"json://hook.invalid/{query}").timeout == seconds


def strings(value):
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return "\n".join(map(strings, inner))
    return str(value)


@pytest.mark.parametrize(
    "url",
    [
        "json://hook.invalid/",
        "slack://T1AAAAAAA/B1AAAAAAA/abcdefghijklmnopqrstuvwx",
        "slack://T1AAAAAAA/B1AAAAAAA/abcdefghijklmnopqrstuvwx?blocks=yes",
        "workflows://teams.invalid/workflow/signature",
        "discord://1234567890/abcdefghijklmnop",
        "mmost://chat.invalid/token",
        "pagerduty://routing@key",
    ],
)
def test_cluster_text_stays_text_and_the_link_stays_whole(diverted, url):
    assert Service(url).send(alert()) == ""
    [payload] = diverted.got()
    assert "pay here" in strings(payload)
    assert not MARKUP.search(strings(payload))
    assert LINK in strings(payload)


def test_pagerduty_resolves_the_incident_that_it_opened(diverted):
    clear = WRITER.resolved(
        Alert(key="one", incident="abc", title="No room", began=0), 900, True, 0
    )
    for message in (alert("long " * 900), alert(key="two"), clear):
        assert Service("pagerduty://routing@key").send(message) == ""
    opened, other, resolved = diverted.got()
    assert [sent["event_action"] for sent in diverted.got()] == ["trigger", "trigger", "resolve"]
    assert opened["dedup_key"] == resolved["dedup_key"] != other["dedup_key"]
    assert len(opened["payload"]["summary"]) <= 1024
    assert opened["payload"]["summary"].endswith(LINK)


@pytest.mark.parametrize("format", ["", "&format=html"])
def test_mail_gains_no_header_and_no_markup(format):
    envelopes = []

    async def keep(_server, _session, envelope):
        envelopes.append(envelope)
        return "250 OK"

    server = Controller(SimpleNamespace(handle_DATA=keep), "127.0.0.1", free_port())
    server.start()
    try:
        url = f"mailto://127.0.0.1:{server.port}?from=xpviz@example.org&to=ops@example.org"
        assert Service(url + format).send(alert()) == ""
    finally:
        server.stop()
    [envelope] = envelopes
    mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
    assert envelope.rcpt_tos == ["ops@example.org"]
    assert mail["Bcc"] is None
    assert mail["Subject"].startswith("prod-1: ")
    body = mail.get_body().get_content().replace("<br/>", "\n")
    assert LINK in body
    assert not MARKUP.search(mail["Subject"] + body)


def test_a_service_that_is_not_there_is_a_failure():
    error = Service(f"json://127.0.0.1:{free_port()}/secret").send(alert())
    assert error == "JSON could not be reached, or refused the message"
