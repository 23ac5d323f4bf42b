from html import unescape

import pytest
from django.utils.html import strip_tags

from tests.support.objects import managed, obj, xr
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.render import terminal
from xpviz.render.printout import Screen
from xpviz.render.why import why_lines
from xpviz.store import topics
from xpviz.store.models import Change, PastManifest
from xpviz.store.queries import trees

API, PAGE = "/api/v1/clusters/test", "/c/test"
ROOT, INSTANCE = "Database.example.org/shop/orders", "Instance.rds.aws.m.upbound.io/shop/orders-1"
WRITTEN = format_time(START - 60)


def writer(manager, **spec):
    fields = {"f:spec": {f"f:{key}": value for key, value in spec.items()}}
    return {"manager": manager, "operation": "Update", "time": WRITTEN, "fieldsV1": fields}


def database(wanted="small", observed="small", *, siblings=0, **spec):
    instance = managed(
        INSTANCE,
        for_provider={"engine": "pg", "size": wanted, "region": "eu"},
        spec=spec,
        status={"atProvider": {"engine": "pg", "size": observed} if observed else {"id": "a"}},
        metadata={"managedFields": [writer("kubectl-edit", forProvider={"f:size": {}})]},
    )
    others = [managed(f"{INSTANCE}-{number}") for number in range(siblings)]
    by_argo = {"managedFields": [writer("argocd-controller", gb={})]}
    return [xr(ROOT, instance, *others, spec={"gb": 20}, metadata=by_argo), instance, *others]


def resource(client, id=INSTANCE, at=None):
    return client.get(f"{API}/resources/{id}", {"at": format_time(START + at)} if at else {})


def drawer(client, tab, id=INSTANCE, at=None, **query):
    query |= {"node": id, "tab": tab} | ({"at": format_time(START + at)} if at else {})
    html = client.get(f"{PAGE}/tree/{ROOT}", query).content.decode()
    inside = html.partition('id="drawer-')[2].partition("</aside>")[0]
    return " ".join(unescape(strip_tags(inside.replace("<", " <"))).split())


def test_the_api_lists_fields_with_differences_first(client, recorder):
    recorder.show(database(observed="large"), 0)
    reply = resource(client).json()
    assert reply["fields"][0] == {
        "path": "spec.forProvider.size",
        "wanted": "small",
        "observed": "large",
        "differs": True,
        "state": "differs",
        "note": None,
        "manager": "kubectl-edit",
        "writer": "kubectl edit",
        "written": WRITTEN,
    }
    rest = [(f["state"], f["observed"], f["manager"]) for f in reply["fields"][1:]]
    assert rest == [("same", "pg", None), ("not-reported", None, None)]
    assert (reply["marks"], reply["differing"]) == (["differs"], ["spec.forProvider.size"])
    assert "managedFields" not in reply["manifest"]["metadata"]


def test_the_tab_shows_both_values_and_the_writer(client, recorder):
    recorder.show(database(observed="<b>large</b>"), 0)
    text = drawer(client, "fields")
    assert "Set by kubectl edit" in text
    assert text.index("size Wanted small Observed <b>large</b>") < text.index("engine pg")
    assert "Set by Argo CD" in drawer(client, "fields", ROOT)
    assert "managedFields" not in drawer(client, "yaml")


def test_the_tab_spaces_a_list_without_changing_its_strings(client, recorder):
    recorder.show(database([",", 'a",', "b"], None), 0)
    assert r'size [",", "a\",", "b"]' in drawer(client, "fields")


def test_the_tab_says_when_a_provider_reports_no_values(client, recorder):
    recorder.show(database(observed=None), 0)
    assert "reports none of the values" in drawer(client, "fields")
    assert "reports none" not in drawer(client, "fields", ROOT)


def test_many_fields_come_in_pages_and_a_long_value_shows_the_lines_that_differ(client, recorder):
    ranges = [f"10.0.{number}.0/24" for number in range(20)]
    objects = database(ranges, [*reversed(ranges), "0.0.0.0/0"])
    objects[1]["spec"]["forProvider"]["tags"] = {f"tag{number}": "a" for number in range(200)}
    recorder.show(objects, 0)
    html = client.get(f"{PAGE}/tree/{ROOT}?node={INSTANCE}&tab=fields").content.decode()
    assert (html.count("<mark>"), "<mark>  &quot;0.0.0.0/0&quot;</mark>" in html) == (1, True)
    assert "tag199" not in html
    assert "tag199" in drawer(client, "fields", fields=2)


@pytest.mark.parametrize(
    "url",
    [
        f"{PAGE}/ns/shop",
        f"{PAGE}/tree/{ROOT}",
        f"{PAGE}/tree/{ROOT}?view=table",
        *(f"{PAGE}/export/{to}/tree/{ROOT}" for to in ("svg", "dot", "mermaid", "markdown")),
    ],
)
def test_marks_are_drawn_and_a_node_that_differs_is_never_folded(client, recorder, url):
    policies = ["Observe", "Create", "Update"]
    recorder.show(database(observed="large", siblings=30, managementPolicies=policies), 0)
    text = client.get(url).content.decode()
    assert ("≠ differs" in text, "orphan-on-delete" in text) == (True, True)


def test_the_terminal_names_the_field(recorder):
    recorder.show(database(observed="large"), 0)
    tree = trees.containing("test", ResourceId.parse(ROOT)).tree
    for lines in (terminal.table(tree, wide=False), why_lines(tree, START, Screen())):
        assert "Differs from what is wanted in size." in list(lines)[-1].plain


def test_a_new_mark_updates_the_open_pages(recorder):
    recorder.show(database(), 0)
    touched = recorder.show(database(observed="large"), 10)
    assert {topics.tree(ResourceId.parse(ROOT)), topics.namespace("shop")} <= touched


def test_marks_that_an_older_version_did_not_store_are_no_change(db, client, monkeypatch):
    objects = database(observed="large", managementPolicies=["Observe", "Create"])
    with monkeypatch.context() as older:
        older.setattr("xpviz.core.graph.records.differences", lambda _: [])
        older.setattr("xpviz.core.graph.records.policy_marks", lambda *_: ())
        Recorder().show(objects, 0)
    Recorder().show(objects, 10)
    assert resource(client).json()["marks"] == ["differs", "orphan-on-delete"]
    assert not Change.objects.exists()


@pytest.fixture
def past(recorder):
    def config(region):
        return obj("ProviderConfig.aws.m.upbound.io/shop/default", spec={"region": region})

    recorder.show([*database(), config("eu")], 0)
    recorder.show([*database(observed="large"), config("eu")], 100)
    recorder.show([*database("huge", "huge"), config("us")], 200)


def test_a_past_moment_has_its_own_manifest_and_fields(client, past, recorder):
    assert "size Wanted small Observed large" in drawer(client, "fields", at=150)
    assert "huge" not in drawer(client, "yaml", at=150)
    config = resource(client, "ProviderConfig.aws.m.upbound.io/shop/default", 150).json()
    assert config["manifest"]["spec"] == {"region": "eu"}
    recorder.show([], 300)
    for at, size, marks in ((50, "small", []), (150, "large", ["differs"]), (250, "huge", [])):
        reply = resource(client, at=at).json()
        assert reply["manifest"]["status"]["atProvider"]["size"] == size
        assert (reply["marks"], reply["manifest_exact"]) == (marks, True)
    assert [resource(client, at=at).status_code for at in (-5, 300, None)] == [404] * 3


def test_a_manifest_that_was_not_kept_is_not_replaced_by_todays(client, past):
    PastManifest.objects.filter(began__gt=START).delete()
    assert resource(client, at=150).json()["manifest_exact"] is False
    assert "last version that xpviz kept before" in drawer(client, "yaml", at=150)
    PastManifest.objects.all().delete()
    reply = resource(client, at=150).json()
    assert (reply["manifest"], reply["fields"], reply["marks"]) == (None, [], ["differs"])
    for tab in ("yaml", "fields"):
        assert "has kept no manifest" in drawer(client, tab, at=150)
