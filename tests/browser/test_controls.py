import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.objects import managed, xr
from tests.support.one_shot import xpviz
from tests.support.server import Server, eventually

CHECKOUT = "App.platform.example.org/team-a/checkout"
CROWD = "App.platform.example.org/crowd/crowd"


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    """The demo's first moment, which then holds still."""
    path = tmp_path_factory.mktemp("dump") / "demo.yaml"
    path.write_text(xpviz("snapshot", "--demo").stdout)
    queues = [managed(f"Queue.sqs.example.org/crowd/queue-{n:02}") for n in range(100)]
    crowd = path.with_name("crowd.json")
    crowd.write_text(json.dumps({"kind": "List", "items": [xr(CROWD, *queues), *queues]}))
    with Server("-f", path, "-f", crowd) as server:
        yield server


@pytest.fixture
def tree(page, frozen):
    page.goto(f"{frozen.url}/c/file/tree/{CHECKOUT}")
    return page


def test_view_state_is_in_the_url(tree):
    nodes = tree.locator("[data-id]")
    expect(nodes).to_have_count(8)
    tree.get_by_role("button", name="Only problems").click()
    expect(nodes).to_have_count(4)
    tree.get_by_role("link", name="Table").click()
    tree.get_by_label("Children of Database").click()
    expect(nodes).to_have_count(2)
    tree.reload()
    expect(tree.locator("tr[data-id]")).to_have_count(2)
    tree.go_back()
    expect(nodes).to_have_count(4)


def test_it_pans_zooms_and_fits(tree):
    def transform():
        return tree.evaluate("graph.firstChild.style.transform")

    fitted = transform()
    tree.locator("[data-id]").first.hover()
    tree.mouse.down()
    tree.mouse.move(700, 400, steps=4)
    tree.mouse.up()
    tree.locator("#canvas").press("+")
    tree.wait_for_url(re.compile("#zoom="))
    assert transform() != fitted
    assert "node=" not in tree.url
    tree.get_by_role("button", name="Fit").click()
    assert transform() == fitted


def test_the_keyboard_finds_and_opens_a_node(page, frozen):
    page.goto(frozen.url)
    page.keyboard.press("/")
    page.keyboard.type("subnetgroup checkout")
    expect(page.locator("#suggestions a").first).to_contain_text("SubnetGroup")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#drawer")).to_contain_text("Needed by")
    page.wait_for_load_state()
    page.keyboard.press("Escape")
    expect(page.locator("#drawer")).to_have_count(0)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="YAML").press("Enter")
    expect(page.locator("#manifest .y-nt").first).to_have_text("apiVersion")
    expect(page.locator("#manifest .y-nt").nth(3)).to_have_text("forProvider")


def test_dependencies_are_drawn_on_request(tree):
    provider = tree.locator('[data-dependency^="Provider.pkg"]').first
    expect(provider).to_have_count(0)
    tree.get_by_role("button", name="Dependencies").click()
    expect(provider).to_be_attached()
    assert tree.evaluate(
        "[...document.querySelectorAll('#graph *')].every(e => e instanceof SVGElement)"
    )


@pytest.mark.parametrize(
    ("format", "start"),
    [("PNG", b"\x89PNG"), ("SVG", b"<svg"), ("DOT", b"digraph"), ("Mermaid", b"flowchart LR")],
)
def test_it_exports(tree, format, start):
    tree.get_by_text("Export").click()
    with tree.expect_download() as saved:
        tree.get_by_text(format, exact=True).click()
    content = saved.value.path().read_bytes()
    assert content.startswith(start)
    assert len(content) > (20_000 if format == "PNG" else 500)


def test_it_copies_the_verdict_as_markdown(tree):
    tree.locator("#verdict").get_by_text("Copy as Markdown").click()
    expect(tree.locator("#toast")).to_have_text("Copied")
    copied = tree.evaluate("navigator.clipboard.readText()")
    assert "DBSubnetGroupDoesNotCoverEnoughAZs" in copied
    assert "```mermaid" in copied


@pytest.mark.parametrize(("motion", "animation"), [("no-preference", "flow"), ("reduce", "none")])
def test_edges_in_progress_move_unless_motion_is_reduced(tree, motion, animation):
    tree.emulate_media(reduced_motion=motion)
    expect(tree.locator(".edge.progressing").first).to_have_css("animation-name", animation)


def test_dragging_shows_the_tree_as_it_was(page, demo):
    page.goto(f"{demo.url}/c/prod-eu/tree/{CHECKOUT}")
    box = page.locator("#scrubber").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + 8)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 8, steps=5)
    page.mouse.up()
    expect(page.locator("#notice-past")).to_contain_text("As it was")
    expect(page.locator('[data-health="healthy"]')).to_have_count(8)
    page.get_by_text("Back to now").click()
    expect(page.locator("#notice-past")).to_have_count(0)


@pytest.mark.parametrize("status", [403, 404, 503])
def test_a_refused_refresh_takes_the_page_down_until_it_is_allowed_again(tree, status):
    tree.route("**/tree/**", lambda route: route.fulfill(status=status, body="Not for you"))
    tree.get_by_role("button", name="Only problems").click()
    expect(tree.locator("main")).to_contain_text("Not for you")
    expect(tree.locator("[data-id], #sidebar-namespaces a")).to_have_count(0)
    tree.unroute("**/tree/**")
    expect(tree.locator("[data-id]")).to_have_count(4)


def test_a_refresh_that_needs_a_login_reloads(tree):
    tree.route("**/tree/**", lambda route: route.fulfill(status=401), times=1)
    with tree.expect_event("load"):
        tree.get_by_role("button", name="Only problems").click()
    expect(tree.locator("[data-id]")).to_have_count(4)


def test_a_crowded_graph_labels_the_nodes_that_come_into_view(page, frozen):
    page.goto(f"{frozen.url}/c/file/tree/{CROWD}?unfold={CROWD}")
    last = page.locator("[data-id]").last
    expect(page.locator("[data-id]")).to_have_count(101)
    expect(page.locator("[data-id] .name").first).to_be_visible()
    expect(last.locator(".name")).to_be_hidden()
    last.press("Enter")
    expect(page.locator("#drawer")).to_contain_text("queue-99")
    expect(last.locator(".name")).to_be_in_viewport()
    expect(last.locator(".name")).to_have_text("queue-99")
    page.get_by_role("link", name="Reset folds").click()
    expect(page.locator(".deferred")).to_have_count(0)
    expect(last.locator(".name")).to_have_text("queue-99")


def test_a_reply_for_an_older_url_resets_no_filter(page, frozen):
    page.goto(f"{frozen.url}/c/file/ns/team-a")
    held = []
    page.route("**/team-a?*", lambda route: held.append(route), times=1)
    page.get_by_label("Text").fill("shop")
    eventually(lambda: page.title() and held)
    page.get_by_label("Health").select_option("failing")
    page.evaluate(
        """window.afterReply = new Promise((resolve) => document.addEventListener(
             "page:updated", () => resolve(document.getElementById("filter-health").value))), 0"""
    )
    held[0].continue_()
    assert page.evaluate("window.afterReply") == "failing"
