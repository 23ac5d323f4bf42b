"""A delete preview follows the deletion out of its tree."""

import pytest

from tests.features.deletion.builders import (
    PACKAGES,
    annotate,
    bucket,
    cluster_config,
    composition,
    definition,
    installed,
    owned,
    usage,
    wrapper,
)
from tests.features.deletion.previews import (
    by_name,
    destroyed,
    effects,
    held,
    may_be_destroyed,
    references,
)
from tests.support.objects import claim, id_of, managed, obj, xr
from xpviz.core.objects import names
from xpviz.store.models import Cluster, NodeVersion
from xpviz.store.models.cluster import Unreadable

NET, TOP = "XNet.example.org/net", "XTop.example.org/top"
BUCKET, HELM = "Bucket.s3.aws.upbound.io", "helm.crossplane.io"
SPACE = obj("Namespace/a")


def resident():
    data = bucket("data", "a")
    return [xr("App.example.org/a/shop", data), data]


def release(name, **spec):
    return managed(f"Release.{HELM}/{name}", for_provider={"namespace": "a"}, spec=spec)


def test_a_composed_namespace_takes_every_tree_in_it(preview):
    space = obj("Namespace/a")
    top = xr(TOP, space)
    found = preview(top, top, space, *resident(), bucket("elsewhere", "b"))
    assert (destroyed(found), references(found)) == ({"data"}, [])
    assert by_name(found, "root")["data"] == "App.example.org/a/shop"
    assert found["summary"] == (
        "The deletion would destroy 1 external resource and delete 3 Kubernetes objects. "
        "1 object may hang. It reaches 1 other tree. More may be deleted than is listed."
    )


def test_a_claim_in_a_namespace_takes_its_cluster_scoped_resources(preview, client):
    data = bucket("data")
    net = xr(NET, data, legacy=True)
    found = preview("Namespace/a", claim("Net.example.org/a/mine", net), net, data)
    assert destroyed(found) == {"data"}
    assert client.get("/c/test/delete-preview/Namespace/a").status_code == 200
    assert client.get("/c/test/delete-preview/Namespace/unheard-of").status_code == 404


def test_a_usage_in_the_namespace_goes_too_and_one_outside_holds_it(preview):
    data, later = bucket("data", "a"), bucket("later", "a")
    space = wrapper("space", SPACE)
    plane = [space, cluster_config(), data, later]
    found = preview(space, *plane, usage("a/u", data, kind="Usage.protection.crossplane.io"))
    assert (destroyed(found), effects(found)) == ({"space", "data", "later"}, ["delays"])
    found = preview(space, *plane, usage("u", data))
    assert (held(found), effects(found)) == ({"space", "a", "data", "later"}, ["blocks"])


def test_a_namespace_stops_deleting_a_kind_at_the_first_that_is_protected(preview):
    first, guarded, later, composed = (bucket(name, "a") for name in "klmn")
    guard, queue = usage("u", guarded), managed("Queue.sqs.aws.m.upbound.io/a/z")
    shop = xr("App.example.org/a/shop", composed)
    found = preview("Namespace/a", first, guarded, later, composed, shop, guard, queue)
    assert (destroyed(found), held(found)) == ({"k", "n", "z"}, {"a", "l", "m"})
    assert may_be_destroyed(found) == {"m"}
    assert "stops at the protected Bucket l" in by_name(found, "held")["m"]


def test_an_xrd_stops_at_the_first_xr_that_is_protected(preview):
    xrd, data = definition("XNet.example.org"), [bucket(f"{name}-data") for name in "abc"]
    nets = [xr(f"XNet.example.org/{n}", d, legacy=True) for n, d in zip("abc", data, strict=True)]
    found = preview(xrd, xrd, *nets, *data, usage("u", nets[1]))
    assert (destroyed(found), may_be_destroyed(found)) == ({"a-data"}, {"c-data"})


@pytest.mark.parametrize("source", ["Secret", None])
@pytest.mark.parametrize("same", [True, False])
def test_an_object_that_has_seen_an_xr_of_this_cluster_reaches_it(preview, source, same):
    shop, data = resident()
    outer, seen = wrapper("outer", obj(str(id_of(shop)))), obj(str(id_of(shop)))
    seen["metadata"]["uid"] = shop["metadata"]["uid"] if same else "another"
    outer["status"]["atProvider"] = {"manifest": seen}
    found = preview(outer, outer, shop, data, *[cluster_config(source=source)] * bool(source))
    assert ("data" in destroyed(found), "data" in may_be_destroyed(found)) == (same, not same)


@pytest.mark.parametrize(
    ("spec", "again"),
    [
        ({}, True),
        ({"managementPolicies": ["Observe", "Create"]}, True),
        ({"managementPolicies": ["Observe", "Delete"]}, False),
        ({"managementPolicy": "ObserveCreateUpdate"}, True),
        ({"managementPolicy": "Observe"}, False),
    ],
)
def test_only_an_object_that_may_create_restores_what_it_wraps(preview, spec, again):
    shop, data = resident()
    outer = wrapper("outer", obj(str(id_of(shop))), **spec)
    assert bool(preview(shop, shop, data, outer, cluster_config())["recreated_by"]) == again


@pytest.mark.parametrize("inner", ["Namespace/a", "App.example.org/a/shop"])
@pytest.mark.parametrize("source", ["InjectedIdentity", "Secret", None])
def test_an_object_surely_reaches_only_into_this_cluster(preview, inner, source):
    outer = wrapper("outer", obj(inner))
    found = preview(outer, outer, *resident(), *[cluster_config(source=source)] * bool(source))
    if source == "InjectedIdentity":
        assert (destroyed(found), may_be_destroyed(found)) == ({"outer", "data"}, set())
    else:
        assert (destroyed(found), may_be_destroyed(found)) == ({"outer"}, {"data"})
        assert by_name(found, "fate")["data"] == "unknown"
        assert "It may also destroy 1 external resource" in found["summary"]


def test_the_queries_do_not_grow_with_the_objects(preview, django_assert_max_num_queries):
    inner = [obj(f"ConfigMap/a/map-{n}") for n in range(100)]
    outer = [wrapper(f"outer-{n}", each) for n, each in enumerate(inner)]
    for each, seen in zip(outer, inner, strict=True):
        each["status"]["atProvider"] = {"manifest": seen}
    top = xr(TOP, *outer)
    preview(top, top, *outer, *resident(), cluster_config(source="Secret"))
    with django_assert_max_num_queries(60):
        assert preview(top)["counts"]["destroyed"] == 100
        assert preview("Namespace/a")["references"]["count"] >= 100


def test_a_namespaced_object_lends_its_namespace(preview):
    group, reference = "kubernetes.m.crossplane.io", {"kind": "ProviderConfig", "name": "own"}
    outer = managed(
        f"Object.{group}/a/outer",
        for_provider={"manifest": obj("App.example.org/shop")},
        spec={"providerConfigRef": reference},
    )
    found = preview(outer, outer, cluster_config("a/own", group=group), *resident())
    assert destroyed(found) == {"outer", "data"}


def test_what_is_only_known_by_name_is_not_linked(preview, client):
    space = wrapper("space", SPACE)
    preview(space, space, cluster_config(), *resident())
    page = client.get(f"/c/test/delete-preview/{id_of(space)}").text
    assert 'data-id="Namespace/a"' in page
    assert "/tree/Namespace/a" not in page


def test_an_object_that_orphans_reaches_nothing(preview):
    outer = wrapper("outer", SPACE, deletionPolicy="Orphan")
    found = preview(outer, outer, cluster_config(), *resident())
    assert by_name(found, "fate") == {"outer": "orphaned"}


def test_an_object_may_orphan_what_is_under_its_xr(preview):
    shop, data = resident()
    outer = wrapper("outer", shop)
    outer["spec"]["forProvider"]["deletionPropagationPolicy"] = "Orphan"
    assert by_name(preview(outer, outer, cluster_config(), shop, data), "fate")["data"] == "kept"


def test_an_object_hangs_on_a_protected_claim_and_would_restore_it(preview):
    data = bucket("data")
    net = xr(NET, data, legacy=True)
    mine = claim("Net.example.org/a/mine", net)
    outer = wrapper("outer", mine)
    plane = [outer, cluster_config(), mine, net, data]
    assert destroyed(preview(outer, *plane)) == {"outer", "data"}
    assert preview(mine)["recreated_by"] == str(id_of(outer))
    found = preview(outer, *plane, usage("a/u", mine, kind="Usage.protection.crossplane.io"))
    assert (found["refused"], destroyed(found)) == (False, set())


def test_an_xr_in_another_cluster_may_take_more(preview):
    outer = wrapper("outer", xr("App.example.org/a/far"), "far")
    found = preview(outer, outer, cluster_config("far", "Secret"))
    assert found["partial"]
    assert "may wrap an object in another cluster" in found["gaps"][0]


@pytest.mark.parametrize(
    ("spaces", "volumes", "fate"),
    [
        ("default", "default", "destroyed"),
        ("far", "far", "destroyed"),
        ("far", "default", "unknown"),
    ],
)
def test_a_namespace_takes_what_a_policy_would_orphan(preview, spaces, volumes, fate):
    space = wrapper("space", SPACE, spaces)
    volume = wrapper("volume", obj("PersistentVolumeClaim/a/v"), volumes, deletionPolicy="Orphan")
    chart = release("chart", deletionPolicy="Orphan", providerConfigRef={"name": volumes})
    top = xr(TOP, space, volume, chart)
    configs = [
        cluster_config(name, source, group)
        for name, source in (("default", "InjectedIdentity"), ("far", "Secret"))
        for group in ("kubernetes.crossplane.io", HELM)
    ]
    fates = by_name(preview(top, top, space, volume, chart, *configs), "fate")
    assert (fates["volume"], fates["chart"]) == (fate, fate)


def test_what_stays_loses_what_it_has_in_a_namespace(preview):
    space, settings = wrapper("space", SPACE), wrapper("settings", obj("ConfigMap/a/settings"))
    secret = {"credentials": {"secretRef": {"name": "keys", "namespace": "a"}}}
    reader, chart = obj("ProviderConfig.aws.upbound.io/reader", spec=secret), release("chart")
    found = preview(space, space, settings, reader, chart, cluster_config())
    assert sorted(references(found)) == [
        (str(id_of(settings)), "namespace"),
        (str(id_of(reader)), "input"),
        (str(id_of(chart)), "namespace"),
    ]


def test_a_release_takes_the_xrs_of_its_chart(preview):
    shop, data = resident()
    kept = annotate(bucket("kept", "a"), "helm.sh/resource-policy", "keep")
    for each in (shop, kept):
        annotate(each, "meta.helm.sh/release-name", "chart")
        annotate(each, "meta.helm.sh/release-namespace", "a")
    chart = release("chart")
    found = preview(chart, chart, cluster_config(group=HELM), shop, data, kept)
    assert destroyed(found) == {"chart", "data"}


def test_an_xrd_takes_its_claims_and_xrs_and_hangs_on_a_protected_one(preview):
    xrd = definition("XNet.example.org", claimNames={"kind": "Net", "plural": "nets"})
    data, safe = bucket("data"), bucket("safe")
    net, other = xr(NET, data, legacy=True), xr("XNet.example.org/other", safe, legacy=True)
    plane = [xrd, claim("Net.example.org/a/mine", net), net, data, other, safe, xr(TOP)]
    found = preview(xrd, *plane)
    assert (destroyed(found), held(found)) == ({"data", "safe"}, set())
    assert by_name(found, "fate").keys() & {"mine", "top"} == {"mine"}
    found = preview(xrd, *plane, usage("u", other))
    assert (destroyed(found), held(found)) == ({"data"}, {"xnets.example.org", "other", "safe"})


def test_a_configuration_breaks_the_xrs_that_hold_its_namespaced_xrd(preview):
    shop, data = resident()
    shop["spec"]["crossplane"]["compositionRef"] = {"name": "app"}
    xrd = definition("App.example.org", scope="Namespaced")
    plane = installed("apis", xrd, composition("app"), kind="Configuration")
    found = preview(plane[0], *plane, shop, data)
    assert (destroyed(found), held(found)) == (set(), {"apps.example.org", "shop", "data"})
    assert "Other versions may delete them" in by_name(found, "held")["shop"]
    assert "Even so, it may destroy 1 external resource" in found["summary"]
    assert references(found) == [(str(id_of(shop)), "composition")]


def test_a_package_takes_what_it_owns_though_its_revision_is_unread(preview):
    data = bucket("data")
    top, _, xrd = installed("apis", definition("XNet.example.org"), kind="Configuration")
    found = preview(top, top, xrd, xr(NET, data, legacy=True), data)
    assert (destroyed(found), found["partial"]) == ({"data"}, True)


def test_a_revision_alone_leaves_what_its_package_also_owns(preview):
    data = bucket("data")
    plane = installed("apis", definition("XNet.example.org"), kind="Configuration")
    found = preview(plane[1], *plane, xr(NET, data, legacy=True), data)
    assert by_name(found, "fate") == {"apis-1": "deleted", "xnets.example.org": "kept"}
    assert found["recreated_by"] == str(id_of(plane[0]))


@pytest.mark.parametrize("sort", [names.MRD, names.CRD])
def test_the_resources_of_a_provider_hang_and_may_be_destroyed(preview, sort):
    defining, data = definition(BUCKET, str(sort)), bucket("data")
    plane = installed("aws", defining) if sort == names.MRD else installed("aws", unread=[defining])
    stranger = managed("Queue.sqs.aws.upbound.io/stranger")
    more = bucket("more")
    found = preview(plane[0], *plane, xr(NET, data, more), data, more, stranger)
    assert (destroyed(found), may_be_destroyed(found)) == (set(), {"data", "more"})
    assert (found["counts"]["destroyed"], references(found)) == (2, [(NET, "composes")])
    assert "may destroy 2 external resources" in found["summary"]


def test_a_provider_without_a_revision_may_take_what_it_seems_to_serve(preview):
    provider, _ = installed("provider-aws-s3")
    assert may_be_destroyed(preview(provider, provider, bucket("data"))) == {"data"}


def test_a_usage_makes_a_composed_provider_outlast_its_resource(preview):
    data = bucket("data")
    provider, *rest = installed("aws", definition(BUCKET, str(names.MRD)))
    top = xr(TOP, provider, data)
    found = preview(top, top, provider, data, *rest)
    assert by_name(found, "snags")["data"] == [
        "It needs Provider aws, which this deletion may remove first."
    ]
    found = preview(top, top, provider, data, *rest, usage("u", provider, data))
    assert (destroyed(found), by_name(found, "snags")["data"]) == ({"data"}, [])


def test_no_usage_protects_against_the_deletion_of_a_crd(preview):
    crd, data = definition(BUCKET, str(names.CRD), scope="Cluster"), bucket("data")
    crd["spec"]["names"]["categories"] = ["managed"]
    found = preview(crd, crd, data, usage("u", data))
    assert (destroyed(found), effects(found)) == ({"data"}, ["none"])
    outer = wrapper("outer", crd)
    assert destroyed(preview(outer, outer, cluster_config(), data)) == {"outer", "data"}


def test_an_mrd_takes_its_crd_unless_a_revision_owns_that(preview):
    mrd, data = definition(BUCKET, str(names.MRD)), bucket("data")
    assert destroyed(preview(mrd, mrd, data)) == {"data"}
    assert destroyed(preview(mrd, *installed("aws", mrd), data)) == set()


def test_a_dependency_is_installed_again(preview):
    family, needy = installed("family"), installed("needy")
    needs = [{"package": "example.org/family", "type": "Provider"}]
    locked = [
        {"name": "family-1", "type": "Provider", "source": "example.org/family"},
        {"name": "needy-1", "type": "Provider", "source": "a.io/needy", "dependencies": needs},
    ]
    found = preview(family[0], *family, *needy, obj(f"Lock.{PACKAGES}/lock", packages=locked))
    assert references(found) == [(str(id_of(needy[0])), "package")]
    assert found["recreated_by"] == str(id_of(needy[0]))


def test_any_owner_takes_a_tree_with_it(preview):
    shop, data = resident()
    anchor = obj("ConfigMap/a/anchor")
    top = xr("App.example.org/a/top", anchor)
    assert destroyed(preview(top, top, anchor, owned(shop, anchor), data)) == {"data"}


def test_objects_that_wrap_each_other_end(preview):
    one = wrapper("one", obj("Object.kubernetes.crossplane.io/two"))
    two = wrapper("two", obj("Object.kubernetes.crossplane.io/one"))
    assert held(preview(one, one, two, cluster_config())) == {"one", "two"}


def test_a_kind_that_cannot_be_read_is_never_nothing(preview, client):
    xrd, data = definition("XNet.example.org"), bucket("data")
    preview(xrd, xrd, xr(NET, data, legacy=True), data)
    Cluster.objects.update(unreadable=[Unreadable(BUCKET, None, True, "forbidden", None)])
    assert destroyed(preview(xrd)) == {"data"}
    NodeVersion.objects.filter(rid=str(id_of(data))).update(health="unknown")
    found = preview(xrd)
    assert (by_name(found, "fate")["data"], found["partial"]) == ("unknown", True)
    assert "1 unreadable object, which may destroy external resources." in found["summary"]
    page = client.get(f"/c/test/delete-preview/{id_of(xrd)}").text
    assert found["summary"] in page
    assert "Nothing." not in page
