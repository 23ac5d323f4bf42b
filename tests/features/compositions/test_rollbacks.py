"""Revisions 1, 2 and a bad 3, and then a rollback that makes 2 the fourth."""

import json

import pytest

from tests.features.compositions.builders import composition, revision, spec, xr
from tests.recordings.streams import recorded
from tests.support.recorder import START, Recorder
from xpviz.cli.main import main
from xpviz.core.objects.fields import format_time, parse_time
from xpviz.core.objects.ids import ResourceId

BEFORE = [composition(spec()), revision("a", 1), revision("c", 3), xr("x", "c"), xr("new", "")]
GOOD, ROLLED_BACK = revision("b", 2), revision("b", 4, born=2, generation=2)
API, PAGE = "/api/v1/clusters/test/compositions/db", "/c/test/compositions/db"


@pytest.fixture
def get(db, client):
    return lambda path: client.get(path, headers={"Host": "localhost"})


def run(capsys, tmp_path, objects, *arguments):
    (dump := tmp_path / "dump.json").write_text(json.dumps({"kind": "List", "items": objects}))
    assert main([*arguments, "-f", str(dump)]) == 0
    return capsys.readouterr().out


def test_what_the_bad_revision_changed_and_when_it_was_rolled_back(get):
    recorder = Recorder()
    recorder.show([*BEFORE, GOOD], 0)
    recorder.show([*BEFORE, ROLLED_BACK], 60)
    fourth, third, _ = get(f"{API}/revisions").json()["items"]
    assert (third["previous"], third["previous_number"], third["rolled_back"]) == ("b", 2, None)
    assert (fourth["previous"], parse_time(fourth["rolled_back"])) == ("c", START + 60)
    before = get(f"{API}/diff?to=c").json()["from"]
    assert (before["name"], before["former_number"], before["number"]) == ("b", 2, 4)
    assert get(f"{API}/diff?to=a").status_code == 400
    page = get(f"{PAGE}?to=c").text
    assert '<option value="b" selected>2 (now 4)' in page
    assert " ago: was revision 2" in page


def test_the_link_of_xrs_without_a_revision_lists_only_those(get):
    Recorder().show([*BEFORE, GOOD], 0)
    assert 'href="?on=_none#xrs"' in get(PAGE).text
    page = get(f"{PAGE}?on=_none").text
    assert ("1 of 2 XRs" in page, "team/new" in page, "team/x" in page) == (True, True, False)


def test_the_commands_know_a_rollback_from_the_manifest(capsys, tmp_path):
    entry = {"manager": "crossplane", "time": format_time(START)}
    entry["fieldsV1"] = {"f:spec": {"f:revision": {}}}
    objects = [*BEFORE, revision("b", 4, born=2, generation=2, managedFields=[entry])]
    items = json.loads(run(capsys, tmp_path, objects, "revisions", "db", "-o", "json"))["items"]
    assert parse_time(items[0]["rolled_back"]) == START
    assert "2 (now 4)" in run(capsys, tmp_path, objects, "revisions", "db")
    assert run(capsys, tmp_path, objects, "diff", "db@2", "db@3").startswith("--- b ")


def test_the_recorded_rollback(capsys, tmp_path):
    stream = (event.object for event in recorded("rollout") if event.type != "DELETED")
    objects = list({ResourceId.of(manifest): manifest for manifest in stream}.values())
    items = json.loads(run(capsys, tmp_path, objects, "revisions", "ledger", "-o", "json"))["items"]
    assert [(item["number"], item["previous_number"]) for item in items] == [
        *[(5, 4), (4, 3), (3, 2), (1, None)]
    ]
    assert parse_time(items[1]["rolled_back"]) == parse_time("2026-12-29T17:10:28Z")
