"""The two processes of `xpviz serve`. The drills try the same on a real cluster."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.one_shot import xpviz
from tests.support.server import Server, eventually

DUMP = json.dumps(
    {
        "apiVersion": "sqs.aws.upbound.io/v1beta1",
        "kind": "Queue",
        "metadata": {"name": "jobs", "uid": "1"},
        "spec": {"forProvider": {"region": "eu-west-1"}, "providerConfigRef": {"name": "default"}},
    }
)


@pytest.fixture
def dump(tmp_path):
    (path := tmp_path / "dump.json").write_text(DUMP)
    return path


def has_ended(process):
    """A process whose parent was killed is a zombie until init collects it."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def hasty(**constants):
    haste = {f"xpviz.server.watcher_process.{name}": value for name, value in constants.items()}
    return {"module": "tests.server.drills.hasty", "env": os.environ | {"HASTE": json.dumps(haste)}}


def await_replacement(server, old):
    return eventually(lambda: (new := server.watcher) and new != old and new)


@pytest.mark.parametrize(
    ("sign", "whole_group"),
    [(signal.SIGINT, True), (signal.SIGTERM, True), (signal.SIGTERM, False)],
)
def test_a_signal_ends_both_processes_quietly(dump, sign, whole_group):
    with Server("-f", dump, start_new_session=True) as server:
        watcher = server.watcher
        (os.killpg if whole_group else os.kill)(server.process.pid, sign)
        assert server.process.wait(30) == 0
        assert not watcher.is_running()
        assert "Traceback" not in server.log
        assert "ERROR" not in server.log


@pytest.mark.parametrize("killed", ["process", "watcher"])
def test_neither_the_watcher_nor_its_exec_plugin_outlives_a_kill(tmp_path, killed):
    if killed == "watcher" and sys.platform != "linux":
        pytest.skip("only Linux ends a process together with its parent")
    plugin = {"command": sys.executable, "args": ["-c", "import time; time.sleep(120)"]}
    kubeconfig = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "u", "user": {"exec": plugin}}],
    }
    (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
    with Server("--kubeconfig", tmp_path / "kubeconfig", ready=False) as server:
        family = [server.watcher, *eventually(server.watcher.children)]
        getattr(server, killed).kill()
        eventually(lambda: all(map(has_ended, family)))
        assert "Traceback" not in server.log


def test_standard_input_is_shown_again_by_the_next_watcher(dump):
    env = os.environ | {"XPVIZ_LOG_FORMAT": "json"}
    with dump.open() as stdin, Server("-f", "-", stdin=stdin, env=env) as server:
        assert server.api("file/trees")["count"] == 1
        server.watcher.kill()
        eventually(lambda: server.api("file")["state"] == "stale")
        eventually(lambda: server.api("file")["state"] == "live")
        assert server.api("file/trees")["count"] == 1
        messages = [json.loads(line)["message"] for line in server.log.splitlines()]
        assert any("was ended by signal 9" in message for message in messages)
        assert sum("is in sync" in message for message in messages) >= 1


def test_a_file_may_be_a_pipe_that_the_shell_opened():
    with subprocess.Popen(["echo", DUMP], stdout=subprocess.PIPE) as echo:
        pipe = echo.stdout.fileno()
        with Server("-f", f"/dev/fd/{pipe}", pass_fds=[pipe]) as server:
            assert server.api("file/trees")["count"] == 1


def test_a_watcher_that_does_not_answer_is_replaced(dump):
    with Server("-f", dump, **hasty(SILENCE_SECONDS=2, KILL_SECONDS=0.1)) as server:
        (frozen := server.watcher).suspend()
        await_replacement(server, frozen)
        assert not frozen.is_running()
        assert "does not answer" in server.log
        eventually(lambda: server.api("file")["state"] == "live")


def test_healthz_fails_while_the_watcher_keeps_ending(dump):
    with Server("-f", dump, **hasty(FIRST_DELAY=0.01, STEADY_SECONDS=3)) as server:
        watcher = server.watcher
        while server.get("/healthz")[0] == 200:
            watcher.kill()
            watcher = await_replacement(server, watcher)
        assert "keeps ending" in server.get("/healthz")[1]
        eventually(lambda: server.get("/healthz")[0] == 200)


def test_an_error_in_the_watchers_start_is_printed_once(tmp_path):
    done = xpviz("serve", "--port", 0, "-f", tmp_path / "absent.yaml")
    assert done.returncode == 2
    assert done.stderr == f"xpviz: {tmp_path}/absent.yaml: No such file or directory\n"


def test_a_module_in_the_working_directory_is_not_imported(tmp_path):
    (tmp_path / "pickle.py").write_text("raise SystemExit(9)")
    command = [sys.executable, "-P", "-m", "xpviz", "serve", "--port=0", "-f", "absent.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert "absent.yaml: No such file" in done.stderr


def test_healthz_fails_while_every_new_watcher_is_refused(dump):
    with Server("-f", dump, **hasty(FIRST_DELAY=0.01)) as server:
        dump.unlink()
        server.watcher.kill()
        eventually(lambda: server.get("/healthz")[0] == 503)
        assert "No such file" in server.log
