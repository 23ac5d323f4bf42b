from types import SimpleNamespace

import pytest

from tests.features.deletion.builders import (
    annotate,
    bucket,
    cluster_config,
    definition,
    installed,
    owned,
    usage,
    workload,
    wrapper,
)
from tests.features.deletion.previews import by_name, effects, held, references
from tests.support.objects import claim, condition, deleted, failing, id_of, managed, obj, ref, xr
from xpviz.core.objects import names
from xpviz.features.deletion.queries import get_preview
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.models.cluster import Unreadable
from xpviz.store.permissions import limited_to

NET = "XNet.example.org/net"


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
    assert held(found) == {"net", "data", "u"}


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


@pytest.mark.parametrize(("policy", "stays"), [("Background", {"data"}), ("Foreground", {"mine"})])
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


def test_what_would_hang_is_reported(preview):
    data = managed("Bucket.s3.aws.upbound.io/data", failing("delete failed: not empty"))
    data["metadata"]["finalizers"] = [names.MANAGED_FINALIZER, "example.org/backup"]
    data["spec"]["forProvider"]["deletionProtection"] = True
    other_config = obj("ProviderConfig.aws.upbound.io/other")
    snags = " ".join(by_name(preview(data, data, other_config), "snags")["data"])
    causes = ("not empty", "example.org/backup", "default, which is missing", "deletionProtection")
    for cause in causes:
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


def test_references_come_from_other_trees_siblings_and_configs(preview):
    data = bucket("data", writeConnectionSecretToRef={"name": "keys", "namespace": "a"})
    sibling, stranger = (
        managed(f"BucketPolicy.s3.aws.upbound.io/{n}", for_provider={"bucketRef": {"name": "data"}})
        for n in ("sibling", "stranger")
    )
    secret = {"credentials": {"secretRef": {"name": "keys", "namespace": "a", "key": "k"}}}
    config = obj("ProviderConfig.helm.crossplane.io/unused", spec=secret)
    net = xr(NET, data, sibling)
    found = preview(net, net, data, sibling, stranger, config)
    outside = {(str(id_of(stranger)), "reference"), (str(id_of(config)), "input")}
    assert set(references(found)) == outside
    assert set(references(preview(data))) == outside | {(str(id_of(sibling)), "reference")}
    assert found["summary"].endswith("2 objects that would stay rely on what is deleted.")


@pytest.mark.parametrize(
    "pod",
    [
        {"volumes": [{"secret": {"secretName": "keys"}}]},
        {"volumes": [{"projected": {"sources": [{"secret": {"name": "keys"}}]}}]},
        {"containers": [{"envFrom": [{"secretRef": {"name": "keys"}}]}]},
        {"initContainers": [{"env": [{"valueFrom": {"secretKeyRef": {"name": "keys"}}}]}]},
        {"volumes": [{"name": "a", "csi": {"nodePublishSecretRef": {"name": "keys"}}}]},
        {"volumes": [{"azureFile": {"secretName": "keys"}}]},
        {"volumes": [{"cephfs": {"secretRef": {"name": "keys"}}}]},
        {"imagePullSecrets": [{"name": "keys"}]},
    ],
)
def test_a_workload_that_mounts_a_secret_is_an_outside_reference(preview, pod):
    data = bucket("data", "a", writeConnectionSecretToRef={"name": "keys"})
    web = workload("Deployment.apps/a/web", **pod)
    users = [web, workload("CronJob.batch/a/nightly", **pod), obj("Pod/a/debug", spec=pod)]
    users.append(wrapper("wrapped", workload("StatefulSet.apps/a/cache", **pod)))
    replicas = owned(workload("ReplicaSet.apps/a/web-1", **pod), web)
    others = [replicas, owned(obj("Pod/a/web-1-x", spec=pod), replicas)]
    others.append(workload("Deployment.apps/b/web", **pod))
    found = preview(data, data, *users, *others, cluster_config())
    assert set(references(found)) == {(str(id_of(user)), "mounts") for user in users}


def test_a_literal_id_in_a_field_is_an_inferred_reference(preview):
    vpc = annotate(bucket("vpc"), names.EXTERNAL_NAME, "vpc-0a1b2c3d4e")
    vpc["status"]["atProvider"] = {"arn": "arn:aws:ec2:::vpc/vpc-0a1b2c3d4e"}
    by_id = bucket("by-id", forProvider={"network": [{"vpcId": "vpc-0a1b2c3d4e"}]})
    by_arn = bucket("by-arn", forProvider={"targets": ["arn:aws:ec2:::vpc/vpc-0a1b2c3d4e"]})
    other = bucket("other", forProvider={"vpcId": "vpc-ffffffffff"})
    items = preview(vpc, vpc, by_id, by_arn, other)["references"]["items"]
    assert [(item["field"], item["guess"]) for item in items] == [
        ("targets", True),
        ("vpcId", True),
    ]
    vpc["spec"]["deletionPolicy"] = "Orphan"
    assert not references(preview(vpc, vpc, by_id, by_arn))


@pytest.mark.parametrize(
    ("policy", "fate"),
    [
        ("Default", "destroyed"),
        ("Observe", "orphaned"),
        ("ObserveCreateUpdate", "orphaned"),
        ("ObserveDelete", "destroyed"),
    ],
)
def test_an_old_object_has_one_management_policy(preview, policy, fate):
    old = wrapper("old", obj("ConfigMap/a/settings"), managementPolicy=policy)
    assert by_name(preview(old, old), "fate") == {"old": fate}


def test_a_paused_tree_leads_with_what_is_held_back(preview):
    data = bucket("data")
    net = annotate(xr(NET, data), names.PAUSED, "true")
    assert preview(net, net, data)["summary"] == (
        "Everything would be held back: XNet net is paused. Once that is lifted, it would destroy "
        "1 external resource and delete 1 Kubernetes object."
    )


def test_the_headline_names_where_the_holds_start(preview):
    data, user, *more = (bucket(name) for name in ("data", "user", "x", "y"))
    guard = usage("u", data, user)
    net = xr(NET, data, annotate(user, names.PAUSED, "true"), guard, *more)
    plane = [net, data, user, guard, *more]
    assert "held back: Bucket user is paused. Once that is" in preview(net, *plane)["summary"]
    found = preview(net, *plane, usage("x", more[0]), usage("y", more[1]))
    causes = "Bucket user is paused; a Usage protects Bucket x; and 1 more reason. Once those are"
    assert causes in found["summary"]


def test_a_parent_that_is_paused_or_in_deletion_creates_nothing_again(preview):
    data = bucket("data")
    assert preview(data, xr(NET, data), data)["recreated_by"] == NET
    assert not preview(data, annotate(xr(NET, data), names.PAUSED, "true"), data)["recreated_by"]
    assert not preview(data, deleted(xr(NET, data)), data)["recreated_by"]


def test_a_resource_that_was_created_paused_has_no_finalizer_to_hold_it(preview):
    paused = [condition("Synced", False, "ReconcilePaused")]
    data = annotate(managed("Bucket.s3.aws.upbound.io/data", paused), names.PAUSED, "true")
    found = preview(data, data)
    assert (by_name(found, "fate"), held(found)) == ({"data": "orphaned"}, set())


def test_a_failing_provider_is_named_once(preview):
    data = bucket("data")
    crd = definition("Bucket.s3.aws.upbound.io", str(names.CRD))
    provider, revision = installed("aws", unread=[crd])
    for each in (provider, revision):
        each.setdefault("status", {})["conditions"] = [condition("Healthy", False, "Unhealthy")]
    snags = by_name(preview(data, data, provider, revision), "snags")["data"]
    assert snags == ["It needs Provider aws, which is failing."]


def test_a_config_waits_for_the_users_that_stay(preview):
    config = obj("ProviderConfig.aws.upbound.io/default")
    config["metadata"]["finalizers"] = ["in-use.crossplane.io"]
    inside, outside = bucket("inside"), bucket("outside")
    net = xr(NET, config, inside)
    assert held(preview(net, net, config, inside, outside)) == {"default"}
    assert held(preview(net, net, config, inside)) == set()


def test_an_object_holds_what_it_refers_to_by_a_finalizer(preview):
    data, reader = bucket("data"), wrapper("reader", obj("ConfigMap/a/copy"))
    uid = reader["metadata"]["uid"]
    data["metadata"]["finalizers"] = [f"kubernetes.crossplane.io/referred-by-object-{uid}"]
    net = xr(NET, data, reader)
    found = preview(net, net, data, reader)
    assert (held(found), by_name(found, "snags")["data"]) == (set(), [])
    assert held(preview(data)) == {"data"}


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


def test_a_large_preview_is_kept_until_a_write_and_not_for_a_limited_viewer(
    preview, monkeypatch, django_assert_max_num_queries
):
    monkeypatch.setattr("xpviz.features.deletion.logic.preview.LARGE_PREVIEW_ROWS", 2)
    monkeypatch.setattr("xpviz.features.deletion.queries._cache", {})
    data = bucket("data")
    net = xr(NET, data)
    assert preview(net, net, data)["counts"]["destroyed"] == 1
    cluster = Cluster.objects.get()
    with django_assert_max_num_queries(0):
        assert get_preview(cluster, id_of(net)).counts["destroyed"] == 1
    blind = SimpleNamespace(whole_trees=True, allowed=lambda scopes: set())
    with limited_to(lambda cluster: blind):
        assert get_preview(cluster, id_of(net)).counts["destroyed"] == 0
    data["spec"]["deletionPolicy"] = "Orphan"
    assert preview(net, net, data)["counts"]["destroyed"] == 0


def test_only_a_large_preview_makes_its_page_refresh_less_often(preview, client, monkeypatch):
    monkeypatch.setattr("xpviz.features.deletion.queries._cache", {})
    data = bucket("data")
    preview(NET, xr(NET, data), data)
    assert "data-rest" not in client.get(f"/c/test/delete-preview/{NET}").text
    monkeypatch.setattr("xpviz.features.deletion.logic.preview.LARGE_PREVIEW_ROWS", 2)
    assert 'id="behind" role="status" data-rest' in client.get(f"/c/test/delete-preview/{NET}").text


def test_lists_are_filtered_and_windowed_but_not_the_verdict(preview):
    parts = [bucket(f"data-{n}") for n in range(5)]
    net = xr(NET, *parts)
    found = preview(net, net, *parts, query="?q=data&limit=2&offset=4")
    assert (found["resources"]["count"], list(by_name(found, "fate"))) == (5, ["data-4"])
    assert found["counts"]["deleted"] == 1


def test_the_page_is_linked_says_its_gaps_and_keeps_text_as_text(recorder, client):
    data = bucket("data")
    recorder.show([data, usage("u", data, reason="<script>x</script>")], 0)
    unreadable = Unreadable("Usage.protection.crossplane.io", None, True, "forbidden", None)
    Cluster.objects.update(unreadable=[unreadable])
    path = f"/c/test/delete-preview/{id_of(data)}"
    assert f'href="{path}"' in client.get(f"/c/test/tree/{id_of(data)}").text
    page = client.get(path).text
    assert "&lt;script&gt;x" in page
    assert "a Usage may block more than is shown" in page
    assert client.get(f"{path}-not").status_code == 404
    assert client.get("/api/v1/clusters/test/delete-preview/nonsense").status_code == 404
