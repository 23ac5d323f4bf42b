"""Connections that stay open and carry nothing."""

import threading

import pytest

from tests.server.drills.drill import Drill
from tests.support.faults import FaultProxy

NS = "drill-silence"
HASTE = {
    "discovery.SILENCE": 3,
    "slack": 3,
    "watch": 2,
    "failure_timeout": 60,
}


@pytest.fixture(scope="module")
def proxy(server):
    with FaultProxy(server) as started:
        yield started


@pytest.fixture(scope="module")
def drill(server, proxy, tmp_path_factory):
    kubeconfig = server.kubeconfig(url=proxy.url)
    with Drill(server, NS, kubeconfig, tmp_path_factory.mktemp("silence"), HASTE) as started:
        yield started


def test_a_server_that_answers_all_but_watches(drill, proxy):
    with drill.fault() as cast:
        proxy.mutes_new_watches = True
        proxy.silence()
        cast.disturb()
        drill.says_stale(cast, "watches open and then stay silent|does not answer")
        drill.until(lambda: "stay silent" in drill.api()["reason"])
        proxy.reset()


def test_a_server_that_answers_nothing(drill, proxy):
    with drill.fault() as cast:
        repaired = threading.Event()
        proxy.intercept = lambda *_: repaired.wait(300) and None
        proxy.silence()
        cast.disturb()
        drill.says_stale(cast, "does not answer|stay silent")
        drill.until(lambda: "does not answer" in drill.api()["reason"])
        repaired.set()
