import json

import pytest

from tests.features.operations.builders import (
    FATAL,
    bucket,
    condition,
    cron,
    manifest,
    run,
    warning,
    watch,
)
from tests.support.recorder import START
from tests.support.server import Server
from xpviz.core.objects.fields import format_time
from xpviz.store import models, topics
from xpviz.store.pruning import prune

NIGHTLY = "CronOperation.ops.crossplane.io/nightly"
RUN = "Operation.ops.crossplane.io/"
LOGS = "Bucket.s3.aws.m.upbound.io/team-a/logs"
MARKUP = "<img src=x onerror=alert(1)>"


def test_the_tree_runs_from_parent_to_runs_to_resources(recorder, api, page):
    unseen = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c", "namespace": "a"}}
    runs = [run(f"n-{n}", "succeeded", cron(), n, [bucket(), unseen]) for n in (1, 2)]
    recorder.show([cron(), bucket(), *runs], 10)
    found = api(f"operations/{NIGHTLY}")
    assert {(e["from"], e["type"], e["to"]) for e in found["tree"]["edges"]} == {
        *((NIGHTLY, "starts", f"{RUN}n-{n}") for n in (1, 2)),
        *((f"{RUN}n-{n}", "applies", id) for n in (1, 2) for id in (LOGS, "ConfigMap/a/c")),
    }
    healths = {node["id"]: node["health"] for node in found["tree"]["nodes"]}
    assert (healths[LOGS], healths["ConfigMap/a/c"]) == ("healthy", "unknown")
    assert [tree["root"] for tree in api("trees")["items"]] == [LOGS]
    shown = page(f"operations/{NIGHTLY}")
    assert f'data-id="{LOGS}"' in shown
    assert "At 02:00 every day (UTC)" in shown
    assert "found: 3" in shown
    assert "hunter2" not in shown + json.dumps(found)
    assert "its health is not known" in page(f"operations/{NIGHTLY}?node=ConfigMap/a/c")


def test_the_cause_outlives_synced(recorder, api, page):
    assert topics.OPERATIONS in recorder.show([cron(), run("n-1", "retrying", cron())], 5)
    found = api(f"operations/{NIGHTLY}")["run"]
    assert (found["summary"], found["failures"], found["cause_source"]) == (
        "Retrying",
        2,
        "condition",
    )
    recorder.show([cron(), run("n-1", "failed", cron()), run("n-2", "running", cron(), 35)], 40)
    found = api(f"operations/{NIGHTLY}")
    assert found["summary"] == "Last run failed"
    assert (found["run"]["cause"], found["run"]["cause_source"]) == (FATAL, "remembered")
    assert [step["state"] for step in found["run"]["steps"]] == ["Done", "Failed", "Not reached"]
    assert "n-1 failed at step rotate" in page(f"operations/{NIGHTLY}")


def test_a_run_first_seen_failed_has_its_cause_from_events_or_says_it_has_none(recorder, api, page):
    told, silent = run("told", "failed"), run("silent", "failed")
    events = [warning(told, MARKUP), warning(told, "only a remark", "RunPipelineStep", 25)]
    recorder.show([told, silent, *events], 40)
    assert api(f"operations/{RUN}told")["run"]["cause"] == MARKUP
    assert "&lt;img src=x" in page(f"operations/{RUN}told")
    assert MARKUP not in page(f"operations/{RUN}told") + page("operations")
    assert "only in events, which xpviz has not seen" in page(f"operations/{RUN}silent")


def test_failures_that_are_not_a_step_giving_up(recorder, api):
    refused, unparsed = run("refused", "failed"), run("unparsed", "failed")
    message = 'cannot unmarshal input for operation pipeline step "list"'
    unparsed["status"] = {"conditions": [condition("Succeeded", False, "PipelineError", message)]}
    event = warning(refused, "cannot apply desired resource: forbidden", "InvalidResource")
    recorder.show([refused, unparsed, event], 40)
    found = api(f"operations/{RUN}refused")
    assert {step["state"] for step in found["run"]["steps"]} == {"Done"}
    assert found["tree"]["causes"][0]["category"] == "invalid-resource"
    found = api(f"operations/{RUN}unparsed")["run"]
    assert (found["cause"], found["failed_step"]) == (message, "list")


def test_pruned_runs_stay_until_retention_ends(recorder, api, page):
    runs = [run(f"n-{n}", "succeeded", cron(), n, [bucket()]) for n in range(8)]
    recorder.show([cron(), bucket(), *runs], 10)
    recorder.show([cron(), bucket(), runs[-1]], 20)
    listed = api(f"runs?parent={NIGHTLY}&limit=2")
    assert (listed["count"], [bool(r["pruned"]) for r in listed["items"]]) == (8, [False, True])
    assert "This is its last state" in page(f"operations/{RUN}n-0")
    drawer = page(f"tree/{LOGS}?node={LOGS}")
    assert f"operations/{RUN}n-7" in drawer
    assert "3 earlier runs" in drawer
    assert "n-0" in page(f"operations/applying/{LOGS}")
    prune(START + 30)
    assert [r["id"] for r in api(f"runs?applied={LOGS}")["items"]] == [f"{RUN}n-7"]
    assert models.Applied.objects.count() == 1


def test_a_run_is_kept_apart_from_a_later_one_of_its_name(recorder, api, page):
    first = run("once", "failed", applied=[bucket()])
    recorder.show([first, warning(first, FATAL)], 35)
    again = run("once", "failed")
    again["metadata"]["uid"] = "another"
    recorder.show([again], 40)
    assert api(f"operations/{RUN}once")["run"]["cause"] is None
    [kept] = api(f"runs?applied={LOGS}")["items"]
    assert (kept["id"], kept["uid"], kept["replaced"]) == (f"{RUN}once", "uid-once", True)
    assert api(f"operations/{RUN}once?uid=uid-once")["run"] == kept
    assert [item["replaced_uid"] for item in api("operations")["items"]] == [None, "uid-once"]
    for listing in ("operations", f"operations/applying/{LOGS}"):
        assert f'href="/c/test/operations/{RUN}once?uid=uid-once"' in page(listing)
    assert (kept["cause"], bool(kept["pruned"])) == (FATAL, True)
    assert "connection refused" in page(f"operations/{RUN}once?uid=uid-once")
    assert [problem["resources"] for problem in api("problems")["items"]] == [[f"{RUN}once"]]
    prune(START + 50)
    assert api("runs")["count"] == 1
    assert not models.Applied.objects.exists()


@pytest.mark.parametrize("make", [cron, watch])
@pytest.mark.parametrize("left", ["deleted", "orphaned", "labelled"])
def test_a_new_parent_has_none_of_its_namesakes_runs(recorder, api, page, make, left):
    old, new = make("job"), make("job")
    id = f"{old['kind']}.ops.crossplane.io/job"
    # With an owner reference, not even equal times can join them.
    created = format_time(START + (20 if left == "labelled" else 0))
    new["metadata"] |= {"uid": "another", "creationTimestamp": created}
    new["spec"]["operationTemplate"] = {"spec": {"pipeline": [{"step": "fresh-step"}]}}
    failed, orphan = run("job-1", "failed", old), run("job-1", "failed", old)
    if left != "labelled":
        owner = {"apiVersion": old["apiVersion"], "kind": old["kind"], "controller": True}
        failed["metadata"]["ownerReferences"] = [owner | {"name": "job", "uid": "uid-job"}]
    recorder.show([old, failed], 10)
    assert api("problems")["count"] == 1

    recorder.show([new] if left == "deleted" else [new, orphan], 40)
    found = api(f"operations/{id}")
    assert (found["health"], found["run_count"], found["run"]) == ("healthy", 0, None)
    assert (api("problems")["count"], api(f"runs?parent={id}")["count"]) == (0, 0)
    shown = page(f"operations/{id}")
    assert ("fresh-step" in shown, "rotate" in shown) == (True, False)
    assert f'href="/c/test/operations/{RUN}job-1">1 run<' in shown
    earlier = api(f"operations/{RUN}job-1")
    assert (earlier["deleted"], earlier["failed_count"]) == (True, 1)
    assert "belong to an earlier" in page(f"operations/{RUN}job-1?node={id}")


def test_the_list_puts_trouble_first_and_search_leads_to_it(recorder, api, page):
    invalid = {"conditions": [condition("Scheduling", False, "ScheduleInvalid", "cannot parse")]}
    orphan = run("gone-1", "succeeded", cron("gone"))
    recorder.show([watch(), cron("typo", "0 25 * * *", invalid), orphan], 5)
    items = api("operations")["items"]
    assert [item["summary"] for item in items] == ["Bad schedule", "Not read", "Watching"]
    assert items[2]["when"] == "On each change to any Deployment.apps labelled tier=web"
    assert api("operations?q=watchop")["count"] == 1
    assert "Cannot read the schedule: bad hour." in page("operations")
    assert f'href="/c/test/operations/{RUN}gone-1"' in page("search?q=gone")


@pytest.mark.parametrize(
    "junk", [None, "text", [1], {"pipeline": [3, {}], "watch": 4, "schedule": 5}]
)
def test_objects_of_any_shape_have_a_page(recorder, api, page, junk):
    kinds = ("Operation", "CronOperation", "WatchOperation")
    recorder.show([manifest(kind, "odd", junk, junk) for kind in kinds], 5)
    assert page("operations").count("data-operation=") == 3
    for item in api("operations")["items"]:
        assert "No status yet" in page(f"operations/{item['id']}?node={item['id']}")
        assert api(f"operations/{item['id']}")["health"] == "progressing"


def test_absent_kinds_and_unknown_ids_are_explained(recorder, client, page):
    recorder.show([bucket()], 0)
    assert "WatchOperation are not installed in this cluster" in page("operations")
    refusal = client.get(f"/api/v1/clusters/test/operations/{NIGHTLY}")
    assert refusal.status_code == 404
    assert "is not among the Operations of test" in refusal.json()["detail"]


def test_from_a_file(tmp_path):
    failed = run("n-1", "failed", cron())
    (tmp_path / "dump.json").write_text(json.dumps([cron(), failed, warning(failed, FATAL)]))
    with Server("-f", tmp_path / "dump.json") as server:
        found = server.api(f"file/operations/{NIGHTLY}")
        assert (found["run"]["cause"], found["overdue"]) == (FATAL, False)
        assert "holds no Provider, Function or Configuration" in server.get("/c/file/packages")[1]


def test_the_demo_tells_both_stories():
    with Server("--demo") as server:
        summaries = {item["summary"] for item in server.api("demo/operations")["items"]}
        assert summaries == {"Last run failed", "Watching", "Scheduled", "Succeeded"}
        assert any(run["pruned"] for run in server.api("demo/runs")["items"])
        assert server.api("demo/package-dependencies")["lock"]["health"] == "failing"
        assert server.api("demo/managed-kinds?state=unused")["count"] >= 3
