import asyncio
import time
from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import orjson
import pytest

from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.redaction import Redactor
from xpviz.features.compositions.logic.definition import read_xrd, schema_fields
from xpviz.sources.cache import ClusterCache
from xpviz.sources.changes import Reachable
from xpviz.sources.demo import source as demo
from xpviz.sources.one_shot import read_source

CHECKOUT = ResourceId.parse("App.platform.example.org/team-a/checkout")
DATABASE = ResourceId.parse("Database.platform.example.org/team-a/checkout-db")
START = 1_800_000_000


class Over(Exception):
    pass


class Clock:
    def __init__(self):
        self.now = START

    def time(self):
        return self.now

    async def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(scope="module")
def steps():
    """The backstory and a quarter of an hour more: each step's time, trees and revision numbers."""
    clock, trees, steps = Clock(), {}, []

    def emit(change):
        cache.apply(change, source.now())
        if isinstance(change, Reachable):
            trees.update(cache.forest.refresh(source.now()))
            revisions = cache.graph.index.get(
                ("revisions", names.COMPOSITION.named("database-aws"))
            )
            numbers = {id.name: cache.graph.records[id].detail.number for id in revisions}
            steps.append((source.now() - START, {k: t for k, t in trees.items() if t}, numbers))
            if clock.now > START + 900:
                raise Over

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo, "Clock", lambda: SimpleNamespace(now=clock.time))
        patch.setattr(demo, "asyncio", clock)
        source = demo.DemoSource(Redactor(b"test"), with_history=True)
        cache = ClusterCache(source.access, (), Thresholds())
        with pytest.raises(Over):
            asyncio.run(source.run(emit))
    return steps


def present(namespaces=()):
    return asyncio.run(read_source(demo.DemoSource(Redactor(b"test"), namespaces), Thresholds()))


def runs(values):
    values = list(values)
    return [value for at, value in enumerate(values) if not at or value != values[at - 1]]


def test_without_history_the_first_list_shows_the_present():
    before = time.time()
    one_shot = present()
    trees = {tree.root.id: tree for tree in asyncio.run(one_shot.trees())}
    assert one_shot.now >= before
    assert Counter(tree.health for tree in trees.values()) == {
        "healthy": 19,
        "progressing": 1,
        "failing": 8,
        "paused": 1,
    }
    [slow] = next(tree.causes for tree in trees.values() if tree.health == "progressing")
    assert "usually takes 14, and nine in ten are done by 22" in slow.summary(one_shot.now)
    checkout = trees[CHECKOUT]
    assert checkout.by_id[DATABASE].revision_number == 3
    assert [(c.resource.kind, c.category) for c in checkout.causes] == [
        ("SubnetGroup", "provider-error")
    ]
    assert {id.name: [w.category for w in t.warnings] for id, t in trees.items() if t.warnings} == {
        "settlements": ["not-converging"],
        "orders": ["conflict"],
        "emails": ["conflict"],
    }
    assert not [n for t in trees.values() for n in t.by_id.values() if n.health == "unknown"]


def test_trees_in_several_namespaces_share_a_missing_config():
    trees = asyncio.run(present().trees())
    sharing = [
        tree for tree in trees if tree.causes and tree.causes[0].category == "provider-config"
    ]
    assert {tree.root.id.namespace for tree in sharing} == {"team-a", "team-b", "search"}
    assert len({tree.causes[0].problem for tree in sharing}) == 1


def test_a_namespace_keeps_the_trees_that_reach_into_it():
    trees = asyncio.run(present(["search"]).trees())
    assert {t.root.id.name for t in trees} == {
        *("autocomplete", "indexer", "query-api", "snapshots", "reindex", "retail")
    }


def test_the_demo_goes_through_redaction_and_its_templates_stay_whole():
    manifests = present().cache.manifests
    web = next(orjson.loads(m) for id, m in manifests.items() if id.kind == "Deployment")
    level, secret = web["spec"]["template"]["spec"]["containers"][0]["env"]
    assert level["value"] == "info"
    assert secret["value"].startswith("<redacted:")
    assert {id.kind for id, m in manifests.items() if b"<redacted" in m} == {
        "Deployment",
        "Object",
        "Pod",
    }


def test_each_xrd_declares_the_fields_that_its_xrs_have():
    manifests = {id: orjson.loads(m) for id, m in present().cache.manifests.items()}
    xrds = [read_xrd(m) for id, m in manifests.items() if id.group_kind == names.XRD]
    assert xrds
    for xrd in xrds:
        declared = {field.path[-1] for field in schema_fields(xrd.versions[0].schema)} - {"spec"}
        given = {
            key for id, m in manifests.items() if id.group_kind == xrd.kind for key in m["spec"]
        }
        machinery = ("crossplane", "composition", "resourceRefs", "claimRef")
        assert {key for key in given if not key.startswith(machinery)} == declared, xrd.name


def test_the_history_begins_six_hours_ago_and_time_never_runs_back(steps):
    times = [at for at, _, _ in steps]
    assert times[0] == -6 * 3600
    assert times == sorted(times)
    assert steps[0][1][CHECKOUT].health == "healthy"


def test_something_happens_every_few_seconds(steps):
    live = [at for at, _, _ in steps if at >= 0]
    assert max(later - at for at, later in pairwise(live)) <= 6


def test_the_bad_revision_is_rolled_out_and_back_again(steps):
    load_runs = runs(
        (t[CHECKOUT].by_id[DATABASE].revision, t[CHECKOUT].health) for _, t, _ in steps
    )
    first, good, bad = dict.fromkeys(revision for revision, _ in load_runs)
    loop = [
        (bad, "healthy"),
        (bad, "failing"),
        (good, "failing"),
        (good, "progressing"),
        (good, "healthy"),
    ]
    assert load_runs[:12] == [(first, "healthy"), (good, "healthy"), *loop, *loop]
    assert runs(numbers for _, _, numbers in steps)[2:5] == [
        {first: 1, good: 2, bad: 3},
        {first: 1, good: 4, bad: 3},
        {first: 1, good: 4, bad: 5},
    ]


@pytest.mark.parametrize(("name", "revisions"), [("ledger", 1), ("fraud", 2)])
def test_pinned_and_held_databases_do_not_follow_the_rollout(steps, name, revisions):
    id = DATABASE._replace(namespace="payments", name=name)
    assert {trees[id].health for _, trees, _ in steps} == {"healthy"}
    assert len({trees[id].root.revision for _, trees, _ in steps}) == revisions


def test_a_preview_is_created_and_deleted_under_a_new_uid_each_time(steps):
    id = ResourceId.parse("XQueue.platform.example.org/team-a/preview")
    life = runs(trees[id].health if id in trees else None for _, trees, _ in steps)
    assert life[:9] == [None, *["progressing", "healthy", "deleting", None] * 2]
    assert len({trees[id].root.uid for _, trees, _ in steps if id in trees}) > 10


def test_ordinary_changes_are_never_taken_for_a_loop_or_a_conflict(steps):
    found = {
        (root.name, warning.category)
        for _, trees, _ in steps
        for root, tree in trees.items()
        for warning in tree.warnings
        if warning.category in ("not-converging", "conflict")
    }
    assert found == {
        ("settlements", "not-converging"),
        ("orders", "conflict"),
        ("emails", "conflict"),
    }


def test_one_change_in_the_console_is_corrected_and_one_stays(steps):
    def differing(name):
        root = ResourceId.parse(f"Database.platform.example.org/{name}")
        return runs([n.differing for n in trees[root].differing] for _, trees, _ in steps)

    resized = [("spec.forProvider.instanceClass",)]
    assert differing("team-b/reports") == [[], resized, [], resized, []]
    assert differing("payments/ledger") == [[], [("spec.forProvider.allocatedStorage",)]]
    roots = {root.name for _, trees, _ in steps for root, tree in trees.items() if tree.differing}
    assert roots == {"reports", "ledger", "settlements"}
    marks = {mark for tree in steps[-1][1].values() for node in tree.nodes for mark in node.marks}
    assert marks == {"differs", "paused", "observe-only", "orphan-on-delete"}
