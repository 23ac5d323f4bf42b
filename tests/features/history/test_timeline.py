"""The timeline's page, filters, links and exports."""

import csv
import html
import io
import re
import time

import pytest

from tests.features.history.scenes import API, PAGE, app, app_id, queue_id, when, words, written
from tests.store.viewers import viewer_of
from tests.support.objects import failing, obj, xr
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import format_time
from xpviz.features.history import excerpts
from xpviz.features.history import queries as history
from xpviz.features.history.filters import TimelineFilter
from xpviz.store.models import Change, Cluster

EXPORT = "/c/test/export/{}/timeline"


def summaries(client, query):
    return [item["summary"] for item in client.get(f"{API}?{query}").json()["items"]]


def links(response, pattern):
    return [html.unescape(link) for link in re.findall(pattern, response.content.decode())]


def lines(client, query=""):
    return list(csv.DictReader(io.StringIO(client.get(f"{EXPORT.format('csv')}?{query}").text)))


@pytest.fixture
def edited(recorder):
    recorder.show(app(), 0)
    recorder.show(app(gb=9), 100)
    recorder.show(app(gb=9, first=failing('=cmd|"Größe" ÜBERSCHRITTEN\n# [a](b) ```')), 1000)
    return recorder


def test_an_entry_names_its_writer(edited, client):
    (item,) = client.get(f"{API}?type=spec&resource={app_id()}").json()["items"]
    assert (item["manager"], item["writer"], item["count"]) == ("kubectl-edit", "kubectl edit", 1)


def test_it_takes_a_start_and_an_end(edited, client):
    assert len(summaries(client, f"until={when(100)}")) == 2
    assert summaries(client, f"since={when(101)}&until={when(1000)}") == [
        "went from healthy to failing"
    ]
    assert "2 changes" in words(client.get(f"{PAGE}?until={when(500)}"))


@pytest.mark.parametrize("route", [PAGE, API, EXPORT.format("csv")])
@pytest.mark.parametrize(
    ("query", "error"),
    [
        ("until=soon", "until must be an RFC 3339 time"),
        (f"since={when(9)}&until={when(1)}", "The end is before the start"),
        ("type=edit", "condition"),
    ],
)
def test_a_bad_filter_is_named(edited, client, route, query, error):
    response = client.get(f"{route}?{query}")
    assert response.status_code in (400, 422)
    assert error in response.text


@pytest.mark.parametrize(
    ("text", "count"),
    [
        *(("überschritten", 1), ("GRÖßE", 1), ('"größe"', 1), ("gb: 9", 2), ("kubectl", 1)),
        *(("message", 0), ("diff", 0), ("paths", 0), ("u00f6", 0), ("%", 0), ("ü.*n", 0)),
    ],
)
def test_the_text_filter_searches_what_is_shown(edited, client, text, count):
    assert client.get(API, {"q": text}).json()["count"] == count


def test_the_text_filter_finds_nothing_that_a_viewer_may_not_see(edited):
    with viewer_of(["App.example.org/team-a/"], whole_trees=True):
        found = history.newest(Cluster.objects.get(), TimelineFilter(text="gb"), 10)
    assert [entry.rid for entry in found] == [app_id()]


def test_a_change_is_also_in_its_objects_namespace_after_the_object_has_left(recorder, client):
    def platform(*children):
        return [xr("Platform.example.org/main", *children), *children]

    for at, level in ((0, "info"), (100, "debug")):
        recorder.show(platform(obj("ConfigMap/team-b/logs", data={"level": level})), at)
    recorder.show(platform(), 900)
    for namespace in ("team-b", "_cluster"):
        assert len(summaries(client, f"namespace={namespace}")) == 2
        page = client.get(f"{PAGE}?namespace={namespace}")
        assert words(page).count("in team-b, part of main") == 2
    assert '<option value="team-b"' in client.get(PAGE).text


def test_every_link_opens_a_tree_that_has_the_object(recorder, client):
    for at, objects in enumerate([[], app(), app(size=1), []]):
        recorder.show(objects, 1000 * at + 0.123)
    page = client.get(f"{PAGE}?view=all")
    found = set(links(page, r'href="(/c/test/tree/[^"]+)"'))
    assert len(found) == 6
    for link in found:
        response = client.get(link)
        assert response.status_code == 200
        assert ("node=" in link) == ('id="drawer"' in response.text)
    assert '<option value="team-a"' in page.text


def test_a_namespace_is_in_the_menu_only_for_a_viewer_who_may_see_its_changes(recorder):
    recorder.show([*app(), *app(namespace="team-b")], 0)
    recorder.show([], 100)
    with viewer_of(["App.example.org/team-b/"]):
        assert history.namespaces("test") == {"team-b"}


def test_a_gap_that_has_not_ended_says_so(edited, client):
    Recorder().show(app(), 2000)
    ended = words(client.get(f"{PAGE}?until={when(1500)}"))
    assert ended.count("xpviz was not watching until") == 1
    gap = lines(client, f"since={when(1500)}")[-1]
    assert (gap["type"], gap["time"], gap["last"]) == ("gap", when(1000), when(2000))
    assert "xpviz is not watching" not in words(client.get(PAGE))
    Cluster.objects.update(trouble="connection refused")
    assert words(client.get(PAGE)).count("xpviz is not watching") == 1


def test_a_flapping_node_is_named_above_the_changes(recorder, client):
    for step in range(7):
        recorder.show(app(first=failing() if step % 2 else None), time.time() - START - 10 + step)
    assert "Flapping in the last hour: Queue shop-0 (3 times)" in words(client.get(PAGE))
    assert "Flapping in" not in words(client.get(f"{PAGE}?until={when(0)}"))


def test_pages_hold_every_change_once(recorder, client, monkeypatch):
    monkeypatch.setattr("xpviz.features.history.views.ROWS_PER_PAGE", 3)
    monkeypatch.setattr(excerpts, "MAX_ON_PAGE", 7)
    for step in range(9):
        recorder.show(app(gb=step), 5000 * step)
    for view, pattern in (("", r'id="entry-(\d+)"'), ("all", r'id="change-(\d+)"')):
        seen, queries = [], [f"?view={view}"]
        while queries:
            page = client.get(PAGE + queries[0])
            seen += links(page, pattern)
            queries = links(page, r'rel="next" href="([^"]+)"')
        assert sorted(map(int, seen)) == sorted(Change.objects.values_list("pk", flat=True))
    assert "More than 7 changes" in words(client.get(PAGE))
    assert client.get(f"{PAGE}?page=nan_1").status_code == 200


def test_a_burst_is_read_back_to_its_cause_or_says_that_it_was_not(recorder, client, monkeypatch):
    for at, revision in ((0, "app-1"), (100, "app-2")):
        recorder.show([m for n in range(6) for m in app(f"t{n}", revision=revision)], at)
    monkeypatch.setattr(excerpts, "MAX_ON_PAGE", 2)
    assert "6 XRs moved 6 changes" in words(client.get(PAGE))
    monkeypatch.setattr(excerpts, "MAX_IN_BURST", 4)
    assert "4 XRs moved It may have begun earlier" in words(client.get(PAGE))


def test_a_large_fold_is_sent_when_it_is_opened(edited, client, monkeypatch):
    monkeypatch.setattr("xpviz.features.history.views.MAX_PRELOADED", 1)
    closed = client.get(PAGE)
    assert not links(closed, r'id="entry-(\d+)"')
    (fold,) = links(closed, r'data-open="(\d+)"')
    assert len(links(client.get(f"{PAGE}?open={fold}"), r'id="entry-(\d+)"')) == 2


def test_csv_keeps_values_as_text_and_says_what_it_left_out(edited, client, monkeypatch):
    failure, *edits = lines(client)
    assert failure["message"].startswith("'=cmd|")
    assert [(edit["resource"], edit["writer"]) for edit in edits] == [
        (queue_id(), "the Composition of App shop"),
        (app_id(), "kubectl edit"),
    ]
    assert lines(client, "type=health") == [failure]
    monkeypatch.setattr(excerpts, "MAX_IN_EXPORT", 1)
    assert lines(client)[-1]["summary"].endswith(f"ask again with until={when(1000)}.")
    assert client.get(EXPORT.format("pdf")).status_code == 404


def test_markdown_is_folded_and_keeps_a_message_in_its_block(edited, client):
    text = client.get(f"{API}?format=markdown&namespace=team-a").text
    assert text.startswith("### Timeline of test, namespace team-a")
    assert len(re.findall(r"^- ", text, re.MULTILINE)) == 2
    assert '  ````text\n  =cmd|"Größe" ÜBERSCHRITTEN\n  # [a](b) ```\n  ````' in text
    assert "    +  gb: 9" in text


@pytest.mark.parametrize(
    "route",
    [
        *(f"/c/test/{path}" for path in ("tree", "export/svg/tree", "compare")),
        *(f"/api/v1/clusters/test/{path}" for path in ("trees", "resources", "compare")),
    ],
)
def test_a_moment_in_the_future_is_refused(edited, client, route):
    near, far = (
        client.get(f"{route}/{app_id()}?at={format_time(time.time() + ahead)}")
        for ahead in (2, 600)
    )
    assert (near.status_code, far.status_code) == (200, 400)
    assert "at is in the future" in far.text


def preceded_by(client):
    entry = client.get(f"/api/v1/clusters/test/trees/{app_id()}").json()["preceded_by"]
    return entry and (entry["type"], entry["at"], entry["writer"])


def test_a_failure_follows_a_persons_edit_and_not_its_effects_or_a_routine_one(recorder, client):
    def filled_in(objects):
        objects[2]["spec"]["forProvider"]["zone"] = "a"
        written(objects[2], "provider", forProvider={"f:zone": {}})
        return objects

    recorder.show(app(), 0)
    recorder.show(app(revision="app-2"), 60)
    recorder.show([app(revision="app-2", gb=9)[0], *app()[1:]], 100)
    recorder.show(app(revision="app-2", gb=9), 101)
    recorder.show(filled_in(app(revision="app-2", gb=9)), 400)
    recorder.show(filled_in(app(revision="app-2", gb=9, first=failing())), 410)
    assert preceded_by(client) == ("spec", when(100), "kubectl edit")
    assert "after App shop had its spec edited by kubectl edit" in words(
        client.get(f"/c/test/tree/{app_id()}")
    )


@pytest.mark.parametrize("type", ["drift", "replaced"])
def test_a_failure_follows_a_drift_or_a_replacement(recorder, client, type):
    for at, first in ((0, None), (100, None), (120, failing())):
        objects = app(first=first)
        objects[2]["status"]["atProvider"] = {"gb": 5 if at and type == "drift" else 1}
        objects[2]["metadata"]["uid"] += "-2" if at and type == "replaced" else ""
        recorder.show(objects, at)
    assert preceded_by(client)[:2] == (type, format_time(START + 100))
    drawer = words(client.get(f"/c/test/tree/{app_id()}?node={queue_id(number=1)}&tab=history"))
    assert ("wanted 1 , observed 5" if type == "drift" else "Was replaced") in drawer
