"""However a dump was written and saved, it gives the same trees."""

import json
import re

import pytest
import yaml

from tests.sources.files.support import APP, QUEUE, documents, healths, opened, sample
from tests.support.objects import NOW, event, managed, obj, xr
from tests.support.one_shot import read
from xpviz.core.objects.fields import format_time
from xpviz.sources.files.dump import read_dump
from xpviz.sources.files.parsing import parse

OBJECTS = sample()
LIST = {"apiVersion": "v1", "items": OBJECTS, "kind": "List", "metadata": {"resourceVersion": ""}}
YAML = yaml.safe_dump_all(OBJECTS, allow_unicode=True)
JSON = json.dumps(LIST, indent=4, ensure_ascii=False)


def typed_list(manifest):
    item = {key: value for key, value in manifest.items() if key not in ("apiVersion", "kind")}
    return {
        "apiVersion": manifest["apiVersion"],
        "kind": f"{manifest['kind']}List",
        "items": [item],
    }


FORMS = {
    "several documents": YAML,
    "a YAML List": yaml.safe_dump(LIST),
    "a JSON List": JSON,
    "Lists in a List": json.dumps({"kind": "List", "items": [LIST]}),
    "the API server's lists": yaml.safe_dump_all(map(typed_list, OBJECTS)),
    "a JSON array": json.dumps(OBJECTS),
    "JSON lines": "\n".join(map(json.dumps, OBJECTS)),
    "JSON documents": "\n---\n".join(map(json.dumps, OBJECTS)),
    "flow style": yaml.safe_dump_all(OBJECTS, default_flow_style=True),
    "empty documents": f"---\n---\n# nothing\n---\n{YAML}---\nnull\n---\n",
    "foreign documents": f"replicas: 3\n---\n- a\n---\n{YAML}",
    "unquoted times": re.sub(r"'(\d{4}-\d\d-\d\dT[\d:]+Z)'", r"\1", YAML),
    "unquoted statuses and names": re.sub(r"'(True|False|2048)'", r"\1", YAML),
    "CRLF": YAML.replace("\n", "\r\n"),
    "YAML with a BOM": YAML.encode("utf-8-sig"),
    "JSON with a BOM": JSON.encode("utf-8-sig"),
    "YAML from PowerShell": YAML.replace("\n", "\r\n").encode("utf-16"),
    "JSON from PowerShell": JSON.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": YAML.encode("utf-16-be"),
    "one dump twice": f"{YAML}---\n{YAML}",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_trees(form, saved):
    expected = documents(read(OBJECTS))
    assert healths(expected[APP]) == {"shop": "progressing", "2048": "present", "q": "failing"}
    assert documents(opened(saved(FORMS[form]))) == expected


def test_a_folder_is_read_except_for_hidden_and_other_files(saved, tmp_path):
    for name, manifest in zip(("a.yaml", "b.YML", "deep/c.json"), OBJECTS, strict=True):
        saved(json.dumps(manifest), name)
    for name in ("README.md", ".git/x.yaml"):
        saved("{{ not: yaml", name)
    saved("replicas: 3", "values.yaml")
    assert documents(opened(tmp_path)) == documents(read(OBJECTS))


def test_where_dumps_overlap_the_later_version_wins(saved):
    old, new = (
        saved(json.dumps(xr(APP, conditions=conditions, metadata={"generation": n})), f"{n}.json")
        for n, conditions in ((1, []), (2, None))
    )
    for order in ((old, new), (new, old)):
        assert documents(opened(*order))[APP]["health"] == "healthy"


def test_an_empty_list_is_an_empty_control_plane(saved):
    assert documents(opened(saved("apiVersion: v1\nitems: []\nkind: List\n"))) == {}


def test_an_object_with_no_name_is_left_out_with_a_warning(saved, caplog):
    nameless = "apiVersion: v1\nkind: Pod\nmetadata:\n  generateName: a-\n"
    assert list(documents(opened(saved(f"{YAML}---\n{nameless}")))) == [APP]
    assert "dump.yaml: Pod is left out" in caplog.text


def test_a_kind_that_no_cluster_could_serve_is_named(saved, caplog):
    opened(saved(YAML.replace("kind: App\n", "kind: App.\n", 1)))
    assert "dump.yaml: 'App.' is not a valid kind" in caplog.text


def test_anchors_and_merge_keys_are_resolved():
    source = b"a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\nc: {x: 0, <<: [*a, *b], z: 5}\n"
    assert parse("f", source, lambda done: None)[0]["c"] == {"x": 0, "y": 2, "z": 5}


def test_scalars_keep_the_meaning_that_kubectl_gave_them():
    source = b"[no, 0123, 1e3, 1:30, 2027-01-01, '1', 1, -1.5, true, ~, !!str 2]"
    assert parse("f", source, lambda done: None) == [
        ["no", "0123", "1e3", "1:30", "2027-01-01", "1", 1, -1.5, True, None, "2"]
    ]


def test_now_is_the_newest_thing_that_happened():
    queue = managed(QUEUE)
    assert read([queue]).now == NOW - 3600
    certificate = obj("Certificate.cert-manager.io/a/c", status={"notAfter": format_time(NOW * 2)})
    assert read([queue, certificate, event(queue, "oh")]).now == NOW - 60


def test_a_namespace_picks_trees(saved):
    path = saved(json.dumps([*OBJECTS, xr("App.example.org/b/other")]))
    assert list(documents(opened(path, namespaces=["b"]))) == ["App.example.org/b/other"]


def test_a_load_reports_its_progress(saved):
    path, reports = saved(YAML), []
    read_dump([str(path)], lambda name, done: reports.append(done))
    assert reports == sorted(reports)
    assert reports[0] < 0.5 < reports[-1] <= 1
