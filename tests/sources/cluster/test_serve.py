"""`xpviz serve` on a real API server, seen through the JSON API."""

import json
import threading
import time

import pytest
import yaml

from tests.server.drills.drill import Drill
from tests.sources.cluster.objects import BROKEN, KINDS, QUEUE, compose, id_of, managed
from tests.support.apiserver import ApiServer, require_servers, rule
from tests.support.one_shot import xpviz
from tests.support.server import Server, eventually
from xpviz.core.objects.fields import format_time
from xpviz.sources.cluster.tuning import Tuning


@pytest.fixture(scope="module")
def bare():
    """A server that tests may kill, on which Crossplane's own kinds are never installed."""
    require_servers()
    with ApiServer(audit=False) as started:
        yield started


def health(served, root):
    tree = served.api(f"test/trees/{id_of(root)}")
    return tree and tree["health"]


def test_a_change_made_with_kubectl_reaches_the_api(server, ns):
    queue = managed("jobs", ns)
    app = compose(server, "shop", ns, queue)
    with Server("--kubeconfig", server.kubeconfig()) as served:
        assert served.api("test")["state"] == "live"
        assert health(served, app) == "healthy"
        named, patch = (QUEUE.lower(), "jobs", "-n", ns), json.dumps({"status": BROKEN})
        server.kubectl("patch", *named, "--subresource=status", "--type=merge", "-p", patch)
        eventually(lambda: health(served, app) == "failing")
        assert served.api(f"test/trees/{id_of(app)}")["causes"][0]["resource"] == id_of(queue)

        server.delete(app)
        eventually(lambda: health(served, app) is None)
        assert eventually(lambda: served.api(f"test/trees/{id_of(queue)}"))["nodes"][0]["orphan"]
        assert "Traceback" not in served.log


def test_a_forbidden_kind_is_listed_with_the_rbac_rule_to_add(server, ns):
    app = compose(server, "shop", ns, managed("jobs", ns))
    user = server.user(rule("core watch.test"), namespace=ns)
    with Server("--kubeconfig", server.kubeconfig(user), "-n", ns) as served:

        def unreadable():
            return {entry["kind"]: entry for entry in served.api("test")["unreadable"]}

        assert health(served, app) == "unknown"
        server.grant(user, *yaml.safe_load(unreadable()[QUEUE]["rbac"]), namespace=ns)
        eventually(lambda: health(served, app) == "healthy")
        eventually(lambda: QUEUE not in unreadable())


def test_a_cluster_without_crossplane_is_said_to_be_one(bare):
    with Server("--kubeconfig", bare.kubeconfig(), "-n", "default") as served:
        assert served.api("test")["state"] == "live"
        assert served.api("test/trees")["count"] == 0
        assert "Crossplane is not installed" in served.get("/c/test/")[1]
    done = xpviz("trace", "--kubeconfig", bare.kubeconfig(), "-n", "default")
    assert (done.returncode, done.stderr) == (0, "xpviz: Crossplane is not installed in test\n")


def test_a_server_that_is_killed_while_objects_change(bare, ns, tmp_path):
    for kind, options in KINDS.items():
        bare.install_crd(kind, **options)
    # A starting server is busy for a while, and its kinds must be waited for as they really are.
    haste = {"failure_timeout": Tuning.failure_timeout}
    with (
        Drill(bare, ns, bare.kubeconfig(), tmp_path, haste, scoped=False) as drill,
        drill.fault() as cast,
    ):
        bare.stop()
        bare.rewrite(cast.changed, {"status": BROKEN})
        bare.rewrite(cast.doomed, None)
        drill.says_stale(cast, "connection refused")
        during = format_time(time.time())
        bare.start()
        drill.await_truth()
        assert drill.api(f"trees/{id_of(cast.shop)}?at={during}")["health"] == "unknown"
        entries = drill.api(f"timeline?since={during}")["items"]
        assert {entry["resource"] for entry in entries} == {id_of(cast.changed), id_of(cast.doomed)}
        assert "Traceback" not in drill.served.log


def test_partial_trees_are_shown_while_a_kind_is_not_listed(server, proxy, ns, tmp_path):
    queue = managed("jobs", ns)
    app = compose(server, "shop", ns, queue)
    arguments = ("--kubeconfig", server.kubeconfig(url=proxy.url), "-n", ns, "--data-dir", tmp_path)
    released = threading.Event()

    def hold_lists(path, _):
        if "/topics?limit" in path:
            released.wait(300)

    proxy.intercept = hold_lists
    try:
        with Server(*arguments, ready=False) as served:
            tree = eventually(lambda: served.api(f"test/trees/{id_of(app)}"))
            assert served.api("test")["state"] == "syncing"
            assert [node["health"] for node in tree["nodes"]] == ["unknown", "unknown"]
            assert "This tree is partial" in served.get(f"/c/test/tree/{id_of(app)}")[1]
            assert id_of(app) in served.get(f"/c/test/ns/{ns}")[1]
            assert served.api("test/problems")["count"] == 0
            assert served.get("/readyz")[0] == 503
            served.process.kill()
    finally:
        released.set()
    for _ in range(2):
        proxy.paths.clear()
        with Server(*arguments) as served:
            assert health(served, app) == "healthy"
            assert served.api("test/timeline")["items"] == []
            assert "Traceback" not in served.log
    # Once trees are stored, a list must not be older than they are.
    assert proxy.count("/topics?limit")
    assert not proxy.count("NotOlderThan")
