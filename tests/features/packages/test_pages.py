import pytest

from tests.features.operations.builders import bucket, cron
from tests.features.packages.builders import (
    GROUP,
    config,
    installation,
    lock,
    manifest,
    package,
    revision,
)
from xpviz.core.graph.packages import split_image
from xpviz.features.packages.logic.lock import read_lock
from xpviz.store import models, topics
from xpviz.store.models.cluster import Unreadable

PROVIDER = "Provider.pkg.crossplane.io/"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize(
    ("image", "parts"),
    [
        ("host:5000/a/b:v1", ("host:5000/a/b", "v1")),
        ("host:5000/a/b", ("host:5000/a/b", "")),
        ("a/b@sha256:12", ("a/b", "sha256:12")),
        ("a/b:v1@sha256:12", ("a/b", "v1")),
    ],
)
def test_an_image_splits_into_source_and_version(image, parts):
    assert split_image(image) == parts


def test_a_shared_dependency_is_drawn_once_under_its_deepest_parent():
    flat, tree = read_lock(lock({"a": ["b", "c"], "b": ["c"], "c": [], "d": ["c"]}), []).trees()
    assert [node.id.name for node in flat.nodes] == ["lock", "acme-d", "acme-c"]
    assert [(n.id.name, [p.name for p in n.parents]) for n in tree.nodes] == [
        ("acme-a", []),
        ("acme-b", ["acme-a"]),
        ("acme-c", ["acme-b", "acme-a"]),
    ]


def test_a_cycle_is_drawn_from_any_of_its_members():
    found = read_lock(lock({"a": ["b"], "b": ["c"], "c": ["a", "c"]}), [])
    assert [len(tree.nodes) for tree in found.trees()] == [3]
    assert {len(found.tree(each.of.id).nodes) for each in found.requirements} == {3}


def test_packages_with_revisions_dependencies_and_trees(recorder, api, page):
    assert topics.PACKAGES in recorder.show([*installation(), bucket("a"), bucket("b")], 0)
    counts = {
        item["id"].removeprefix(PROVIDER): item["tree_count"] for item in api("packages")["items"]
    }
    assert counts == {"s3": 2, "family": 2, "idle": 0}
    s3 = api(f"packages/{PROVIDER}s3")
    assert [(r["number"], r["active"]) for r in s3["revisions"]] == [(2, True), (1, False)]
    assert [(d["id"], d["constraints"]) for d in s3["depends_on"]] == [
        (f"{PROVIDER}family", ">=v1")
    ]
    assert api(f"packages/{PROVIDER}idle")["depends_on"][0]["health"] == "missing"
    assert api("package-dependencies")["lock"]["message"] == "cannot find absent"
    assert 'data-health="missing"' in page("packages/dependencies")
    assert "cannot find absent" in page(f"packages/{PROVIDER}acme-absent")
    assert f"tree/Bucket.{GROUP}/team-a/a" in page(f"packages/{PROVIDER}family")

    recorder.show([*installation(), bucket("b")], 10)
    assert api(f"packages/{PROVIDER}s3/trees")["items"] == [
        {"root": f"Bucket.{GROUP}/team-a/b", "health": "healthy"}
    ]
    assert api(f"packages/{PROVIDER}idle/trees")["count"] == 0


def test_trees_rely_on_a_function_and_a_configuration_through_their_composition(
    recorder, api, page
):
    steps = {
        "mode": "Pipeline",
        "pipeline": [{"step": "a", "functionRef": {"name": "function-python"}}],
    }
    composition, its_revision = (
        manifest("apiextensions.crossplane.io/v1", kind, name, spec=steps)
        for kind, name in (("Composition", "app"), ("CompositionRevision", "app-1"))
    )
    refs = {"compositionRef": {"name": "app"}, "compositionRevisionRef": {"name": "app-1"}}
    objects = [
        *(composition, its_revision, cron(), bucket()),
        manifest("example.org/v1", "App", "shop", spec={"crossplane": refs}),
        package("function-python", "Function", error=MARKUP),
        package("apis", "Configuration"),
        revision("apis", kind="Configuration", installs=[composition]),
    ]
    recorder.show(objects, 0)
    items = api("packages")["items"]
    assert [(item["health"], item["tree_count"]) for item in items] == [
        ("failing", 1),
        ("healthy", 1),
    ]
    shown = page(f"packages/{items[0]['id']}")
    assert "1 tree relies on it" in shown
    assert "CronOperation.ops.crossplane.io/nightly" in shown
    assert MARKUP not in shown + page("packages")


def test_kinds_with_their_policy_and_use(recorder, api, page, client):
    recorder.show([*installation(), bucket()], 0)
    assert [
        (
            k["kind"].split(".")[0],
            k["active"],
            [m["pattern"] for m in k["activated_by"]],
            k["unused"],
        )
        for k in api("managed-kinds?provider=s3")["items"]
    ] == [
        ("Bucket", True, ["bucket?.s3.*"], False),
        ("Object", True, ["[^bi]*.s3.*"], True),
        ("Inventory", False, [], False),
    ]
    assert page("packages/kinds?state=unused").count('id="kind-') == 1
    assert "1 managed resource" in page(f"packages/kinds/buckets.{GROUP}")
    refusal = client.get("/api/v1/clusters/test/managed-kinds?state=idle")
    assert (refusal.status_code, "not 'idle'" in refusal.json()["detail"]) == (400, True)


@pytest.mark.parametrize(
    "blindness",
    [
        {"namespaces": ["team-a"]},
        {"origin": "file"},
        {"unreadable": [Unreadable(f"Object.{GROUP}", None, True, "forbidden", None)]},
    ],
)
def test_a_kind_that_may_have_unread_users_is_not_called_unused(recorder, api, blindness):
    recorder.show([*installation(), bucket()], 0)
    models.Cluster.objects.update(**blindness)
    assert api("managed-kinds?state=unused")["count"] == 0
    assert api("managed-kinds?q=objects")["items"][0]["incomplete"]


def test_configs_with_their_users(recorder, api, page):
    own, lost = {"kind": "ProviderConfig", "name": "own"}, {"name": "lost"}
    users = [bucket("a"), bucket("b"), bucket("c", config=own), bucket("d", config=lost)]
    recorder.show([*users, config("default"), config("own", "team-a"), config("own", "team-b")], 0)
    items = api("provider-configs")["items"]
    assert [(c["id"].partition("/")[2], c["health"], c["user_count"]) for c in items] == [
        ("lost", "missing", 1),
        ("default", "present", 2),
        ("team-a/own", "present", 1),
        ("team-b/own", "present", 0),
    ]
    found = api(f"provider-configs/{items[2]['id']}/users")["items"]
    assert [user["id"] for user in found] == [f"Bucket.{GROUP}/team-a/c"]
    assert "it does not exist" in page(f"packages/configs/{items[0]['id']}")
    assert "Unused" in page("packages/configs")


@pytest.mark.parametrize(
    ("words", "target"),
    [
        ("idle", f"packages/{PROVIDER}idle"),
        ("s3-1", "packages/ProviderRevision.pkg.crossplane.io/s3-1"),
        ("inventorys", f"packages/kinds/inventorys.{GROUP}"),
        ("storage", "packages/kinds?policy=storage"),
        ("lock", "packages/dependencies"),
        ("default", "packages/configs/ClusterProviderConfig.aws.m.upbound.io/default"),
    ],
)
def test_search_leads_here(recorder, page, words, target):
    recorder.show([*installation(), config("default")], 0)
    assert f'href="/c/test/{target}"' in page(f"search?q={words}")
    assert 'aria-current="page">Packages' in page(target)


def test_absent_kinds_are_explained(recorder, page):
    recorder.show([cron()], 0)
    for view in ("", "/dependencies", "/kinds"):
        assert "not installed in this cluster" in page(f"packages{view}")
    assert "No provider configs" in page("packages/configs")


@pytest.mark.parametrize("junk", [None, "text", [{"dependencies": [{}, 1]}], {"activate": 3}])
def test_objects_of_any_shape_have_a_page(recorder, page, junk):
    objects = [each | {"spec": junk, "status": junk, "packages": junk} for each in installation()]
    recorder.show(objects, 0)
    for view in ("", "/dependencies", "/kinds", "/configs", f"/{PROVIDER}s3"):
        assert 'id="heading"' in page(f"packages{view}")
