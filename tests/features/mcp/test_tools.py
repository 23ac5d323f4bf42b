import json
import re

import pytest

from tests.support import compositions
from tests.support.objects import condition, failing, managed, obj, unready, xr
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import format_time
from xpviz.features.mcp.answers import MAX_ANSWER_BYTES
from xpviz.features.mcp.calls import call
from xpviz.features.mcp.tools import TOOLS
from xpviz.features.mcp.views import ServedClusters
from xpviz.store.models import Cluster

pytestmark = pytest.mark.django_db

SHOP, BUCKET = "App.example.org/team-a/shop", "Bucket.s3.example.org/team-a"


def ask(tool, failed=False, **arguments):
    answer = call(TOOLS[tool], arguments, ServedClusters(""))
    assert answer.failed is failed, answer.text()
    assert len(json.dumps(answer.text())) < (3800 if tool == "why" else MAX_ANSWER_BYTES)
    return answer.text()


def pages(tool, **arguments):
    offset = 0
    while True:
        yield (text := ask(tool, offset=offset, **arguments))
        if not (more := re.search(r"Ask again with offset=(\d+)", text)):
            return
        offset = int(more[1])


def shop(*children, id=SHOP):
    return [xr(id, *children, conditions=unready()), *children]


def broken_shop():
    return shop(managed(f"{BUCKET}/files", failing("create failed: BucketAlreadyExists: taken")))


def test_why_names_the_cause_for_each_form_of_a_target():
    Recorder().show(broken_shop(), 0)
    for target in (SHOP, "shop", "apps/shop", "App shop", "app/team-a/shop"):
        text = ask("why", target=target, at=None)
        assert f"{SHOP} is failing" in text
        assert f"object: {BUCKET}/files\n  evidence: create failed: BucketAlreadyExists" in text
    assert "BucketAlreadyExists" in ask("problems")


def test_why_explains_a_package_although_it_is_in_no_tree(client):
    conditions = [condition("Installed"), condition("Healthy", False, "Unhealthy", "no such image")]
    id = "Provider.pkg.crossplane.io/provider-s3"
    Recorder().show([obj(id, conditions=conditions, spec={"package": "example.org/s3:v1"})], 0)
    assert re.search(r"(?s)package-unhealthy.*no such image", ask("why", target=id))
    (cause,) = client.get(f"/api/v1/clusters/test/trees/{id}").json()["causes"]
    assert cause["category"] == "package-unhealthy"


def test_a_wrong_or_ambiguous_target_gets_candidates():
    other = SHOP.replace("team-a", "team-b")
    Recorder().show([*broken_shop(), *shop(id=other)], 0)
    for tool in ("why", "tree", "resource", "timeline", "delete_preview"):
        for target in ("shop", "app/shopp", "ap/shop"):
            text = ask(tool, failed=True, target=target)
            assert {f"| {SHOP}", f"| {other}"} <= set(text.replace("|   ", "| ").splitlines())


def test_wrong_arguments_are_named():
    text = ask("why", failed=True, name="shop", offset=-1)
    assert all(f"| {name}: " in text for name in ("target", "name", "offset"))
    Recorder().show(broken_shop(), 0)
    assert "RFC 3339" in ask("why", failed=True, target="shop", at="yesterday")
    assert "NUL" in ask("why", failed=True, target="a\0b")
    assert "manifests" in ask("impact", failed=True, manifests="a: [")


def test_why_stays_small_when_every_node_fails_at_length_and_pages_through_all():
    children = [
        managed(f"{BUCKET}/{n}{'x' * 240}", failing(f"Code{'ABCDEFGHI'[n]}: {'ошибка ' * 300}"))
        for n in range(9)
    ]
    Recorder().show(shop(*children), 0)
    named = re.findall(rf"object: {BUCKET}/(\d)", "".join(pages("why", target="shop")))
    assert sorted(named) == list("012345678")


def test_a_large_tree_is_cut_with_the_failing_node_first():
    children = [managed(f"{BUCKET}/b{n}", failing() if n == 199 else None) for n in range(200)]
    Recorder().show(shop(*children), 0)

    listed = [re.findall(r"(?m)^- \w+ (\S+)", text) for text in pages("tree", target="shop")]

    assert listed[0][0] == f"{BUCKET}/b199"
    assert len(listed) > 1
    assert len({id for page in listed for id in page}) == sum(map(len, listed)) > 200
    assert re.search(r"Left out: \d+ objects", ask("delete_preview", target="shop"))


def test_a_large_manifest_is_cut_and_any_part_can_be_asked_for():
    fields = {"policy": "allow all " * 2000, "tags": {"example.org/team": "blue"}, "zones": ["a"]}
    Recorder().show([managed(f"{BUCKET}/files", for_provider=fields)], 0)

    assert "Left out" in ask("resource", target="files")
    whole = "".join(pages("resource", target="files", path="spec.forProvider.policy"))
    assert "".join(re.findall(r"(?m)^\|\\? (.*)", whole)).count("allow all") == 2000
    for path in ("tags[example.org/team]", "tags.example.org/team"):
        assert ": blue" in ask("resource", target="files", path=f"spec.forProvider.{path}")
    wrong = ask("resource", failed=True, target="files", path="spec.forProvider.zone[0]")
    assert "It has policy, tags and zones" in wrong


def test_many_revisions_are_cut_with_the_failing_one_first_and_compared_by_number():
    steps = [compositions.go(f"size: {n}\n") for n in range(161)]
    revisions = [compositions.revision(steps[n], number=n) for n in range(1, 161)]
    bucket = managed("Bucket.s3.example.org/shop/media-1", failing())
    Recorder().show([*revisions, bucket, compositions.using(revisions[6], {"b": bucket})], 0)

    text = ask("revisions", composition="stores")

    assert re.findall(r"(?m)^- (\d+) stores", text)[:3] == ["7", "160", "159"]
    assert re.search(r"Left out: \d+ revisions", text)
    assert "| stores" in ask("revisions", failed=True, composition="storres")
    diff = ask("diff", composition="stores", old=7, new="stores@9")
    assert "| - size: 7\n| + size: 9" in diff
    assert "(revision 159) to stores-160" in ask("diff", composition="stores")
    assert "no revision 500" in ask("diff", failed=True, composition="stores", old="500")
    assert "no revision other@7" in ask("diff", failed=True, composition="stores", old="other@7")


def test_a_diff_tells_of_a_step_that_only_moved():
    first, second = (compositions.go("size: 1\n", name=name) for name in ("first", "second"))
    old, new = compositions.revision(first, second), compositions.revision(second, first, number=2)
    Recorder().show([old, new], 0)
    assert "moved from position" in ask("diff", composition="stores")


def test_impact_lists_what_is_destroyed_first():
    used = compositions.revision(compositions.step("pt", resources=[compositions.entry("b")]))
    live = obj("Composition.apiextensions.crossplane.io/stores", spec=dict(used["spec"]))
    bucket = managed("Bucket.s3.example.org/shop/media-1")
    Recorder().show([live, used, bucket, compositions.using(used, {"b": bucket})], 0)
    live["spec"]["pipeline"] = [compositions.step("pt", resources=[compositions.entry("c")])]

    text = ask("impact", manifests=json.dumps(live))

    assert re.findall(r"(?m)^- (\S+): ([\w ]+)", text)[0][0] == "Bucket.s3.example.org/shop/media-1"
    assert "Caution: something would or may be destroyed" in text


def test_the_past_and_the_history_of_a_deleted_object_can_be_asked_for():
    recorder = Recorder()
    recorder.show(broken_shop(), 0)
    recorder.show([xr(SHOP, conditions=[condition("Synced"), condition("Ready")])], 60)

    assert "is healthy" in ask("why", target="shop")
    assert "is failing" in ask("why", target="shop", at=format_time(START + 1))
    assert f"{BUCKET}/files\n  left the tree" in ask("timeline", target=f"{BUCKET}/files")
    assert f"{BUCKET}/files\n  left the tree" in ask("timeline", target="bucket/files")
    assert "Found no changes" in ask("timeline", target="shop", type="drift")


def test_the_timeline_lists_the_periods_that_were_not_watched():
    Recorder().show(shop(), 0)
    Recorder().show(shop(), 600)
    gap = f"- from {format_time(START)} to {format_time(START + 600)}"
    assert gap in ask("timeline")
    assert gap in ask("timeline", type="spec")
    assert gap not in ask("timeline", since=format_time(START + 601))


def test_query_finds_and_counts_by_field_and_points_at_a_mistake():
    regions = ("us-east-1", "us-east-1", "eu-west-1")
    buckets = [managed(f"{BUCKET}/b{n}", for_provider={"region": r}) for n, r in enumerate(regions)]
    Recorder().show(shop(*buckets), 0)

    found = ask("query", q="kind:Bucket region=eu-*")

    assert f"1 resource:\n- healthy {BUCKET}/b2 (root: {SHOP})\n  fields: region=eu-west-1" in found
    assert "- 2: us-east-1\n- 1: eu-west-1" in ask("query", q="kind:Bucket", count_by="region")
    assert "^" in ask("query", failed=True, q="kind:Bucket is:pawsed")


def test_stale_or_unreadable_data_is_said_in_answers_and_errors():
    Recorder().show([*broken_shop(), managed("Queue.example.org/jobs")], 0, forbidden=["Queue"])
    Cluster.objects.update(trouble="connection refused")
    for text in (ask("problems"), ask("why", target="shop"), ask("why", True, target="jobs")):
        assert re.search(r"(?s)gap: test is stale.*connection refused.*Queue.example.org", text)
    assert "Caution: this answer may be out of date" in ask("timeline")


def test_problems_and_query_cover_all_clusters_and_the_other_tools_need_one():
    for name in ("east", "west"):
        Recorder(name).show(broken_shop(), 0)
    Cluster.objects.filter(name="west").update(trouble="connection refused")

    assert f"{SHOP} (cluster east), {SHOP} (cluster west)" in ask("problems")
    assert "west (stale)" in ask("problems")
    assert "cluster: west" in ask("query", q="kind:Bucket")
    assert "gap" not in ask("problems", cluster="east")
    assert "one of: east and west" in ask("why", failed=True, target="shop")
    assert "is failing" in ask("why", target="shop", cluster="east")


def test_a_cluster_that_was_never_watched_is_not_passed_over(settings):
    settings.SERVED_CLUSTERS = ["test", "new"]
    Recorder().show(shop(), 0)
    assert "new (stale)" in ask("problems")
