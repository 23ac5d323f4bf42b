from collections import Counter
from enum import EnumType

import pytest

from tests.support.objects import event, failing, managed, obj, xr
from tests.support.recorder import START
from xpviz.core.objects.fields import format_time
from xpviz.render.schemas import Reply

API = "/api/v1/clusters/test"


def app(namespace, name, error=None, **fields):
    queue = managed(
        f"Queue.sqs.aws.m.upbound.io/{namespace}/{name}-queue", error and failing(error)
    )
    queue["spec"]["forProvider"] = {"region": "eu-north-1", "masterPassword": "hunter2-hunter2"}
    root = xr(f"App.example.org/{namespace}/{name}", queue, **fields)
    queue["metadata"]["annotations"]["crossplane.io/external-name"] = f"arn-of-{name}"
    return [root, queue]


@pytest.fixture
def fleet(recorder):
    error = "create failed: api error QueueLimit: too many queues in {}, request id: 00000{}"
    objects = [
        *app("team-a", "blog", metadata={"labels": {"tier": "gold"}}),
        *app("team-a", "shop", error.format("acct-4411", 1)),
        *app("team-b", "mail", error.format("acct-9020", 2)),
        *app("team-b", "chat", "create failed: api error BadName: not allowed"),
        managed("Bucket.s3.aws.upbound.io/archive"),
    ]
    recorder.show([*objects, event(objects[3], "it went wrong")], 0)


def test_resolve_gives_the_root_of_a_member_even_after_its_deletion(client, fleet, recorder):
    def root_of(target):
        return client.get(f"{API}/resolve", {"target": target, "deleted_too": 1}).json()["root"]

    root, member = "App.example.org/team-a/blog", "Queue.sqs.aws.m.upbound.io/team-a/blog-queue"
    assert (root_of(root), root_of(member)) == (root, root)
    recorder.show([], 10)
    assert (root_of(root), root_of(member)) == (root, root)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("", "chat mail shop archive blog"),
        ("namespace=team-a", "shop blog"),
        ("namespace=_cluster", "archive"),
        ("health=healthy", "archive blog"),
        ("health=problems&namespace=team-b", "chat mail"),
        ("kind=bucket", "archive"),
        ("label=tier=gold", "blog"),
        ("label=!tier&kind=App.example.org", "chat mail shop"),
        ("q=ARN-OF-mail", "mail"),
        ("q=%25", ""),
    ],
)
def test_it_lists_trees_problems_first(client, fleet, query, names):
    reply = client.get(f"{API}/trees?{query}").json()
    assert [item["name"] for item in reply["items"]] == names.split()
    assert reply["count"] == len(names.split())


def test_limit_and_offset_do_not_change_the_count(client, fleet):
    reply = client.get(f"{API}/trees?limit=1&offset=2").json()
    assert (reply["count"], [item["name"] for item in reply["items"]]) == (5, ["shop"])


def test_it_gives_a_tree_and_any_subtree(client, fleet):
    root, queue = "App.example.org/team-a/shop", "Queue.sqs.aws.m.upbound.io/team-a/shop-queue"
    tree = client.get(f"{API}/trees/{root}").json()
    assert (tree["root"], tree["health"]) == (root, "failing")
    assert tree["edges"] == [{"from": root, "to": queue, "type": "composes"}]
    assert [(node["synced"], node["ready"]) for node in tree["nodes"]] == [
        ("True", "True"),
        ("False", "False"),
    ]
    part = client.get(f"{API}/trees/{queue}").json()
    assert (part["root"], part["edges"], part["causes"][0]["resource"]) == (queue, [], queue)


def test_a_resource_has_its_events_and_a_redacted_manifest(client, fleet):
    response = client.get(f"{API}/resources/Queue.sqs.aws.m.upbound.io/team-a/shop-queue")
    assert [e["message"] for e in response.json()["events"]] == ["it went wrong"]
    assert response.json()["manifest"]["spec"]["forProvider"]["region"] == "eu-north-1"
    assert b"hunter2" not in response.content


def test_errors_that_differ_only_in_ids_are_one_problem(client, fleet):
    problems = client.get(f"{API}/problems").json()["items"]
    assert [(p["tree_count"], p["namespace_count"]) for p in problems] == [(2, 2), (1, 1)]
    assert "QueueLimit" in problems[0]["summary"]


def test_a_healthy_tree_without_its_config_is_possibly_out_of_date(client, recorder):
    other = obj("ClusterProviderConfig.aws.m.upbound.io/other")
    recorder.show([*app("team-a", "blog"), other], 0)
    tree = client.get(f"{API}/trees/App.example.org/team-a/blog").json()
    assert (tree["health"], tree["causes"], len(tree["warnings"])) == ("healthy", [], 1)
    assert client.get(f"{API}/problems").json()["items"][0]["warning_count"] == 1
    assert b"possibly out of date" in client.get("/c/test/problems").content


def test_it_gives_a_tree_as_it_was_at_a_past_time(client, recorder):
    recorder.show(app("team-a", "shop"), 0)
    recorder.show(app("team-a", "shop", "create failed: no"), 60.123)
    change = client.get(f"{API}/timeline?tree=App.example.org/team-a/shop").json()["items"][0]
    tree = f"{API}/trees/App.example.org/team-a/shop"
    assert client.get(tree, {"at": change["at"]}).json()["health"] == change["health"] == "failing"
    assert client.get(tree, {"at": format_time(START + 30)}).json()["health"] == "healthy"
    assert client.get(f"{API}/timeline", {"since": format_time(START + 61)}).json()["count"] == 0


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/api/v1/clusters/nowhere/trees", 404, "nowhere"),
        (f"{API}/trees/App.example.org/team-a/nothing", 404, "nothing"),
        (f"{API}/trees/nonsense", 404, "not a resource id"),
        (f"{API}/trees/App.example.org/team-a/shop?at=yesterday", 400, "RFC 3339"),
        (f"{API}/trees/App.example.org/team-a/shop?at=1999-01-01T00:00:00Z", 404, "history begins"),
        (f"{API}/trees?health=green", 400, "green"),
        (f"{API}/trees?limit=-1", 422, "limit"),
    ],
)
def test_a_bad_request_names_its_cause(client, fleet, path, status, cause):
    response = client.get(path)
    assert response.status_code == status
    assert cause in str(response.json()["detail"])


def test_it_describes_itself(client, db):
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    assert "/api/v1/clusters/{cluster}/trees/{id}" in paths
    errors = paths["/api/v1/clusters/{cluster}/resources"]["get"]["responses"]
    assert "schemas/QueryError" in str(errors["400"])
    assert "schemas/Error" in str(errors["default"])
    assert b'src="/static/ninja/' in client.get("/api/v1/docs").content


def test_no_two_described_types_share_a_name(client, db):
    """The OpenAPI description would silently describe both as the same type."""

    def subclasses(model):
        return {model}.union(*map(subclasses, model.__subclasses__()))

    described = client.get("/api/v1/openapi.json").json()["components"]["schemas"]
    models = subclasses(Reply)
    fields = (field.annotation for model in models for field in model.model_fields.values())
    enums = {field for field in fields if isinstance(field, EnumType)}
    names = Counter(each.__name__ for each in models | enums)
    assert {"Tree", "DeletePreview", "Change", "Fate"} <= names.keys() & described.keys()
    assert [name for name, count in names.items() if count > 1] == []
