import pytest

from tests.support.objects import managed, obj, xr
from tests.support.one_shot import tree_of
from xpviz.core.building import masking
from xpviz.core.graph.records import read_record
from xpviz.core.objects.kinds import Role

THING = "Thing.unseen.example.org/shop/thing"
APP = "App.example.org/shop/app"


def thing(wanted, observed=None):
    return managed(THING, for_provider=wanted, status={"atProvider": observed or {}})


@pytest.mark.parametrize(
    ("wanted", "observed", "facts"),
    [
        (
            {"region": "eu-west-1", "engine": "postgres", "engineVersion": "16"},
            {"engineVersion": "16.3", "instanceClass": "db.t3.micro", "allocatedStorage": 20},
            {"size": "db.t3.micro", "version": "postgres 16.3", "region": "eu-west-1"},
        ),
        (
            {"databaseVersion": "POSTGRES_15", "settings": [{"tier": "db-f1-micro"}]},
            {"instanceType": "CLOUD_SQL_INSTANCE"},
            {"size": "db-f1-micro", "version": "POSTGRES_15"},
        ),
        (
            {"location": "West Europe", "defaultNodePool": {"vmSize": "Standard_D2_v2"}},
            {"location": None},
            {"size": "Standard_D2_v2", "region": "West Europe"},
        ),
        (
            {"cidrBlock": "10.0.0.0/24", "region": "eu-west-1", "availabilityZone": "eu-west-1a"},
            {},
            {"range": "10.0.0.0/24", "region": "eu-west-1a"},
        ),
        ({"chart": {"version": "1.x"}}, {"version": "1.4.2"}, {"version": "1.4.2"}),
        ({"diskSizeGb": 50, "zone": "example.org"}, {"version": 7}, {"size": "50 GB"}),
        ({}, {"size": 4096, "version": "12", "sizeGb": 3}, {}),
        ({"region": "<redacted:0123abcd>", "location": "https://example.org/a"}, {}, {}),
        ({"size": True, "sku": [], "region": {"a": 1}, "tier": ["a", "b"]}, {}, {}),
    ],
)
def test_facts_are_found_by_the_names_of_fields(wanted, observed, facts):
    assert dict(read_record(thing(wanted, observed), Role.MANAGED).facts) == facts


def test_xrs_and_workloads_have_facts_too():
    composite = xr(APP, spec={"parameters": {"size": "small"}})
    assert read_record(composite, Role.XR).facts == (("size", "small"),)
    pods = {"spec": {"containers": [{"image": "example.org:5000/web:1.2"}, {"image": "proxy:9"}]}}
    deployment = obj("Deployment.apps/shop/web", spec={"template": pods})
    assert read_record(deployment, Role.RESOURCE).facts == (("version", "1.2"),)


def test_facts_are_hidden_with_the_manifest():
    child = thing({"region": "eu-north-1"})
    tree = tree_of([xr(APP, child), child], APP)
    own, other = (masking.scope_of(node.id) for node in tree.nodes)
    assert other in masking.scopes_in(tree, whole_trees=True)
    assert "eu-north-1" in repr(masking.without_marks(tree, {own, other}))
    assert "eu-north-1" not in repr(masking.without_marks(tree, {own}))
    assert "eu-north-1" not in repr(masking.masked(tree, {own}, lambda id: id))
