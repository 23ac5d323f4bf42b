"""`why` says each thing once, in order, and fits a screen."""

import math
import re
from dataclasses import replace

import pytest

from tests.support.objects import NOW, failing, managed, unready, xr
from tests.support.one_shot import tree_of
from xpviz.core.tree.causes import Category, Cause
from xpviz.render.printout import Screen
from xpviz.render.why import why_lines

APP, KIND = "App.example.org/a/shop", "Queue.sqs.aws.m.upbound.io"
REFUSED = (
    "create failed: operation error SQS: CreateQueue, https response error StatusCode: 400, "
    "RequestID: 0f1e2d3c-4b5a, api error {}: The value is wrong."
)


def tree_with(messages, name="q"):
    queues = [managed(f"{KIND}/a/{name}{n}", failing(each)) for n, each in enumerate(messages)]
    return tree_of([xr(APP, *queues, conditions=unready("Unready resources: q0")), *queues], APP)


def text_of(tree, screen):
    return "\n".join(line.plain for line in why_lines(tree, NOW, screen))


def rows_of(text, width):
    cells = (len(line) + len(re.findall("[界]", line)) for line in text.splitlines())
    return sum(math.ceil(count / width) or 1 for count in cells)


def test_an_error_is_said_once_and_the_facts_come_in_order():
    tree = tree_with([REFUSED.format("InvalidAttributeValue")])
    short, wide = text_of(tree, Screen()), text_of(tree, None)
    assert short.count("InvalidAttributeValue") == wide.count("InvalidAttributeValue") == 1
    assert re.findall(r"^  (\w+)", short, re.MULTILINE) == ["Error", "Since", "Next", "Run"]
    assert short.endswith("Left out: the rest of the error. Add -o wide for all.")
    assert tree.causes[0].evidence in wide


@pytest.mark.parametrize("aside", ["9 times in 5 min, about every 30 s", "as the provider reports"])
def test_an_aside_is_left_out_only_if_the_sentence_has_it(aside):
    tree = tree_with([REFUSED])
    said = "It has been updated 9 times in 5 min, about every 30 s"
    cause = Cause(tree.root.id, Category.NOT_CONVERGING, said, evidence=f"Updated ({aside})")
    assert text_of(replace(tree, causes=(cause,)), Screen()).count(aside) == 1


@pytest.mark.parametrize(
    ("messages", "name"),
    [
        (
            [REFUSED.format(f"Bad{chr(65 + n % 26)}{chr(97 + n // 26)}Value") for n in range(120)],
            "q",
        ),
        (["create failed: " + "it goes on\n" * 3000 + "the root"] * 2, "q"),
        (["create failed: " + "x" * 9000, "update failed: " + "界" * 900], "long-" * 45),
    ],
    ids=["many", "long", "unbroken"],
)
def test_it_fits_with_its_command_whole_and_says_what_is_left_out(messages, name):
    tree = tree_with(messages, name)
    for width in (80, 100):
        text = text_of(tree, Screen(width, 24))
        assert rows_of(text, width) < 24
        assert f"  Run      {tree.causes[0].command}" in text.splitlines()
        assert text.endswith("Add -o wide for all.")
    assert all(cause.command in text_of(tree, None) for cause in tree.causes[:3])
