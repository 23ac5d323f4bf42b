"""What happened to the XRs that moved between two revisions."""

import copy

import pytest

from tests.features.compositions.builders import composition, go_step, revision, spec
from tests.features.history.scenes import COMPOSED, words
from tests.features.history.test_folding import forget_writers, replay
from tests.store.viewers import viewer_of
from tests.support.objects import NOW, failing, managed, xr
from tests.support.recorder import Recorder
from xpviz.core.objects import names
from xpviz.core.objects.fields import format_time
from xpviz.features.compositions.effects import effects
from xpviz.store.models import Cluster, PastManifest

API = "/api/v1/clusters/test/compositions"
TEMPLATES = ("limit: 10\n", "limit: 25\nkind: Rule\n", "limit: 40\n")
PLATFORM = [
    composition(spec(go_step(TEMPLATES[-1]))),
    *(revision(f"db-{n}", n, spec(go_step(text))) for n, text in enumerate(TEMPLATES, 1)),
]


def owned(manifest, under, owners):
    """`owners` has the names of each manager's fields."""
    entries = []
    for manager, keys in owners.items():
        fields = {f"f:{key}": {} for key in keys}
        for key in under[::-1]:
            fields = {f"f:{key}": fields}
        entries.append({"manager": manager, "fieldsV1": fields})
    manifest["metadata"]["managedFields"] = entries
    return manifest


def part(kind, name, namespace="team", conditions=None, others=None, **fields):
    """`others` has the fields of managers other than the Composition."""
    values = fields | {k: v for each in (others or {}).values() for k, v in each.items()}
    made = managed(f"{kind}.aws.m.upbound.io/{namespace}/{name}", conditions, for_provider=values)
    return owned(made, ("spec", "forProvider"), {COMPOSED: fields, **(others or {})})


def database(name, on, *children, namespace="team", of="db", by="kubectl-edit", **fields):
    made = xr(f"Database.example.org/{namespace}/{name}", *children, spec=dict(fields))
    made["spec"]["crossplane"] |= {
        "compositionRef": {"name": of},
        "compositionRevisionRef": {"name": f"{of}-{on}"},
    }
    return [owned(made, ("spec",), {by: fields}), *children]


def simple(name, on, namespace="team", own=None, **fields):
    child = part("Instance", name, namespace, **fields)
    return database(name, on, child, namespace=namespace, **(own or {}))


@pytest.fixture
def show(recorder):
    def at(seconds, *trees, to=recorder):
        to.show(copy.deepcopy([*PLATFORM, *(m for tree in trees for m in tree)]), seconds)

    return at


def between(client, old, new):
    return client.get(f"{API}/db/effects?from=db-{old}&to=db-{new}").json()


def fields(reply):
    return {
        (item["path"].rpartition(".")[2], item["old"], item["new"], item["resource_count"])
        for item in reply["items"]
    }


def counts(reply, name):
    return {item["kind"]: item["resource_count"] for item in reply[name]}


def trees(reply):
    return {group["outcome"]: group["tree_count"] for group in reply["trees"]}


def test_the_recorded_rollout_has_the_effects_that_were_planted(client, db):
    replay("rollout")
    revisions = client.get(f"{API}/ledger/revisions").json()["items"]
    name = {each["number"]: each["name"] for each in revisions}
    # The rollback gave revision 2 the number 4.
    raised, broken, back, renamed = (
        client.get(f"{API}/ledger/effects?from={name[a]}&to={name[b]}").json()
        for a, b in ((1, 4), (4, 3), (3, 4), (4, 5))
    )
    assert fields(raised) == {("connectionLimit", 10, 25, 4)}
    assert (counts(raised, "joined"), trees(raised)) == ({"Extension": 4}, {"unaffected": 4})
    assert (fields(broken), trees(broken)) == (set(), {"broke": 2, "unaffected": 2})
    assert trees(back) == {"recovered": 2, "unaffected": 2}
    assert counts(renamed, "deleted") == counts(renamed, "replaced") == {"Database": 4}
    assert (renamed["joined"], renamed["items"], renamed["destroyed_count"]) == ([], [], 8)
    assert trees(renamed) == {"broke": 1, "interrupted": 3}


def test_moves_add_up_across_revisions_and_in_the_direction_that_they_took(client, show):
    show(0, simple("a", 1, limit=10, zone="x"), simple("b", 1, limit=10, zone="x"))
    rule = part("Rule", "a")
    show(
        100,
        database("a", 2, part("Instance", "a", limit=25, zone="y"), rule),
        simple("b", 1, limit=10, zone="x"),
    )
    show(200, simple("a", 3, limit=40, zone="x"), simple("b", 3, limit=40, zone="x"))
    show(300, simple("a", 3, limit=40, zone="x"), simple("b", 1, limit=10, zone="x"))
    first, second, whole, back = (between(client, *p) for p in ((1, 2), (2, 3), (1, 3), (3, 1)))
    assert fields(first) == {("limit", 10, 25, 1), ("zone", "x", "y", 1)}
    assert counts(first, "joined") == counts(second, "deleted") == {"Rule": 1}
    assert (fields(whole), whole["joined"], whole["deleted"]) == ({("limit", 10, 40, 2)}, [], [])
    assert (fields(back), back["reverse_xr_count"]) == ({("limit", 40, 10, 1)}, 2)
    assert between(client, 2, 2)["xr_count"] == 0
    assert client.get(f"{API}/db/effects?to=db-2").json()["from"] == "db-1"
    assert client.get(f"{API}/db/effects?to=db-1").status_code == 400
    assert client.get(f"{API}/db/effects?to=db-9").status_code == 404


def test_other_writers_and_later_edits_are_left_out(client, show):
    show(0, simple("a", 1, limit=10, old=1, others={"kubectl-edit": {"tier": "x"}}))
    others = {"kubectl-edit": {"tier": "y"}, "provider": {"port": 5432}}
    show(100, simple("a", 2, limit=25, others=others))
    show(2000, simple("a", 2, limit=99, others=others, conditions=failing()))
    reply = between(client, 1, 2)
    assert fields(reply) == {("limit", 10, 25, 1), ("old", 1, None, 1)}
    assert (reply["other_edit_count"], trees(reply)) == (1, {"unaffected": 1})


def test_setting_back_somebodys_edit_is_no_effect(client, show):
    show(0, simple("a", 1, limit=10, zone="x"))
    show(100, simple("a", 2, limit=25, zone="x"))
    show(110, simple("a", 2, limit=25, others={"kubectl-edit": {"zone": "y"}}))
    show(120, simple("a", 2, limit=25, zone="x"))
    assert fields(between(client, 1, 2)) == {("limit", 10, 25, 1)}


def test_edits_that_share_a_timeline_entry_still_count(client, show):
    for turn in range(14):
        show(100 * turn, simple("a", 1 + turn % 2, limit=turn))
    assert fields(between(client, 1, 2)) == {("limit", 12, 13, 1)}


def test_an_edit_of_the_xr_that_is_passed_on_is_left_out(client, show):
    show(0, simple("a", 1, own={"gb": 20, "size": "s"}, limit=10, disk="20Gi", cpus=1))
    show(100, simple("a", 2, own={"gb": 50, "size": "m"}, limit=25, disk="50Gi", cpus=2))
    show(120, simple("a", 2, own={"gb": 50, "size": "l"}, limit=80, disk="50Gi", cpus=4))
    reply = between(client, 1, 2)
    assert fields(reply) == {("limit", 10, 25, 1)}
    assert "1 change that may have another cause" in reply["incomplete"][0]


def test_only_what_is_under_the_xr_counts_also_under_a_nested_one(client, show):
    def tree(on, limit, conditions=None):
        leaf = part("Instance", "leaf", limit=limit)
        inner = database("inner", 1, leaf, of="inner", by=COMPOSED, limit=limit)
        moving = database("moving", on, inner[0])
        sibling = part("Queue", "sibling", conditions=conditions, limit=limit)
        return [*database("top", 1, moving[0], sibling, of="top"), *inner]

    show(0, tree(1, 10))
    show(100, tree(2, 25, failing()))
    reply = between(client, 1, 2)
    assert sorted(item["kind"] for item in reply["items"]) == ["Database", "Instance"]
    assert trees(reply) == {"unaffected": 1}


def test_values_that_differ_for_each_resource_are_one_item(client, show):
    show(0, *(simple(name, 1, tag="none") for name in "abcde"))
    show(100, *(simple(name, 2, tag="same" if name < "c" else name) for name in "abcde"))
    varied, same = between(client, 1, 2)["items"]
    assert (same["new"], same["resource_count"], same["examples"]) == ("same", 2, [])
    assert (varied["old"], varied["new_varies"], varied["resource_count"]) == ("none", True, 3)
    assert [example["new"] for example in varied["examples"]] == list("cde")


def test_a_renamed_entry_is_a_replacement_and_not_a_deletion(client, show):
    def bucket(name, born):
        made = part("Bucket", name)
        made["metadata"] |= {
            "annotations": {names.EXTERNAL_NAME: "logs"},
            "finalizers": [names.MANAGED_FINALIZER],
            "creationTimestamp": format_time(NOW + born),
        }
        return made

    show(0, database("a", 1, bucket("old", 0)))
    show(100, database("a", 2, bucket("new", 100)))
    reply = between(client, 1, 2)
    assert (counts(reply, "replaced"), reply["destroyed_count"]) == ({"Bucket": 1}, 1)
    assert reply["joined"] == reply["deleted"] == []


def test_trees_that_broke_are_apart_from_those_that_failed_before_or_were_edited(client, show):
    def state(on, broken, gb=1):
        for name in "abcd":
            own, conditions = {"gb": gb if name == "d" else 1}, name in broken and failing()
            yield simple(name, on, own=own, conditions=conditions or None)

    show(0, *state(1, "bc"))
    show(100, *state(2, "bc"))
    show(160, *state(2, "ab"))
    show(200, *state(2, "ab", gb=2))
    show(210, *state(2, "abd", gb=2))
    reply = between(client, 1, 2)
    assert trees(reply) == {"broke": 1, "already_failing": 1, "recovered": 1}
    assert "1 tree failed only after somebody else's edit" in reply["incomplete"][-1]


def test_a_move_during_a_gap_is_said_and_not_totalled(client, show):
    show(0, simple("a", 1, limit=10))
    show(5000, simple("a", 2, limit=25), to=Recorder())
    reply = between(client, 1, 2)
    assert (reply["xr_count"], reply["items"], reply["trees"]) == (1, [], [])
    assert "1 XR moved while xpviz was not watching" in reply["incomplete"][0]


def test_an_edit_that_was_stored_without_its_writer_is_said_and_not_totalled(client, show):
    show(0, simple("a", 1, limit=10))
    show(100, simple("a", 2, limit=25))
    forget_writers()
    PastManifest.objects.all().delete()
    reply = between(client, 1, 2)
    assert reply["items"] == []
    assert "whose writer is not known" in reply["incomplete"][0]


@pytest.mark.parametrize("whole_trees", [False, True])
def test_a_limited_viewer_totals_only_what_they_may_list(show, whole_trees):
    show(0, *(simple("a", 1, place, limit=10) for place in ("team", "other")))
    show(100, *(simple("a", 2, p, limit=25, conditions=failing()) for p in ("team", "other")))
    cluster, scopes = Cluster.objects.get(), ["Database.example.org/team/"]
    with viewer_of(scopes, whole_trees):
        found = effects(cluster, "db", "db-1", "db-2")
    assert (found.xr_count, found.fields, found.trees[0].summary) == (1, [], "1 tree broke")
    with viewer_of([*scopes, "Instance.aws.m.upbound.io/"], whole_trees):
        assert effects(cluster, "db", "db-1", "db-2").fields[0].resource_count == 1


def test_the_page_shows_them_beside_the_diff_and_for_an_xr_that_may_move(client, show, monkeypatch):
    show(0, *(simple(name, 1, tag="a") for name in "abc"))
    show(100, *(simple(name, 3, tag="<b>") for name in "ab"), simple("c", 1, tag="a"))
    address = "/c/test/compositions/db?xr=Database.example.org/team/c"
    shown = words(client.get(address))
    assert "What happened to the others: 2 XRs made this move." in shown
    assert 'spec.forProvider.tag went from "a" to "<b>" on 2 Instances' in shown
    monkeypatch.setattr("xpviz.features.compositions.views.detail.MOVES_PER_PAGE", 1)
    assert "The totals leave out 1 XR that moved earlier." in words(client.get(address))
    assert "on 2 Instances" in words(client.get(f"{address}&effects=all"))
