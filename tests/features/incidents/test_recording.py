"""What the watcher records of each problem. No alert is configured."""

import pytest

from tests.features.alerts.desk import BUCKET, bucket
from tests.features.operations.builders import cron, run
from tests.store.viewers import viewer_of
from tests.support.objects import event, failing, managed, xr
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import format_time
from xpviz.sources.changes import Reachable
from xpviz.store import models
from xpviz.store.queries import incidents

pytestmark = pytest.mark.django_db

GOOD, BAD = [bucket("a/one")], [bucket("a/one", "no")]


def recorded(category="provider-error"):
    found = incidents.between("test", 0, START + 10**7)
    return [incident for incident in found if incident.category == category]


def times(incident):
    stored = models.Incident.objects.get(uid=incident.id)
    assert (stored.began, stored.ended) == (incident.began, incident.ended)
    return tuple(at and at - START for at in (incident.began, incident.last_seen, incident.ended))


def shown(*moments, recorder=None):
    recorder = recorder or Recorder()
    for at, objects in moments:
        recorder.show(objects, at)
    return recorder


def buckets(*failed):
    return [bucket(place, "no" * (place in failed)) for place in ("a/one", "a/two", "b/three")]


def test_it_lasts_from_the_first_tree_to_the_last_and_a_tenant_has_only_their_part():
    shown(
        (0, buckets()),
        (10, buckets("a/one")),
        (20, buckets("a/one", "a/two", "b/three")),
        (30, buckets("a/two")),
        (400, buckets()),
    )
    (whole,) = recorded()
    assert (times(whole), whole.peak_tree_count, whole.brief) == ((10, None, 400), 3, False)
    assert [(at - START, n) for at, n in whole.reach] == [(10, 1), (20, 3), (30, 1), (400, 0)]
    with viewer_of([f"{BUCKET}/b/"]):
        (part,) = recorded()
        assert list(incidents.spans("test")) == [
            {"key": whole.id, "start": START + 20, "end": START + 30}
        ]
        assert incidents.between("test", START + 31, START + 500) == []
    assert (part.began - START, part.peak_tree_count, part.brief) == (20, 1, True)
    with viewer_of([f"{BUCKET}/c/"]):
        assert recorded() == incidents.with_ids("test", [whole.id]) == []


def test_flapping_is_one_bounded_row_and_a_late_return_is_another_incident():
    recorder = shown((0, GOOD))
    for at in range(10, 610, 10):
        shown((at, BAD), (at + 5, GOOD), recorder=recorder)
    shown((5000, BAD), recorder=recorder)
    later, first = recorded()
    assert (times(first), times(later)) == ((10, None, 605), (5000, None, None))
    (member,) = first.members
    assert (member.returns, len(member.recoveries)) == (59, 50)


def test_a_restart_ends_nothing_and_an_end_in_a_gap_has_no_exact_time():
    shown((0, GOOD), (10, BAD), (20, BAD))
    shown((9000, BAD), (9010, BAD))
    assert list(map(times, recorded())) == [(10, None, None)]
    shown((20_000, GOOD))
    (incident,) = recorded()
    assert (times(incident), incident.ended_exact) == ((10, 9010, 20_000), False)
    gaps = models.Incident.objects.get().gaps
    assert gaps == ((START + 20, START + 9000), (START + 9010, START + 20_000))


@pytest.mark.parametrize(("said", "began"), [(50, 50), (-500, 100)])
def test_a_start_in_a_gap_is_dated_by_a_condition_that_changed_in_the_gap(said, began):
    recorder = shown((0, GOOD), (10, GOOD))
    recorder.watcher.receive(Reachable("unreachable"))
    recorder.watcher.turn()
    conditions = [c | {"lastTransitionTime": format_time(START + said)} for c in failing()]
    recorder.show([managed(f"{BUCKET}/a/one", conditions)], 100)
    (incident,) = recorded()
    assert (incident.began - START, incident.began_exact) == (began, False)


@pytest.mark.parametrize("kind", ["Bucket", "App", "Event"])
@pytest.mark.parametrize("restarted", [False, True])
def test_an_unreadable_kind_ends_nothing(kind, restarted):
    def app(error):
        child = bucket("a/one", error)
        return [xr("App.example.org/a/shop", child), child, event(child, "old")]

    recorder = shown((0, app(None)), (10, app("no")))
    recorder = Recorder() if restarted else recorder
    recorder.show(app("no"), 20, forbidden=[kind])
    assert list(map(times, recorded())) == [(10, None, None)]
    recorder.show(app("no"), 5000)
    (incident,) = recorded()
    assert (incident.members[0].last_seen, incident.members[0].returns) == (None, 0)
    recorder.show(app("no"), 6000, forbidden=[kind])
    recorder.show(app(None), 7000)
    assert list(map(times, recorded())) == [(10, 6000 if kind == "Bucket" else None, 7000)]


@pytest.mark.parametrize(("then", "ended"), [(BAD, None), (GOOD, 300), ([], 300)])
def test_a_namespace_that_is_left_out_ends_nothing_until_it_is_watched_again(then, ended):
    other = [bucket("b/other")]
    shown((0, GOOD + other), (10, BAD + other))
    shown((100, other), (200, other), recorder=Recorder(namespaces=("b",)))
    assert recorded()[0].affected[0].last_seen == START + 10
    shown((300, then + other))
    assert list(map(times, recorded())) == [(10, ended and 10, ended)]


def test_an_unreadable_kind_that_the_problem_never_needed_does_not_hold_it_open():
    queue = bucket("a/jobs", kind="Queue.example.org")
    recorder = shown((0, [queue]))
    recorder.show([xr("App.example.org/a/shop", *BAD), *BAD], 10, forbidden=["Queue"])
    recorder.show([xr("App.example.org/a/shop", *GOOD, queue), *GOOD], 20, forbidden=["Queue"])
    assert list(map(times, recorded())) == [(10, None, 20)]


def test_a_deleted_tree_has_not_recovered():
    shown((0, GOOD), (10, BAD), (20, []))
    assert recorded()[0].members[0].deleted


def test_failed_runs_are_one_member_and_a_parent_deleted_in_a_gap_ends_it():
    parent, runs = cron("job"), []
    recorder = shown((0, [parent]))
    for minute in range(1, 4):
        runs.append(run(f"job-{minute}", "failed", parent, at=minute * 60))
        recorder.show([parent, *runs], minute * 60 + 30)
    shown((900, []))
    (incident,) = recorded("function-error")
    assert [member.root for member in incident.members] == ["CronOperation.ops.crossplane.io/job"]
    assert times(incident) == (90, 210, 900)
