"""An object that keeps failing adds a bounded amount, and every moment has its manifest."""

import random
import string
import zlib
from email.utils import formatdate

import pytest

from tests.support.objects import event, failing, id_of, managed, obj, xr
from tests.support.recorder import START, Recorder
from xpviz.core.building.forest import WIDE
from xpviz.core.objects import names
from xpviz.core.objects.fields import format_time
from xpviz.store import models, pruning, topics
from xpviz.store.database.redaction import redact_again
from xpviz.store.queries import resources, trees

pytestmark = pytest.mark.django_db

DB = "Instance.rds.aws.m.upbound.io/team-a/db"
HISTORY = (models.NodeVersion, models.Verdict, models.Change, models.Event, models.PastManifest)
WORDINGS = {
    "address": lambda n: f"dial tcp 52.94.{n}.{n * 7 % 250}:443: i/o timeout",
    "IPv6": lambda n: f"read tcp [2001:db8::{n:x}]:{40000 + n}->[2600:1f18::a]:443: reset",
    "countdown": lambda n: f"throttled, try again in {900 - n}s",
    "compact time": lambda n: f"signature expired: 20261229T11{n:02}00Z is too early",
    "HTTP date": lambda n: f"unavailable until {formatdate(START + n * 90_000, usegmt=True)}",
    "log time": lambda n: f"2026/12/29 11:{n:02}:00 failed at m=+{n}.01",
    "two errors": lambda n: ("connection refused", "context deadline exceeded")[n % 2],
    "letters": lambda n: f"pod {''.join(random.Random(n).choices(string.ascii_lowercase, k=5))} no",
}


def attempt(message, at):
    """A failed create, as a provider reports it: in a condition, annotations and an event."""
    stamp = format_time(START + at)
    notes = {names.CREATE_PENDING: stamp, names.CREATE_OUTCOMES[1]: stamp}
    db = managed(DB, failing(f"create failed: {message}"), metadata={"annotations": notes})
    return [db, event(db, message) | {"lastTimestamp": stamp}]


def rows():
    return sum(model.objects.count() for model in HISTORY)


@pytest.mark.parametrize("wording", WORDINGS.values(), ids=WORDINGS)
def test_retries_add_nothing_but_a_count(wording):
    recorder = Recorder()
    for n in range(10):
        recorder.show(attempt(wording(n), n * 60), n * 60)
    early = rows()
    for n in range(10, 30):
        recorder.show(objects := attempt(wording(n), n * 60), n * 60)
    assert rows() == early <= 36
    counted = models.Change.objects.get(summary="keeps failing in the same way")
    assert counted.count >= 24
    assert (counted.last, counted.data.message) == (
        START + 29 * 60,
        f"create failed: {wording(29)}",
    )
    assert wording(29) in trees.containing("test", id_of(objects[0])).tree.causes[0].evidence


@pytest.mark.parametrize("new", ["AccessDenied", "dial tcp 10.0.0.1:443: StatusCode: 403"])
def test_another_error_after_many_retries_is_recorded(new):
    recorder = Recorder()
    for n in range(10):
        recorder.show(attempt(f"dial tcp 10.0.0.{n}:443: StatusCode: 503", n), n)
    recorder.show(objects := attempt(new, 20), 20)
    recorder.show([managed(DB)], 30)
    id = id_of(objects[0])
    assert new in trees.containing("test", id, START + 25).tree.causes[0].evidence
    assert resources.manifest_at("test", id, START + 25) == (objects[0], True)
    assert not resources.manifest_at("test", id, START + 8).exact


def test_a_retry_rewrites_no_tree_that_only_refers_to_the_object():
    def cluster(message):
        vpc = managed("VPC.ec2.aws.m.upbound.io/team-a/main", failing(message))
        waiting = failing("cannot resolve references: referenced field was empty")
        settings = {"vpcIdRef": {"name": "main"}}
        subnets = [
            managed(f"Subnet.ec2.aws.m.upbound.io/team-a/s{n}", waiting, for_provider=settings)
            for n in range(WIDE + 1)
        ]
        return [vpc, *subnets]

    recorder = Recorder()
    recorder.show(objects := cluster("busy, request id: 3f1a9c2e-0001"), 0)
    vpc, subnet = (topics.tree(id_of(each)) for each in objects[:2])
    touched = recorder.show(cluster("busy, request id: 3f1a9c2e-0002"), 60)
    assert vpc in touched
    assert subnet not in touched
    assert subnet in recorder.show(cluster("AccessDenied"), 120)


def test_each_moment_has_its_own_manifest():
    def db(size, uid="first"):
        return managed(DB, for_provider={"size": size}, metadata={"uid": uid})

    recorder, steps = Recorder(), [[db(1)], [db(2)], [], [db(3, "second")], [db(4, "second")]]
    for position, objects in enumerate(steps):
        recorder.show(objects, position * 10)

    def sizes():
        found = (
            resources.manifest_at("test", id_of(db(0)), START + at) for at in range(-5, 50, 10)
        )
        return [past and past.manifest["spec"]["forProvider"]["size"] for past in found]

    assert sizes() == [None, 1, 2, None, 3, 4]
    pruning.prune(START + 15)
    assert sizes() == [None, None, 2, None, 3, 4]


def kept_text():
    return b"".join(zlib.decompress(row.compressed) for row in models.PastManifest.objects.all())


def test_a_credential_that_is_learnt_later_is_hidden_in_past_manifests():
    password, recorder = "Vq7xk2Lp9zRw4Tn8", Recorder()
    secret = obj("Secret/team-a/login", stringData={"password": password})
    for at, (message, more) in enumerate(((f"bad {password}", []), ("no", []), ("no", [secret]))):
        db = managed(DB, failing(message))
        if more:
            assert password.encode() in kept_text()
            db = managed(DB, failing(f"bad {password} again"))
            recorder.show([xr("App.example.org/team-a/shop", db), db], at - 0.5)
        recorder.show([xr("App.example.org/team-a/shop", db, *more), db, *more], at)
    assert password.encode() not in kept_text()


@pytest.mark.django_db(transaction=True)
def test_new_rules_redact_past_manifests_too():
    recorder = Recorder()
    for size in (1, 2):
        recorder.show([managed(DB, for_provider={"size": size})], size)
    leaked = kept_text().replace(b'"size":1', b'"password":"hunter2Zx9q"')
    models.PastManifest.objects.update(compressed=zlib.compress(leaked))
    redact_again(["test"])
    assert b'"password":"<redacted:' in kept_text()
