"""Reading a long history costs no more than what is drawn, and hides no failure."""

import re
import time

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.features.history.scenes import PAGE, app, app_id, queue_id
from tests.store.viewers import viewer_of
from tests.support.objects import failing, unready
from tests.support.recorder import START
from xpviz.core.building.masking import is_hidden
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.features.history import lanes as module
from xpviz.features.history.lanes import lanes
from xpviz.store.bulk import Table
from xpviz.store.models import Change, NodeVersion, Verdict

ROOT, QUEUE = ResourceId.parse(app_id()), ResourceId.parse(queue_id())


def store(spans, rid=QUEUE):
    rows = [
        {"root": str(ROOT), "rid": str(rid), "digest": "", "data": ""}
        | {"began": began, "ended": ended, "health": health}
        for began, ended, health in spans
    ]
    with connection.cursor() as cursor:
        Table(NodeVersion, "test", cursor).insert(rows)


def drawn(end, most=30, members=(QUEUE,)):
    return lanes("test", ROOT, members, (0, end), most)


@pytest.mark.django_db
@settings(max_examples=20)
@given(
    runs=st.lists(
        st.tuples(
            st.lists(
                st.sampled_from(["healthy", "failing", "paused", None]), min_size=1, max_size=3
            ),
            st.sampled_from([1, 30, 5000]),
            st.sampled_from([1, 60]),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_every_version_is_inside_a_bar_and_every_bar_starts_and_ends_with_one(runs):
    NodeVersion.objects.all().delete()
    spans, end = [], 0
    for healths, length, times in runs:
        for health in healths * times:
            spans += [(end, end + length, health)] if health else []
            end += length
    store(spans)
    bars = drawn(end).spans.get(QUEUE, [])
    for began, ended, health in spans:
        assert any(b.start <= began and ended <= b.end and b.health == health for b in bars)
    assert {(b.start, b.health) for b in bars} <= {(began, health) for began, _, health in spans}
    assert {(b.end, b.health) for b in bars} <= {(ended, health) for _, ended, health in spans}


@pytest.mark.django_db
def test_flapping_is_one_bar_and_a_lone_second_of_failure_is_another():
    store([(n, n + 1, "healthy" if n % 2 else "failing") for n in range(2000)])
    store([(2000, 9000, "healthy"), (9000, 9001, "failing"), (9001, None, "healthy")])
    assert [bar for bar in drawn(10_000).spans[QUEUE] if bar.health == "failing"] == [
        (0, 1999, "failing", True),
        (9000, 9001, "failing", False),
    ]


@pytest.mark.django_db
def test_names_that_come_and_go_do_not_hide_a_members_failure(monkeypatch):
    monkeypatch.setattr(module, "MAX_SERIES", 5)
    for number in range(20):
        store([(number, number + 1, "healthy")], f"Job.batch/team-a/run-{number}")
    store([(0, 5, "failing"), (5, None, "healthy")])
    found = drawn(100, most=2)
    assert [bar.health for bar in next(iter(found.spans.values()))] == ["healthy", "failing"]
    assert not found.counted_all


@pytest.mark.django_db
def test_a_lane_does_not_name_a_node_that_the_viewer_may_not_list():
    store([(0, 5, "failing")])
    with viewer_of(["App.example.org/team-a/"]):
        assert list(map(is_hidden, drawn(10).spans)) == [True]
    with viewer_of([]):
        assert drawn(10).spans == {}


def labels(client):
    page = client.get(f"/c/test/tree/{ROOT}").text.partition('id="track-grid"')[2]
    found = re.findall(r'<span class="clip[^>]*>(.*?)</span>', page)
    return [re.sub("<.*?>", "", each) for each in found]


def test_healthy_nodes_share_a_lane_and_the_slow_one_comes_first(recorder, client):
    now = time.time() - START
    recorder.show(app(size=40), now - 600)
    assert labels(client) == ["41 nodes, no trouble"]
    creating = app(size=40, own=unready())
    for queue in creating[1:]:
        queue["status"]["conditions"] = unready()
    recorder.show(creating, now - 500)
    recorder.show([creating[0], *app(size=40)[1:-1], creating[-1]], now - 400)
    assert labels(client)[:2] == ["Queue shop-39", "App shop"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="counts SQLite's steps")
def test_more_history_does_not_make_the_database_do_more(recorder, client, monkeypatch):
    monkeypatch.setattr("xpviz.features.history.excerpts.MAX_ON_PAGE", 100)
    now = int(time.time())
    for at, first in ((0, None), (now - START - 20, failing()), (now - START - 10, None)):
        recorder.show(app(first=first), at)
    flap = {
        table: list(table.objects.exclude(ended=None).order_by("-began").values())[:2]
        for table in (NodeVersion, Verdict)
    } | {Change: list(Change.objects.order_by("at").values())}

    def add_flaps(numbers):
        for table, pair in flap.items():
            rows = []
            for n in numbers:
                at = now - 100 - 30 * n
                times = {"at": at} if table is Change else {"began": at - 30, "ended": at}
                rows.append(
                    {k: v for k, v in pair[n % 2].items() if k not in ("id", "cluster")} | times
                )
            with connection.cursor() as cursor:
                Table(table, "test", cursor).insert(rows)

    def steps(url):
        counted = []
        connection.connection.set_progress_handler(lambda: counted.append(1), 100)
        try:
            page = client.get(url)
        finally:
            connection.connection.set_progress_handler(None, 0)
        assert page.status_code == 200
        assert len(re.findall("<rect", page.text)) < 100
        return len(counted)

    tree = f"/c/test/tree/{ROOT}"
    urls = [tree, f"{tree}?range=30d", f"{tree}?at={format_time(now - 110 - 30 * 7960)}", PAGE]
    urls += [f"{tree}?node={ROOT}&tab=history", f"{PAGE}?namespace=team-b", f"{PAGE}?type=spec"]
    # Spread over the same period, so that as much is drawn.
    add_flaps([n for n in range(8000) if n < 800 or n % 40 < 2])
    before = list(map(steps, urls))
    add_flaps([n for n in range(800, 8000) if n % 40 >= 2])
    grown = {url: steps(url) / max(few, 10) for url, few in zip(urls, before, strict=True)}
    assert {url: times for url, times in grown.items() if times > 1.5} == {}
