"""Ranking, limits, the passing of time, and large trees."""

import json
import sys

import pytest

from tests.core.diagnosis.answers import diagnosed
from tests.core.diagnosis.incidents import NOW, load_all, manifests
from tests.support.one_shot import read
from xpviz.cli.main import main
from xpviz.core.building.builder import build_tree
from xpviz.core.diagnosis import MAX_CAUSES
from xpviz.core.graph.queries import Access
from xpviz.core.graph.reader import GraphReader, Thresholds
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Category, Confidence

ROOT = "X.example.org/x"
WAITS = "cannot resolve references: mg.Spec.ForProvider.{}: referenced field was empty"


def composed(*children, **fields):
    return {"tree": {"id": ROOT, "children": list(children), **fields}}


def managed(name, kind="VPC", **fields):
    return {"id": f"{kind}.ec2.aws.upbound.io/{name}", "as": name, **fields}


def test_what_holds_the_tree_back_ranks_above_an_older_error_that_does_not():
    drifting = managed("drifting", ready=True, synced="update failed: no", since="2d")
    blocking = managed("blocking", synced="create failed: no", since="1h")
    young = managed("young", ready="Creating", since="1m")
    causes = diagnosed(composed(drifting, young, blocking)).causes
    assert [cause.resource.name for cause in causes] == ["blocking", "drifting", "young"]


def test_one_bad_credential_is_one_cause_that_counts_its_victims():
    (cause,) = diagnosed(load_all()["aws-expired-token-everywhere"]).causes
    assert cause.statement.endswith("and 2 more")
    assert len(cause.affected) == 3


def test_an_unread_object_limits_a_finding_that_all_is_well():
    young = managed("young", ready="Creating", since="1m")
    assert diagnosed(composed(young)).causes[0].confidence is Confidence.HIGH
    tree = diagnosed(composed(young, {"id": "Deployment.apps/n/web", "unread": True}))
    waiting = next(cause for cause in tree.causes if cause.category is Category.IN_PROGRESS)
    assert waiting.confidence is Confidence.MEDIUM
    assert "1 object could not be read (Deployment)" in waiting.limit


def test_a_forbidden_child_is_unreadable_and_not_missing(tmp_path, capsysbinary):
    incident = composed({"id": "Deployment.apps/n/web"}) | {"platform": False}
    _, xr, deployment = manifests(incident)
    refused = {"ErrStatus": {"code": 403, "message": "deployments.apps is forbidden"}}
    trace = {"object": xr, "children": [{"object": deployment, "error": refused}]}
    (tmp_path / "trace.json").write_text(json.dumps(trace))
    assert main(["why", ROOT, "-f", str(tmp_path / "trace.json"), "-o", "json"]) == 1
    (cause,) = json.loads(capsysbinary.readouterr().out)["causes"]
    assert (cause["resource"], cause["category"]) == ("Deployment.apps/n/web", "unreadable")
    assert "is forbidden" in cause["evidence"]


def test_a_workload_says_when_its_pods_are_unread():
    spec = {"selector": {"matchLabels": {"app": "web"}}}
    incident = composed({"id": "Deployment.apps/n/web", "ready": False, "spec": spec})
    assert "Pods could not be read" in diagnosed(incident).causes[0].limit
    assert diagnosed(incident | {"others": [{"id": "Pod/n/other"}]}).causes[0].limit == ""


def test_creating_turns_to_stuck_when_the_tree_says_that_it_will():
    member = managed("slow", ready="Creating", age="10m")
    graph = read(manifests({"tree": member})).cache.graph

    def at(now):
        view = GraphReader(graph, now, Thresholds())
        return build_tree(view, ResourceId.parse(member["id"])).causes[0], view.wake

    cause, wake = at(NOW)
    assert cause.summary(NOW) == "VPC slow has been creating for 10 min."
    assert at(wake - 1)[0].category is Category.IN_PROGRESS
    assert at(wake)[0].summary(wake) == "VPC slow has been stuck creating for 30 min."


def test_a_healthy_tree_requests_no_secret():
    incident = load_all()["healthy-over-absent-credentials"]
    graph = read(manifests(incident)).cache.graph
    graph.access = Access.FETCH
    view = GraphReader(graph, NOW, Thresholds())
    build_tree(view, ResourceId.parse(incident["tree"]["id"]))
    assert view.wants
    assert [query for query in view.wants if query.kind.kind == "Secret"] == []


def test_causes_beyond_the_limit_are_counted():
    errors = [f"create failed: n{'o' * (n + 1)}" for n in range(MAX_CAUSES + 7)]
    failing = [managed(f"v{n}", synced=error) for n, error in enumerate(errors)]
    causes = diagnosed(composed(*failing)).causes
    assert len(causes) == MAX_CAUSES
    assert "7 more causes" in causes[0].limit


def chain(size):
    def link(number):
        spec = {"forProvider": {"vpcIdRef": {"name": f"v{number - 1}"}}}
        return managed(f"v{number}", spec=spec, synced=WAITS.format("VPCID"))

    return composed(managed("v0", synced="create failed: no"), *map(link, range(1, size)))


def selectors(size, field="vpcId"):
    spec = {"forProvider": {f"{field}Selector": {"matchControllerRef": True}}}
    half = range(size // 2)
    waiting = [managed(f"s{n}", "Subnet", spec=spec, synced=WAITS.format(field)) for n in half]
    return composed(*waiting, *(managed(f"v{n}", synced="create failed: no") for n in half))


def obscure_selectors(size):
    return selectors(size, "allocationId")


def deleting(size):
    metadata = {"finalizers": ["example.org/hold"]}
    children = (managed(f"v{n}", deleted="1h", metadata=metadata) for n in range(size))
    return composed(*children, deleted="1h")


def absent(size):
    return composed(*(managed(f"v{n}", absent=True) for n in range(size)))


def unread(size):
    children = (managed(f"v{n}", unread=True) for n in range(size))
    return composed(*children, deleted="1h")


def lacking_secret(size):
    error = 'connect failed: cannot get credentials secret: Secret "conn" not found'
    ref = {"name": "conn", "namespace": "n"}
    children = (managed(f"v{n}", synced=error) for n in range(size))
    config = {"id": "ProviderConfig.aws.upbound.io/default", "spec": {"secretRef": ref}}
    return composed(*children, spec={"writeConnectionSecretToRef": ref}) | {"others": [config]}


def calls_to_build(incident):
    """Function calls stand in for time, which would make the test depend on the machine."""
    view = GraphReader(read(manifests(incident)).cache.graph, NOW, Thresholds())
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        tree = build_tree(view, ResourceId.parse(ROOT))
    finally:
        sys.setprofile(None)
    assert tree.causes
    return calls


@pytest.mark.parametrize(
    "shape", [chain, selectors, obscure_selectors, deleting, absent, unread, lacking_secret]
)
def test_work_grows_in_step_with_the_tree(shape):
    assert calls_to_build(shape(300)) < 5 * calls_to_build(shape(75))
