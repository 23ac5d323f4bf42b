"""The regular expressions of the source."""

import ast
import gc
import importlib
import pkgutil
import re

import xpviz.core
from tests.support.paths import ROOT
from xpviz.core.objects.caching import LazyPattern

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{\d*,\d*\})\+")


def test_every_lazy_pattern_compiles():
    for module in pkgutil.walk_packages(xpviz.core.__path__, "xpviz.core."):
        importlib.import_module(module.name)
    # The collector does not list frozen objects.
    gc.unfreeze()
    patterns = [each for each in gc.get_objects() if type(each) is LazyPattern]
    gc.freeze()
    assert len(patterns) > 100
    for pattern in patterns:
        assert pattern.groups == re.compile(pattern.pattern).groups


def test_no_group_has_a_possessive_quantifier():
    """Before Python 3.11.5, `(?:ab)*+` matches wrongly or never ends. Write `(?>(?:ab)*)`."""
    assert POSSESSIVE_GROUP.search(r"(?:ab){1,3}+")
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in (ROOT / "xpviz").rglob("*.py")
        if POSSESSIVE_GROUP.search(source := path.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and POSSESSIVE_GROUP.search(str(node.value))
    ]
    assert found == []
