"""A delete preview calls something protected only where Crossplane would refuse."""

import pytest

from tests.features.deletion.builders import annotate, bucket, owned, usage
from tests.features.deletion.previews import by_name, destroyed, effects, held, may_be_destroyed
from tests.support.objects import claim, condition, deleted, obj, xr
from xpviz.core.objects import names
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.models.cluster import Unreadable

NET = "XNet.example.org/net"
NAMESPACED = "Usage.protection.crossplane.io"


def attempted(manifest, policy="Background"):
    return annotate(manifest, names.DELETION_ATTEMPT, policy)


def test_a_namespaced_usage_never_protects_a_cluster_scoped_object(preview):
    data = bucket("data")
    found = preview(data, data, usage("a/u", data, kind=NAMESPACED))
    assert (found["refused"], destroyed(found), effects(found)) == (False, {"data"}, ["none"])
    assert "ClusterUsage" in found["usages"]["items"][0]["explanation"]


def test_a_usage_may_name_another_namespace(preview):
    ours, theirs = bucket("data", "a"), bucket("data", "b")
    guard = usage("a/u", theirs, kind=NAMESPACED)
    guard["spec"]["of"]["resourceRef"]["namespace"] = "b"
    assert preview(theirs, ours, theirs, guard)["refused"]
    assert not effects(preview(ours))


def test_a_cluster_usage_is_found_for_a_labelled_object_of_any_namespace(preview):
    data = bucket("data", "a")
    assert preview(data, data, usage("u", data))["refused"]


def test_a_usage_without_the_label_does_not_protect(preview):
    data = bucket("data")
    guard = usage("u", data)
    del data["metadata"]["labels"]
    found = preview(data, data, guard)
    assert (found["refused"], held(found), effects(found)) == (False, set(), ["none"])


def test_the_label_alone_counts_only_where_usages_cannot_be_read(preview):
    data = bucket("data")
    data["metadata"]["labels"] = {names.IN_USE_LABEL: "true"}
    found = preview(data, data)
    assert (found["refused"], found["may_be_refused"], effects(found)) == (False, False, [])
    forbidden = Unreadable(NAMESPACED, None, True, "forbidden", None)
    for change in ({"unreadable": [forbidden]}, {"unreadable": [], "origin": "file"}):
        Cluster.objects.update(**change)
        found = preview(data)
        assert (found["refused"], found["may_be_refused"]) == (False, True)
        assert (destroyed(found), effects(found)) == ({"data"}, ["may-block"])
        assert found["summary"].startswith("A Usage may refuse")


def test_a_label_that_a_claim_copied_does_not_protect_its_xr(preview):
    data = bucket("data")
    net = xr(NET, data, legacy=True)
    mine = claim("Net.example.org/a/mine", net)
    guard = usage("a/u", mine, kind=NAMESPACED)
    net["metadata"]["labels"] = mine["metadata"]["labels"]
    assert preview(mine, mine, net, data, guard)["refused"]
    Cluster.objects.update(namespaces=["a"])
    found = preview(net)
    assert (found["may_be_refused"], destroyed(found), effects(found)) == (False, {"data"}, [])


def test_a_claim_hangs_while_its_xr_is_protected(preview):
    data = bucket("data")
    net = xr(NET, data, legacy=True)
    mine = claim("Net.example.org/a/mine", net)
    found = preview(mine, mine, net, data, usage("u", net))
    assert (found["refused"], held(found)) == (False, {"mine", "net", "data"})


def test_a_claim_leaves_an_xr_that_is_bound_to_another(preview):
    data = bucket("data")
    net = xr(NET, data, legacy=True)
    mine, theirs = (claim(f"Net.example.org/a/{name}", net) for name in ("mine", "theirs"))
    found = preview(mine, mine, theirs, net, data)
    assert (held(found), by_name(found, "fate")["data"]) == ({"mine"}, "kept")


@pytest.mark.parametrize(("ready", "effect"), [(True, "blocks"), (False, "may-block")])
def test_the_label_of_an_unread_object_is_known_from_its_usage(preview, ready, effect):
    unread = obj("Widget.example.org/unread")
    net, guard = xr(NET, unread), usage("u", unread)
    guard["status"] = {"conditions": [condition("Ready", ready)]}
    assert effects(preview(net, net, guard)) == [effect]


@pytest.mark.parametrize(
    ("replay", "attempt", "lost"), [(True, True, True), (True, False, False), (False, True, False)]
)
def test_a_refused_delete_is_replayed(preview, replay, attempt, lost):
    data, user = bucket("data"), bucket("user")
    other = xr(NET, data)
    guard = usage("u", attempted(other) if attempt else other, user, replayDeletion=replay)
    found = preview(user, user, other, data, guard)
    assert (destroyed(found), effects(found)) == ({"user", *["data"] * lost}, ["releases"])
    assert found["other_tree_count"] == lost


def test_an_open_preview_hears_of_an_attempt_on_another_tree(recorder):
    data = bucket("data")
    guard = usage("u", data, replayDeletion=True)
    recorder.show([data, guard], 0)
    assert topics.SPECS not in recorder.show([data, guard], 1)
    assert topics.SPECS in recorder.show([attempted(data), guard], 2)


def test_a_replay_keeps_its_policy_and_fails_against_another_usage(preview):
    data = bucket("data")
    other = attempted(xr(NET, data), "Orphan")
    guard = usage("u", other, replayDeletion=True)
    fates = by_name(preview(guard, guard, other, data), "fate")
    assert fates == {"u": "deleted", "net": "deleted", "data": "kept"}
    found = preview(guard, guard, other, data, usage("second", other))
    assert (set(by_name(found, "fate")), held(found)) == ({"u"}, set())
    assert "Another Usage" in found["usages"]["items"][0]["explanation"]


def test_a_replay_on_an_unread_object_may_happen(preview):
    data = bucket("data", "a")
    guard = usage("u", obj("Namespace/a"), replayDeletion=True)
    found = preview(guard, guard, data)
    assert (destroyed(found), may_be_destroyed(found)) == (set(), {"data"})


def test_what_only_a_usage_kept_goes_with_that_usage(preview):
    data = bucket("data")
    inner = attempted(xr("XNet.example.org/inner", data))
    outer, guard = xr(NET, inner), usage("u", inner)
    assert destroyed(preview(guard, guard, outer, inner, data)) == set()
    assert destroyed(preview(guard, guard, deleted(outer), inner, data)) == {"data"}
    assert destroyed(preview(guard, guard, inner, data)) == {"data"}


def test_usages_that_wait_for_each_other_are_named(preview):
    one, two = bucket("one"), bucket("two")
    guards = [usage("u", one, two), usage("v", two, one)]
    net = xr(NET, one, two, *guards)
    found = preview(net, net, one, two, *guards)
    assert destroyed(found) == set()
    assert "held back: a Usage protects Bucket one;" in found["summary"]


def test_a_composed_usage_outlives_its_xr_for_a_user_elsewhere(preview):
    data, user = bucket("data"), bucket("user")
    guard = usage("u", data, user)
    net = xr(NET, data, guard)
    found = preview(net, net, data, user, owned(guard, user))
    assert (held(found), by_name(found, "fate")["u"]) == ({"data"}, "kept")
    assert effects(preview(user)) == []


def test_in_the_foreground_a_usage_that_waits_for_its_own_xr_hangs(preview):
    data = bucket("data")
    guard = usage("u", data, obj(NET))
    net = xr(NET, data, guard, legacy=True)
    mine = claim("Net.example.org/a/mine", net)
    assert held(preview(mine, mine, net, data, guard)) == set()
    mine["spec"]["compositeDeletePolicy"] = "Foreground"
    assert held(preview(mine, mine, net, data, guard)) == {"mine", "net", "data", "u"}
