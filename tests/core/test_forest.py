"""A change rebuilds only the trees that it affects, with the same result as a full build."""

import pytest

from tests.core.drift import CLAIMS, CONFIG, QUEUES, XRS, Estate, Tangle
from tests.core.world import KINDS, World
from tests.support.mangling import seeds
from tests.support.objects import failing, id_of, managed, obj, xr


def fleet():
    objects = [obj(CONFIG), obj(CONFIG.replace("default", "other"))]
    for n in range(20):
        config = {"providerConfigRef": {"name": "default" if n < 3 else "other"}}
        queue = managed(f"Queue.sqs.aws.m.upbound.io/a/q{n}", spec=config)
        objects += [xr(f"App.example.org/a/app{n}", queue), queue]
    world = World(*objects)
    assert len(world.refresh()) == 20
    return world, {id_of(manifest).name: manifest for manifest in objects}


def test_one_changed_object_rebuilds_only_its_tree():
    world, objects = fleet()
    world.put(objects["q7"] | {"status": {"conditions": failing()}})
    assert world.refresh() == {"App.example.org/a/app7"}


def test_a_dependency_rebuilds_only_the_trees_that_use_it():
    world, objects = fleet()
    world.remove(objects["default"])
    assert world.refresh() == {f"App.example.org/a/app{n}" for n in range(3)}


def test_a_change_that_shows_nowhere_rebuilds_nothing():
    world, objects = fleet()
    objects["q7"]["metadata"]["resourceVersion"] = "2"
    world.put(objects["q7"], obj("ConfigMap/a/unrelated"))
    world.serve(KINDS)
    assert not world.refresh()


def test_nothing_is_kept_of_deleted_trees():
    world, objects = fleet()
    world.remove(*objects.values())
    assert world.roots() == set()
    assert not world.cache.graph.edges
    assert not world.cache.forest.wants


@pytest.mark.parametrize("seed", seeds(4))
def test_changes_one_by_one_give_the_trees_of_a_fresh_build(seed, caplog):
    drift = Tangle(seed)
    for _ in range(60):
        drift.step(drift.chance.choice([1, 1, 3]))
        assert_same_trees(drift.world, drift.afresh())
        shown = {str(node.id) for tree in drift.world.trees.values() for node in tree.nodes}
        if drift.kinds == KINDS.keys():
            assert drift.held.keys() & {*XRS, *CLAIMS, *QUEUES} <= shown
    assert not caplog.records


@pytest.mark.parametrize("seed", seeds(1))
def test_so_do_changes_to_packages_configs_and_revisions(seed, caplog):
    drift = Estate(seed)
    for _ in range(10):
        for _ in range(6):
            drift.world.refresh()
            drift.step(1)
        assert_same_trees(drift.world, drift.afresh())
    assert not caplog.records


def assert_same_trees(world, fresh):
    assert world.roots() == fresh.roots()
    for root, tree in fresh.trees.items():
        assert world.trees[root] == tree
