"""Credentials in the forms that people write them in, and what must stay beside them."""

import random
import sys
from pathlib import Path

import orjson
import pytest
import yaml
from django.apps import apps

from tests.core.redaction.planting import plant, strings_of
from tests.support.objects import failing, managed
from tests.support.one_shot import read
from tests.support.paths import SHARED
from tests.support.recorder import Recorder
from xpviz.core.redaction import MASK, Redactor
from xpviz.features.alerts.messages import MessageWriter
from xpviz.features.snapshot.command import snapshot_documents
from xpviz.store import codec, models

FIXTURES = Path(__file__).parent / "fixtures"
PLANTED = list(plant(seed=0))
# Nothing says that these values are credentials, or they read as ordinary words.
MISSED = {
    "event: login",
    "fields: env sftp users",
    "fields: helm teleport",
    "text: cloud-init snap",
    "text: go a",
    "text: postfix",
    "text: tf format",
}

redact = Redactor(b"test").redact


def test_a_planted_credential_is_hidden_and_stays_so():
    leaked = set()
    for planted in PLANTED:
        once = list(map(redact, planted.objects))
        assert list(map(redact, once)) == once, planted.name
        if planted.leaks_into(strings_of(once)):
            leaked.add(planted.name)
    assert leaked == MISSED


@pytest.mark.django_db
def test_none_reaches_the_database_a_snapshot_or_an_alert():
    # A weak password shares its words with others, so here the whole value is searched for.
    hidden = [planted for planted in PLANTED if planted.name not in MISSED]
    objects = [manifest for planted in hidden for manifest in planted.objects]
    Recorder().show(objects, at=0)
    tables = apps.get_app_config("store").get_models()
    causes = [codec.decode_cause(row.cause) for row in models.ProblemOccurrence.objects.all()]
    alerts = [MessageWriter("test", "", 0).alert("", "", cause, [], 0) for cause in causes]
    snapshot = b"".join(snapshot_documents(read(objects))).decode()
    written = f"{[list(table.objects.values()) for table in tables]}{alerts}{snapshot}"
    assert len(alerts) > 20
    assert [p.name for p in hidden if any(value in written for value in p.values)] == []


def test_fields_are_judged_alike_when_a_template_writes_them():
    fields = [planted for planted in PLANTED if planted.name.startswith("fields")]
    leaked = [
        planted.name
        for planted in fields
        for flow in (False, None)
        for text in [yaml.safe_dump(planted.objects[0]["spec"], default_flow_style=flow, width=999)]
        if planted.leaks_into(redact({"template": text})["template"])
    ]
    assert len(leaked) < 0.03 * 2 * len(fields), leaked


@pytest.mark.parametrize(
    "text", (FIXTURES / "harmless.txt").read_text().splitlines()[1:], ids=lambda text: text[:40]
)
def test_errors_keep_their_ids_and_templates_their_code(text):
    assert redact({"message": text})["message"] == text


@pytest.mark.parametrize(
    "fields",
    yaml.safe_load((FIXTURES / "harmless.yaml").read_text()),
    ids=lambda fields: next(iter(fields)),
)
def test_ids_digests_and_settings_stay(fields):
    assert redact(fields) == fields


@pytest.mark.parametrize(
    "fields",
    [
        {"credentials": [{"filename": "aws-creds.ini", "source": "Secret"}]},
        {"keyMappings": [{"secretKey": "token", "responseJQ": ".body.token"}]},
        {"auth": [{"authScheme": "SECRETS", "iamAuth": "DISABLED"}]},
    ],
)
def test_settings_beside_a_credential_stay(fields):
    assert redact(fields) == fields


def test_the_detector_knows_a_token_that_no_word_goes_with():
    token = "0123456789abcdef" * 2 + "-us12"
    assert MASK.fullmatch(redact({"name": token})["name"])
    assert "detect_secrets" in sys.modules


def test_a_snapshot_of_an_earlier_version_is_redacted_again():
    error = "sent Authorization: token Vq7hL2mXw9Rt with <redacted:0123abcd>"
    fields = {"password": "<redacted:0123abcd>", "stripeKey": "Jx5rM9sQe2Lk"}
    old = managed("Queue.sqs.aws.m.upbound.io/a/q", failing(error), for_provider=fields)
    (manifest,) = map(orjson.loads, read([old]).cache.manifests.values())
    assert manifest["spec"]["forProvider"]["password"] == fields["password"]
    assert MASK.fullmatch(manifest["spec"]["forProvider"]["stripeKey"])
    assert "Vq7hL2mXw9Rt" not in str(manifest)


def test_redacting_twice_changes_nothing_in_damaged_texts():
    chance = random.Random(1)
    texts = [
        strings_of(planted.objects[-1].get("spec", planted.objects[-1])) for planted in PLANTED
    ]
    for _ in range(500):
        text = chance.choice("\n ").join(chance.sample(texts, 2))
        at = chance.randrange(len(text))
        once = redact({"message": text[:at] + chance.choice("\"' \n{}:=\\") + text[at + 1 :]})
        assert redact(once) == once


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is not here")
@pytest.mark.parametrize("sample", ["forms.yaml", "provider-fields.yaml"])
def test_the_shared_samples(sample):
    source = (SHARED / "faults/redaction" / sample).read_text()
    written = strings_of(list(map(redact, yaml.safe_load_all(source))))
    assert "CANARY" not in written
    assert "LEAK" not in written
    assert all(written.count(kept) == source.count(kept) for kept in ("PLAIN1", "PLAIN2", "PLAIN3"))
