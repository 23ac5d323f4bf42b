"""Connections that die, a server that is busy, and kinds that are broken."""

import asyncio
import itertools
import json
import threading

import pytest
import uvloop

from tests.sources.cluster.live import Live
from tests.sources.cluster.objects import BROKEN, QUEUE, compose, id_of, managed
from tests.support.apiserver import rule
from tests.support.one_shot import xpviz
from tests.support.server import eventually
from xpviz.sources import changes
from xpviz.sources.cluster import informer
from xpviz.sources.cluster.client import Client
from xpviz.sources.cluster.credentials import find_credential_source
from xpviz.sources.cluster.tuning import Tuning
from xpviz.sources.event_loop import log_loop_error

BUSY = (429, {"Retry-After": "1", "Content-Type": "text/plain"}, b"Too many requests.\n")


def refusing(part, answers):
    """Requests whose path holds `part` take these answers, for as long as there are any."""
    return lambda path, _: answers.pop() if part in path and answers else None


def test_a_silent_watch_is_replaced_and_misses_nothing(server, proxy, ns):
    queue = server.create(managed("jobs", ns))
    with Live(server.kubeconfig(url=proxy.url), ns, watch=1, slack=2) as live:
        eventually(lambda: proxy.watching("/topics"))
        proxy.silence("/topics")
        server.patch_status(queue, BROKEN)
        live.expect(id_of(queue), "failing")
        assert len(live.emitted(changes.Listed, QUEUE)) == 1


def test_a_quiet_kind_keeps_its_connection_and_is_no_outage(server, proxy, ns):
    with Live(server.kubeconfig(url=proxy.url), ns, watch=1) as live:

        def callers():
            asked = zip(list(proxy.paths), list(proxy.callers), strict=False)
            return [caller for path, caller in asked if path.endswith("timeoutSeconds=1")]

        eventually(lambda: len(callers()) > len(set(callers())))
        assert live.emitted(changes.Reachable) == [changes.Reachable("")]


def test_a_proxy_that_drops_events_and_passes_all_else_is_detected(server, proxy, ns):
    queue = server.create(managed("jobs", ns))
    with Live(server.kubeconfig(url=proxy.url), ns, watch=1, slack=2) as live:
        proxy.drops_events_of = "/topics"
        server.patch_status(queue, BROKEN)
        eventually(lambda: f"changes to {QUEUE} are not arriving" in live.trouble)
        # Only a list is sure to make up for what was dropped.
        live.expect(id_of(queue), "failing")
        assert live.trouble
        proxy.reset()
        eventually(lambda: live.trouble == "")


def test_long_watches_are_replaced_before_a_silence_counts_as_over(server, proxy, ns):
    with Live(
        server.kubeconfig(url=proxy.url), ns, watch=1, slack=2, most_short_idle_watches=0
    ) as live:
        (long,) = eventually(lambda: proxy.watching("/topics"))
        assert int(long.path.rpartition("=")[2]) >= Tuning.long_watch[0]
        eventually(lambda: proxy.count("/stacks?watch") > 1 and proxy.watching("/stacks"))
        proxy.silence()
        queue = server.create(managed("first", ns))
        live.expect(id_of(queue), "healthy")
        # Now that the kind has an object, its watches are brief.
        eventually(lambda: proxy.count("/topics?watch") > 3)


def test_a_long_watch_is_replaced_once_a_tree_names_its_kind(server, proxy, ns):
    with Live(server.kubeconfig(url=proxy.url), ns, most_short_idle_watches=0) as live:
        eventually(lambda: proxy.watching("/topics"))
        proxy.silence("/topics")
        compose(server, "shop", ns, queue := managed("first", ns))
        live.expect(id_of(queue), "healthy")
        assert live.emitted(changes.Reachable) == [changes.Reachable("")]


def test_a_server_that_has_lost_etcd_is_stale(server, proxy, ns):
    with Live(server.kubeconfig(url=proxy.url), ns, etcd_check=0.1) as live:
        lost = (500, {}, b"[+]ping ok\n[-]etcd failed: reason withheld")
        proxy.intercept = lambda path, _: lost if path == "/readyz" else None
        assert "cannot reach etcd" in eventually(lambda: live.trouble)
        proxy.reset()
        eventually(lambda: live.trouble == "")


def test_rights_that_are_taken_away_are_noticed_on_an_open_watch(server, ns):
    queue, user = server.create(managed("jobs", ns)), server.user()
    right = server.grant(user, rule())
    with Live(server.kubeconfig(user), ns, watch=1) as live:
        eventually(lambda: any(entry["verb"] == "watch" for entry in server.requests_by(user)))
        server.delete(right)
        live.expect(id_of(queue), "unknown")
        assert live.failures[QUEUE].forbidden


def test_a_kind_whose_watches_close_at_once_is_polled_and_said_to_be_behind(server, proxy, ns):
    queue = server.create(managed("jobs", ns))
    proxy.intercept = refusing("/topics?watch", answers := [(200, {}, b"\n")] * 100)
    with Live(
        server.kubeconfig(url=proxy.url), ns, synced=False, grace=0, failure_timeout=0
    ) as live:
        live.expect(id_of(queue), "healthy")
        server.patch_status(queue, BROKEN)
        live.expect(id_of(queue), "failing")
        assert "closed as soon as it opens" in live.trouble
        answers.clear()
        eventually(lambda: live.trouble == "")


def test_a_watch_that_a_load_balancer_cuts_is_no_outage(server, proxy, ns):
    queue = server.create(managed("jobs", ns))
    with Live(server.kubeconfig(url=proxy.url), ns) as live:
        eventually(lambda: proxy.watching("/topics"))
        proxy.cut()
        server.patch_status(queue, BROKEN)
        live.expect(id_of(queue), "failing")
        assert live.emitted(changes.Reachable) == [changes.Reachable("")]


def test_a_busy_server_is_asked_again_after_the_time_it_names(server, proxy, ns, monkeypatch):
    waits, wait = [], informer.Backoff.wait

    async def noted(self, at_least, *rest):
        waits.append(at_least)
        await wait(self, at_least, *rest)

    monkeypatch.setattr(informer.Backoff, "wait", noted)
    queue = server.create(managed("jobs", ns))
    proxy.intercept = refusing("/topics?limit", [BUSY])
    with Live(server.kubeconfig(url=proxy.url), ns) as live:
        assert live.health(id_of(queue)) == "healthy"
        assert 1 in waits

        # Not the short watches that follow a fault.
        usual = f"timeoutSeconds={Tuning.watch}"
        eventually(lambda: any(usual in each.path for each in proxy.watching("/topics")))
        proxy.intercept = refusing("/topics?watch", answers := [BUSY])
        proxy.cut("/topics")
        server.patch_status(queue, BROKEN)
        live.expect(id_of(queue), "failing")
        assert not answers
        assert len(live.emitted(changes.Listed, QUEUE)) == 1
        assert not live.emitted(changes.Failed)


def test_trace_waits_out_a_busy_server(server, proxy, ns):
    app = compose(server, "shop", ns, managed("jobs", ns))
    answers = {"/apis": [BUSY], f"/apis/mq.cloud.watch.test/v1/namespaces/{ns}/topics/jobs": [BUSY]}
    proxy.intercept = lambda path, _: answers.get(path) and answers[path].pop()
    done = xpviz(
        "trace", id_of(app), "-o", "json", "--kubeconfig", server.kubeconfig(url=proxy.url)
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["health"] == "healthy"
    assert not any(answers.values())


def test_a_reply_that_is_not_json_fails_only_one_kind(server, proxy, ns):
    app = compose(server, "shop", ns, managed("jobs", ns))
    proxy.intercept = refusing("/topics", [(200, {}, b"<html>Sign in</html>")] * 100)
    with Live(server.kubeconfig(url=proxy.url), ns, failure_timeout=0) as live:
        assert live.failures.keys() == {QUEUE}
        assert live.health(id_of(app)) == "healthy"
        assert live.trees[id_of(app)].health == "unknown"


def test_discovery_works_on_a_server_that_does_not_aggregate_it(server, proxy, ns):
    def plain_json(path, headers):
        if path in ("/api", "/apis"):
            headers["Accept"] = "application/json"

    proxy.intercept = plain_json
    with (
        Live(server.kubeconfig(url=proxy.url), ns) as old,
        Live(server.kubeconfig(), ns) as new,
    ):
        assert "/apis/watch.test/v1" in proxy.paths
        ours = [kind for kind in new.cache.graph.kinds.values() if "convert" not in kind.id.group]
        assert [old.cache.graph.kinds[kind.id] for kind in ours] == ours


def test_a_first_sync_waits_for_a_server_that_is_starting(server, proxy, ns):
    starting = (500, {}, b"[-]poststarthook/crd-informer-synced failed")
    proxy.intercept = lambda path, _: starting if path == "/readyz" else None
    with Live(server.kubeconfig(url=proxy.url), ns, synced=False) as live:
        assert "is starting" in eventually(lambda: live.trouble)
        assert not live.emitted(changes.Discovered)
        proxy.reset()
        eventually(lambda: live.synced)


def test_kinds_that_a_starting_server_leaves_out_are_kept(server, proxy, ns):
    queue = server.create(managed("jobs", ns))
    starting = {
        "/apis": (200, {}, b'{"kind": "APIGroupDiscoveryList", "items": []}'),
        "/readyz": (500, {}, b"[-]poststarthook/crd-informer-synced failed"),
    }
    with Live(server.kubeconfig(url=proxy.url), ns) as live:
        proxy.intercept = lambda path, _: starting.get(path)
        eventually(lambda: proxy.paths.count("/readyz") > 1)
        assert live.health(id_of(queue)) == "healthy"
        assert not live.emitted(changes.Stopped)


@pytest.mark.parametrize("refusals", [0, 1])
def test_a_first_list_reads_the_watch_cache_if_the_server_allows_it(server, proxy, ns, refusals):
    queues = server.create_all([managed(f"q{n}", ns) for n in range(5)])
    proxy.intercept = refusing("/topics?limit", [(422, {}, b"unknown option")] * refusals)
    live = Live(server.kubeconfig(url=proxy.url), ns, page_size=2)
    live.source.cached_lists = True
    with live:
        eventually(lambda: live.trees.keys() == set(map(id_of, queues)))
        assert not live.emitted(changes.Failed)
    lists = [path for path in proxy.paths if "/topics?limit" in path]
    assert ["NotOlderThan" in path for path in lists] == [True] + [False] * (len(lists) - 1)
    assert len(lists) > 1


def test_a_stalled_event_loop_counts_as_paused_until_watches_have_caught_up(server, ns):
    with Live(server.kubeconfig(), ns, pause=2) as live:
        blocked = threading.Event()
        live.loop.call_soon_threadsafe(blocked.wait, 60)
        try:
            eventually(lambda: live.source.paused)
        finally:
            blocked.set()
        eventually(lambda: changes.Reachable(changes.PAUSED) in live.emitted(changes.Reachable))
        eventually(lambda: live.trouble == "" and not live.source.paused)


def test_requests_that_are_cancelled_while_they_connect_log_nothing(server, caplog):
    login = find_credential_source(str(server.kubeconfig()), None)

    async def cancel_at_each_step():
        asyncio.get_running_loop().set_exception_handler(log_loop_error)
        for steps, seconds in itertools.product(range(14), (0, 0.003, 0.006)):
            client = Client(login)
            await client.get("/version")
            requests = [asyncio.create_task(client.get("/version")) for _ in range(4)]
            for _ in range(steps):
                await asyncio.sleep(0)
                # The server gets ahead while the loop stands still.
                threading.Event().wait(seconds)
            for request in requests:
                request.cancel()
            await asyncio.gather(*requests, return_exceptions=True)
            await client.close()

    uvloop.run(cancel_at_each_step())
    assert not caplog.records
