"""Loops under True conditions, and the ordinary changes that must not be taken for one."""

import pytest

from tests.core import world as worlds
from tests.support.objects import NOW, condition, event, failing, managed, obj, ready, xr
from xpviz.core.graph import repeats
from xpviz.core.objects.events import CREATED, UPDATED
from xpviz.core.objects.fields import format_time
from xpviz.store.codec import verdict_digest

APP, QUEUE = "App.example.org/a/shop", "Queue.sqs.aws.m.upbound.io/a/jobs"
COMPOSITION = "apiextensions.crossplane.io/composed/1a2b"


class World(worlds.World):
    def __init__(self, *objects, **options):
        config = obj("ClusterProviderConfig.aws.m.upbound.io/default")
        super().__init__(config, *objects, **options)


def writes(about, count, pause=60, last=NOW, reason=UPDATED):
    times = {"firstTimestamp": last - (count - 1) * pause, "lastTimestamp": last}
    stamps = {key: format_time(at) for key, at in times.items()}
    return event(about, "Requested", reason) | {"type": "Normal", "count": count, **stamps}


def written_by(manager, manifest, at, *path, **entry):
    fields = {}
    for key in reversed(path):
        fields = {f"f:{key}": fields}
    entry |= {"manager": manager, "time": format_time(at), "fieldsV1": fields}
    manifest["metadata"]["managedFields"] = [entry]
    return manifest


def warnings(world, root=APP):
    tree = world.tree(root)
    assert not tree.causes or tree.health != "healthy"
    return [warning.statement for warning in tree.warnings]


def composed(child, *others):
    return World(xr(APP, child), child, *others)


def test_an_update_loop_gives_the_count_the_rate_and_the_field():
    observed = {"atProvider": {"delay": 5}}
    queue = managed(QUEUE, for_provider={"delay": 9}, status=observed)
    assert warnings(composed(queue, writes(queue, 25))) == [
        "Queue jobs has been updated 25 times in 24 min, about every 60 s, and "
        "spec.forProvider.delay never settles"
    ]


def test_it_says_when_the_provider_reports_no_values():
    queue = managed(QUEUE, for_provider={"delay": 9})
    tree = composed(queue, writes(queue, 25)).tree(APP)
    assert tree.health == "healthy"
    assert "reports no values" in tree.warnings[0].evidence


def test_a_ready_resource_can_be_created_again_and_again():
    queue = managed(QUEUE)
    [warning] = warnings(composed(queue, writes(queue, 6, reason=CREATED)))
    assert "created 6 times" in warning


ONGOING = [*ready(), condition("AsyncOperation", False, "Ongoing")]
NO_LOOP = {
    "a few corrections": ({}, {"count": 4}),
    "the first seconds of a new resource": ({}, {"count": 6, "pause": 1}),
    "one update for each edit": ({"metadata": {"generation": 41}}, {"count": 40}),
    "two updates for each edit": ({"metadata": {"generation": 9}}, {"count": 16}),
    "a correction each day": ({}, {"count": 30, "pause": 86_400}),
    "a loop that has stopped": ({}, {"count": 200, "last": NOW - 600}),
    "a slow update": ({"status": {"atProvider": {"status": "modifying"}}}, {"count": 40}),
    "one asynchronous update": ({"conditions": ONGOING}, {"count": 40}),
    "retries after an error": ({"conditions": failing()}, {"count": 40}),
}


@pytest.mark.parametrize("name", NO_LOOP)
def test_updates_that_are_no_loop(name):
    fields, series = NO_LOOP[name]
    queue = managed(QUEUE, **fields)
    assert not warnings(composed(queue, writes(queue, **series)))


def test_old_generations_do_not_explain_new_updates():
    queue = managed(QUEUE, metadata={"generation": 90})
    written_by(COMPOSITION, queue, NOW - 7200, "spec")
    assert warnings(composed(queue, writes(queue, 10)))


def test_the_events_of_an_earlier_object_do_not_count():
    earlier = managed(QUEUE, metadata={"uid": "earlier"})
    assert not warnings(composed(managed(QUEUE), writes(earlier, 25)))


def test_a_loop_outlasts_the_spam_filter_and_a_restart_and_then_clears():
    queue = managed(QUEUE)
    world = composed(queue, writes(queue, 25, pause=15))
    verdicts = {verdict_digest(world.tree(APP))}
    for count in (45, 65):
        world.now += 300
        assert warnings(world)
        world.put(writes(queue, count, pause=15, last=world.now))
        assert f"updated {count} times" in warnings(world)[0]
        verdicts.add(verdict_digest(world.tree(APP)))
    world.now += 30
    world.put(writes(queue, 1, last=world.now))
    assert "updated 66 times" in warnings(world)[0]
    assert len(verdicts) == 1
    world.now += 600
    assert not warnings(world)
    # The Event goes on counting, but one update is not a new loop.
    later = writes(queue, 1, last=world.now - 600)
    world.put(later | {"count": 2, "lastTimestamp": format_time(world.now)})
    assert not warnings(world)


def test_one_loop_on_many_resources_is_one_warning_after_the_trees_own():
    queues = [managed(f"{QUEUE}-{number}") for number in range(3)]
    throttled = [*ready(), condition("Responsive", False, "WatchCircuitOpen")]
    app = xr(APP, *queues, conditions=throttled)
    tree = World(app, *queues, *(writes(queue, 25) for queue in queues)).tree(APP)
    assert [(each.category, len(each.affected)) for each in tree.warnings] == [
        ("throttled", 1),
        ("not-converging", 3),
    ]


def test_a_repeat_rebuilds_only_the_tree_that_holds_the_resource():
    queue = managed(QUEUE)
    user = managed(f"{QUEUE}-user", for_provider={"queueRef": {"name": "jobs"}})
    world = composed(queue, user, writes(queue, 25))
    assert world.tree(f"{QUEUE}-user").by_id.keys() > {world.tree(APP).nodes[1].id}
    world.put(writes(queue, 26, last=NOW + 60))
    assert world.refresh() == {APP}


def edit(world, count, manager=COMPOSITION, field="token", pause=30, before=lambda turn: None):
    """Edit the ConfigMap of APP. `manager` may be a tuple of those that take turns."""
    managers = (manager,) if isinstance(manager, str) else manager
    for turn in range(count):
        world.now += pause
        before(turn)
        settings = obj("ConfigMap/a/settings", data={field: str(world.now)})
        xr(APP, settings)
        world.put(written_by(managers[turn % len(managers)], settings, world.now, "data", field))
        world.refresh()


def with_settings():
    return composed(obj("ConfigMap/a/settings", data={}))


def test_a_template_with_a_random_value_is_a_loop_until_it_is_mended():
    world = with_settings()
    edit(world, 11)
    [warning] = world.tree(APP).warnings
    assert warning.statement == (
        "ConfigMap settings has been edited 10 times in 4 min, about every 30 s, and data.token "
        "never settles"
    )
    assert "the Composition of App shop" in warning.evidence
    world.now += 200
    assert not warnings(world)
    edit(world, 1)
    assert not warnings(world)


@pytest.mark.parametrize(
    "edits",
    [
        {"count": 6},
        {"count": 30, "pause": 3600},
        {"count": 30, "manager": "kubectl-edit"},
        {"count": 30, "manager": "keda", "field": "replicas"},
        {"count": 12, "manager": "argocd-controller"},
    ],
    ids=str,
)
def test_edits_that_are_no_loop(edits):
    world = with_settings()
    edit(world, **edits)
    assert not warnings(world)


def test_edits_that_follow_edits_of_the_xr_are_no_loop():
    world = with_settings()

    def edit_xr(turn):
        app = xr(APP, obj("ConfigMap/a/settings"), spec={"size": turn})
        world.put(written_by("kubectl-patch", app, world.now, "spec", "size"))

    edit(world, 30, before=edit_xr)
    assert not warnings(world)


@pytest.mark.parametrize(
    ("id", "changing"),
    [
        ("Secret/a/login", lambda turn: {"resourceVersion": str(turn)}),
        (QUEUE, lambda turn: {"annotations": {"example.org/rendered": str(turn)}}),
    ],
)
def test_a_loop_that_shows_only_in_metadata(id, changing):
    world = World()
    for turn in range(12):
        world.now += 30
        build = managed if id == QUEUE else obj
        child = written_by(COMPOSITION, build(id, metadata=changing(turn)), world.now, "spec")
        world.put(xr(APP, child), child)
    assert "edited 10 times" in warnings(world)[0]


@pytest.mark.parametrize(
    ("generation", "parents", "entry", "found"),
    [
        (231, 3, {}, True),
        (231, 200, {}, False),
        (231, 3, {"subresource": "scale"}, False),
        (12, 3, {}, False),
    ],
)
def test_many_generations_show_a_loop_that_xpviz_did_not_see(generation, parents, entry, found):
    metadata = {"generation": generation, "creationTimestamp": format_time(NOW - 1440)}
    queue = written_by(COMPOSITION, managed(QUEUE, metadata=metadata), NOW, "spec", **entry)
    world = World(xr(APP, queue, metadata={"generation": parents}), queue)
    said = "Queue jobs has been edited 230 times in 24 min, about every 6 s"
    assert warnings(world) == [said] * found
    world.now += 700
    assert not warnings(world)


def recreate(world, names):
    old = managed(QUEUE)
    for turn, name in enumerate(names):
        world.now += 60
        world.remove(old)
        old = managed(QUEUE + name, metadata={"uid": f"uid-{turn}"})
        world.put(xr(APP, old), old)


@pytest.mark.parametrize(
    ("names", "subject"), [([""] * 5, "Queue jobs"), ("abcdef", "A Queue of App shop")]
)
def test_a_resource_that_is_deleted_and_created_again_and_again(names, subject):
    world = composed(managed(QUEUE))
    recreate(world, names)
    assert warnings(world)[0].startswith(f"{subject} has been deleted and created again 5 times")
    world.now += 300
    assert not warnings(world)


def test_many_resources_that_are_replaced_once_are_no_loop():
    queues = [managed(f"{QUEUE}-{number}") for number in range(10)]
    world = World(xr(APP, *queues), *queues)
    for queue in queues:
        world.remove(queue)
        queue["metadata"]["uid"] += "-new"
        world.put(queue)
    assert not warnings(world)


def test_only_edited_objects_are_remembered_and_not_for_ever(monkeypatch):
    world, queue = with_settings(), managed(QUEUE)
    held = world.cache.graph.repeats
    world.put(queue, managed(QUEUE, failing()), writes(queue, 1, reason=CREATED))
    assert not held._by_id
    edit(world, 3)
    assert held._bytes
    monkeypatch.setattr(repeats, "MAX_BYTES", 10)
    edit(world, 1)
    assert not held._bytes
    world.cache.sweep(before=world.now + 3600)
    assert not held._by_id
