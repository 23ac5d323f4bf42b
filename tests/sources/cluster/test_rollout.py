"""A bad revision is rolled out and back on a real API server, with a restart in between."""

import time

from tests.features.compositions.builders import composition, go_step, revision, spec
from tests.support.objects import failing, managed, ready, ref, xr
from tests.support.server import Server, eventually
from xpviz.core.objects.fields import format_time

DATABASE, GROUP = "Database.rollout.test", "SubnetGroup.rds.rollout.test"
NAME, GOOD, BAD = "rollout", "rollout-aaaaaaa", "rollout-bbbbbbb"


def body(tier):
    composes = {"apiVersion": "rollout.test/v1", "kind": "Database"}
    return spec(go_step(f"kind: SubnetGroup\ntier: {tier}\n"), compositeTypeRef=composes)


def on(name, **more):
    return {"spec": {"crossplane": {"compositionRevisionRef": {"name": name}, **more}}}


def install(apiserver):
    """Three Databases on the good revision, the last of them pinned to it."""
    apiserver.install_crossplane()
    apiserver.install_crd(DATABASE, categories=["composite"])
    apiserver.install_crd(GROUP, categories=["managed"])
    uid = apiserver.create(composition(body("private"), NAME))["metadata"]["uid"]
    good = apiserver.create(revision(GOOD, 1, body("private"), of=NAME, uid=uid))
    fleet = []
    for name, policy in (("one", "Automatic"), ("two", "Automatic"), ("pinned", "Manual")):
        group = apiserver.create(managed(f"{GROUP}/rollout/{name}"))
        database = xr(f"{DATABASE}/rollout/{name}", refs=[ref(group)])
        chosen = on(GOOD, compositionRef={"name": NAME}, compositionUpdatePolicy=policy)
        database["spec"]["crossplane"] |= chosen["spec"]["crossplane"]
        fleet.append((apiserver.create(database), group))
    return uid, good, fleet[:2]


def board(served):
    rows = served.api(f"test/compositions/{NAME}/revisions")["items"]
    return [(row["name"], row["number"], row["xr_count"], row["failing_count"]) for row in rows]


def tree(served, at=""):
    return served.api(f"test/trees/{DATABASE}/rollout/one?at={at}")


def moment(served):
    """Now, once xpviz has vouched for it."""
    now = format_time(round(time.time(), 3))
    eventually(lambda: served.api("test")["as_of"] > now)
    return now


def test_a_rollout_and_its_rollback_are_remembered(apiserver, tmp_path):
    uid, good, movers = install(apiserver)
    options = ("--kubeconfig", apiserver.kubeconfig(), "-n", "rollout", "--data-dir", tmp_path)
    with Server(*options) as served:
        assert board(served) == [(GOOD, 1, 3, 0)]
        before = moment(served)
        bad = apiserver.create(revision(BAD, 2, body("public"), of=NAME, uid=uid))
        eventually(lambda: len(board(served)) == 2)
        for database, _ in movers:
            apiserver.patch(database, on(BAD))
        eventually(lambda: board(served)[0] == (BAD, 2, 2, 0))
        for _, group in movers:
            apiserver.patch_status(group, {"conditions": failing("create failed: too few zones")})
        eventually(lambda: board(served) == [(BAD, 2, 2, 2), (GOOD, 1, 1, 0)])
        assert tree(served)["preceded_by"]["summary"] == "moved from revision 1 to 2"
        during = moment(served)
        recorded = served.api("test/timeline?namespace=rollout")["items"]

    away = format_time(round(time.time(), 3))
    with Server(*options) as served:
        assert served.api("test/timeline?namespace=rollout")["items"] == recorded
        apiserver.patch(good, {"spec": {"revision": 3}})
        for database, group in movers:
            apiserver.patch(database, on(GOOD))
            apiserver.patch_status(group, {"conditions": ready()})
        apiserver.delete(bad)
        eventually(lambda: board(served) == [(GOOD, 3, 3, 0), (BAD, 2, 0, 0)])

        then = [tree(served, at) for at in (before, during, away, "")]
        assert [each["health"] for each in then] == ["healthy", "failing", "unknown", "healthy"]
        assert [each["nodes"][0]["revision_number"] for each in then] == [1, 2, 2, 3]
        assert then[1]["causes"][0]["evidence"] == "create failed: too few zones"
        assert not then[2]["watched"]
        diff = served.get(f"/api/v1/clusters/test/compositions/{NAME}/diff?from={GOOD}&to={BAD}")[1]
        assert "private" in diff
        assert "public" in diff
        assert "rolled back: revision 1 became 3" in served.get("/c/test/timeline")[1]
        assert "Traceback" not in served.log
