import html
import json
import re

import pytest
from playwright.sync_api import expect

from tests.features.compositions.builders import (
    composition,
    go_step,
    revision,
    rollout,
    spec,
    step,
    template,
    xr,
)
from tests.support.browser import chromium, find_chromium
from tests.support.server import Server
from xpviz.cli.main import main

MARKUP = "<img src=x onerror=alert(1)>"


def function(name, healthy):
    condition = {"type": "Healthy", "status": str(healthy), "message": "cannot pull the image"}
    return {
        "apiVersion": "pkg.crossplane.io/v1",
        "kind": "Function",
        "metadata": {"name": name},
        "status": {"conditions": [condition]},
    }


def others():
    classic = spec(mode="Resources", resources=[template("logs"), template("data")])
    long = spec(go_step("".join(f"row {n}\n" for n in range(1000))))
    odd = spec(go_step(f"{MARKUP}\nmore", MARKUP), step("b", MARKUP))
    return [
        function("function-go-templating", True),
        function("function-pt", False),
        composition(classic, "classic"),
        *(revision(f"many-{n}", n, of="many") for n in range(1, 1400)),
        revision("many-1400", 1400, long, of="many"),
        xr("old", "many-7", "Manual", of="many"),
        revision("odd-1", 1, of="odd"),
        revision(MARKUP, 2, odd, {MARKUP: MARKUP}, of="odd"),
        xr(MARKUP, "odd-1", selector={MARKUP: "x"}, of="odd"),
    ]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("dump") / "dump.json"
    path.write_text(json.dumps({"kind": "List", "items": rollout() + others()}))
    with Server("-f", path) as server:
        yield server


def markup(server, path, status=200):
    got, body = server.get(f"/c/file/{path}")
    assert got == status, server.log
    return body


def words(server, path, status=200):
    text = re.sub(
        r"<svg.*?</svg>|<[^>]+>", " ", re.sub(r"</?mark>", "", markup(server, path, status))
    )
    return " ".join(html.unescape(text).split())


def test_the_list(server):
    shown = words(server, "compositions")
    assert "Database example.org Pipeline 3 14 5 failing, 9 healthy ◐ 2 behind" in shown
    assert "classic Database example.org Resources 0 0" in shown
    assert "classic" not in words(server, "compositions?q=many")


def test_the_page_leads_with_the_finding_and_its_diff(server):
    shown = words(server, "compositions/db")
    for expected in (
        "4 of the 5 XRs on revision 3 are failing; none of the 8 on revision 2 are.",
        "See the cause that 4 of them share",
        "Metadata only",
        "Unused",
        "Gone db-gone",
        "2 steps changed, 1 label changed",
        "26 unchanged lines",
        "tier: private",
        "A redacted value changed",
    ):
        assert expected in shown
    assert "hunter2" not in shown


def test_the_pipeline(server):
    shown = words(server, "compositions/db")
    assert "1 render function-go-templating ✓ Healthy" in shown
    assert "2 patch function-pt ✕ Unhealthy cannot pull the image" in shown
    assert "3 ready function-auto-ready ∅ Not installed Credentials aws-creds" in shown
    assert "Requires ConfigMap shared as env" in shown
    assert "hidden-name" not in shown
    assert "2 templates. logs Bucket" in words(server, "compositions/classic")


def test_the_url_holds_the_comparison(server):
    assert "Only metadata differs" in words(server, "compositions/db?to=db-b")
    assert "No revision comes before" in words(server, "compositions/db?to=db-a")
    assert "26 unchanged lines" not in words(server, "compositions/db?unfold=1")
    split = words(server, "compositions/db?from=db-c&to=db-a&view=split")
    assert "31 tier: public 31 tier: private" in split
    assert "no revision named nope" in words(server, "compositions/db?from=nope", 404)


def test_what_a_move_would_change(server):
    shown = words(server, "compositions/db?xr=Database.example.org/team/pinned")
    assert "If it moves to the latest revision, 3: 2 steps changed" in shown
    assert "Unpin it: it follows the latest, now revision 3" in shown
    assert "kubectl patch database.example.org/pinned -n team" in shown
    assert "cannot show" in words(server, "compositions/db?xr=Database.example.org/team/lost")
    assert "is not one of" in words(server, "compositions/db?xr=nonsense")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("standing=behind", ["lost", "late"]),
        ("on=db-c&health=healthy", ["new-4"]),
        ("q=PINN", ["pinned"]),
    ],
)
def test_filtering_xrs(server, query, expected):
    body = markup(server, f"compositions/db?{query}")
    assert re.findall(r'id="xr-Database.example.org/team/(.*?)"', body) == expected


def test_1400_revisions_make_a_small_page(server):
    body = markup(server, "compositions/many")
    assert re.findall(r'data-revision="(.*?)"', body)[:3] == ["many-1400", "many-7", "many-1399"]
    assert "1,398 unused" in body
    assert "Show 701 more lines" in body
    assert len(body) < 120_000
    assert 'data-revision="many-700"' in markup(server, "compositions/many?find=700")


@pytest.mark.parametrize(
    "path", ["compositions/odd", "compositions/odd?view=split", "xrds/databases.example.org"]
)
def test_cluster_text_stays_text(server, path):
    body = markup(server, path)
    assert html.escape(MARKUP) in body
    assert "<img src=x" not in body


def test_the_xrd_page(server):
    shown = words(server, "xrds/databases.example.org")
    for expected in (
        "Scope Namespaced",
        "4 Compositions",
        "16 XRs",
        "rules list of object port integer default 5432",
        "size required string How <b>big</b> it is one of small, large",
    ):
        assert expected in shown


def test_unknown_names(server):
    assert "has no Composition nope" in words(server, "compositions/nope", 404)
    assert "has no XRD nope" in words(server, "xrds/nope", 404)
    assert server.api("file/compositions/nope/revisions") is None
    assert server.api("file/compositions/db/diff?from=db-a&to=many-1") is None
    assert server.get("/api/v1/clusters/file/compositions/db/diff?to=db-a")[0] in (400, 422)


def test_api_lists(server):
    listing = server.api("file/compositions?limit=1")
    (first,) = listing["items"]
    assert (listing["count"], first["name"], first["behind_count"]) == (4, "db", 2)
    assert first["finding"]["revision"] == "db-c"
    revisions = server.api("file/compositions/many/revisions?limit=2&offset=1393")
    assert revisions["count"] == 1400
    assert [(r["number"], r["xr_count"]) for r in revisions["items"]] == [(7, 1), (6, 0)]


def test_the_api_and_the_commands_agree(server, tmp_path, capfd):
    path = tmp_path / "dump.json"
    path.write_text(json.dumps({"kind": "List", "items": rollout()}))
    for arguments, route in (
        (["revisions", "db"], "revisions"),
        (["diff", "db-b", "db-c"], "diff?from=db-b&to=db-c"),
    ):
        main([*arguments, "-f", str(path), "-o", "json"])
        assert json.loads(capfd.readouterr().out) == server.api(f"file/compositions/db/{route}")


@pytest.mark.skipif(not find_chromium(), reason="needs Chromium on PATH, or in $CHROMIUM")
def test_the_controls_in_a_browser(server):
    expect.set_options(timeout=30_000)
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"{server.url}/c/file/compositions/db")
        page.select_option("#choose-to", label="1")
        expect(page.locator("#diff .summary")).to_have_text("1 label removed")
        page.click("#revision-db-c .ends >> text=to")
        expect(page.locator("#diff .summary")).to_have_text("2 steps changed, 1 label changed")
        expect(page.locator("#choose-to")).to_have_value("db-c")
        page.click("text=26 unchanged lines")
        expect(page.locator("#diff")).to_contain_text("line10: same")

        page.fill("#filter-q", "l")
        page.select_option("#filter-standing", "behind")
        expect(page.locator("#xrs h2")).to_have_text("2 of 14 XRs")
        page.click("#xrs >> text=Clear")
        expect(page.locator("#xrs h2")).to_have_text("14 XRs")
        expect(page.locator("#filter-standing")).to_have_value("")
        expect(page.locator("#filter-q")).to_have_value("")
