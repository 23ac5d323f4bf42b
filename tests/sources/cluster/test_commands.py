"""The commands that print and exit, against a cluster."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.features.compositions import builders
from tests.sources.cluster.objects import (
    BROKEN,
    NETWORK,
    QUEUE,
    READY,
    compose,
    composite,
    conditions,
    config_map,
    id_of,
    managed,
    owned,
    ref,
    stalled_deployment,
    typed,
)
from tests.support.apiserver import rule
from tests.support.one_shot import xpviz
from tests.support.server import eventually
from xpviz.cli.targets import resolve
from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects.fields import format_time
from xpviz.core.redaction import Redactor
from xpviz.errors import UserError
from xpviz.sources.cluster.credentials import find_credential_source
from xpviz.sources.one_shot import read_cluster


def document(*arguments):
    done = xpviz(*arguments, "-o", "json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def healths(tree):
    return {node["id"]: node["health"] for node in tree["nodes"]}


def resolved(kubeconfig, target, *namespaces):
    async def run():
        login = find_credential_source(str(kubeconfig), None)
        async with read_cluster(login, namespaces, Redactor(b"test"), Thresholds()) as source:
            return str(await resolve(source, target))

    return asyncio.run(run())


def test_trace_fetches_only_what_its_tree_needs(server, proxy, ns):
    queue, settings = managed("jobs", ns), config_map("settings", ns)
    app = compose(server, "shop", ns, queue, settings)
    compose(server, "bystander", ns, managed("bystander", ns), config_map("bystander", ns))
    tree = document("trace", id_of(app), "--kubeconfig", server.kubeconfig(url=proxy.url))
    assert healths(tree) == {
        id_of(app): "healthy",
        id_of(queue): "healthy",
        id_of(settings): "present",
    }
    assert b"bystander" not in proxy.relayed
    assert len(proxy.paths) == len(set(proxy.paths)) < 15


def test_trace_needs_no_right_but_get(server, ns):
    queue = managed("jobs", ns, BROKEN)
    compose(server, "shop", ns, queue)
    kubeconfig = server.kubeconfig(server.user(rule(verbs="get"), namespace=ns))
    tree = document("trace", "stack/shop", "-n", ns, "--kubeconfig", kubeconfig)
    assert healths(tree)[id_of(queue)] == "failing"


def test_trace_follows_a_legacy_ref_without_a_namespace(server, ns):
    settings = config_map(f"{ns}-settings", ns)
    mesh = server.create(typed(NETWORK, ns, spec={"resourceRefs": [ref(settings)]}, status=READY))
    server.create(owned(settings, mesh))
    tree = document("trace", id_of(mesh), "--kubeconfig", server.kubeconfig())
    assert healths(tree) == {id_of(mesh): "healthy", id_of(settings): "present"}


@pytest.mark.parametrize(
    "type", ["Stack", "STACK", "stacks", "stk", "stacks.watch.test", "stack.v1.watch.test"]
)
def test_a_type_is_taken_as_kubectl_takes_it(server, ns, type):
    app = server.create(composite("shop", ns))
    assert resolved(server.kubeconfig(), f"{type}/shop", ns) == id_of(app)


def test_a_name_is_looked_up_in_the_contexts_namespace_and_then_everywhere(server, ns):
    here, there = (server.create(composite(ns, where)) for where in (ns, f"{ns}-b"))
    lone = server.create(composite(f"{ns}-lone", f"{ns}-b"))
    assert resolved(server.kubeconfig(namespace=ns), f"stack/{ns}") == id_of(here)
    assert resolved(server.kubeconfig(namespace=ns), f"stack/{ns}-lone") == id_of(lone)
    with pytest.raises(UserError, match="could be any of 2") as raised:
        resolved(server.kubeconfig(), f"stack/{ns}")
    assert id_of(there) in str(raised.value)


def test_a_target_that_cannot_be_read_says_why(server, ns):
    with pytest.raises(UserError, match="Did you mean stack"):
        resolved(server.kubeconfig(), "stak/shop", ns)
    with pytest.raises(UserError, match=f"has no stack/shop in {ns}"):
        resolved(server.kubeconfig(), "stack/shop", ns)
    with pytest.raises(UserError, match=r"cannot read stack/shop: .*forbidden"):
        resolved(server.kubeconfig(server.user()), "stack/shop", ns)


def test_trace_of_everything_names_the_kinds_it_cannot_read(server, ns):
    app = compose(server, "shop", ns, managed("jobs", ns))
    kubeconfig = server.kubeconfig(server.user(rule("watch.test")))
    done = xpviz("trace", "-n", ns, "-o", "json", "--kubeconfig", kubeconfig)
    (tree,) = json.loads(done.stdout)["items"]
    assert (tree["root"], tree["health"]) == (id_of(app), "unknown")
    assert QUEUE in done.stderr


@pytest.mark.parametrize("groups", ["*", "core apps watch.test"])
def test_a_snapshot_opens_as_the_same_trees(server, ns, tmp_path, groups):
    deployment, pod = stalled_deployment("web", ns)
    secret = typed("Secret", "login", ns, stringData={"password": "correct horse"})
    queue = managed("jobs", ns, BROKEN)
    queue["spec"]["forProvider"]["masterPassword"] = "battery staple"
    server.create_all([pod, managed("alone", ns)])
    compose(server, "shop", ns, deployment, secret, queue, config_map("settings", ns))
    unserved = typed("Nothing.nowhere.watch.test", "x", ns)
    server.create(composite("gaps", ns, [config_map("absent", ns), unserved], BROKEN))
    source = ("-n", ns, "--kubeconfig", server.kubeconfig(server.user(rule(groups))))

    snapshot = xpviz("snapshot", *source).stdout
    (path := tmp_path / "snapshot.yaml").write_text(snapshot)

    def essence(listing):
        for node in (node for tree in listing["items"] for node in tree["nodes"]):
            # A snapshot records that such an object is absent, and not that its kind is too.
            if node["id"] == id_of(unserved):
                del node["summary"], node["message"]
        return [
            (t["nodes"], t["edges"], [(c["resource"], c["category"]) for c in t["causes"]])
            for t in listing["items"]
        ]

    live = essence(document("trace", *source))
    assert len(live) == (3 if groups == "*" else 2)
    assert essence(document("trace", "-f", path)) == live
    assert not any(value in snapshot for value in ("battery staple", "Y29ycmVjdCBob3JzZQ"))


def test_why_waits_for_a_tree_to_appear_and_become_healthy(server, ns):
    command = ["why", "stack/shop", "-n", ns, "--wait", "1m", "--kubeconfig", server.kubeconfig()]
    with subprocess.Popen(
        [sys.executable, "-m", "xpviz", *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as waiting:
        assert "has no stack/shop" in waiting.stderr.readline()
        queue = server.create(managed("jobs", ns, BROKEN))
        server.create(composite("shop", ns, [queue]))
        assert any("has no" not in line for line in waiting.stderr)
        server.patch_status(queue, READY)
        assert "healthy" in waiting.communicate(timeout=90)[0]
    assert waiting.returncode == 0


def test_why_gives_the_cause_when_the_wait_runs_out(server, ns):
    app = compose(server, "shop", ns, managed("jobs", ns, BROKEN))
    done = xpviz("why", id_of(app), "--wait", "1s", "--kubeconfig", server.kubeconfig())
    assert done.returncode == 1
    assert "quota exceeded" in done.stdout


def test_why_with_a_token_loads_only_the_libraries_that_it_needs(server, ns):
    app = compose(server, "shop", ns, managed("jobs", ns, BROKEN))
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = xpviz("why", id_of(app), "--kubeconfig", server.kubeconfig(), env=env)
    assert "quota exceeded" in done.stdout
    loaded = {line.rpartition("| ")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "aiohttp" in loaded
    assert not loaded & {"django", "kubernetes", "pydantic", "requests", "rich"}


def test_a_watch_follows_the_cluster_through_an_outage(server, proxy, ns, tmp_path):
    queue = managed("jobs", ns)
    compose(server, "shop", ns, queue)
    command = [sys.executable, "-m", "xpviz", "trace", "--watch", "-n", ns]
    with (log := tmp_path / "log").open("wb") as file:
        source = ["--kubeconfig", server.kubeconfig(url=proxy.url)]
        process = subprocess.Popen([*command, *source], stdout=file, stderr=file)
    try:
        eventually(lambda: "/jobs" in log.read_text())
        before, proxy.intercept = proxy.intercept, lambda *_: (503, {}, b"it is down")
        proxy.cut()
        eventually(lambda: "it is down" in log.read_text())
        server.patch_status(queue, BROKEN)
        proxy.intercept = before
        eventually(lambda: f"{id_of(queue)}  ✕ failing" in log.read_text())
    finally:
        process.send_signal(signal.SIGINT)
        print(log.read_text())
    assert process.wait(30) == 130
    assert ("answers again" in log.read_text(), "Traceback" in log.read_text()) == (True, False)


def publish(server, name, *templates):
    """A Composition of Stacks with a revision for each template. Returns the revisions."""
    composes = {"apiVersion": "watch.test/v1", "kind": "Stack"}
    specs = [builders.spec(builders.go_step(t), compositeTypeRef=composes) for t in templates]
    uid = server.create(builders.composition(specs[-1], name))["metadata"]["uid"]
    return [
        server.create(builders.revision(f"{name}-{number}", number, spec, of=name, uid=uid))
        for number, spec in enumerate(specs, 1)
    ]


def composed_by(composition, name, ns, children=(), status=READY):
    xr = composite(name, ns, children, status)
    xr["spec"]["crossplane"] |= {
        "compositionRef": {"name": composition},
        "compositionRevisionRef": {"name": f"{composition}-1"},
    }
    return xr


def test_revisions_gives_each_of_many_xrs_the_health_of_all_that_is_under_it(server, ns):
    def create(name, *children, status=READY):
        xr = server.create(composed_by(ns, name, ns, children, status))
        server.create_all([owned(child, xr) for child in children])
        return xr

    publish(server, ns, "one")
    expected = {}
    for number in range(11):
        expected[id_of(create(f"fine-{number}", managed(f"fine-{number}", ns)))] = "healthy"
    expected[id_of(create("refused", managed("refused", ns, BROKEN)))] = "failing"
    quiet = managed("quiet", ns, READY | {"atProvider": {"state": "FAILED"}})
    expected[id_of(create("quiet", quiet))] = "failing"
    deployment, pod = stalled_deployment("stalled", ns)
    server.create(pod)
    expected[id_of(create("stalled", deployment))] = "failing"
    # Its own status is `failing`, but the diagnosis finds that it only waits for a retry.
    conflict = "the object has been modified; please apply your changes to the latest version"
    retrying = conditions("False", "False", conflict)
    retrying["conditions"][0]["lastTransitionTime"] = format_time(time.time())
    expected[id_of(create("retries", status=retrying))] = "progressing"
    # It no longer refers to the resource, which is still being deleted.
    shrunk, removed = create("shrunk"), managed("removed", ns)
    removed["metadata"]["finalizers"] = ["finalizer.managedresource.crossplane.io"]
    server.delete(server.create(owned(removed, shrunk)))
    expected[id_of(shrunk)] = "deleting"
    # A fine resource is kept out of the graph at first, and must not then count as absent.
    server.create(leaf := managed("leaf", ns))
    inner = composed_by(ns, "inner", ns, [leaf])
    outer = create("outer", inner, managed("sibling", ns, BROKEN))
    expected |= {id_of(outer): "failing", id_of(inner): "healthy"}

    for scope in ([], ["-n", ns]):
        [row] = document("revisions", ns, *scope, "--kubeconfig", server.kubeconfig())["items"]
        assert {xr["id"]: xr["health"] for xr in row["xrs"]} == expected
        nested = {xr["id"]: xr["root"] for xr in row["xrs"] if xr["root"] != xr["id"]}
        assert nested == {id_of(inner): id_of(outer)}


def test_revisions_compares_specs_and_prints_no_secret_from_them(server, ns):
    secret = "Xk9vQ2mZp7Lw4Rt8"
    template = f"password: {secret}\n"
    _, same, _ = publish(server, ns, template, template, "password: Bn5cH3jYs6Df1Ga0\n")
    invalid = {"type": "ValidPipeline", "status": "False", "reason": "Invalid"}
    stamp = {"lastTransitionTime": "2025-01-01T00:00:00Z"}
    server.patch_status(same, {"conditions": [invalid | stamp | {"message": f"bad {secret}"}]})
    server.create(composed_by(ns, "only", ns))
    board = document("revisions", ns, "--kubeconfig", server.kubeconfig())
    rows = [(row["metadata_only"], row["xr_count"]) for row in board["items"]]
    assert rows == [(False, 0), (True, 0), (False, 1)]
    assert board["items"][1]["conditions"][0]["message"].startswith("bad <redacted:")
    assert secret not in json.dumps(board)
