"""A file that is invalid or too large is refused with its name, the line and the cause."""

import re

import pytest

from tests.sources.files.support import opened
from xpviz.errors import UserError
from xpviz.sources.files import parsing

LAUGHS = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 30)
)
LONG_ALIASES = f"a: &a {'x' * 640_000}\nb: [{'*a, ' * 200}]\n"
LIST = "apiVersion: v1\nitems: []\nkind: List\nmetadata: {}\n"

BROKEN = {
    "bad indentation": ("a:\n  b: 1\n c: 2\n", "line 3: not valid YAML"),
    "a tab": ("a:\n\tb: 1\n", "line 2: not valid YAML"),
    "a control character": ("ä: ö\nb: \x01\n", "line 2: not valid YAML"),
    "a template": ("a: 1\nb: {{ .Values.b }}\n", "line 2: a key must be text"),
    "an unknown alias": ("a: 1\nb: *c\n", "line 2: an alias has no complete anchor"),
    "an alias of itself": ("a: &a\n- *a\n", "line 2: an alias has no complete anchor"),
    "a bad merge": ("a:\n  <<: 1\n", "line 2: `<<` takes a mapping"),
    "appended dumps": (LIST * 2, "line 5: `apiVersion` appears twice"),
    "JSON cut short": ('{\n"kind": "List",\n"items": [', "line 3: not valid JSON"),
    "JSON, then rubbish": ('{"kind": "List"}\nDone.', "line 2: not valid JSON"),
    "a comment on JSON": ('// prod\n{\n"a": 1,\n"b": 2}', "line 1: remove the text above the JSON"),
    "a warning on JSON": ('Warning: v1 is old\n{\n"a": 1}', "line 1: remove the text above"),
    "Latin-1": (b"a: b\nc: Gr\xf6\xdfe\n", "line 2: not UTF-8 text"),
    "deep YAML": ("a: " + "[\n" * 1_000_000, "line 200: nested more than 200 levels"),
    "deep YAML blocks": ("- " * 100_000, "line 1: nested more than 200 levels"),
    "deep JSON": ('{"a":' * 200_000 + "1" + "}" * 200_000, "line 1: nested more than"),
    "deep JSON lines": ("{}\n" + '{"a":' * 200_000, "line 2: nested more than"),
    "an alias bomb": (LAUGHS, "line 7: aliases expand to more than 1,000,000"),
    "aliases of a long text": (LONG_ALIASES, "line 2: aliases expand"),
}


def refusal(*paths):
    with pytest.raises(UserError) as raised:
        opened(*paths)
    return str(raised.value)


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_is_refused_with_its_line(fault, saved):
    content, expected = BROKEN[fault]
    path = saved(content)
    assert refusal(path).startswith(f"{path}, {expected}")


@pytest.mark.parametrize("content", ["", "---\n", "a: b", "[1]", "{}"])
def test_a_file_with_no_objects_says_what_to_give(content, saved):
    assert "dump.yaml: holds no Kubernetes objects. Give the output of" in refusal(saved(content))


def test_an_absent_file_and_an_empty_folder_are_named(tmp_path):
    assert refusal(tmp_path / "none") == f"{tmp_path / 'none'}: No such file or directory"
    assert refusal(tmp_path).startswith(f"{tmp_path}: holds no")


def test_a_broken_file_that_is_asked_for_by_name_is_not_left_out(saved, tmp_path):
    saved(LIST, "good.yaml")
    assert refusal(tmp_path, saved("a: [", "bad.yaml")).startswith(f"{tmp_path / 'bad.yaml'}, line")


def test_a_file_that_is_too_large_is_not_read(saved, monkeypatch):
    path = saved("")
    with path.open("wb") as file:
        file.truncate(parsing.MAX_BYTES + 1)
    monkeypatch.delattr(parsing, "parse")
    assert refusal(path) == f"{path}: larger than the limit of 1,024 MB"


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ("a:\n\tb: 1\n", "not tabs"),
        ("```yaml\na: 1\n```\n", "fence"),
        ("a:\xa0b\nc: d\n", "no-break"),
        ("a: ***HIDDEN***\n", "Put quotes around"),
    ],
)
def test_characters_from_copy_and_paste_get_a_hint(content, hint, saved):
    assert hint in refusal(saved(content))


DESCRIBED = """\
Name:         shop
Namespace:    a
Labels:       crossplane.io/composite=shop
Annotations:  <none>
API Version:  example.org/v1
Kind:         App
"""
EVENTS = """\
Events:
  Type     Reason  Age  From  Message
  ----     ------  ---  ----  -------
  Warning  Failed  1m   xr    cannot compose: step "a": no
"""
TRACED = """\
NAME           SYNCED   READY   STATUS
App/shop (a)   True     False   Creating: Unready resources: q
└─ Queue/q     False    False   ReconcileError: create failed: no
"""
PRINTED = {
    "describe, which happens to parse": (DESCRIBED, "`kubectl describe`.*`kubectl get`.*-o yaml"),
    "describe with events": (DESCRIBED + EVENTS, "`kubectl describe`"),
    "describe under its prompt": (f"$ kubectl describe app\n{DESCRIBED}", "`kubectl describe`"),
    "describe from PowerShell": (DESCRIBED.replace("\n", "\r\n").encode("utf-16"), "describe`"),
    "get": ("NAME   SYNCED   READY   AGE\nshop   True     True    1d\n", "`kubectl get`.*-o yaml"),
    "trace": (TRACED, "`crossplane trace`.*-o json"),
    "trace as DOT": ("digraph  {\n\tn1->n2;\n}\n", "DOT.*-o json"),
    "an error": (
        'error: the server doesn\'t have a resource type "claim"\n',
        "error from the comm",
    ),
}


@pytest.mark.parametrize("output", PRINTED)
def test_text_for_people_is_named_with_what_to_run_instead(output, saved):
    content, expected = PRINTED[output]
    assert re.search(f"dump.yaml: this .*{expected}", refusal(saved(content)))
