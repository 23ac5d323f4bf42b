"""The command, the API and the page."""

import json

import pytest
import yaml
from django.db import connection
from django.test.utils import CaptureQueriesContext
from markdown_it import MarkdownIt

from tests.features.impact.builders import BUCKET, app, bucket, composition, patches, published
from tests.support.objects import obj
from tests.support.paths import ROOT, SHARED
from xpviz.cli.main import main
from xpviz.features.impact.comment import comment
from xpviz.features.impact.views import MAX_BYTES

API, PAGE, YAML = "/api/v1/clusters/test/impact", "/c/test/impact", "application/yaml"
EXAMPLE = ROOT / "examples" / "storage-s3.yaml"
MARKUP = "<img src=x>|@team [a](https://example.org)\n# `x`"


def with_password(password, **more):
    logs = BUCKET | {"spec": {"forProvider": {"password": password}}}
    return composition(patches(logs=logs, **more))


def plane():
    live = with_password("old-secret-value", data=BUCKET)
    return [*published(live), *app("shop", bucket("shop-data"), bucket("shop-logs"))]


@pytest.fixture
def run(capsys, tmp_path):
    def command(given, *arguments):
        for name, content in (("dump.yaml", plane()), ("given.yaml", given)):
            text = content if isinstance(content, str) else yaml.safe_dump_all(content)
            (tmp_path / name).write_text(text)
        files = [str(tmp_path / "given.yaml"), "-f", str(tmp_path / "dump.yaml")]
        return main(["impact", *files, *arguments]), *capsys.readouterr()

    return command


def test_the_recording_of_real_crossplane(capsys):
    if not (folder := SHARED / "recordings" / "impact").is_dir():
        pytest.skip("needs the recordings")
    files = [str(folder / "composition.yaml"), "-f", str(folder / "dump.yaml")]
    assert main(["impact", *files, "-o", "json"]) == 1
    [item] = json.loads(capsys.readouterr().out)["items"]
    expected = json.loads((folder / "expect.json").read_text())
    assert {key: item[key] for key in expected} == expected


def test_the_example_does_in_the_demo_what_the_manual_says(capsys):
    assert main(["impact", str(EXAMPLE), "--demo"]) == 1
    summary = capsys.readouterr().out.splitlines()[1]
    assert summary in (ROOT / "docs" / "impact.md").read_text()


@pytest.mark.parametrize("output", ["text", "json", "markdown"])
def test_every_output_is_redacted_and_names_what_it_skips(run, output):
    given = [with_password("new-secret-value"), obj("ConfigMap/a/settings")]
    status, out, _ = run(given, "-o", output)
    assert (status, "secret-value" in out) == (1, False)
    assert all(part in out for part in ("shop-data", "redacted", "ConfigMap/a/settings"))


def test_a_secret_value_is_a_change_only_if_it_differs(run):
    for password, change in (("old-secret-value", "unchanged"), ("new-secret-value", "changed")):
        status, out, _ = run([with_password(password, data=BUCKET)])
        assert (status, out.splitlines()[0]) == (0, f"Composition app: {change}")


@pytest.mark.parametrize(
    ("given", "arguments", "cause"),
    [
        ("a: [", [], "given.yaml, line"),
        ([obj("ConfigMap/a/settings")], [], "skipped as other kinds: ConfigMap/a/settings"),
        ([composition()], [], "Composition app has no spec.pipeline"),
        ([composition("step")], [], "has a step without"),
        ([with_password("one-value"), with_password("other-value")], [], "given twice"),
        ([with_password("one-value")], ["--server", "http://127.0.0.1:1"], "different sources"),
    ],
)
def test_bad_input_names_its_cause(run, given, arguments, cause):
    status, out, error = run(given, *arguments)
    assert (status, out) == (2, "")
    assert cause in error


def test_a_comment_is_bounded_and_its_text_stays_text(impact):
    objects = plane()
    objects[-2]["metadata"]["annotations"]["crossplane.io/external-name"] = MARKUP
    item = impact(objects, composition(patches(**{"```\n" + MARKUP: BUCKET})))
    text = comment({"items": [item] * 2000, "skipped": [MARKUP]})
    assert len(text.encode()) < 65_536
    assert text.endswith("`-o json` has all of it.\n")
    html = MarkdownIt().enable("table").render(comment({"items": [item], "skipped": [MARKUP]}))
    assert "<table>" in html
    assert not [tag for tag in ("<img", "<a ", "<h1") if tag in html]


def test_the_server_agrees_with_the_command_and_stores_nothing(recorder, client, impact):
    recorder.show(plane(), 0)
    given = with_password("new-secret-value", **{MARKUP: BUCKET})
    with CaptureQueriesContext(connection) as queries:
        reply = client.post(API, {"items": [given]}, "application/json")
        page = client.post(PAGE, yaml.safe_dump(given), YAML)
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    [item], local = reply.json()["items"], impact(plane(), given)
    assert [item[key] for key in ("xrs", "removals")] == [local["xrs"], local["removals"]]
    assert "shop-data" in page.text
    assert not [part for part in ("<img", "secret-value") if part in page.text]
    assert "secret-value" not in reply.text


def test_a_guess_at_a_secret_value_learns_nothing(recorder, client):
    recorder.show(plane(), 0)
    guesses = (with_password(f"{age}-secret-value", data=BUCKET) for age in ("old", "new"))
    right, wrong = (client.post(API, guess, "application/json").json() for guess in guesses)
    assert right == wrong
    assert "Redacted values are not compared" in right["items"][0]["gaps"][0]


@pytest.mark.parametrize("url", [API, PAGE])
def test_requests_that_are_refused(recorder, client, url):
    recorder.show(plane(), 0)
    body = yaml.safe_dump(with_password("new-secret-value"))
    assert client.post(url, body, "text/plain").status_code == 415
    assert client.post(url, body, YAML, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.options(url).status_code == client.get(url).status_code == 405
    for bad, cause in (
        ("#" * MAX_BYTES + body, "limit of 2 MB"),
        ("a: [", "line"),
        (f"{body}---\nkind: Composition\nspec: {{mode: Pipeline}}", "without apiVersion"),
        ("1", "no Comp"),
    ):
        response = client.post(url, bad, YAML)
        assert (response.status_code, cause in response.text) == (400, True)
