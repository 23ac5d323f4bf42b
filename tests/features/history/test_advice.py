"""The change that came just before leads the advice, wherever the advice is shown."""

import re

import pytest

from tests.features.alerts.conftest import receiver  # noqa: F401
from tests.features.alerts.desk import Desk
from tests.features.history.scenes import app, app_id, words, written
from tests.store.viewers import viewer_of
from tests.support.objects import condition, failing, obj
from tests.support.recorder import Recorder
from xpviz.core.objects.ids import ResourceId
from xpviz.features.history.advice import with_change
from xpviz.features.incidents.problems import with_incidents
from xpviz.store.queries import problems, trees

pytestmark = pytest.mark.django_db

EXTENSIONS, API = "apiextensions.crossplane.io", "/api/v1/clusters/test"
FATAL = failing('cannot compose resources: pipeline step "render" returned a fatal result: no')
TENANT = ("App.example.org/team-a/", "Queue.sqs.aws.m.upbound.io/team-a/")


def platform(version="v1", mode="Pipeline"):
    pipeline = {"pipeline": [{"step": "render", "functionRef": {"name": "go"}}], "mode": mode}
    function = obj(
        "Function.pkg.crossplane.io/go",
        conditions=[condition("Installed"), condition("Healthy")],
        spec={"package": f"example.org/go:{version}"},
    )
    return [
        written(function, "argocd-controller", package={}),
        written(obj(f"Composition.{EXTENSIONS}/app", spec=pipeline), "helm", mode={}),
        *(
            obj(f"CompositionRevision.{EXTENSIONS}/app-{n}", spec=pipeline | {"revision": n})
            for n in (1, 2)
        ),
    ]


def shown(client):
    """The advice on each page and in each reply that has it, from the change if there is one."""
    pages = [
        words(client.get(f"/c/test/tree/{app_id()}")).replace(" .", "."),
        words(client.get("/c/test/problems")),
        words(client.get("/problems")),
        client.get(f"/c/test/export/markdown/tree/{app_id()}").text,
    ]
    return [
        *(re.split(r"(?=The trouble began)|\bNext:? ", page, maxsplit=1)[1] for page in pages),
        client.get(f"{API}/trees/{app_id()}").json()["causes"][0]["next"],
        client.get(f"{API}/problems").json()["items"][0]["example"]["next"],
    ]


def read():
    """The same from the queries, to which a test can give a viewer."""
    root = ResourceId.parse(app_id())
    tree = with_change("test", root, trees.containing("test", root)).tree
    found = problems.detailed("test", problems.grouped("test"), 1)
    return [tree.causes[0].advice, with_incidents("test", found)[0].example.advice]


def test_an_upgrade_leads_and_the_composition_is_not_blamed(client, receiver):  # noqa: F811
    desk = Desk({"urls": receiver.url("all")})
    desk.at(0, [*platform(), *app()])
    desk.at(100, [*platform("v2"), *app()])
    desk.at(130, [*platform("v2"), *app(own=FATAL)])
    desk.at(800)
    for advice in (*shown(client), receiver.got()[0]["message"].partition("Change: ")[2]):
        lead = "The trouble began 30 s after Function go moved from v1 to v2, by Argo CD."
        assert advice.startswith(lead)
        assert "Correct" not in advice

    with viewer_of(TENANT):
        for advice in read():
            assert "Correct" in advice
            assert "v2" not in advice


def test_a_new_revision_is_told_with_the_editor_of_its_composition(client):
    recorder = Recorder()
    recorder.show([*platform(mode="Resources"), *app()], 0)
    recorder.show([*platform(), *app()], 100)
    recorder.show([*platform(), *app(revision="app-2", own=FATAL)], 101)
    for advice in shown(client):
        assert "moved from revision 1 to 2 of Composition app, edited by Helm." in advice
        assert "Correct" in advice


def test_a_rollback_is_called_one_by_those_who_may_see_the_composition(client):
    recorder, undone = Recorder(), platform()
    undone[2]["spec"]["revision"] = 3
    undone[2]["metadata"]["labels"] = {"crossplane.io/composition-name": "app"}
    recorder.show([*platform(), *app(revision="app-2")], 0)
    recorder.show([*undone, *app(own=FATAL)], 100)
    (incident,) = client.get(f"{API}/incidents").json()["items"]
    postmortem = client.get(f"{API}/incidents/{incident['id']}?format=markdown").text
    for text in (*shown(client), postmortem):
        assert "from revision 2 to 3 of Composition app (a rollback to revision 1)." in text
    with viewer_of(TENANT):
        assert "rollback" not in " ".join(read())


@pytest.mark.parametrize("whole_trees", [False, True])
def test_another_teams_tree_is_named_only_to_those_who_see_it(client, receiver, whole_trees):  # noqa: F811
    routes = {"urls": receiver.url("all")}, {"urls": receiver.url("a"), "namespaces": "team-a"}
    theirs = app("ledger", "team-b", gb=2)
    theirs[1]["metadata"]["annotations"]["crossplane.io/composition-resource-name"] = "shop-0"
    Desk(*routes, threshold=0).at(0, [*app(first=failing()), *theirs])
    for advice in (*shown(client), str(receiver.got("all"))):
        assert "works for App ledger in namespace team-b, which has gb: 2 (here 1)" in advice
    assert "Next: " in str(receiver.got("a"))
    assert "ledger" not in str(receiver.got("a"))
    with viewer_of(TENANT, whole_trees):
        for advice in read():
            assert advice
            assert "ledger" not in advice
