"""Memory stays flat while trees with new names come and go."""

import gc
import hashlib
import sys

from tests.core.world import World
from tests.support.objects import event, failing, managed, obj, xr
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.selectors import Selector


def come_and_go(world, numbers):
    for number in numbers:
        ids = [hashlib.sha1(f"{number} {n}".encode()).hexdigest()[:20] for n in range(6)]
        error = f"create failed: {' and '.join(f'Req-{id}' for id in ids)} were refused"
        queue = managed(
            f"Queue.sqs.aws.m.upbound.io/a/q{number}",
            failing(error),
            for_provider={"roleRef": {"name": f"role{number}"}},
        )
        settings = obj(f"ConfigMap/a/c{number}")
        objects = (xr(f"App.example.org/a/app{number}", queue, settings), queue, settings)
        world.put(*objects, event(queue, error))
        assert len(world.roots()) == 1
        world.remove(*objects)
        assert not world.roots()
        world.cache.manifests.clear()
        world.cache.mark_stored()
    world.cache.sweep(before=world.now + 1)


def blocks():
    gc.collect()
    return sys.getallocatedblocks()


def sizes(holder):
    """The length of each collection in a graph or a forest, and in their indexes."""
    for name, value in vars(holder).items():
        if hasattr(value, "__len__"):
            yield name, len(value)
        elif type(value).__name__ in ("MultiMap", "Memo", "Reports"):
            yield from ((f"{name}.{inner}", size) for inner, size in sizes(value))


def test_the_graph_and_the_forest_keep_nothing_of_trees_that_have_gone():
    world = World()
    come_and_go(world, range(1))
    before = [dict(sizes(holder)) for holder in (world.cache.graph, world.cache.forest)]
    come_and_go(world, range(1, 10))
    assert [dict(sizes(holder)) for holder in (world.cache.graph, world.cache.forest)] == before
    assert {"index._entries", "edges"} <= before[0].keys()
    assert "_memo.answers" in before[1]


def test_caches_are_soon_full():
    world = World()
    come_and_go(world, range(550))
    before = blocks()
    come_and_go(world, range(550, 850))
    # The redactor's set of simple strings fills and empties, which is up to 2,048 blocks.
    assert blocks() - before < 3000


def test_a_selector_does_not_keep_every_value_that_it_has_seen():
    selector = Selector("app!=web")
    assert all(selector.matches({"app": f"a{n}"}) for n in range(2000))
    before = blocks()
    assert all(selector.matches({"app": f"b{n}"}) for n in range(2000))
    assert blocks() - before < 200


def test_a_key_that_every_tree_reads_does_not_grow_as_trees_come_and_go():
    world = World()
    world.put(*(xr(f"App.example.org/a/old{number}") for number in range(30)))
    assert len(world.roots()) == 30
    readers = world.cache.forest._readers
    kind = GroupKind("example.org", "App")
    before = sys.getsizeof(readers.get(kind))
    for number in range(20):
        world.put(app := xr(f"App.example.org/a/new{number}"))
        assert len(world.roots()) == 31
        world.remove(app)
        assert len(world.roots()) == len(readers.get(kind)) == 30
        world.cache.sweep(before=world.now)
    assert sys.getsizeof(readers.get(kind)) == before
