import csv
import io
import re
from html import unescape

import pytest

from tests.features.metrics.test_metrics import get, promtool, scrape
from tests.features.report.scenes import APP, QUEUE, app, queue, stamp
from tests.features.report.test_figures import play
from tests.store.viewers import viewer_of
from tests.support.recorder import START, Recorder
from xpviz.features.history.latest import latest
from xpviz.features.report.logic.wording import length, share
from xpviz.features.report.trend import trend
from xpviz.store import pruning
from xpviz.store.models import Cluster, TreePeriod, Verdict
from xpviz.store.queries import problems
from xpviz.store.rewinding import rewind
from xpviz.watcher.writing import tree_periods

pytestmark = pytest.mark.django_db

PERIOD = {"since": stamp(-10), "until": stamp(10_000)}
ODD = "=1+1 | <b>[x](y)"


@pytest.mark.parametrize(
    ("part", "whole", "shown"),
    [
        (9996, 10_000, "99.96%"),
        (10**12 - 1, 10**12, "99.99%"),
        (7, 7, "100%"),
        (1, 10, "10%"),
        (1, 10**6, "<0.01%"),
        (0, 5, "0%"),
        (0, 0, "\N{EN DASH}"),
    ],
)
def test_only_the_whole_is_100_percent(part, whole, shown):
    assert share(part, whole) == shown


def test_the_exports_say_what_the_page_says_and_names_stay_text(client):
    fine = [app("a/shop", ODD)]
    play({0: fine, 10: [app("a/shop", ODD, "failing")], 14: fine, 10_000: fine})
    page = client.get("/c/test/report", PERIOD).content.decode()
    markdown_link, csv_link = map(unescape, re.findall(r'href="([^"]*)" download', page))
    markdown, table = (client.get(link).content.decode() for link in (markdown_link, csv_link))
    for text in (page, markdown, table):
        assert "99.96" in text
        assert "The rest is left out: 10 s before the stored history begins." in text
        assert "counts as not healthy" in text
    assert f'href="/c/test/tree/{APP}/a/shop"' in page
    assert ODD not in page
    assert r"| [=1+1 \| \<b\>\[x\](y)](<http://localhost/c/test/compositions/" in markdown
    assert re.search(rf"As of \S+Z: <\S+/report\?since={PERIOD['since']}&until=", markdown)
    rows = {row["type"]: row for row in csv.DictReader(io.StringIO(table))}
    assert rows["composition"]["name"] == f"'{ODD}"
    assert (rows["tree"]["failing_seconds"], rows["total"]["healthy_seconds"]) == ("4", "9996")
    assert (rows["api"]["since"], rows["gap"]["until"]) == (PERIOD["since"], stamp(0))


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"since": "yesterday"}, "It may also be one of 1h, 6h, 24h, 7d, 30d."),
        ({"until": "7d"}, "until must be an RFC 3339 time"),
        ({"since": stamp(0), "until": stamp(0)}, "The end is not after the start"),
        ({"since": "8000-01-01", "until": "8001-01-01"}, "The period is in the future"),
    ],
)
def test_a_bad_period_is_explained(client, query, words):
    play({0: []})
    for path in ("/c/test/report", "/api/v1/clusters/test/report", "/c/test/export/csv/report"):
        response = client.get(path, query)
        assert (response.status_code, words in response.content.decode()) == (400, True)


@pytest.mark.parametrize(
    "query", [{}, {"until": "1970-01-01T00:00:01Z"}, {"since": "1970-01-01", "until": "8999-01-01"}]
)
def test_any_period_opens_before_and_after_the_first_sync(client, query):
    recorder = Recorder()
    for at in (0, 50):
        for path in ("report", "export/markdown/report", "export/csv/report", ""):
            assert client.get(f"/c/test/{path}", query).status_code == 200
        recorder.show([queue("a/q")], at)


def test_the_histogram_only_grows_and_its_labels_are_bounded(monkeypatch):
    monkeypatch.setattr(tree_periods, "MAX_HISTOGRAMS", 2)
    times = {"one": 30, "two": 31, "three": 9000, "four": 9000}
    recorder = play({0: [], 10: [app(f"a/{name}", name, "creating", 10) for name in times]})
    assert set(scrape("time_to_ready_seconds_count", "composition").values()) == {0}
    recorder.show([app(f"a/{n}", n, "ready", 10, 10 + s) for n, s in times.items()], 9010)
    before = scrape("time_to_ready_seconds_bucket", "composition", "le")
    assert len({composition for composition, _ in before} - {"_other"}) == 2
    for bound, count in (("15.0", 0), ("30.0", 1), ("60.0", 2), ("7200.0", 2), ("+Inf", 4)):
        assert sum(value for (_, le), value in before.items() if le == bound) == count
    assert sum(scrape("time_to_ready_seconds_sum", "composition").values()) == sum(times.values())
    promtool("check", "metrics", given=get().content)
    recorder.show([], 9020)
    play({9100: [], 9200: []})
    pruning.prune(before=START + 9150)
    assert not TreePeriod.objects.exists()
    assert scrape("time_to_ready_seconds_bucket", "composition", "le") == before


def test_the_trend_keeps_a_day_and_a_tenant_sees_only_their_own():
    both, one = [queue("a/q", "failing"), queue("b/q", "failing")], [queue("a/q", "failing")]
    hour, states = 3600, {0: both, 60: both}
    play(states | {20 * hour: both, 26 * hour: one, 27 * hour: one, 30 * hour: one, 31 * hour: one})
    cluster = Cluster.objects.get()

    def drawn():
        chart = trend(cluster)
        return chart.seconds / hour, [sum(step.values) for step in chart.steps]

    assert drawn() == (24, [2] * 40 + [1] * 8)
    with viewer_of([f"{QUEUE}/b/"]):
        assert drawn() == (24, [1] * 40 + [0] * 8)
    with viewer_of([f"{QUEUE}/c/"]):
        assert set(drawn()[1]) == {0}
    rewind("test", 100)
    assert drawn()[1][:48] == [2] * 40 + [1] * 8


def test_the_trend_takes_longer_steps_without_reading_the_history_again():
    failing, fine = [queue("a/q", "failing")], [queue("a/q")]
    recorder = play({0: fine, 90: failing, 210: fine, 300: fine, 400: fine})
    assert len(trend(Cluster.objects.get()).steps) == 30
    Verdict.objects.exclude(ended=None).delete()
    recorder.show(fine, 600)
    recorder.show(fine, 610)
    minutes = [sum(step.values) for step in trend(Cluster.objects.get()).steps]
    assert minutes == [0, 0.5, 1, 0.5, 0, 0, 0, 0, 0, 0]


def test_the_trend_counts_nothing_twice_after_a_failed_update(monkeypatch):
    failing = [queue("a/q", "failing")]
    recorder = play({0: failing, 20: failing, 40: failing})
    with monkeypatch.context() as patch:
        patch.setattr("xpviz.watcher.writing.trend._overlaps", lambda *_: 1 / 0)
        recorder.show(failing, 60)
    for at in (200, 220):
        recorder.show(failing, at)
    assert [sum(step.values) for step in trend(Cluster.objects.get()).steps] == [1] * 20


def test_a_storm_does_not_hide_an_edit_or_a_tenants_change(client):
    def storm(state):
        return [queue(f"busy/q{number}", state) for number in range(20)]

    edited = queue("a/edited")
    recorder = play({0: [queue("a/edited"), queue("b/q"), *storm("ready")]})
    edited["spec"]["forProvider"]["size"] = 2
    recorder.change([edited, queue("b/q", "failing")], 10)
    recorder.change(storm("failing"), 20)
    cluster = Cluster.objects.get()
    shown = [(each.entry.namespace, each.entry.type, each.has_others) for each in latest(cluster)]
    assert shown == [("busy", "health", True), ("a", "spec", False)]
    with viewer_of([f"{QUEUE}/b/"]):
        assert [each.entry.rid for each in latest(cluster, ["b"])] == [f"{QUEUE}/b/q"]
    assert "a/edited had its spec edited" in re.sub("<[^>]*>", "", client.get("/c/test/").text)


def test_the_latest_changes_are_in_the_order_of_the_times_that_they_show():
    edited, recorder = queue("a/q"), play({0: [queue("a/q"), queue("b/q")]})
    for at in range(5, 75, 5):
        edited["spec"]["forProvider"]["size"] = at
        recorder.change([edited, queue("b/q", "failing" if at >= 65 else "ready")], at)
    shown = [each.entry for each in latest(Cluster.objects.get())]
    assert [(each.namespace, each.count > 1) for each in shown] == [("a", True), ("b", False)]


@pytest.mark.parametrize(
    ("hours", "shown"),
    [(2.5, "150 min"), (3.4, "3.4 h"), (6, "6 h"), (71, "3 days"), (60, "2.5 days")],
)
def test_a_long_time_keeps_two_figures(hours, shown):
    assert length(hours * 3600) == shown


def test_pauses_come_after_a_smaller_failure():
    paused = [queue(f"a/paused-{number}") for number in range(2)]
    for each in paused:
        each["metadata"]["annotations"] = {"crossplane.io/paused": "true"}
    play({0: paused, 10: [*paused, queue("a/q", "failing")]})
    categories = [group.category for group in problems.grouped("test")]
    assert (categories[0], set(categories[1:])) == ("provider-error", {"paused"})
