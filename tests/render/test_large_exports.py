"""Exports that are too large for Mermaid, or too long for a picture."""

import re
from xml.etree import ElementTree

import pytest

from tests.support.objects import failing, managed, xr
from tests.support.one_shot import tree_of
from xpviz.render.diagrams import mermaid
from xpviz.render.svg_file import svg_file
from xpviz.render.view import View

APP = "App.example.org/team-a/shop"


def grown(branches, leaves, broken=()):
    queues = [
        managed(f"Queue.sqs.aws.m.upbound.io/team-a/q{n:03}", failing() if n in broken else None)
        for n in range(branches * leaves)
    ]
    parts = [
        xr(f"Part.example.org/team-a/p{n:02}", *queues[n * leaves : (n + 1) * leaves])
        for n in range(branches)
    ]
    return tree_of([xr(APP, *parts), *parts, *queues], APP)


@pytest.mark.parametrize(
    ("broken", "words"),
    [([599], "599 healthy"), (range(600), "of them not healthy")],
    ids=["folded", "cut"],
)
def test_mermaid_stays_within_its_limits_and_says_what_it_leaves_out(broken, words):
    tree = grown(1, 600, broken)
    source = mermaid([tree], View(0))
    assert len(source) < 50_000
    assert len(re.findall("[-.]->", source)) < 500
    assert words in source
    assert f"<br/>{tree.causes[0].resource.name}<br/>" in source


@pytest.mark.parametrize(("branches", "leaves", "copies"), [(1, 300, 1), (30, 9, 1), (1, 3, 60)])
def test_a_picture_of_300_nodes_has_them_all_in_the_shape_of_a_screen(branches, leaves, copies):
    tree = grown(branches, leaves, broken=[2])
    drawing = ElementTree.fromstring(svg_file([tree] * copies, View(0)))
    assert 0.6 < int(drawing.get("width")) / int(drawing.get("height")) < 3
    drawn = {node.get("data-id") for node in drawing.iterfind(".//*[@data-id]")}
    assert drawn == {str(node.id) for node in tree.nodes}
