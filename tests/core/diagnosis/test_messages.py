"""Long errors: the part that matters, and the part that many trees share."""

import pytest

from tests.core.diagnosis.answers import diagnosed
from tests.core.diagnosis.incidents import load_all
from xpviz.core.diagnosis.excerpts import MAX_EXCERPT_LENGTH, excerpt
from xpviz.core.tree.causes import Category, Confidence

AWS = (
    "create failed: async create failed: failed to create the resource: [{{0 creating it ({name}): "
    "operation error EC2: Create, https response error StatusCode: 400, RequestID: {request}, "
    "api error {error}  []}}]"
)
TERRAFORM = """╷
│ Error: Unsupported argument
│
│   on main.tf line 12, in resource "aws_s3_bucket" "logs":
│   12:   versionning = true
│
│ An argument named "versionning" is not expected here.
╵"""


def cause_of(message, name="thing", namespace="team"):
    member = {"id": f"Thing.ec2.aws.m.upbound.io/{namespace}/{name}", "synced": message}
    return diagnosed({"tree": member}).causes[0]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (AWS.format(name="a", request="1-2", error="Busy: Try later"), "Busy: Try later"),
        ("create failed: [{0 Error creating: googleapi: Error 409: It exists  []}]", "It exists"),
        (
            'update failed: StatusCode=409 -- Original Error: Code="InUse" Message="It is busy."',
            "InUse: It is busy.",
        ),
        (
            'create failed: RESPONSE 400\n{\n"error": {\n"code": "BadSku",\n"message": "None."}}',
            "BadSku: None.",
        ),
        (
            "run: rpc error: code = Internal desc = a: rpc error: code = Unknown desc = boom",
            "boom",
        ),
        (
            f"observe failed: cannot plan:\n{TERRAFORM}",
            'Unsupported argument: An argument named "versionning" is not expected here.',
        ),
        ("observe failed: cannot get it: the widget is wedged", "the widget is wedged"),
        ("error StatusCode: 400, RequestID: 1-2, DBSubnetFault: No AZ", "DBSubnetFault: No AZ"),
        ("short", "short"),
    ],
)
def test_the_excerpt_is_the_error_without_its_wrapping(message, expected):
    assert excerpt(message) == expected


def test_an_error_in_the_middle_of_a_long_log_leads_and_the_whole_is_kept():
    chatter = "aws_instance.web: Still creating...\n" * 1000
    message = f"create failed: {chatter}{TERRAFORM}\n{chatter}"
    cause = cause_of(message)
    assert cause.excerpt.startswith("Unsupported argument")
    assert cause.evidence == message


def test_a_packed_error_leads_with_what_was_packed():
    cause = diagnosed(load_all()["terraform-packed-error"]).causes[0]
    assert cause.excerpt.startswith("Error acquiring the state lock")
    assert "H4sI" not in cause.evidence


@pytest.mark.parametrize(
    "unit", ["A", "Aa", " ", "a.", "a-", '"', "(", "cannot x: ", "rpc error: ", "│ on \n", "a[0]."]
)
def test_a_long_run_of_one_pattern_is_diagnosed(unit):
    """A pattern that backtracks would never finish these."""
    filler = unit * (2**18 // len(unit))
    assert len(excerpt(f"failed: Aa{filler}")) <= MAX_EXCERPT_LENGTH
    for start in ("create failed: Aa", "cannot resolve references: "):
        cause = cause_of(start + filler)
        assert cause.resource.name == "thing"
        assert len(cause.problem) <= MAX_EXCERPT_LENGTH


@pytest.mark.parametrize(
    "template",
    [
        AWS.replace("{error}", "InvalidVpcID.NotFound: The vpc ID 'vpc-{id}' does not exist"),
        "create failed: googleapi: Error 409: projects/{namespace}/topics/{name} already exists",
        "create failed: database {name} already exists in namespace {namespace}",
        "observe failed: dial tcp 10.0.{number}.7:5432: connect: connection refused",
        "create failed: distribution E{upper}QWRUHAPOM is busy, request id: {request}",
        "create failed: the name is taken by arn:aws:iam::{number}:role/{name}",
        'create failed: "{name}" ' + "and then something went wrong with {name} " * 12,
        "create failed: attempt {token} was cut short",
        # One of the two trees lives in a namespace called "access".
        "create failed: public access is not allowed",
    ],
)
def test_errors_that_differ_in_names_and_ids_are_one_problem(template):
    first = {"name": "orders", "namespace": "shop", "id": "0a1b", "number": 4, "upper": "2B"}
    second = {"name": "pay-eu-2", "namespace": "access", "id": "ffee", "number": 211, "upper": "1Z"}
    first["request"] = "7d1c2f0e-55aa-4c1b-9a70-0c3de1f2a9b4"
    second["request"] = "0b6f7a52-19c3-4e0d-8d55-3a1f6f0e77c1"
    first["token"], second["token"] = "xkqzpwvmt", "bTqLxZwRkVmd"
    one, other = (
        cause_of(template.format(**v), v["name"], v["namespace"]) for v in (first, second)
    )
    assert (one.category, one.problem) == (other.category, other.problem)


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("create failed: api error {}: No.", "VpcLimitExceeded", "InvalidVpc.Range"),
        ("create failed: unexpected status {}", "404", "500"),
        ("create failed: Quota '{}' exceeded", "NETWORKS", "SSD_TOTAL_GB"),
        ('create failed: {}.k8s.io "a" not found', "storageclass.storage", "lease.coordination"),
        ("create failed: not authorized to perform: {}", "s3:PutObject", "ec2:RunInstances"),
        ("create failed: Permission '{}' denied", "compute.disks.create", "iam.roles.get"),
        ("create failed: it is invalid: {}: Required value", "spec.size", "spec.region"),
        ('x is forbidden: User "u" cannot get resource "{}" in API group ""', "pods", "secrets"),
        ("create failed: the engine {} went away", "postgresql", "cockroachdb"),
        ("create failed: something is wrong with {}", "vpcIdRef", "dbSubnetId"),
        ("create failed: " + "a long preamble goes on " * 12 + "{}", "no disk", "no memory"),
    ],
)
def test_different_errors_are_different_problems(template, one, other):
    assert cause_of(template.format(one)).problem != cause_of(template.format(other)).problem


def test_an_xr_error_that_no_rule_knows_is_shown_with_less_confidence():
    xr = {"id": "App.example.org/n/a", "synced": "the moon is full", "children": []}
    (cause,) = diagnosed({"tree": xr}).causes
    assert (cause.resource.name, cause.evidence) == ("a", "the moon is full")
    assert cause.confidence is Confidence.MEDIUM


@pytest.mark.parametrize(
    ("fixture", "words"),
    [
        ("kyverno-blocks-deployment", "Kyverno policy disallow-latest-tag rejects"),
        ("object-denied-by-gatekeeper", "Gatekeeper constraint must-have-owner rejects"),
        ("admission-policy-forbids", "ValidatingAdmissionPolicy no-public-lb rejects"),
    ],
)
def test_the_policy_is_named(fixture, words):
    cause = diagnosed(load_all()[fixture]).causes[0]
    assert cause.category is Category.INVALID_RESOURCE
    assert cause.statement.startswith(words)
