"""Packages and Operations have problems of their own, whether or not a tree is affected."""

import pytest

from tests.features.alerts.conftest import receiver  # noqa: F401
from tests.features.alerts.desk import Desk
from tests.features.metrics.test_metrics import scrape
from tests.features.operations.builders import bucket, condition, cron, run, warning
from tests.features.operations.conftest import api, page  # noqa: F401
from tests.features.packages.builders import definition, lock, package, policy, revision
from tests.recordings.streams import needs_recordings, recorded, start_of
from tests.support.objects import failing, managed
from tests.support.recorder import START, Recorder
from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects.ids import ResourceId
from xpviz.store import topics

pytestmark = pytest.mark.django_db

UNPULLED = "cannot unpack package: failed to fetch package digest from remote: MANIFEST_UNKNOWN"
IDLE = "Provider.pkg.crossplane.io/idle"


@pytest.fixture
def problems(api):  # noqa: F811
    return lambda: {item["summary"]: item for item in api("problems")["items"]}


@pytest.mark.parametrize("kind", ["Provider", "Function", "Configuration"])
def test_a_package_that_no_tree_uses_is_a_problem_everywhere(recorder, client, problems, kind):
    recorder.show([package("idle", kind)], 0)
    assert not problems()
    assert topics.COUNTS in recorder.show([package("idle", kind, UNPULLED)], 5)
    [(title, problem)] = problems().items()
    assert title == f"{kind} idle is not healthy"
    assert (problem["tree_count"], problem["trees"]) == (0, [])
    assert problem["resources"] == [f"{kind}.pkg.crossplane.io/idle"]
    assert "MANIFEST_UNKNOWN" in problem["example"]["evidence"]
    for path in ("/c/test/", "/c/test/problems", "/problems"):
        text = client.get(path).text
        assert title in text
        assert "1 package" in text
    assert client.get("/api/v1/clusters").json()["items"][0]["problem_count"] == 1
    [shared] = client.get("/api/v1/problems").json()["items"]
    assert shared["clusters"][0]["resources"] == problem["resources"]
    assert scrape("problems", "category")["package-unhealthy",] == 1
    assert scrape("problem_trees", "category")["package-unhealthy",] == 0
    assert topics.COUNTS in recorder.show([package("idle", kind)], 10)
    assert not problems()


def test_a_package_and_the_trees_that_rely_on_it_make_one_problem(recorder, problems):
    kind = definition("Bucket")
    recorder.show(
        [kind, package("s3", error=UNPULLED), revision("s3", installs=[kind]), bucket()], 0
    )
    problem = problems()["Provider s3 is not healthy"]
    assert (problem["tree_count"], len(problem["resources"])) == (1, 1)


def test_larger_problems_do_not_push_a_package_off_the_overview(recorder, page):  # noqa: F811
    errors = ("no room", "denied", "bad name", "closed", "too late", "too big")
    queues = [
        managed(f"Queue.sqs.example.org/team/q{n}", failing(f"create failed: {error}"))
        for n, error in enumerate(errors)
    ]
    recorder.show([*queues, package("idle", error=UNPULLED)], 0)
    assert "Provider idle is not healthy" in page("")


def test_a_package_that_is_starting_becomes_a_problem_with_no_further_change(recorder, problems):
    recorder.cache.forest.thresholds = Thresholds(absent=60)
    starting = package("idle")
    starting["status"]["conditions"] = [
        condition("Healthy", "Unknown", "UnknownPackageRevisionHealth")
    ]
    recorder.show([starting], 1)
    assert not problems()
    recorder.show([starting], 600)
    assert list(problems()) == ["Provider idle is not healthy"]


def test_a_manifest_that_was_never_applied_is_no_problem(recorder, problems):
    recorder.show([package("idle") | {"status": {}}], 9000)
    assert not problems()


def test_the_lock_and_activation_policies_have_problems_too(recorder, problems):
    broken = policy("storage", "*") | {"status": {"conditions": [condition("Healthy", False, "X")]}}
    recorder.show([lock({"idle": ["absent"]}, "cannot find absent"), broken], 0)
    assert set(problems()) == {
        "Crossplane cannot resolve the packages' dependencies",
        "ManagedResourceActivationPolicy storage is not healthy",
    }


def test_a_parent_is_failing_from_a_failed_run_until_one_succeeds(recorder, problems, client):
    nightly = cron()
    first, second = run("n-1", "failed", nightly, at=1), run("n-2", "failed", nightly, at=50)
    recorder.show([nightly, first], 40)
    began = problems()["CronOperation nightly is failing"]["first_seen"]
    recorder.show([nightly, first, second, warning(second, "the vault is sealed", at=60)], 90)
    # Crossplane prunes the runs, and xpviz restarts.
    recorder.show([nightly, run("n-3", "running", nightly, at=100)], 101)
    recorder = Recorder()
    recorder.show([nightly, run("n-3", "running", nightly, at=100)], 102)
    [problem] = problems().values()
    assert (problem["first_seen"], problem["example"]["evidence"]) == (began, "the vault is sealed")
    assert "1 Operation" in client.get("/c/test/").text
    listed = "/api/v1/clusters/test/resources?q=kind:CronOperation+health:failing"
    assert client.get(listed).json()["count"] == 1
    recorder.show([nightly, run("n-3", "succeeded", nightly, at=100)], 110)
    assert not problems()
    assert client.get(listed).json()["count"] == 0


def test_an_operation_is_a_problem_until_it_is_deleted(recorder, problems):
    broken = cron(status={"conditions": [condition("Scheduling", False, "ScheduleInvalid", "no")]})
    recorder.show([broken, run("once", "failed"), run("fine", "succeeded")], 40)
    assert set(problems()) == {"CronOperation nightly is failing", "Operation once is failing"}
    recorder.show([], 50)
    assert not problems()


def test_an_alert_names_the_package_and_clears(receiver):  # noqa: F811
    desk = Desk({"urls": receiver.url("all")})
    desk.at(0, [package("idle", error=UNPULLED)])
    desk.at(600)
    assert f"Reach: 1 package: {IDLE}" in receiver.got()[0]["message"]
    desk.at(700, [package("idle")])
    desk.at(800)
    assert receiver.types() == ["failure", "success"]


@needs_recordings
def test_a_recorded_upgrade_to_an_image_that_cannot_be_pulled(recorder, problems):
    stream, objects, found = recorded("provider-upgrade"), {}, {}
    start = start_of(stream) - START
    for until in (0, 70, stream[-1].t):
        for _, type, manifest in (event for event in stream if event.t <= until):
            objects[ResourceId.of(manifest)] = None if type == "DELETED" else manifest
        recorder.show(filter(None, objects.values()), start + until)
        found[until] = [id for problem in problems().values() for id in problem["resources"]]
    before, during, after = found.values()
    assert (before, len(during), after) == ([], 1, [])
