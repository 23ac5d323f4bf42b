"""One `xpviz serve`, never restarted, is throttled, refused and given broken kinds in turn."""

import json
import math
import time

import pytest

from tests.server.drills.drill import HASTE, REAL_WAITS, Drill
from tests.sources.cluster.objects import BROKEN, conditions, id_of, managed
from tests.support.apiserver import free_port, rule
from tests.support.faults import FaultProxy
from tests.support.mangling import CONTROLS, MARKUP, ODD
from xpviz.sources.cluster.tuning import Tuning

NS = "drill-access"
BUSY = (429, {"Retry-After": "1", "Content-Type": "text/plain"}, b"Too many requests.\n")
QUEUES = "mq.cloud.watch.test"


@pytest.fixture(scope="module")
def drill(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    groups = {kind.partition(".")[2] for kind in server.kinds()} - {QUEUES}
    user = server.user(rule(" ".join(["core", "drill.watch.test", *groups])))
    right_to_queues = server.grant(user, rule(QUEUES))
    (token := folder / "token").write_text(server.tokens[user])
    with FaultProxy(server) as proxy:
        kubeconfig = server.kubeconfig(url=proxy.url, credentials={"tokenFile": str(token)})
        with Drill(server, NS, kubeconfig, folder) as started:
            vars(started).update(proxy=proxy, token=token, user=user, right=right_to_queues)
            yield started
            assert "Traceback" not in started.served.log


@pytest.fixture
def proxy(drill):
    drill.until(lambda: drill.proxy.watching("/topics"))
    yield drill.proxy
    drill.proxy.reset()


def test_a_server_that_answers_429_to_everything(drill, proxy):
    with drill.fault() as cast:
        proxy.intercept = lambda *_: BUSY
        proxy.cut()
        cast.disturb()
        drill.says_stale(cast, "too busy")
        # For longer than one kind would be waited for.
        time.sleep(Tuning().failure_timeout if REAL_WAITS else HASTE["failure_timeout"])
        # Each watch begins its next attempt by asking which cluster this is.
        refused = proxy.count("/kube-system")
        drill.until(lambda: proxy.count("/kube-system") > refused + 2)
        drill.says_stale(cast, "too busy")
        proxy.reset()


def test_a_kind_that_answers_429(drill, proxy):
    with drill.fault() as cast:
        proxy.intercept = lambda path, _: BUSY if "/topics" in path else None
        proxy.cut("/topics")
        cast.disturb()
        drill.until(lambda: "Too many requests" in (drill.api()["reason"] or ""))
        drill.says_unreadable(cast, "Too many requests")
        proxy.reset()


def test_an_expired_token(drill, proxy):
    with drill.fault() as cast:
        valid = drill.token.read_text()
        drill.token.write_text(drill.server.expired_token())
        drill.until(lambda: drill.api()["state"] == "stale")
        proxy.cut()
        cast.disturb()
        drill.says_stale(cast, "does not accept the credentials")
        assert "token has expired" in (drill.server.folder / "kube-apiserver.log").read_text()
        drill.token.write_text(valid)


def test_rights_that_are_taken_away_and_given_back(drill, proxy):
    with drill.fault() as cast:
        drill.server.delete(drill.right)
        # A watch is authorised only as it opens.
        drill.until(lambda: proxy.cut("/topics") or drill.api()["unreadable"])
        cast.disturb()
        drill.says_unreadable(cast, "forbidden")
        assert drill.health(cast.doomed) == "unknown"
        drill.server.patch_status(cast.shop, BROKEN)
        drill.until(lambda: drill.health(cast.shop) == "failing")
        drill.server.grant(drill.user, rule(QUEUES))


def test_a_definition_that_is_deleted_and_installed_again(drill):
    server, kind = drill.server, "Fleeting.drill.watch.test"
    crd = server.install_crd(kind, categories=["managed"])
    with drill.fault(kind) as cast:
        cast.disturb()
        server.delete(crd)
        drill.until(lambda: kind not in server.kinds())
        drill.await_truth()
        assert drill.health(cast.newcomer) is None
        assert f"does not serve {kind}" in drill.served.get(f"/c/test/tree/{id_of(cast.shop)}")[1]
        server.install_crd(kind, categories=["managed"])
        server.create(cast.changed)
    server.delete(crd)


def test_a_conversion_webhook_that_breaks(drill):
    server, kind = drill.server, "Convert.drill.watch.test"
    # Objects are stored and written as v1beta1, which needs no webhook. xpviz reads v1.
    crd = server.install_crd(kind, categories=["managed"], versions=["v1beta1", "v1"])
    nobody = {"url": f"https://127.0.0.1:{free_port()}/convert"}
    webhook = {"clientConfig": nobody, "conversionReviewVersions": ["v1"]}
    with drill.fault(kind, "v1beta1") as cast:
        server.patch(crd, {"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}})
        try:
            drill.says_unreadable(cast, "conversion webhook")
            cast.disturb()
            bystander = server.create(managed("bystander", NS))
            drill.until(lambda: drill.health(bystander) == "healthy")
        finally:
            server.patch(crd, {"spec": {"conversion": {"strategy": "None", "webhook": None}}})
    server.delete(crd)


def test_objects_of_any_shape_that_the_server_accepts(drill):
    odd = [value for value in ODD if _is_json(value)]
    statuses = [
        {"conditions": [dict.fromkeys(("type", "status", "message"), value) for value in odd]},
        conditions("False", "False", MARKUP + CONTROLS + "a line " * 150_000),
        {"conditions": odd, "atProvider": "DEEP"},
    ]
    with drill.fault() as cast:
        queues = drill.server.create_all(managed(f"odd-{n}", NS) for n in range(len(statuses)))
        for queue, status in zip(queues, statuses, strict=True):
            patch = json.dumps({"status": status}).replace('"DEEP"', "[" * 1100 + "]" * 1100)
            drill.server.patch(queue, patch.encode(), "/status")
        cast.disturb()
        # The watch has carried them, and the fresh read lists them.
        drill.await_truth()
        assert [drill.health(queue) for queue in queues[1:]] == ["failing", "progressing"]
        for queue in queues:
            assert drill.served.get(f"/c/test/tree/{id_of(queue)}?node={id_of(queue)}")[0] == 200
            drill.server.delete(queue)


def _is_json(value):
    return not isinstance(value, float) or math.isfinite(value)
