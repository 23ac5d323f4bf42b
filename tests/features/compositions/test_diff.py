from collections import Counter
from itertools import count
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.features.compositions.builders import (
    go_step,
    patching_step,
    revision,
    spec,
    step,
    template,
)
from xpviz.core.redaction import Redactor
from xpviz.features.compositions.logic import matching
from xpviz.features.compositions.logic.diff import compare
from xpviz.features.compositions.logic.lines import Fold, compare_lines, folded, side_by_side
from xpviz.features.compositions.schemas import RevisionDiff
from xpviz.features.compositions.terminal import diff_lines


def diff_of(old, new):
    redact = Redactor(b"test").redact
    return compare(redact(revision("a", 1, old)), redact(revision("b", 2, new)))


def outline(parts):
    return " ".join(f"{part.name}:{part.change}" for part in parts)


def marked(lines):
    return [(line.op, span.text) for line in lines for span in line.spans if span.changed]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("abc", "abc", "a:unchanged b:unchanged c:unchanged"),
        ("abc", "xabc", "x:added a:unchanged b:unchanged c:unchanged"),
        ("abc", "ac", "a:unchanged b:removed c:unchanged"),
        ("abc", "bc", "a:removed b:unchanged c:unchanged"),
        ("abc", "cab", "c:moved a:unchanged b:unchanged"),
        ("aa", "a", "a:unchanged a (again):removed"),
    ],
)
def test_steps_are_matched_by_name(old, new, expected):
    assert outline(diff_of(spec(*map(step, old)), spec(*map(step, new))).parts) == expected


def test_a_step_can_move_and_change_its_function():
    old = spec(step("a"), step("b"), step("c", "function-old"))
    part = diff_of(old, spec(step("c", "function-new"), step("a"), step("b"))).parts[0]
    assert (part.change, part.moved, part.function_changed) == ("changed", True, True)
    assert (part.old_position, part.new_position) == (3, 1)


@pytest.mark.parametrize("pipeline", [True, False])
def test_resources_are_matched_by_name(pipeline):
    def body(*resources):
        return spec(patching_step(*resources)) if pipeline else spec(resources=list(resources))

    diff = diff_of(
        body(template("logs"), template("data", region="eu"), template("old")),
        body(template("new"), template("logs"), template("data", region="us")),
    )
    parts = diff.parts[0].parts if pipeline else diff.parts
    assert outline(parts) == "new:added logs:unchanged data:changed old:removed"
    assert marked(parts[2].blocks[0].lines) == [("removed", "eu"), ("added", "us")]


def test_a_migration_to_a_pipeline():
    old = spec(mode="Resources", resources=[template("data")])
    assert diff_of(old, spec(patching_step(template("data")))).summary == (
        "1 step added, 1 resource removed, 1 field changed"
    )


@pytest.mark.parametrize(
    ("api", "path", "language"),
    [
        ("gotemplating.fn.crossplane.io/v1beta1", "inline.template", "Go template"),
        ("krm.kcl.dev/v1alpha1", "spec.source", "KCL"),
        ("python.fn.crossplane.io/v1beta1", "script", "Python"),
        ("cue.fn.crossplane.io/v1beta1", "export.value", "CUE"),
        ("unheard-of.example.org/v1", "code", ""),
    ],
)
def test_embedded_source_is_compared_line_by_line(api, path, language):
    def body(size):
        value = f"first \n\tsize = {size} # GB\nlast\n"
        for key in reversed(path.split(".")):
            value = {key: value}
        return spec(step("run", input={"apiVersion": api, **value}))

    (block,) = diff_of(body(10), body(20)).parts[0].blocks
    assert (block.path, block.language) == (f"input.{path}", language)
    assert [line.op for line in block.lines] == ["same", "removed", "added", "same"]
    assert marked(block.lines) == [("removed", "10"), ("added", "20")]


def test_key_order_is_no_difference_but_a_type_is():
    def body(**fields):
        return spec(resources=[template("data", **fields)])

    assert diff_of(body(a=1, b=2), body(b=2, a=1)).summary == "No differences"
    assert diff_of(body(a=1), body(a=True)).summary == "1 resource changed"


def test_metadata():
    body = spec(step("a"))
    old = revision("a", 1, body, {"channel": "stable"})
    new = revision("b", 2, body, {"channel": "beta"}, annotations={"owner": "me"})
    assert compare(old, new).summary == "1 label changed, 1 annotation added"
    assert "Only metadata" in compare(old, new).note
    assert "before 2.3" in diff_of(body, body).note


@pytest.mark.parametrize(
    "body",
    [
        lambda value: spec(patching_step(template("db", password=value))),
        lambda value: spec(go_step(f"kind: Secret\nstringData:\n  key: {value}\n")),
    ],
)
def test_a_changed_secret_shows_without_either_value(body):
    diff = diff_of(body("first-hunter2"), body("second-hunter2"))
    text = "\n".join(line.plain for line in diff_lines(diff))
    assert "A redacted value changed" in text
    assert text.count("<redacted>") == 2
    assert "hunter2" not in text + RevisionDiff.of(diff).model_dump_json()
    assert not diff_of(body("first-hunter2"), body("first-hunter2")).changes


def test_unchanged_lines_fold():
    lines = [f"line {n}" for n in range(100)]
    edited = [*lines[:50], "line fifty", *lines[51:]]
    items = list(folded(compare_lines("\n".join(lines), "\n".join(edited))))
    assert (items[0], len(items), items[-1]) == (Fold(46), 12, Fold(45))


def test_an_edited_line_is_next_to_its_new_version():
    rows = side_by_side(compare_lines("size: 10\n", "# Bigger now\nsize: 20\n"))
    assert [tuple(line and line.text for line in row) for row in rows] == [
        (None, "# Bigger now"),
        ("size: 10", "size: 20"),
    ]


TEXTS = st.lists(st.text("ab :", max_size=5), min_size=1, max_size=12)


@given(TEXTS, TEXTS)
def test_both_texts_can_be_read_back_from_either_layout(old, new):
    lines = compare_lines("\n".join(old) + "\n", "\n".join(new) + "\n")
    rows = list(side_by_side(lines))
    assert [line.text for line in lines if line.old] == [a.text for a, _ in rows if a] == old
    assert [line.text for line in lines if line.new] == [b.text for _, b in rows if b] == new


@given(TEXTS, TEXTS)
def test_texts_that_are_too_long_for_difflib_can_be_read_back(old, new):
    with patch.multiple(matching, _MAX_WORK=0, _WINDOW_SIZE=2):
        lines = compare_lines("\n".join(old) + "\n", "\n".join(new) + "\n")
    assert [line.text for line in lines if line.old] == old
    assert [(line.text, line.new) for line in lines if line.new] == list(zip(new, count(1)))


@pytest.mark.parametrize(
    ("line", "changed"),
    [
        (lambda n, side: f"key{n}: {side}", 10_000),
        (lambda n, side: f"key{n}: {side}" if n % 2 else f"# part {n}", 5_000),
        # No line is unique.
        (lambda n, side: side if n in (0, 4000, 9999) else f"k{n * n % 9973 % 50}", 3),
    ],
)
def test_a_long_template_has_only_its_changed_lines_marked(line, changed):
    old, new = ("\n".join(line(n, side) for n in range(10_000)) for side in ("old", "new"))
    ops = Counter(line.op for line in compare_lines(old, new))
    assert (ops["removed"], ops["added"]) == (changed, changed)


KEYS = st.sampled_from(["pipeline", "resources", "patchSets", "step", "name", "input", "base"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.text("a\n", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES))
def test_a_spec_of_any_shape_can_be_compared(old, new):
    assert not compare({"spec": old}, {"spec": old}).changes
    assert list(diff_lines(compare({"spec": old}, {"spec": new})))
