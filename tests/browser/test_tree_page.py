"""Nothing on a tree's page moves under the reader, and the focus is never lost."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.objects import failing, managed, xr
from tests.support.server import Server

ROOT = "App.example.org/shop/flat"
QUEUE = "Queue.sqs.example.org/shop/queue-"
BROKEN = (9, 70, 147)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    queues = [
        managed(
            f"{QUEUE}{n:03}", failing(f"create failed: no room for {n}") if n in BROKEN else None
        )
        for n in range(150)
    ]
    path = tmp_path_factory.mktemp("dump") / "flat.json"
    path.write_text(json.dumps({"kind": "List", "items": [xr(ROOT, *queues), *queues]}))
    with Server("-f", path) as server:
        yield f"{server.url}/c/file/tree/{ROOT}"


def queue(page, number):
    return page.locator(f'[data-id="{QUEUE}{number:03}"]')


def place(node):
    box = node.locator(".card").bounding_box()
    return pytest.approx((box["x"], box["y"]), abs=2)


def test_the_graph_keeps_the_readers_node(page, url):
    page.goto(url)
    fold = page.locator(".fold")
    fold.focus()
    was = place(fold)
    page.keyboard.press("Enter")
    expect(queue(page, 0)).to_be_focused()
    assert place(queue(page, 0)).expected == was

    page.get_by_role("button", name="Fit").click()
    expect(page.locator(".pin")).to_have_text([f"Queue queue-{n:03}" for n in BROKEN])
    page.locator(".pin").last.click()
    expect(page.locator("#drawer")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#drawer")).to_have_count(0)
    expect(queue(page, 147)).to_be_focused()
    was = place(queue(page, 147))
    page.get_by_role("link", name="Reset folds").click()
    expect(queue(page, 0)).to_have_count(0)
    assert place(queue(page, 147)).expected == was
    page.wait_for_url(re.compile(f"#zoom=.*,{queue(page, 147).get_attribute('id')}$"))
    page.reload()
    assert place(queue(page, 147)).expected == was

    for _ in range(15):
        page.locator("#canvas").press("ArrowDown")
    page.locator("#verdict-node").click()
    expect(page.locator(".node.selected")).to_be_in_viewport(ratio=0.99)
    page.get_by_label("Close").click()
    expect(page.locator("#verdict-node")).to_be_focused()


def test_the_drawer_is_resizable_and_the_table_fits_a_phone(page, url):
    page.goto(f"{url}?view=table&node={QUEUE}070")
    drawer = page.locator("#drawer")
    page.locator("#grip").hover()
    page.mouse.down()
    page.mouse.move(840, 400)
    page.mouse.up()
    page.locator("#grip").press("ArrowLeft")
    page.reload()
    assert drawer.bounding_box() == {"x": 800, "y": 0, "width": 640, "height": 900}
    for _ in range(6):
        links, summary = (
            page.locator(each).bounding_box() for each in ("#asides", "#remedy > summary")
        )
        beside = summary["x"] + summary["width"] <= links["x"]
        assert beside or summary["y"] >= links["y"] + links["height"]
        page.locator("#grip").press("ArrowRight")

    page.set_viewport_size({"width": 390, "height": 700})
    page.keyboard.press("Escape")
    expect(drawer).to_have_count(0)
    assert page.evaluate("outline.scrollWidth <= outline.clientWidth")
    assert page.evaluate("verdict.offsetTop") < 700 / 3
    page.get_by_text("Show 147 healthy").press("Enter")
    expect(queue(page, 0).locator("[data-select]")).to_be_focused()
