import pytest

from tests.foresight.builders import annotate, bucket, usage
from tests.support.objects import claim, failing, id_of, managed, obj, ref, xr
from xpviz.core import names
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.reading import deletion

NET = "XNet.example.org/net"


@pytest.fixture
def preview(recorder, client):
    def ask(top, *objects, query=""):
        if objects:
            recorder.show(objects, 0)
        reply = client.get(f"/api/v1/clusters/test/delete-preview/{id_of(top)}{query}")
        assert reply.status_code == 200, reply.content
        return reply.json()

    return ask


def by_name(found, field):
    return {i["resource"].rpartition("/")[2]: i[field] for i in found["resources"]["items"]}


def held(found):
    return {name for name, why in by_name(found, "held").items() if why}


def effects(found):
    return [item["effect"] for item in found["usages"]["items"]]


def references(found):
    return [(item["resource"], item["relation"]) for item in found["references"]["items"]]


@pytest.mark.parametrize(
    ("namespace", "spec", "fate"),
    [
        ("", {}, "destroyed"),
        ("", {"deletionPolicy": "Orphan"}, "orphaned"),
        ("", {"deletionPolicy": "Orphan", "managementPolicies": ["*"]}, "orphaned"),
        (
            "",
            {"deletionPolicy": "Orphan", "managementPolicies": ["Observe", "Delete"]},
            "destroyed",
        ),
        ("", {"deletionPolicy": "Delete", "managementPolicies": ["Observe"]}, "orphaned"),
        ("", {"managementPolicies": None}, "destroyed"),
        ("a", {"deletionPolicy": "Orphan"}, "destroyed"),
        ("a", {"managementPolicies": ["Observe", "Create", "Update"]}, "orphaned"),
    ],
)
def test_policies_decide_the_external_resource(preview, namespace, spec, fate):
    data = bucket("data", namespace, **spec)
    assert by_name(preview(data, data), "fate") == {"data": fate}


def test_a_claim_takes_all_under_it_and_its_connection_secrets(preview):
    data = bucket("data", writeConnectionSecretToRef={"name": "keys", "namespace": "a"})
    lost, unread = ref(bucket("lost")), ref(obj("Role.rbac.authorization.k8s.io/unread"))
    net = xr(NET, data, legacy=True, refs=[lost, unread])
    top = claim("Net.example.org/a/mine", net)
    found = preview(top, top, net, data)
    assert by_name(found, "fate") == {
        **dict.fromkeys(("mine", "net", "keys"), "deleted"),
        **{"data": "destroyed", "lost": "absent", "unread": "unknown"},
    }
    assert found["recreated_by"] is None
    part = preview(data)
    assert (set(by_name(part, "fate")), part["recreated_by"]) == ({"data", "keys"}, NET)


def test_a_usage_on_the_top_refuses_even_where_its_user_is_below(preview):
    data = bucket("data")
    net = xr(NET, data)
    found = preview(net, net, data, usage("u", net, data))
    assert found["refused"]
    assert held(found) == {"net", "data"}


def test_an_outside_user_holds_a_nested_xr_and_all_under_it(preview):
    data, free, user = bucket("data"), bucket("free"), bucket("user")
    inner = xr("XNet.example.org/inner", data)
    net = xr(NET, inner, free)
    found = preview(net, net, inner, data, free, user, usage("u", inner, user))
    assert (found["refused"], held(found), effects(found)) == (False, {"inner", "data"}, ["blocks"])
    assert effects(preview(user)) == ["releases"]


@pytest.mark.parametrize("composed", [True, False])
def test_a_usage_within_the_tree_only_orders_it(preview, composed):
    data, user = bucket("data"), bucket("user")
    guard = usage("u", data, user)
    net = xr(NET, data, user, *[guard] * composed)
    found = preview(net, net, data, user, guard)
    assert (held(found), effects(found)) == (set(), ["delays"])
    assert preview(data)["refused"]


def test_a_hold_passes_along_usages(preview):
    data, user = bucket("data"), bucket("user")
    inner = usage("inner", data, user)
    net = xr(NET, data, user, inner)
    found = preview(net, net, data, user, inner, usage("outer", user))
    assert held(found) == {"data", "user", "inner"}


def test_a_composed_usage_without_a_user_goes_with_its_tree(preview):
    data = bucket("data")
    guard = usage("u", data)
    net = xr(NET, data, guard)
    assert held(preview(net, net, data, guard)) == set()


def test_a_namespaced_usage_protects_only_its_own_namespace(preview):
    ours, theirs = bucket("data", "a"), bucket("data", "b")
    guard = usage("a/u", ours, kind="Usage.protection.crossplane.io")
    assert preview(ours, ours, theirs, guard)["refused"]
    assert not preview(theirs)["refused"]


def test_the_in_use_label_tells_of_a_usage_that_was_not_read(preview):
    data = bucket("data")
    data["metadata"]["labels"] = {names.IN_USE_LABEL: "true"}
    found = preview(data, data)
    assert found["refused"]
    assert found["usages"]["items"][0]["usage"] is None


@pytest.mark.parametrize(("policy", "stays"), [("Background", {"data"}), ("Foreground", set())])
def test_a_paused_xr_shields_its_children_only_in_the_background(preview, policy, stays):
    data = bucket("data")
    net = annotate(xr(NET, data, legacy=True), names.PAUSED, "true")
    top = claim("Net.example.org/a/mine", net)
    top["spec"]["compositeDeletePolicy"] = policy
    assert held(preview(top, top, net, data)) == {"net", *stays}


def test_another_owner_keeps_an_object(preview):
    data = bucket("data")
    net = xr(NET, data)
    data["metadata"]["ownerReferences"].append(ref(bucket("other")) | {"uid": "other"})
    assert by_name(preview(net, net, data), "fate")["data"] == "kept"


def test_what_would_hang_is_said(preview):
    data = managed("Bucket.s3.aws.upbound.io/data", failing("delete failed: not empty"))
    data["metadata"]["finalizers"] = [names.MANAGED_FINALIZER, "example.org/backup"]
    other_config = obj("ProviderConfig.aws.upbound.io/other")
    snags = " ".join(by_name(preview(data, data, other_config), "snags")["data"])
    for cause in ("not empty", "example.org/backup", "ProviderConfig default, which is missing"):
        assert cause in snags


def test_credentials_that_go_with_the_tree_may_strand_what_needs_them(preview):
    keys = {"name": "keys", "namespace": "a"}
    config = obj("ProviderConfig.aws.upbound.io/default", spec={"credentials": {"secretRef": keys}})
    writer = bucket("writer", writeConnectionSecretToRef=keys, deletionPolicy="Orphan")
    data = bucket("data")
    net = xr(NET, data, writer, config)
    snags = by_name(preview(net, net, data, writer, config), "snags")
    assert snags["data"] == ["It needs Secret keys, which this deletion may remove first."]
    assert snags["writer"] == []


def test_references_come_from_other_trees_siblings_configs_and_namespaces(preview, monkeypatch):
    data = bucket("data", writeConnectionSecretToRef={"name": "keys", "namespace": "a"})
    sibling, stranger = (
        managed(f"BucketPolicy.s3.aws.upbound.io/{n}", for_provider={"bucketRef": {"name": "data"}})
        for n in ("sibling", "stranger")
    )
    secret = {"credentials": {"secretRef": {"name": "keys", "namespace": "a", "key": "k"}}}
    config = obj("ProviderConfig.helm.crossplane.io/unused", spec=secret)
    space, resident = obj("Namespace/b"), bucket("resident", "b")
    net = xr(NET, data, sibling, space)
    found = preview(net, net, data, sibling, stranger, config, space, resident)
    outside = {(str(id_of(stranger)), "reference"), (str(id_of(config)), "input")}
    assert set(references(found)) == outside | {(str(id_of(resident)), "namespace")}
    assert set(references(preview(data))) == outside | {(str(id_of(sibling)), "reference")}
    assert found["summary"].endswith("would also delete 1 other tree.")
    monkeypatch.setattr(deletion, "MOST_TREES", 0)
    assert "References from 1 more tree are not listed." in preview(net)["gaps"]


def test_a_composition_is_relied_on_by_its_xrs(preview):
    composition = obj("Composition.apiextensions.crossplane.io/net")
    net = xr(NET, legacy=True, spec={"compositionRef": {"name": "net"}})
    assert references(preview(composition, composition, net)) == [(NET, "composition")]


def test_it_follows_usages_and_policies(recorder, preview):
    data = bucket("data")
    assert preview(data, data, usage("u", data))["refused"]
    assert topics.SPECS in recorder.show([data], 1)
    assert not preview(data)["refused"]
    assert topics.SPECS not in recorder.show([data], 2)
    assert topics.SPECS in recorder.show([bucket("data", deletionPolicy="Orphan")], 3)
    assert preview(data)["counts"]["orphaned"] == 1


def test_lists_are_filtered_and_windowed_but_not_the_verdict(preview):
    parts = [bucket(f"data-{n}") for n in range(5)]
    net = xr(NET, *parts)
    found = preview(net, net, *parts, query="?q=data&limit=2&offset=4")
    assert (found["resources"]["count"], list(by_name(found, "fate"))) == (5, ["data-4"])
    assert found["counts"]["deleted"] == 1


def test_the_page_is_linked_says_its_gaps_and_keeps_text_as_text(recorder, client):
    data = bucket("data")
    recorder.show([data, usage("u", data, reason="<script>x</script>")], 0)
    unreadable = {"kind": "Usage.protection.crossplane.io", "message": "forbidden"}
    Cluster.objects.update(unreadable=[unreadable])
    path = f"/c/test/delete-preview/{id_of(data)}"
    assert f'href="{path}"' in client.get(f"/c/test/tree/{id_of(data)}").text
    page = client.get(path).text
    assert "&lt;script&gt;x" in page
    assert "a Usage may block more than is shown" in page
    assert client.get(f"{path}-not").status_code == 404
    assert client.get("/api/v1/clusters/test/delete-preview/nonsense").status_code == 404
