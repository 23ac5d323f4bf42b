"""One cause's entries are one row, and its headline hides no harm."""

import copy
from dataclasses import replace
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.features.history.scenes import API, PAGE, app, app_id, headlines, queue_id, when, written
from tests.recordings.streams import kinds_in, recorded, start_of
from tests.store.viewers import viewer_of
from tests.support.objects import condition, deleted, event, failing, obj, unready
from tests.support.recorder import ONE_TURN, ManualSource, Recorder
from xpviz.core.graph.queries import WARNING_EVENTS, Query
from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.redaction import Redactor
from xpviz.core.tree.changes import ChangeData, ChangeType, FieldValues
from xpviz.features.history.excerpts import excerpt, page_start
from xpviz.features.history.filters import TimelineFilter
from xpviz.features.history.logic.entries import StoredEntry
from xpviz.features.history.logic.grouping import group_by_cause
from xpviz.features.history.logic.headlines import rows
from xpviz.sources.changes import Discovered, Listed, Reachable, Removed, admit
from xpviz.store.models import Change, Cluster, TreeDependency
from xpviz.watcher.watcher import Watcher

PROVIDER = "Provider.pkg.crossplane.io/aws"


def replay(name):
    """Store a recorded stream, with a write for each tenth of a second."""
    stream = recorded(name)
    kinds, start, redactor = kinds_in(stream), start_of(stream), Redactor(b"test")
    source = ManualSource(time=start)
    watcher = Watcher(source, Thresholds(), lambda *_: None, ONE_TURN)
    queries = {id: Query(id, fields=WARNING_EVENTS if id == names.EVENT else "") for id in kinds}
    watcher.receive(Discovered(tuple(kinds.values())))
    for t, events in groupby(stream, lambda event: event.t and round(event.t + 0.05, 1)):
        source.time, ids = start + t, []
        for _, type, manifest in events:
            ids.append(id := ResourceId.of(manifest))
            query, role = queries[id.group_kind], kinds[id.group_kind].role
            gone = type == "DELETED"
            watcher.receive(Removed(query, id) if gone else admit(redactor, query, manifest, role))
        for kind, query in queries.items() if t == 0 else ():
            watcher.receive(Listed(query, frozenset(id for id in ids if id.group_kind == kind)))
        watcher.receive(Reachable())
        watcher.turn()


def forget_writers():
    """As 0.2.0 wrote its rows."""
    for row in Change.objects.filter(type="spec"):
        row.manager, row.summary, row.data = "", "had its spec edited", {"diff": row.data.diff}
        row.save()


def play(recorder, *steps):
    for at, objects in steps:
        recorder.show(objects, at)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("name", "seconds"), [("one-store", [5]), ("creation", [6, 6, 5])], ids=["store", "apps"]
)
def test_a_recorded_creation_is_one_row(client, name, seconds):
    replay(name)
    for _ in range(2):
        told = sorted(line.partition(". ")[0] for line in headlines(client))
        assert [line.partition(" ")[2] for line in told] == [
            f"was created, Ready in {each} s" for each in seconds
        ]
        forget_writers()
    items = client.get(f"{API}?folded=1").json()["items"]
    assert sum(len(item["entries"]) for item in items) == client.get(API).json()["count"] > 10


@pytest.mark.django_db
def test_the_recorded_rollout_is_a_row_for_each_revision(client):
    replay("rollout")
    added, broke, undone, renamed = headlines(client)
    assert added.startswith("ledger got revision 2. Edited by Argo CD. 4 XRs moved. Added: 4 Ext")
    assert "Failed for 26 s: Ledger stock and Ledger tax" in broke
    assert "was rolled back" in undone
    assert "Recovered, after failing" in undone
    assert "Destroyed and replaced: 4 Database resources" in renamed
    assert "Destroyed, and not replaced: 4 Database resources" in renamed
    assert "Still failing: Extension sales-" in renamed
    with viewer_of(["Ledger.platform.example.org/roll-a/"]):
        seen = excerpt(Cluster.objects.get(), TimelineFilter(), grouped=True).rows
    assert [row.notes[0].text for row in seen] == ["3 XRs moved"] * 4
    assert not any("Database" in row.headline or "Argo" in row.headline for row in seen)


def test_an_edit_is_one_row_with_its_effects(recorder, client):
    play(recorder, (0, app()), (100, app(gb=9)), (130, app(gb=9, first=failing("too large"))))
    assert headlines(client) == [
        "shop had its spec edited by kubectl edit. "
        "Edited by the Composition of App shop: Queue shop-0. Still failing: Queue shop-0"
    ]
    assert "too large" in client.get(PAGE).text
    play(recorder, (160, app(gb=2, first=failing("too large"))), (190, app(gb=2)))
    broke, mended = headlines(client)
    assert broke.endswith("Failed for 1 min: Queue shop-0")
    assert mended.endswith("Recovered: Queue shop-0")
    assert headlines(client, f"until={when(150)}")[0].endswith("Left failing: Queue shop-0")


def test_a_later_failure_is_not_put_down_to_an_edit(recorder, client):
    play(recorder, (0, app()), (100, app(gb=9)), (500, app(gb=9, first=failing())))
    assert headlines(client)[1:] == ["shop-0 went from healthy to failing. Still failing"]


def test_what_is_found_after_a_gap_is_not_put_down_to_an_edit(recorder, client):
    play(recorder, (0, app()), (100, app(gb=9)))
    Recorder().show(app(gb=9, first=failing()), 150)
    assert headlines(client)[1:] == ["shop-0 went from healthy to failing. Still failing"]


def test_a_flapping_node_is_one_row_and_another_nodes_failure_is_not_in_it(recorder, client):
    play(recorder, *((150 * n, app(first=failing() if n % 2 else None)) for n in range(11)))
    recorder.show(app(own=failing()), 1510)
    assert headlines(client) == [
        "shop-0 went from healthy to failing. Failed 5 times in 22 min, then recovered",
        "shop went from healthy to failing. Still failing",
    ]


def test_a_row_that_ends_in_health_says_so(recorder, client):
    play(recorder, (0, app()), (100, app(own=unready())), (120, app()))
    assert headlines(client) == ["shop went from healthy to progressing. Healthy again after 20 s"]


def test_a_slow_creation_is_one_row_that_says_when_it_is_not_ready(recorder, client):
    def new(**conditions):
        objects = app(**conditions)
        objects[0]["metadata"]["creationTimestamp"] = when(10)
        objects[0]["status"]["conditions"][1]["lastTransitionTime"] = when(910)
        return objects

    play(recorder, (0, []), (10, new(first=unready(), own=unready())))
    assert headlines(client) == [
        "shop was created. 3 resources. Still progressing: App shop and Queue shop-0"
    ]
    play(recorder, (900, new(own=unready())), (910, new()))
    assert headlines(client) == ["shop was created, Ready in 15 min. 3 resources"]


def test_a_deletion_is_one_row_even_if_children_outlive_their_parent(recorder, client):
    root, *queues = app()
    going = [deleted(copy.deepcopy(queue)) for queue in queues]
    going[0]["status"]["conditions"] = [condition("Synced"), condition("Ready", False, "Deleting")]
    play(recorder, (0, [root, *queues]), (100, going), (105, going[:1]))
    (line,) = headlines(client)
    assert line.startswith("shop was deleted. Deleted: Queue shop-1.")
    assert line.endswith("Still deleting: Queue shop-0")
    recorder.show([], 700)
    assert headlines(client) == ["shop was deleted. Destroyed: Queue shop-0. Deleted: Queue shop-1"]


def test_a_tree_that_is_deleted_and_made_again_says_so(recorder, client):
    again = app(gb=5)
    for manifest in again:
        manifest["metadata"]["uid"] += "-2"
    for queue in again[1:]:
        queue["metadata"]["ownerReferences"][0]["uid"] += "-2"
    play(recorder, (0, app()), (100, []), (130, again))
    (line,) = headlines(client)
    assert line.startswith("shop was replaced")
    assert "Replaced: 3 resources (App and Queue)" in line


def test_a_drift_is_one_row_with_its_correction(recorder, client):
    def observed(gb):
        objects = app()
        objects[1]["status"]["atProvider"] = {"gb": gb}
        return objects

    play(recorder, (0, observed(1)), (100, observed(7)))
    assert headlines(client) == [
        "shop-0 was changed outside Crossplane. Not set back: spec.forProvider.gb"
    ]
    recorder.show(observed(1), 700)
    assert headlines(client) == [
        "shop-0 was changed outside Crossplane. After 10 min it was set back to the wanted value"
    ]


def test_trees_that_fail_in_one_way_are_one_row(recorder, client):
    def fleet(broken):
        error = "observe failed: ExpiredToken for {}, request id: 3f1a9c2e-000{}"
        odd = app("odd", first=failing("create failed: quota") if broken else None)
        trees = (
            app(f"t{n}", first=failing(error.format(f"t{n}-0", n)) if n < broken else None)
            for n in range(5)
        )
        return [*odd, *(manifest for tree in trees for manifest in tree)]

    play(recorder, *((n * 100, fleet(n)) for n in range(6)))
    assert sorted(headlines(client)) == [
        "odd-0 went from healthy to failing. Still failing",
        "t0-0 went from healthy to failing. 5 trees affected. Still failing: 5 Queue resources",
    ]


def test_an_outage_is_one_row_however_each_service_words_it(recorder, client):
    errors = [
        "observe failed: operation error SQS: GetQueueUrl, https response error StatusCode: 403, "
        "api error ExpiredToken: The security token included in the request is expired",
        "observe failed: operation error EC2: DescribeVpcs, https response error StatusCode: 401, "
        "api error AuthFailure: AWS was not able to validate the provided access credentials",
    ]

    def fleet(broken):
        firsts = [*map(failing, errors[:broken]), None, None]
        return [*app("t0", first=firsts[0]), *app("t1", first=firsts[1])]

    play(recorder, *((n * 300, fleet(n)) for n in range(3)))
    (line,) = headlines(client)
    assert "2 trees affected" in line


def test_an_upgrade_is_one_row_with_the_trees_that_use_the_package(recorder, client):
    def fleet(version, first):
        provider = obj(PROVIDER, spec={"package": f"example.org/aws:{version}"})
        return [written(provider, "helm", package={}), *app(first=first), *app("own", first=first)]

    play(recorder, (0, fleet("v1", None)), (100, fleet("v2", None)), (160, fleet("v2", failing())))
    TreeDependency.objects.create(cluster="test", root=app_id(), target=PROVIDER)
    assert headlines(client) == [
        "aws moved from v1 to v2. 1 tree affected. Still failing: Queue shop-0",
        "own-0 went from healthy to failing. Still failing",
    ]


def test_warnings_join_their_workloads_row_or_those_like_them(recorder, client):
    def warned(id, at):
        about = obj(id)
        return [
            about,
            event(about, "cannot pull the image")
            | dict.fromkeys(("firstTimestamp", "lastTimestamp"), when(at)),
        ]

    runs = [m for n in range(3) for m in warned(f"Job.batch/ops/run-{n}", 1000 + 60 * n)]
    pod = warned("Pod/team-a/shop-0-6d8f7c9b54-x7k2p", 105)
    play(recorder, (0, app()), (100, app(gb=9)), (2000, [*app(gb=9), *pod, *runs]))
    edit, alike = headlines(client)
    assert edit.endswith("Warnings: Pod shop-0-6d8f7c9b54-x7k2p")
    assert alike == "run-0 warned Failed. Warnings: Job run-1 and Job run-2"


def test_a_child_that_was_only_awaited_is_not_said_to_be_in_trouble(recorder, client):
    settings = obj("ConfigMap/team-a/settings")
    root, *queues = app(revision="app-2")
    root["spec"]["crossplane"]["resourceRefs"].append(
        {"apiVersion": "v1", "kind": "ConfigMap", "name": "settings"}
    )
    other = obj("ConfigMap/team-a/other")
    play(recorder, (0, [*app(), other]), (100, [root, *queues]), (101, [root, *queues, settings]))
    assert headlines(client) == [
        "shop moved from revision app-1 to app-2. Added: ConfigMap settings"
    ]


@st.composite
def any_entries(draw):
    ids = [app_id(), app_id("other"), queue_id(), PROVIDER, "Secret/team-a/shop"]
    ids.append("Composition.apiextensions.crossplane.io/app")
    data = ChangeData(from_="failing", to="app-2", seconds=3, fields=[FieldValues("spec.gb", 1, 2)])
    flags = st.dictionaries(st.sampled_from(["routine", "corrected", "destroyed"]), st.just(True))
    at, entries = 1000.0, []
    for pk in range(draw(st.integers(1, 25))):
        at += draw(st.sampled_from([0, 0.5, 5, 200, 5000]))
        type, rid = draw(st.sampled_from(ChangeType)), draw(st.sampled_from(ids))
        root = draw(st.sampled_from(["", *ids[:3]]))
        has_health = type in (ChangeType.HEALTH, ChangeType.JOINED, ChangeType.CONDITION)
        health = draw(st.sampled_from(["failing", "deleting", "healthy"])) if has_health else ""
        manager, unwatched = draw(st.sampled_from(["", "helm"])), draw(st.booleans())
        columns = (
            "",
            "appeared",
            health,
            "app",
            unwatched,
            replace(data, **draw(flags)),
            manager,
            1,
            None,
        )
        entries.append(StoredEntry(pk, at, type, rid, root, *columns))
    return entries


@given(entries=any_entries(), size=st.integers(1, 6))
def test_any_entries_are_each_in_one_row_of_one_page(entries, size):
    remaining, shown = entries, []
    while remaining:
        start = page_start(group_by_cause(remaining, lambda roots: {}), size, complete=True)
        cut = remaining.index(start) if start else 0
        page = rows(
            group_by_cause(remaining[cut:], lambda roots: {}), lambda rids: {}, is_current=False
        )
        assert all(row.headline and row.lead in row.entries for row in page)
        shown += [entry.pk for row in page for entry in row.entries]
        remaining = remaining[:cut]
    assert sorted(shown) == [entry.pk for entry in entries]
