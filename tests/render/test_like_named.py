import pytest

from tests.support.objects import managed, obj, xr
from tests.support.one_shot import tree_of
from xpviz.render import terminal
from xpviz.render.exports import EXPORTS
from xpviz.render.view import View

APP, AZURE = "App.example.org/a/shop", "Secret.keyvault.azure.m.upbound.io"


def tree(*children):
    return tree_of([xr(APP, *children), *children], APP)


def first_column(shown):
    return [line.plain.split("  ")[0] for line in terminal.table(shown, wide=False)][1:]


def test_a_kind_has_its_group_only_beside_another_of_its_name():
    core, azure = obj("Secret/a/shared"), managed(f"{AZURE}/a/shared")
    assert first_column(tree(azure)) == ["App/shop (a)", "└─ Secret/shared"]
    assert first_column(tree(core, azure))[1:] == ["├─ Secret/shared", f"└─ {AZURE}/shared"]


@pytest.mark.parametrize(
    ("format", "label"), [("mermaid", AZURE), ("dot", AZURE), ("svg", ">Secret.keyvault<")]
)
def test_diagrams_tell_them_apart_too(format, label):
    both = tree(obj("Secret/a/shared"), managed(f"{AZURE}/a/shared"))
    assert label in EXPORTS[format].render([both], View(0))
