"""Vendors' errors: their parts, what decides the category, and the facts in the advice."""

import random
from pathlib import Path

import pytest
import yaml

from tests.core.diagnosis.answers import diagnosed
from tests.core.diagnosis.incidents import NOW
from tests.support.mangling import seeds
from xpviz.core.diagnosis.errors import parse
from xpviz.core.diagnosis.excerpts import MAX_EXCERPT_LENGTH, excerpt
from xpviz.core.diagnosis.problems import BLANK, title_of
from xpviz.render import schemas

SAMPLES = yaml.safe_load(Path(__file__).with_name("errors.yaml").read_text(encoding="utf-8"))
THING = "Thing.ec2.aws.upbound.io"
FORMS = (
    "operation error EC2: Do, https response error StatusCode: 400, RequestID: 1, api error {}: {}",
    "{}: {}\n\tstatus code: 400, request id: 1",
    "<Error><Code>{}</Code><Message>{}</Message></Error>",
    'a.Client#Do: StatusCode=400 -- Original Error: Code="{}" Message="{}"',
    "unexpected status 400 (400 Bad Request) with error: {}: {}",
    'RESPONSE 400\nERROR CODE: {0}\n{{"error": {{"code": "{0}", "message": "{1}"}}}}',
    "rpc error: code = {} desc = {}",
    "googleapi: Error 400: {1}\nMore details:\nReason: {0}, Message: {1}",
)
CODES = {
    "credentials": ("AccessDenied", "ExpiredToken", "AuthorizationFailed", "Unauthenticated"),
    "throttled": ("ThrottlingException", "RequestLimitExceeded", "TooManyRequests"),
    "provider-error": ("InvalidArgument", "QuotaExceeded", "AlreadyExists", "OddFault", "NotFound"),
}
MISLEADING = (
    *("access denied", "rate limit exceeded", "quota exceeded", "is immutable", "403 Forbidden"),
    *("too many requests", "connection refused", "provider config", "kubeconfig", "not found"),
    *("status 429", "already exists", "unauthorized", "in use", "no matches for kind", "billing"),
)


def causes_of(*messages, kind=THING):
    children = [{"id": f"{kind}/part-{n}", "synced": text} for n, text in enumerate(messages)]
    return diagnosed({"tree": {"id": "XApp.example.org/app", "children": children}}).causes


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(name):
    sample = SAMPLES[name]
    (cause,) = causes_of(sample["message"], kind=sample.get("kind", THING))
    shown = schemas.Cause.of(cause, now=NOW).document()
    assert shown["category"] == sample.get("category", "provider-error")
    assert shown["confidence"] == sample.get("confidence", "high")
    assert {part: shown["error"][part] for part in sample.get("parts", ())} == sample.get(
        "parts", {}
    )
    said = f"{shown['summary']} {shown['next']}"
    assert [text for text in sample.get("says", ()) if text not in said] == []
    assert ("delet" in said) == (name == "upjet-replace")
    assert BLANK not in title_of(cause)[:-1]


@pytest.mark.parametrize("seed", seeds(4))
def test_a_code_decides_whatever_words_surround_it(seed):
    chance = random.Random(seed)
    for form in FORMS:
        for category, codes in CODES.items():
            before, within = (" ".join(chance.sample(MISLEADING, 3)) for _ in range(2))
            verb = chance.choice(("create", "observe", "update"))
            message = f"{verb} failed: {before}: {form.format(chance.choice(codes), within)}"
            (cause,) = causes_of(message)
            assert cause.category == category, message
            assert "delet" not in cause.next, message


def test_one_refusal_of_two_objects_is_one_cause():
    message = SAMPLES["kubernetes-struct"]["message"]
    (cause,) = causes_of(message, message, kind="Object.kubernetes.crossplane.io")
    assert cause.limit == "This tree has 1 more object with the same problem."


def test_every_field_of_a_long_list_is_in_the_excerpt():
    struct = "core.PodSpec{" + 'Name:"a", Ports:[]int{1}, ' * 150 + "}"
    entries = [
        f"spec.part{n}: Invalid value: {struct}: {'it is wrong and ' * 9}so" for n in range(3)
    ]
    short = excerpt(f'cannot apply: Job.batch "a" is invalid: [{", ".join(entries)}]')
    assert [n for n in range(3) if f"spec.part{n}: it is wrong" not in short] == []
    assert len(short) <= MAX_EXCERPT_LENGTH


def test_the_end_of_a_long_error_in_no_known_form_is_kept():
    assert excerpt(f"it went {'on and ' * 200}on: the disk is full").endswith("the disk is full")


@pytest.mark.parametrize(
    "unit",
    ["\\", 'Code="ab" Message="', "pq: ", "dial tcp ", "a: Invalid value: x{", ": AbCd: ", 'A "x '],
)
def test_a_megabyte_of_unfinished_forms_is_parsed(unit):
    """A pattern that backtracks would never finish these."""
    assert len(parse(unit * (2**20 // len(unit))).sentence) < 2**15


@pytest.mark.parametrize(
    "messages",
    [
        (
            "observe failed: reading it: api error InvalidClientTokenId: The token is invalid",
            "create failed: making it: api error AuthFailure: AWS could not validate the keys",
        ),
        (
            "create failed: api error InvalidParameterValue: DBName orders cannot be used",
            "create failed: api error InvalidParameterValue: DBName billing cannot be used",
        ),
    ],
)
def test_one_fault_on_two_resources_is_one_cause_with_a_real_title(messages):
    (cause,) = causes_of(*messages)
    assert cause.statement.endswith("part-0 and 1 more")
    assert {"part-0", "part-1"} <= {id.name for id in cause.affected}
    assert title_of(cause).endswith(messages[0].partition("api error ")[2])
