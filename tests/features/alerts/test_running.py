"""The real processes, a real API server, and a receiver on loopback."""

import json
import os
import sqlite3
from contextlib import ExitStack, closing

import pytest

from tests.sources.cluster import objects
from tests.support.apiserver import ApiServer, require_servers
from tests.support.postgres import Postgres
from tests.support.redis import Redis
from tests.support.server import Server, eventually, split_env

KIND = "Siren.alerts.test"
CONFIG = "ClusterProviderConfig.alerts.test"
JSON_LOGS = {"XPVIZ_LOG_FORMAT": "json"}


@pytest.fixture(scope="module")
def cluster():
    """Not the shared one: alerts wait while any part of a cluster is out of touch."""
    require_servers()
    with ApiServer(audit=False) as server:
        server.install_crossplane()
        server.install_crd(KIND, categories=["managed"])
        server.install_crd(CONFIG, namespaced=False)
        server.create(objects.typed(CONFIG, "default"))
        yield server


def siren(cluster, namespace, name, error="no room"):
    status = objects.conditions("False", "False", f"create failed: {error}")
    return cluster.create(objects.managed(name, namespace, status, KIND))


def configuration(folder, namespace, *urls):
    route = {"name": "ops", "namespaces": namespace, "urls": urls}
    section = {"threshold": "0.5s", "clearAfter": "0.3s", "interval": "0.2s", "routes": [route]}
    (folder / "xpviz.yaml").write_text(json.dumps({"alerts": section}))
    return folder / "xpviz.yaml"


def metric(server, name):
    lines = server.get("/metrics")[1].splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(f"xpviz_{name}{{"))


def assert_clean_log(server):
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert lines
    assert [line for line in lines if "traceback" in line] == []
    assert "hunter2" not in server.log


def test_a_killed_server_neither_loses_nor_repeats(cluster, receiver, tmp_path):
    urls = receiver.url("hung") + "?rto=300", receiver.url("down"), {"env": "HOOK"}
    receiver.hung.add("hung")
    receiver.down.add("down")
    sirens = [siren(cluster, "sirens", name) for name in ("one", "two")]
    options = ["--kubeconfig", cluster.kubeconfig(), "--data-dir", tmp_path / "data"]
    options += ["--config", configuration(tmp_path, "sirens", *urls)]
    env = os.environ | JSON_LOGS | {"HOOK": receiver.url("all")}

    with Server(*options, env=env) as first:
        eventually(lambda: "Cannot alert" in first.log and "Sent to ops" in first.log)
        eventually(lambda: "hung" in receiver.attempts)
        first.process.kill()
        assert_clean_log(first)
    # A retry that the kill cut short stays claimed for minutes. Let that time pass.
    with closing(sqlite3.connect(tmp_path / "data/xpviz.sqlite3")) as database, database:
        database.execute("UPDATE store_queuedmessage SET due = 0 WHERE error != ''")
    [alert] = receiver.got()
    assert "2 trees in 1 namespace" in alert["message"]
    assert f"\n{first.url}/c/test/incidents/" in alert["message"]

    receiver.down.clear()
    with Server(*options, env=env) as second:
        eventually(lambda: receiver.got("down"))
        assert metric(second, "alert_deliveries_pending") >= 1
        for manifest in sirens:
            cluster.patch_status(manifest, objects.READY)
        eventually(lambda: len(receiver.accepted) >= 4)
        second.stop()
        assert_clean_log(second)
    assert receiver.types("all") == receiver.types("down") == ["failure", "success"]
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "data").glob("*.sql*"))


def test_two_workers_send_each_message_once(cluster, receiver, tmp_path):
    errors = [f"fault {letter * 3}" for letter in "abcdefghijkl"]
    sirens = [siren(cluster, "horns", f"horn-{n}", error) for n, error in enumerate(errors)]
    config = configuration(tmp_path, "horns", receiver.url("all"))
    receiver.delay = 0.1
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        public = {"XPVIZ_PUBLIC_URL": "https://tools.example.org/xpviz"}
        env = split_env(postgres.new_database(), redis.url, **JSON_LOGS, **public)
        *workers, watcher = (
            stack.enter_context(Server(*options, role=role, env=env, ready=False))
            for role, *options in (
                ("worker", "--config", config),
                ("worker", "--config", config),
                ("watch", "--kubeconfig", cluster.kubeconfig()),
            )
        )
        for server in (*workers, watcher):
            server.wait_until_ready()
        eventually(lambda: len(receiver.got()) >= len(errors))
        for manifest in sirens:
            cluster.patch_status(manifest, objects.READY)
        eventually(lambda: len(receiver.got()) >= 2 * len(errors))
        for server in (*workers, watcher):
            server.stop()
            assert_clean_log(server)
    assert receiver.types() == ["failure"] * len(errors) + ["success"] * len(errors)
    assert len({sent["title"] for sent in receiver.got()}) == 2 * len(errors)
    assert "\nhttps://tools.example.org/xpviz/c/test/incidents/" in receiver.got()[0]["message"]
