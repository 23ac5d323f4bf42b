import asyncio

import pytest

from tests.features.integrations.objects import SHOP, TRACKED, application, report, result, shop
from tests.features.operations.builders import run
from tests.support.objects import managed
from tests.support.recorder import START
from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.redaction import Redactor
from xpviz.sources.demo.source import DemoSource
from xpviz.sources.one_shot import read_source
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.models.cluster import Coverage

BUCKET = "Bucket.s3.example.org/team-a/files"
MARKUP = "<img src=x>"


def cluster(sync="Synced", outcome="fail"):
    bucket = managed(BUCKET)
    said = result(outcome=outcome, message=MARKUP, rule=MARKUP)
    return [shop(bucket, tracking=TRACKED), bucket, application(sync=sync), report(bucket, said)]


@pytest.fixture
def api(client, recorder, configure):
    configure("""
argocd: {url: https://argo.example.org}
links: [{title: Portal, kind: "*", url: "https://portal.example.org/{kind}/{name}"}]
""")
    recorder.show(cluster(), 0)
    return lambda path: client.get(f"/api/v1/clusters/test/{path}").json()


def test_the_api_gives_deliveries_results_and_links(api):
    tree = api(f"trees/{SHOP}")
    [delivery] = tree["nodes"][0]["deliveries"]
    assert delivery["url"] == "https://argo.example.org/applications/argocd/shop"
    assert tree["external_links"] == [
        {"title": "Portal", "url": "https://portal.example.org/App/shop"}
    ]
    assert api("deliveries?q=argo synced")["items"] == [delivery | {"root": SHOP}]
    assert api("deliveries?namespace=team-b")["count"] == 0
    bucket = api(f"resources/{BUCKET}")
    assert bucket["external_links"][0]["url"] == "https://portal.example.org/Bucket/files"
    assert api("policy-results")["items"] == [bucket["policy_results"][0] | {"resource": BUCKET}]
    assert api("policy-results?offset=1") == {"count": 1, "items": []}
    states = {entry["kind"]: entry["state"] for entry in api("integrations")["items"]}
    assert states["Application.argoproj.io"] == "read"
    assert states["Report.openreports.io"] == "not-in-file"


def test_an_operations_tree_links_a_delivery_as_other_trees_do(api, recorder, configure):
    configure("argocd: {url: 'https://{cluster}.example.org'}")
    objects = cluster()
    recorder.show([*objects, run("resize", "succeeded", applied=objects[:1])], 10)
    _, applied = api("operations/Operation.ops.crossplane.io/resize")["tree"]["nodes"]
    assert applied["deliveries"][0]["url"] == "https://test.example.org/applications/argocd/shop"


def test_search_finds_by_policy_and_deliverer(api):
    assert [hit["id"] for hit in api("search?q=require-team")["items"]] == [BUCKET]
    assert SHOP in [hit["id"] for hit in api("search?q=argocd")["items"]]
    assert [tree["root"] for tree in api("trees?q=require-team")["items"]] == [SHOP]


@pytest.mark.usefixtures("api")
@pytest.mark.parametrize("view", ["graph", "table"])
def test_the_page_and_the_drawer_show_them_as_text(client, view):
    page = client.get(f"/c/test/tree/{SHOP}?node={BUCKET}&view={view}").content.decode()
    for shown in (
        'href="https://argo.example.org/applications/argocd/shop"',
        'href="https://portal.example.org/Bucket/files"',
        "1 policy result on 1 node",
        "⚑ 1 policy",
        "&lt;img src=x&gt;",
    ):
        assert shown in page
    assert MARKUP not in page


def test_a_change_updates_the_page_and_the_past_is_kept(api, recorder):
    followed = topics.tree(ResourceId.parse(SHOP))
    assert followed not in recorder.show(cluster(), 10)
    assert followed in recorder.show(cluster("OutOfSync"), 20)
    assert followed in recorder.show(cluster("OutOfSync", "pass"), 30)

    def state(at):
        root, bucket = api(f"trees/{SHOP}?at={format_time(START + at)}")["nodes"]
        return root["deliveries"][0]["status"], len(bucket["policy_results"])

    assert [state(at) for at in (5, 25, 30)] == [("Synced", 1), ("OutOfSync", 1), ("OutOfSync", 0)]


def test_an_applications_own_edits_stay_off_the_timeline(api, recorder):
    objects = cluster()
    objects[0]["spec"]["size"] = 2
    objects[2]["spec"] = {"project": "other"}
    recorder.show(objects, 10)
    assert [change["resource"] for change in api("timeline")["items"]] == [SHOP]


def test_the_demo_has_every_tool():
    demo = asyncio.run(read_source(DemoSource(Redactor(b"test")), Thresholds()))
    nodes = [node for tree in asyncio.run(demo.trees()) for node in tree.nodes]
    read = {found.by.kind for node in nodes for found in node.deliveries if found.read}
    assert read == {"Application", "Kustomization", "HelmRelease"}
    assert {node.id.kind for node in nodes if node.violations} == {"Deployment", "Bucket", "VPC"}


def test_the_api_says_that_reports_are_still_being_read(api):
    reading = Coverage("PolicyReport.wgpolicyk8s.io", "Policy reports", "reading", None, None)
    Cluster.objects.update(integrations=[reading])
    assert api("policy-results")["incomplete"] == "Still reading reports."
