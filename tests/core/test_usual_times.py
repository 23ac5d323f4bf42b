import pytest

from tests.core.world import World
from tests.support.creations import QUEUE, app, finished, resource
from tests.support.objects import NOW, id_of
from xpviz.config import variables
from xpviz.core.building.masking import masked, scopes_in, without_marks
from xpviz.core.graph.queries import Access, Query
from xpviz.core.graph.reader import GraphReader, Thresholds
from xpviz.core.objects.ids import GroupKind
from xpviz.store import codec

MINUTE, HOUR, DAY = 60, 3600, 86_400
USUAL = finished(11, 13, 14, 17, 22)
NEW = f"{QUEUE}/a/new"


def creating(minutes, **more):
    return resource("new", -minutes * MINUTE, -minutes * MINUTE, **more)


def cause_of(*objects, **options):
    return World(*objects, **options).tree(NEW).causes[0]


def figures(world):
    usual = world.cache.graph.usual_times.of(GroupKind.parse(QUEUE)).get("")
    return usual and (usual.median / MINUTE, usual.nine_in_ten / MINUTE, usual.samples)


def test_a_creation_is_compared_with_its_kind():
    cause = cause_of(creating(25), *USUAL)
    assert cause.category == "in-progress"
    assert cause.summary(NOW) == (
        "Queue new has been creating for 25 min so far; "
        "this kind usually takes 14, and nine in ten are done by 22."
    )
    assert "40 s so far; this kind usually takes 14 min," in cause.summary(cause.since + 40)


def test_too_few_samples_say_nothing():
    cause = cause_of(creating(25), *USUAL[:4])
    assert cause.summary(NOW) == "Queue new has been creating for 25 min."


NO_SAMPLES = {
    "imported": lambda n: resource(f"x{n}", -DAY, None, -DAY + 2),
    "restored": lambda n: resource(f"x{n}", -DAY, -9 * DAY, -DAY + 2),
    "restored with status": lambda n: resource(f"x{n}", -DAY, -9 * DAY, -9 * DAY + 60),
    "ready at once": lambda n: resource(f"x{n}", -DAY, -DAY, -DAY),
    "recovered": lambda n: resource(f"x{n}", -9 * DAY, -9 * DAY, -n * HOUR),
    "recovered together": lambda n: resource(f"x{n}", *[-2 * HOUR - n * 900] * 2, -60),
}


@pytest.mark.parametrize("made", NO_SAMPLES.values(), ids=NO_SAMPLES)
def test_what_is_no_creation_does_not_count_however_common(made):
    assert figures(World(*USUAL, *map(made, range(12)))) == (14, 22, 5)


def test_outliers_and_waits_do_not_count():
    soon_recovered = resource("x", -DAY, -DAY, -DAY + 3 * HOUR)
    adopted = resource("y", -DAY, -DAY, -DAY + 1)
    waited = resource("z", -DAY, -DAY + HOUR, -DAY + HOUR + 14 * MINUTE)
    assert figures(World(*USUAL, soon_recovered, adopted, waited)) == (14, 22, 6)


def test_a_recovery_or_a_deletion_keeps_the_first_time():
    world = World(*USUAL[:4], creating(22))
    world.put(creating(22, ready=0))
    world.now += 600
    world.put(creating(22, lost=500))
    world.put(creating(22, ready=600))
    world.remove(creating(22), *USUAL[:4])
    assert figures(world) == (14, 22, 5)


@pytest.mark.parametrize(
    ("minutes", "state", "others", "category"),
    [
        (43, "", USUAL, "in-progress"),
        (44, "", USUAL, "stuck"),
        (44, "CREATING", USUAL, "stuck"),
        (5, "", finished(*[0.5] * 5), "in-progress"),
        (6, "", finished(*[0.5] * 5), "stuck"),
        (29, "", [], "in-progress"),
        (30, "", [], "stuck"),
        (200, "backing-up", [], "in-progress"),
        (200, "BackingUp", USUAL, "in-progress"),
        (200, "configuring-enhanced-monitoring", USUAL, "in-progress"),
        (24 * 60, "backing-up", [], "stuck"),
    ],
)
def test_when_it_is_stuck(minutes, state, others, category):
    assert cause_of(creating(minutes, state=state), *others).category == category


@pytest.mark.parametrize(
    ("state", "category"),
    [("modifying", "in-progress"), ("maintenance", "in-progress"), ("", "provider-error")],
)
def test_an_old_resource_that_is_being_worked_on_is_not_accused(state, category):
    cause = cause_of(resource("new", -DAY, -DAY, lost=-HOUR, state=state), *USUAL)
    assert (cause.category, cause.usual) == (category, ())


@pytest.mark.parametrize(
    ("setting", "minutes", "category"), [("10m", 11, "stuck"), ("2h", 90, "in-progress")]
)
def test_a_setting_decides_alone(monkeypatch, setting, minutes, category):
    monkeypatch.setenv("XPVIZ_STUCK_AFTER", setting)
    cause = cause_of(creating(minutes), *USUAL, thresholds=variables.thresholds())
    assert cause.category == category
    assert cause.usual


def test_a_sample_rebuilds_only_unready_trees_and_only_if_the_figures_move():
    world = World(creating(25), *USUAL[:4])
    world.refresh()
    world.put(USUAL[4])
    assert world.refresh() == {NEW, str(id_of(USUAL[4]))}
    before = world.tree(NEW)
    world.put(like := resource("like", -DAY, -DAY, -DAY + 14 * MINUTE))
    assert world.refresh() == {str(id_of(like))}
    world.put(*finished(*[40] * 5, namespace="b"))
    assert world.tree(NEW).causes != before.causes
    assert codec.verdict_digest(world.tree(NEW)) == codec.verdict_digest(before)


@pytest.mark.parametrize("hide", [without_marks, lambda *given: masked(*given, lambda id: id)])
def test_a_tenant_learns_only_from_their_own_namespace(hide):
    elsewhere = finished(*[30] * 9, namespace="b")
    for own, said in ((USUAL, "usually takes 14,"), ([], "for 25 min.")):
        tree = World(creating(25), *own, *elsewhere).tree(NEW)
        assert "usually takes 30," in tree.causes[0].summary(NOW)
        assert said in hide(tree, scopes_in(tree) - {f"{QUEUE}/"}).causes[0].summary(NOW)


def test_a_command_asks_for_some_of_the_kind():
    graph = World().cache.graph
    graph.access = Access.FETCH
    reader = GraphReader(graph, NOW, Thresholds())
    reader.usual(id_of(creating(1)))
    assert reader.wants == {Query(GroupKind.parse(QUEUE), place, limit=100) for place in ("", "a")}


def test_a_resource_that_was_just_deleted_does_not_wait_for_its_creation():
    parent, child = app("shop", -DAY, -DAY, *finished(1))
    world = World(parent, child)
    world.refresh()
    world.remove(child)
    [cause] = world.tree(str(id_of(parent))).causes
    assert cause.summary(NOW) == f"{id_of(child).label} was just deleted."
