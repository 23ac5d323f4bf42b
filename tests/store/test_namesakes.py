"""Clusters that have the same name, and that share a database."""

import base64
import json

import pytest

from tests.support.apiserver import free_port
from tests.support.objects import managed, obj
from tests.support.recorder import START, Recorder
from tests.support.server import Server
from xpviz.core.objects.fields import format_time
from xpviz.sources.changes import Identified
from xpviz.sources.cluster.kubeconfig import endpoint_of
from xpviz.store import pruning
from xpviz.store.database.registration import register
from xpviz.store.models import Change, Cluster, NodeVersion, Verdict
from xpviz.watcher.identity import Restart

PLACE = ("address", "CA")


def kubeconfig(path, server, **authority):
    cluster = {"server": server, **{k.replace("_", "-"): v for k, v in authority.items()}}
    config = {
        "current-context": "test",
        "clusters": [{"name": "one", "cluster": cluster}],
        "users": [{"name": "one", "user": {"token": "any"}}],
        "contexts": [{"name": "test", "context": {"cluster": "one", "user": "one"}}],
    }
    path.write_text(json.dumps(config))
    return str(path)


def bucket(uid, version=1, created=0, name="logs"):
    stamp = {"creationTimestamp": format_time(START + created), "resourceVersion": str(version)}
    return managed(f"Bucket.example.org/a/{name}", metadata={"uid": uid, **stamp})


def composition(uid):
    return obj("Composition.apiextensions.crossplane.io/app", metadata={"uid": uid})


def watch(objects, at, uid="", endpoint=PLACE, created=None, **options):
    """Runs as the supervisor does. Returns when the history that has the name began."""
    for _ in range(2):
        register("test", "cluster", (), "", endpoint)
        try:
            Recorder().show(objects, at, Identified(uid, created, endpoint), **options)
        except Restart:
            continue
        return min(Verdict.objects.filter(cluster="test").values_list("began"))[0] - START
    raise AssertionError("it keeps restarting")


@pytest.mark.parametrize("uids", ["abcabc", "      ", "a c b ", " b abc"])
def test_each_keeps_its_own_history_whether_or_not_it_says_who_it_is(db, uids):
    began = [
        watch([composition(own), bucket(own)], at, uid.strip())
        for at, (own, uid) in enumerate(zip("abcabc", uids, strict=True))
    ]
    assert began == [0, 1, 2, 0, 1, 2]
    assert not Change.objects.exists()
    assert (Cluster.objects.count(), Cluster.with_former.count()) == (1, 3)


@pytest.mark.parametrize("uid", ["a", ""])
@pytest.mark.parametrize("endpoint", [("moved", "CA"), ("address", "new"), ("moved", "new")])
def test_a_new_address_and_a_new_ca_can_be_the_same_cluster(db, endpoint, uid):
    watch([bucket("a")], 0, uid)
    assert watch([bucket("a")], 1, uid, endpoint) == 0
    assert [row.replaced for row in Cluster.with_former.all()] == [None]


@pytest.mark.parametrize(
    ("objects", "options", "is_same"),
    [
        ([bucket("new", version=9, created=50)], {}, True),
        ([bucket("new", version=9, created=50, name="other")], {}, True),
        ([bucket("new", version=5, created=50)], {}, False),
        ([bucket("new", version=9, created=0)], {}, False),
        ([bucket("new", version=9, created=50)], {"endpoint": ("address", "new")}, False),
        ([bucket("new", version=9, created=50)], {"uid": "b", "created": START + 40}, False),
        ([managed("Queue.example.org/a/jobs")], {}, False),
    ],
)
def test_when_no_object_is_left_and_no_identity_is_stored(db, objects, options, is_same):
    watch([bucket("old", version=5)], 10)
    assert watch(objects, 100, **options) == (10 if is_same else 100)


def test_a_cluster_that_says_who_it_is_may_lose_every_object(db):
    watch([composition("old"), bucket("old")], 0, "a")
    assert watch([composition("new"), bucket("new")], 1, "a") == 0


def test_a_cluster_that_shows_nothing_is_checked_again_when_it_does(db):
    watch([composition("a"), bucket("a")], 0)
    recorder, objects = Recorder(), [composition("b"), bucket("b")]
    recorder.show(objects, 1, Identified(""), forbidden=("Bucket", "Composition"))
    with pytest.raises(Restart):
        recorder.show(objects, 2)
    assert watch(objects, 3) == 3


def test_the_other_history_is_hidden_and_expires(db, client):
    watch([bucket("a")], 0, "a")
    watch([bucket("b")], 100, "b")
    former = Cluster.with_former.exclude(former_name="").get().name

    def get(path):
        return client.get(path, headers={"Host": "localhost"})

    (listed,) = get("/api/v1/clusters").json()["items"]
    assert (listed["name"], bool(listed["replaced"])) == ("test", True)
    assert get(f"/api/v1/clusters/{former}/trees").status_code == 404
    assert "became another cluster" in get("/c/test/").text
    pruning.prune(START - 1)
    assert Cluster.with_former.count() == 2
    pruning.prune(START + 1)
    assert Cluster.with_former.count() == 1
    assert set(NodeVersion.objects.values_list("cluster", flat=True)) == {"test"}


def test_a_ca_is_the_same_in_a_file_and_inline(tmp_path):
    (tmp_path / "ca.crt").write_text("one\nCA\n")
    inline = {"certificate_authority_data": base64.b64encode(b"one\r\nCA").decode()}
    endpoints = [
        endpoint_of(kubeconfig(tmp_path / "config", "https://127.0.0.1:1", **authority), "test")
        for authority in ({"certificate_authority": "ca.crt"}, inline, {})
    ]
    assert endpoints[0] == endpoints[1] != endpoints[2] == ()


def test_one_that_does_not_answer_is_told_by_its_address_and_ca(tmp_path):
    logs = []
    for name in ("first", "second"):
        (tmp_path / name).write_text(name)
        server = f"https://127.0.0.1:{free_port()}"
        config = kubeconfig(tmp_path / "config", server, certificate_authority=name)
        with Server("--kubeconfig", config, "--data-dir", tmp_path / "data", ready=False) as run:
            logs.append(run.log)
    assert ["a different cluster from last time" in log for log in logs] == [False, True]
