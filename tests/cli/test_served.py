"""`--server` prints what a direct read prints, with history and with the viewer's rights."""

import json

import pytest
import yaml
from django.http import Http404

from tests.features.compositions import builders
from tests.sources.files.support import APP, QUEUE, documents, opened
from tests.store.viewers import viewer_of
from tests.support.objects import NOW, event, failing, managed, obj, ready, ref, unready, xr
from tests.support.recorder import START, Recorder
from xpviz.core.building.masking import scope_of
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.features.trees.targets import resolve
from xpviz.store.models import Cluster

OTHER = "App.example.org/b/blog"


def plane(conditions=None, size=1):
    queue = managed(QUEUE, conditions or failing("create failed: no"), for_provider={"size": size})
    queue["metadata"]["generation"] = size
    shop = xr(APP, queue, conditions=ready() if conditions else unready("Unready resources: q"))
    shop["spec"]["crossplane"] |= {
        "compositionRef": {"name": "app"},
        "compositionRevisionRef": {"name": "app-1"},
    }
    names = {"kind": "App", "plural": "apps", "shortNames": ["ap"]}
    definition = obj(
        "CompositeResourceDefinition.apiextensions.crossplane.io/apps.example.org",
        version="v2",
        spec={"group": "example.org", "names": names, "versions": [{"name": "v1"}]},
    )
    lost = xr("App.example.org/b/lost", refs=[ref(managed(f"{QUEUE}-gone"))])
    revisions = [
        builders.revision(
            f"app-{n}", n, {"compositeTypeRef": ref(shop) | {"name": ""}, "n": n}, of="app"
        )
        for n in (1, 2)
    ]
    return [shop, queue, event(queue, "no"), xr(OTHER), lost, definition, *revisions]


@pytest.fixture
def dump(db, tmp_path, monkeypatch):
    """A file, and a server that has read the same objects at the file's own time."""
    path = tmp_path / "dump.yaml"
    path.write_text(yaml.safe_dump_all(plane()))
    Recorder("file").show(plane(), opened(path).now - START)
    Cluster.objects.update(origin="file")
    return path


def test_each_command_prints_and_exits_as_a_direct_read_does(dump, served, command):
    for line in (
        *(f"why {APP}", "why shop -o wide", "why ap/blog", "why queue q -n a", "why apps/none"),
        *("trace", "trace -n b -o json", "trace apps -o wide", "trace app/shop", "trace apq"),
        *("revisions app", "revisions app -n b", "revisions apq"),
        *("diff app@1 app-2", "diff app@1 app@2 -o json", "diff app@1 app@9", "diff 1 2"),
    ):
        assert served(*line.split()) == command(*line.split(), "-f", dump), line
    for line in ("upgrade-check", "upgrade-check --allow-incomplete", "trace app/shop -o dot"):
        assert served(*line.split())[0] == command(*line.split(), "-f", dump)[0], line
    with_history = json.loads(served("why", APP, "-o", "json")[1])
    assert (
        with_history.items() > json.loads(command("why", APP, "-o", "json", "-f", dump)[1]).items()
    )


def test_a_snapshot_from_a_server_gives_the_same_trees(dump, served, tmp_path):
    (copy := tmp_path / "copy.yaml").write_text(served("snapshot")[1])
    assert documents(opened(copy)) == documents(opened(dump))
    assert APP.partition("/")[0] in (narrow := served("snapshot", "-n", "b")[1])
    assert "shop" not in narrow


def test_history_gives_the_change_the_past_and_the_timeline(served):
    recorder = Recorder()
    for at, state in enumerate((plane(ready()), plane(ready(), size=2), plane(size=2))):
        recorder.show(state, at * 30)
    status, out, _ = served("why", "shop")
    assert status == 1
    assert "Change   The trouble began 30 s after Queue q had its spec edited" in out
    then = format_time(START + 10)
    assert served("why", "shop", "--at", then)[:2] == (0, f"✓ {APP} is healthy\n")
    assert "failing" not in served("trace", "-n", "a", "--at", then)[1]
    assert "history begins at" in served("trace", "--at", format_time(START - 60))[2]
    assert "Queue/q (a) had its spec edited" in served("timeline", "--tree", "queue/q")[1]
    assert served("timeline", "--tree", "blog")[1].startswith("No change matches")
    assert "Add --offset 1 for more" in served("timeline", "--limit", "1")[1]
    [edit] = json.loads(served("timeline", "--type", "spec", "-o", "json")[1])["items"]
    assert edit["resource"] == QUEUE


def test_problems_are_the_apis_and_follow_the_namespace(dump, served, client):
    listed = client.get("/api/v1/clusters/file/problems", headers={"Host": "localhost"}).json()
    assert json.loads(served("problems", "-o", "json")[1]) == listed
    status, out, _ = served("problems", "--limit", "1")
    assert (status, "Left out: 1 problem" in out) == (0, True)
    assert f"xpviz why --server http://localhost {APP}" in served("problems", "-n", "a")[1]
    assert served("problems", "-n", "none")[1] == "No problems in what was read.\n"


def test_stale_data_is_said_and_never_passes_as_healthy(dump, served):
    Cluster.objects.update(trouble="cannot reach the API server")
    status, out, err = served("why", "blog")
    assert (status, out) == (2, f"? {OTHER} was healthy when last seen\n")
    assert "cannot reach the API server" in err
    assert served("why", "shop")[0] == 1
    assert "has no app/new, but file is stale" in served("why", "app/new")[2]
    for name in ("trace", "problems", "timeline", "snapshot", "upgrade-check"):
        assert "is stale" in served(name)[2]


def test_an_unreadable_kind_is_said_once(served):
    Recorder().show(plane(), 0, forbidden=["Queue"])
    for line in ("timeline", "timeline -o json", "problems", "get"):
        assert served(*line.split())[2].count(QUEUE.partition("/")[0]) == 1, line


def test_a_hidden_target_is_answered_like_one_that_does_not_exist(db):
    Recorder().show([*plane(), xr("App.example.org/b/shop")], NOW - START)
    cluster = Cluster.objects.get()

    def answer(target):
        try:
            return str(resolve(cluster, target))
        except Http404 as error:
            return str(error).replace(target, "")

    with viewer_of([scope_of(ResourceId.parse(APP))]):
        assert answer("shop") == answer("ap/shop") == APP
        for hidden in ("blog", "app/blog", OTHER):
            assert answer(hidden) == answer(hidden.replace("blog", "none"))
