"""No object, however malformed, stops a build. The demo's objects are the input."""

import asyncio

import orjson
import pytest

from tests.support.mangling import mangled, seeds
from tests.support.objects import failing, managed, xr
from tests.support.one_shot import read, tree_of
from xpviz.core.building import forest
from xpviz.features.snapshot.command import snapshot_documents
from xpviz.render.schemas import tree_document

APP = "App.example.org/a/shop"
QUEUE = "Queue.sqs.aws.m.upbound.io/a/q"


@pytest.mark.parametrize("seed", seeds(6))
def test_objects_with_odd_values_anywhere_still_build(seed, caplog):
    reading = read(mangled(seed))
    trees = asyncio.run(reading.trees())
    assert len(trees) > 15
    written = orjson.dumps([tree_document(tree, reading.now) for tree in trees])
    assert b"\\u0000" not in written
    assert b"\\u001b" not in written
    assert b"\x00" not in b"".join(snapshot_documents(reading))
    # Both fallbacks log an error, so an empty log means that neither was used.
    assert not caplog.records


def test_a_megabyte_message_is_kept_whole():
    message = "create failed: " + "no such thing: " * 70_000
    queue = managed(QUEUE, failing(message))
    tree = tree_of([xr(APP, queue), queue], APP)
    assert tree.nodes[1].message == message
    assert tree.causes[0].resource.name == "q"


def test_a_tree_that_cannot_be_built_is_unknown_and_the_others_carry_on(monkeypatch):
    def build(view, root, original=forest.build_tree):
        return 1 / 0 if root.name == "q" else original(view, root)

    monkeypatch.setattr(forest, "build_tree", build)
    trees = asyncio.run(read([xr(APP), managed(QUEUE)]).trees())
    assert {tree.root.id.name: tree.health for tree in trees} == {"q": "unknown", "shop": "healthy"}
