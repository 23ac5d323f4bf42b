import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.objects import event, failing, id_of, managed, obj, ready, unready, xr
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.features.history import queries as history
from xpviz.features.history.filters import TimelineFilter
from xpviz.store import models, pruning, topics
from xpviz.store.queries import resources, trees
from xpviz.watcher.writing.history import node_state

pytestmark = pytest.mark.django_db

APP = ResourceId.parse("App.example.org/team-a/shop")
QUEUE = "Queue.sqs.aws.m.upbound.io/team-a/queue-{}"


def app(first=None, size=2, revision="app-1", conditions=None, region="eu"):
    queues = [managed(QUEUE.format(n), for_provider={"region": region}) for n in range(size)]
    queues[0]["status"]["conditions"] = first or ready()
    root = xr(str(APP), *queues, conditions=conditions)
    root["spec"]["crossplane"] |= {
        "compositionRef": {"name": "app"},
        "compositionRevisionRef": {"name": revision},
    }
    return [root, *queues]


def at(seconds):
    return trees.containing("test", APP, START + seconds)


def load_runs():
    return [
        (c.at - START, c.type, c.summary)
        for c in history.timeline("test", TimelineFilter()).reverse()
    ]


def test_it_shows_a_tree_and_its_verdict_as_they_were():
    recorder = Recorder()
    recorder.show(app(), 0)
    recorder.show(app(failing("create failed: full")), 100)
    recorder.show(app(size=3), 200)
    assert [at(moment).tree.health for moment in (0, 99, 100, 199, 200)] == [
        *("healthy", "healthy", "failing", "failing", "healthy")
    ]
    assert at(150).tree.causes[0].evidence == "create failed: full"
    assert (at(150).since, at(150).since_exact) == (START + 100, True)
    assert [len(at(moment).tree.nodes) for moment in (150, 250)] == [3, 4]
    assert at(-1) is None


@pytest.mark.parametrize("lost", [str(APP), QUEUE.format(0)])
def test_a_moment_that_has_lost_a_version_is_not_shown_as_healthy(lost):
    Recorder().show(app(failing()), 0)
    assert at(1).tree.health == "failing"
    models.NodeVersion.objects.filter(rid=lost).delete()
    assert trees.containing("test", ResourceId.parse(QUEUE.format(1)), START + 1) is None


def test_one_flapping_node_of_500_stores_one_node_each_time():
    recorder = Recorder()
    recorder.show(app(size=499), 0)
    before = models.NodeVersion.objects.count()
    for step in range(1, 7):
        recorder.show(app(failing() if step % 2 else None, size=499), step)
    assert models.NodeVersion.objects.count() == before + 6
    assert history.flapping("test", START + 10) == {(str(APP), QUEUE.format(0)): 3}
    assert history.flapping("test", START + 2 * history.FLAP_SECONDS) == {}


def test_a_new_request_id_is_shown_but_is_no_change():
    recorder, error = Recorder(), "create failed: Busy, request id: {}"
    recorder.show(app(failing(error.format("3f1a9c2e-0001"))), 0)
    counts = [model.objects.count() for model in (models.NodeVersion, models.Verdict)]
    recorder.show(app(failing(error.format("77b0d4aa-0002"))), 60)
    assert [model.objects.count() for model in (models.NodeVersion, models.Verdict)] == counts
    assert load_runs() == []
    assert "77b0d4aa" in trees.containing("test", APP).tree.causes[0].evidence


def test_an_update_that_changes_nothing_announces_nothing():
    recorder = Recorder()
    recorder.show(app(), 0)
    assert recorder.show(app(), 5) == set()
    touched = recorder.show(app(failing()), 10)
    assert {topics.tree(APP), topics.namespace("team-a"), topics.COUNTS} <= touched


def test_a_restart_invents_no_changes_and_leaves_a_gap():
    first, objects = Recorder(), app(failing())
    objects.append(event(objects[1], "no room"))
    first.show(objects, 0)
    first.show(objects, 50)
    known = load_runs(), models.NodeVersion.objects.count()
    second = Recorder()
    second.show(objects, 500)
    second.show(objects, 600)
    assert (load_runs(), models.NodeVersion.objects.count()) == known
    cluster = models.Cluster.objects.get()
    assert [
        (g.start - START, g.end - START) for g in history.gaps(cluster, START, START + 600)
    ] == [(50, 500)]
    assert [history.was_watching(cluster, START + s) for s in (20, 300, 550)] == [True, False, True]


def test_what_changed_while_away_is_marked_so():
    Recorder().show(app(), 0)
    Recorder().show(app(failing()), 500)
    assert [change.unwatched for change in history.timeline("test", TimelineFilter())] == [True]
    assert not trees.containing("test", APP).since_exact


def test_a_deleted_tree_and_its_events_can_still_be_opened():
    recorder, objects = Recorder(), app(failing())
    recorder.show([*objects, event(objects[1], "no room")], 0)
    recorder.show([], 100)
    assert trees.containing("test", APP) is None
    last = trees.as_last_seen("test", APP)
    assert (last.tree.health, last.ended) == ("failing", START + 100)
    assert [e.message for e in resources.events("test", id_of(objects[1]), "")] == ["no room"]
    assert resources.manifest("test", APP)["kind"] == "App"


def test_it_records_edits_switches_upgrades_and_membership():
    def provider(version):
        return obj("Provider.pkg.crossplane.io/aws", spec={"package": f"example.org/aws:{version}"})

    recorder = Recorder()
    recorder.show([*app(size=1), provider("v1")], 0)
    recorder.show([*app(size=1, region="us"), provider("v1")], 10)
    recorder.show([*app(size=1, region="us", revision="app-2"), provider("v1")], 20)
    recorder.show([*app(size=2, region="us", revision="app-2"), provider("v2")], 30)
    recorder.show([*app(size=1, region="us", revision="app-2"), provider("v2")], 40)
    assert load_runs() == [
        (10, "spec", "had its spec edited"),
        (20, "revision", "moved from revision app-1 to app-2"),
        (30, "package", "moved from v1 to v2"),
        (30, "joined", "joined the tree"),
        (40, "left", "left the tree"),
    ]
    diff = history.timeline("test", TimelineFilter(APP, type="spec")).get().data.diff
    assert diff[-2:] == ["-    region: eu", "+    region: us"]


def test_a_root_that_gains_a_parent_is_not_said_to_be_deleted():
    recorder, queue = Recorder(), managed(QUEUE.format(0))
    recorder.show([queue], 0)
    recorder.show([xr(str(APP), queue), queue], 10)
    assert [summary for _, type, summary in load_runs() if type == "left"] == [
        "became part of another tree"
    ]


def test_it_says_what_came_just_before_and_only_then():
    recorder = Recorder()
    recorder.show(app(), 0)
    recorder.show(app(revision="app-2"), 100)
    recorder.show(app(failing(), revision="app-2"), 140)
    assert history.preceding_change("test", APP, at(150)).at == START + 100
    recorder.show(app(revision="app-2"), 200)
    recorder.show(app(failing(), revision="app-2"), 9000)
    assert history.preceding_change("test", APP, at(9000)) is None


def test_the_last_of_many_like_edits_came_just_before():
    recorder = Recorder()
    for n in range(13):
        recorder.show(app(region=f"r{n}"), n * 10)
    recorder.show(app(failing(), region="r12"), 125)
    assert history.preceding_change("test", APP, at(125)).at == START + 120


def test_time_to_ready_counts_a_birth_and_no_recovery():
    def born(conditions):
        objects = app(
            conditions=[c | {"lastTransitionTime": format_time(START + 190)} for c in conditions]
        )
        objects[0]["metadata"]["creationTimestamp"] = format_time(START + 100)
        return objects

    recorder = Recorder()
    recorder.show([], 0)
    for moment, conditions in ((101, unready()), (191, ready()), (300, unready()), (900, ready())):
        recorder.show(born(conditions), moment)
    assert history.times_to_ready("test", ["app"], by="revision") == {"app-1": (90, 1)}
    assert history.times_to_ready("test", ["app"], by="composition") == {"app": (90, 1)}


@settings(max_examples=12)
@given(
    steps=st.lists(st.tuples(st.booleans(), st.integers(0, 3)), min_size=2, max_size=6),
    cut=st.integers(0, 50),
)
def test_every_retained_moment_is_whole_after_pruning(steps, cut):
    for model in models.Cluster._meta.app_config.get_models():
        model.objects.all().delete()
    recorder, seen = Recorder(), {}

    def states(stored):
        return stored and [node_state(node) for node in stored.tree.by_id.values()]

    for position, (broken, size) in enumerate(steps):
        recorder.show(app(failing() if broken else None, size) if size else [], position * 10)
        seen[position * 10] = states(trees.containing("test", APP))
    pruning.prune(START + cut)
    for moment, expected in seen.items():
        if moment + 9 >= cut:
            assert states(at(moment + 9)) == expected
    assert not models.NodeVersion.objects.filter(ended__lte=START + cut).exists()


def test_a_running_watcher_does_not_undo_pruning():
    recorder = Recorder()
    recorder.show(app(), 0)
    recorder.show(app(), 100)
    pruning.prune(START + 50)
    recorder.show(app(), 200)
    assert history.first_watched("test") == START + 50


def test_the_celery_task_prunes_by_the_retention_setting(settings):
    from xpviz.server.celery import prune_history

    recorder, revision = Recorder(), obj("CompositionRevision.apiextensions.crossplane.io/app-1")
    recorder.show([*app(), revision], 0)
    recorder.show(app(failing()), 10)
    settings.RETENTION_SECONDS = 10**10
    assert prune_history.apply().get() == 0
    settings.RETENTION_SECONDS = 60
    assert prune_history.apply().get() > 0
    assert load_runs() == []
    assert trees.containing("test", APP).tree.health == "failing"
    assert resources.manifest("test", id_of(revision))
