"""Nodes that xpviz cannot judge are marked and counted, and Crossplane's verdict decides."""

import json

import pytest

from tests.core.world import KINDS, World
from tests.support.objects import NOW, condition, failing, obj, xr
from tests.support.one_shot import tree_of
from xpviz.core.building.masking import hidden_id, masked, scope_of
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Kind, Role
from xpviz.render import terminal
from xpviz.render.exports import EXPORTS
from xpviz.render.markdown import markdown
from xpviz.render.outline import Folding, outline
from xpviz.render.schemas import tree_document
from xpviz.render.view import View
from xpviz.render.why import why_lines
from xpviz.store import codec
from xpviz.web.templatetags.xpviz import condition_pill

APP = "App.example.org/a/shop"
LONG_AGO = "2020-01-01T00:00:00Z"
LINE = "xpviz does not understand the status of 1 node and has not read 1 Secret."


def widget(name="w"):
    return obj(f"Widget.example.org/a/{name}", status={"phase": "Zorbing"})


def waits_for(names, since=LONG_AGO):
    message = f"Unready resources: {names}"
    unready = condition("Ready", False, "Creating", message, lastTransitionTime=since)
    return [condition("Synced"), unready]


def tree_with(*children, conditions=None):
    return tree_of([xr(APP, *children, conditions=conditions), *children], APP)


@pytest.fixture
def mixed():
    """Its Secret is not in the file."""
    children = [widget(), obj("ConfigMap/a/settings")]
    return tree_of([xr(APP, *children, obj("Secret/a/login")), *children], APP)


def test_it_is_fine_and_marked_where_its_xr_is_ready():
    tree = tree_with(widget())
    node = tree.nodes[1]
    assert (tree.health, node.health, node.unassessed) == ("healthy", "present", "not-understood")
    assert node.message == "status.phase is Zorbing. Its XR counts it as ready."


def test_it_is_the_cause_where_its_xr_waits_for_it():
    tree = tree_with(widget("v"), widget("w"), conditions=waits_for("w"))
    assert [node.health for node in tree.nodes[1:]] == ["present", "progressing"]
    [cause] = tree.causes
    assert (cause.resource.name, cause.category) == ("w", "readiness-not-reported")
    assert "does not understand" in cause.statement
    assert "Zorbing" in cause.evidence


def test_a_new_one_is_only_in_progress():
    kind = Kind(GroupKind("example.org", "Widget"), "v1", True, Role.RESOURCE)
    app = xr(APP, child := widget(), conditions=waits_for("w", format_time(NOW)))
    world = World(app, child, catalogue=KINDS | {kind.id: kind})
    assert [cause.category for cause in world.tree(APP).causes] == ["in-progress"]
    world.now += 300
    assert [cause.category for cause in world.tree(APP).causes] == ["readiness-not-reported"]


def test_it_is_not_blamed_where_no_step_could_mark_it_ready():
    app = xr(APP, child := widget(), conditions=waits_for("w"))
    app["spec"]["crossplane"]["compositionRevisionRef"] = {"name": "r"}
    pipeline = [{"step": "render", "functionRef": {"name": "function-go-templating"}}]
    revision = obj("CompositionRevision.apiextensions.crossplane.io/r", spec={"pipeline": pipeline})
    for each in (app, child):
        each["metadata"]["creationTimestamp"] = LONG_AGO
    [cause] = tree_of([app, child, revision], APP).causes
    assert (cause.resource.name, cause.statement) == ("shop", "Nothing marks w ready in App shop")


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (waits_for("b, c, d, and 2 more"), "ready unready unready"),
        (waits_for("b, c, d, and 1 more"), "ready undecided undecided"),
        (waits_for("b, c, and d"), "ready ready ready"),
        (failing(), "undecided undecided undecided"),
    ],
)
def test_a_shortened_list_of_unready_resources_decides_only_what_follows_from_it(
    conditions, expected
):
    tree = tree_with(*map(widget, "abcdef"), conditions=conditions)
    said = [node.message.split()[-1][:-1] for node in tree.nodes if node.id.name in "aef"]
    undecided = ["does not say" in node.message for node in tree.nodes if node.id.name in "aef"]
    found = ["undecided" if unsure else word for word, unsure in zip(said, undecided, strict=True)]
    assert found == expected.split()


def test_an_unread_secret_does_not_look_like_one_that_is_present(mixed):
    rows = {row.plain.split()[1]: row.plain for row in terminal.table(mixed, wide=False)}
    assert "• present" in rows["ConfigMap/settings"]
    assert "? not read" in rows["Secret/login"]
    assert "present" not in rows["Secret/login"]
    assert "? not understood" in rows["Widget/w"]


def test_every_rendering_gives_the_count(mixed):
    assert LINE in list(terminal.table(mixed, wide=False))[-1].plain
    assert LINE in "\n".join(line.plain for line in why_lines(mixed, NOW, None))
    assert LINE in markdown([mixed], View(NOW))
    for format in ("svg", "mermaid", "dot"):
        drawn = EXPORTS[format].render([mixed], View(NOW))
        assert "1 not understood" in drawn
        assert "1 not read" in drawn
    document = json.loads(json.dumps(tree_document(mixed, NOW)))
    assert (document["not_understood_count"], document["not_read_count"]) == (1, 1)
    marks = {node["name"]: node["unassessed"] for node in document["nodes"]}
    assert marks == {"shop": None, "settings": None, "login": "not-read", "w": "not-understood"}


def test_a_fold_does_not_call_them_healthy(mixed):
    assert outline(mixed, Folding(only_problems=True))[1].count == "1 healthy, 2 unassessed"


def test_the_marks_are_stored_and_survive_masking(mixed):
    stored = codec.decode_tree(codec.encode_tree(mixed))
    assert stored == mixed
    seen = masked(stored, {scope_of(mixed.root.id)}, lambda id: hidden_id(id.group_kind, id.kind))
    assert [(node.summary, node.message) for node in seen.unassessed] == [
        ("Not read", ""),
        ("Status not understood", ""),
    ]


def test_a_negative_condition_is_not_drawn_as_good_news():
    node = tree_with(widget()).nodes[1]
    assert "pill healthy" in condition_pill("True", node, "Ready")
    for type in ("Warning", "Degraded", "NotReady"):
        assert "pill healthy" not in condition_pill("True", node, type)
