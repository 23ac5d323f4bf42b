"""What is said, to whom and when."""

import pytest

from tests.features.alerts.desk import BASE_URL, BUCKET, Desk, bucket
from tests.support import objects, recorder
from xpviz.core.building import forest
from xpviz.core.graph.queries import Failure
from xpviz.sources import changes
from xpviz.sources.changes import Failed
from xpviz.store.models import Alert, Incident, ProblemOccurrence
from xpviz.store.models.cluster import Unreadable

pytestmark = pytest.mark.django_db

BROKEN, FIXED = [bucket("team-a/logs", "no room")], [bucket("team-a/logs")]


@pytest.fixture
def desk(receiver):
    return Desk({"urls": receiver.url("all")})


@pytest.fixture
def alerted(desk, receiver):
    desk.at(0, BROKEN)
    desk.at(600)
    assert receiver.types() == ["failure"]
    return desk


def unreadable(*kinds):
    return [Unreadable(kind, None, True, "forbidden", None) for kind in kinds]


def test_a_problem_is_told_once_after_the_threshold_and_once_when_it_clears(desk, receiver):
    places = [f"team-{n % 3}/data-{n}" for n in range(12)]
    desk.at(0, [bucket(place, "no room") for place in places])
    desk.at(599)
    assert receiver.got() == []
    desk.at(600)
    desk.at(700, [bucket(place, "no room") for place in [*places[1:], "team-z/late"]])
    [alert] = receiver.got()
    assert alert["title"].startswith("test: ")
    assert "no room" in alert["title"]
    cause, reach, *_, link = alert["message"].splitlines()
    assert cause.startswith("Cause: ")
    assert "data-0" in cause
    assert reach.startswith(f"Reach: 12 trees in 3 namespaces: {BUCKET}/team-0/data-0, ")
    assert link == f"{BASE_URL}/c/test/incidents/{Incident.objects.get().uid}"

    desk.at(900, [bucket(place) for place in places])
    desk.at(959)
    assert receiver.types() == ["failure"]
    desk.at(960)
    desk.at(9000)
    assert receiver.types() == ["failure", "success"]
    assert receiver.got()[1]["title"] == alert["title"].replace("test: ", "test: Cleared: ")
    assert "after 15 min" in receiver.got()[1]["message"]
    assert not Alert.objects.exists()


def test_a_problem_that_ends_before_the_threshold_is_never_told(desk, receiver):
    desk.at(0, BROKEN)
    desk.at(500, FIXED)
    desk.at(5000)
    assert receiver.got() == []


def test_a_route_learns_only_of_its_own_trees_and_clears_with_them(receiver):
    desk = Desk(
        {"urls": receiver.url("all")},
        {"urls": receiver.url("b"), "namespaces": ["team-b*"], "threshold": "1m"},
        {"urls": receiver.url("platform"), "namespaces": "_cluster", "clusters": "te*"},
        {"urls": receiver.url("prod"), "clusters": ["prod-*"]},
    )
    others = [bucket("team-a/hidden", "no room"), bucket("shared", "no room")]
    desk.at(0, others)
    desk.at(590, [*others, bucket("team-b/ours", "no room")])
    desk.at(600)
    assert receiver.got("b") == []
    desk.at(650)
    assert "3 trees" in receiver.got("all")[0]["message"]
    assert f"Reach: 1 tree: {BUCKET}/team-b/ours\n" in receiver.got("b")[0]["message"]
    assert f"Reach: 1 tree: {BUCKET}/shared\n" in receiver.got("platform")[0]["message"]
    desk.at(700, others)
    desk.at(760)
    assert receiver.types("b") == ["failure", "success"]
    assert not any(word in str(receiver.got("b")) for word in ("team-a", "hidden", "shared"))
    assert (receiver.types("all"), receiver.types("prod")) == (["failure"], [])


def test_a_cause_in_another_teams_namespace_is_not_quoted(receiver):
    child = bucket("team-b/ledger", "no room")
    composite = objects.xr("XApp.example.org/shop-x", child, legacy=True)
    claim = objects.claim("App.example.org/team-a/shop", composite)
    routes = {"urls": receiver.url("all")}, {"urls": receiver.url("a"), "namespaces": "team-a"}
    Desk(*routes, threshold=0).at(0, [claim, composite, child, bucket("team-b/other")])
    assert "ledger" in str(receiver.got("all"))
    assert "team-a/shop" in str(receiver.got("a"))
    assert not any(word in str(receiver.got("a")) for word in ("ledger", "team-b"))


def test_routes_that_share_a_url_send_one_message(receiver, monkeypatch):
    monkeypatch.setenv("HOOK", receiver.url("all") + "\n")
    desk = Desk(
        {"urls": receiver.url("all"), "namespaces": "team-a"},
        {"urls": {"env": "HOOK"}, "namespaces": "team-b"},
    )
    desk.at(0, [bucket(f"team-{letter}/logs", "no room") for letter in "abc"])
    desk.at(600)
    [alert] = receiver.got()
    assert "2 trees in 2 namespaces" in alert["message"]


def test_a_new_token_in_a_variable_repeats_nothing(receiver, monkeypatch):
    monkeypatch.setenv("HOOK", receiver.url("old"))
    desk = Desk({"urls": {"env": "HOOK"}}, threshold=0, clearAfter=0)
    desk.at(0, BROKEN)
    monkeypatch.setenv("HOOK", receiver.url("new"))
    desk.at(10)
    desk.at(20, FIXED)
    assert (receiver.types("old"), receiver.types("new")) == (["failure"], ["success"])


def test_a_route_can_ignore_a_category(receiver):
    paused = objects.managed(
        f"{BUCKET}/team-a/idle", metadata={"annotations": {"crossplane.io/paused": "true"}}
    )
    routes = {"urls": receiver.url("all")}, {"urls": receiver.url("pager"), "ignore": ["paused"]}
    Desk(*routes, threshold=0).at(0, [paused, *BROKEN])
    assert (len(receiver.got("all")), len(receiver.got("pager"))) == (2, 1)


@pytest.mark.parametrize(
    ("origin", "clusters", "sent"),
    [("demo", "*", 0), ("demo", "test", 1), ("file", "test", 0), ("cluster", "*", 1)],
)
def test_only_real_clusters_alert_unless_the_demo_is_named(receiver, origin, clusters, sent):
    desk = Desk({"urls": receiver.url("all"), "clusters": clusters}, threshold=0)
    desk.at(0, BROKEN, origin=origin)
    assert len(receiver.got()) == sent


@pytest.mark.parametrize(
    "blind",
    [
        {"trouble": "connection refused"},
        {"heartbeat": 0},
        {"syncing": True},
        {"unreadable": unreadable(BUCKET)},
        {"unreadable": unreadable("Event")},
        {"namespaces": ["team-b"]},
    ],
)
def test_nothing_clears_while_it_cannot_be_seen(alerted, receiver, blind):
    alerted.configure({"urls": receiver.url("all"), "ignore": "stale"})
    alerted.at(700, [])
    alerted.at(800, **blind)
    alerted.at(5000, **blind)
    alerted.at(5010)
    assert receiver.types() == ["failure"]
    alerted.at(5070)
    assert receiver.types() == ["failure", "success"]


def test_a_kind_that_becomes_forbidden_clears_nothing_and_repeats_nothing(
    alerted, receiver, monkeypatch
):
    def forbidden(emit, _redactor, query, *_):
        emit(Failed(query, Failure(forbidden=True, message="forbidden")))

    [problem] = ProblemOccurrence.objects.values_list("problem", flat=True)
    with monkeypatch.context() as patch:
        patch.setattr(recorder, "emit_whole", forbidden)
        alerted.at(700)
        alerted.at(900)
    assert not ProblemOccurrence.objects.filter(problem=problem).exists()
    alerted.at(1000)
    alerted.at(2000)
    assert receiver.types() == ["failure"]


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"trouble": "the plugin said hunter3"}, "cannot read the cluster"),
        ({"heartbeat": 0}, "No watcher is running"),
        ({"syncing": True, "as_of": None}, "first sync has not ended"),
    ],
)
def test_a_cluster_that_is_out_of_touch_raises_only_that(desk, receiver, state, reason):
    desk.at(0, BROKEN)
    for seconds in (5000, 5599):
        desk.at(seconds, **state)
    assert receiver.got() == []
    for seconds in (5600, 5700):
        desk.at(seconds, **state)
    [alert] = receiver.got()
    assert alert["title"] == "test: xpviz is out of touch"
    assert (reason in alert["message"], "hunter3" in alert["message"]) == (True, False)
    desk.at(5800, FIXED)
    desk.at(5810, **state)
    for seconds in (5820, 5879):
        desk.at(seconds)
    assert receiver.types() == ["failure"]
    desk.at(5880)
    assert receiver.types() == ["failure", "success"]


def test_short_gaps_wake_nobody_whatever_the_threshold(receiver):
    desk = Desk({"urls": receiver.url("all")}, threshold=0)
    for start in (0, 400):
        desk.at(start, syncing=True)
        desk.at(start + 299, syncing=True)
        desk.at(start + 300)
    assert (receiver.got(), Alert.objects.count()) == ([], 0)


@pytest.mark.parametrize(("earlier", "clears"), [([], False), (["Queue.mq.example.org"], True)])
def test_only_a_kind_that_was_lost_since_keeps_an_alert_open(desk, receiver, earlier, clears):
    def app(error):
        queue = bucket("team-a/jobs", kind="Queue.mq.example.org")
        children = bucket("team-a/logs", error), queue
        return [objects.xr("App.example.org/team-a/shop", *children), *children]

    desk.at(0, app("no room"))
    desk.at(600, unreadable=unreadable(*earlier))
    for seconds in (700, 800):
        desk.at(seconds, app(None), unreadable=unreadable("Queue.mq.example.org", "Other.x.org"))
    assert receiver.types() == ["failure", "success"][: 1 + clears]


@pytest.mark.parametrize(("module", "name"), [(forest, "build_tree"), (changes, "read_record")])
def test_what_xpviz_fails_on_is_not_taken_for_mended(desk, receiver, monkeypatch, module, name):
    def app(error):
        child = bucket("team-a/logs", error)
        return [objects.xr("App.example.org/team-a/shop", child), child]

    original = getattr(module, name)

    def failing(*arguments):
        if module is forest or arguments[0].get("kind") == "Bucket":
            raise RuntimeError
        return original(*arguments)

    desk.at(0, app("no room"))
    desk.at(600)
    with monkeypatch.context() as patch:
        patch.setattr(module, name, failing)
        desk.at(700, app("still no room"))
        desk.at(800)
        assert [finding.category for finding in ProblemOccurrence.objects.all()] == ["unreadable"]
    assert "success" not in receiver.types()
    for seconds in (900, 1000):
        desk.at(seconds, app(None))
    assert receiver.types()[-1] == "success"


def test_a_tree_that_became_unreadable_is_not_forgotten(desk, receiver):
    desk.at(0, [*BROKEN, bucket("team-b/logs", "no room")])
    desk.at(600)
    desk.at(700, BROKEN, namespaces=["team-a"])
    desk.at(800, FIXED, namespaces=["team-a"])
    desk.at(900, namespaces=["team-a"])
    assert receiver.types() == ["failure"]


def test_narrowing_a_route_clears_nothing(alerted, receiver):
    alerted.configure({"urls": receiver.url("all"), "namespaces": "team-b"})
    alerted.at(700)
    alerted.at(800)
    assert receiver.types() == ["failure"]
    alerted.at(900, FIXED)
    alerted.at(960)
    assert receiver.types() == ["failure", "success"]


def test_an_all_clear_says_that_another_problem_took_its_place(alerted, receiver):
    alerted.at(700, [bucket("team-a/logs", "wrong region")])
    alerted.at(760)
    assert "Other problems remain in 1 tree" in receiver.got()[1]["message"]


@pytest.mark.parametrize(("recovery", "messages"), [(30, 1), (300, 3), (1500, 3)])
def test_a_flapping_problem_stays_open(receiver, recovery, messages):
    desk = Desk({"urls": receiver.url("all")}, threshold=0)
    for began in range(0, 8 * (recovery + 100), recovery + 100):
        desk.at(began, BROKEN)
        desk.at(began + 100, FIXED)
        desk.at(began + 100 + recovery - 1)
    assert len(receiver.got()) == messages
    desk.at(began + 100 + max(60, 2 * recovery))
    assert receiver.types()[messages:] == ["success"]


def test_a_flood_becomes_the_widest_problems_and_one_summary(receiver):
    desk = Desk({"urls": receiver.url("all")}, burst=1, threshold=0, clearAfter=0)
    errors = [f"fault {a}{b}" for a in "abcdefghij" for b in "klmnopqrstuvwxyzabcd"]
    flood = [bucket(f"team-a/data-{n}", error) for n, error in enumerate(errors)]
    wide = [bucket(f"team-b/wide-{n}", "no room") for n in range(2)]
    desk.at(0, [*flood, *wide])
    desk.at(10, [*flood[:1], *wide])
    first, summary = receiver.got()
    assert "no room" in first["title"]
    assert summary["title"] == "test: 200 more problems"
    assert "And 190 more." in summary["message"]
    desk.at(20, wide)
    assert receiver.types() == ["failure", "failure", "success"]
