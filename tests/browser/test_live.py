"""The main job: a change made with kubectl shows in an open tab."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.apiserver import free_port
from tests.support.objects import failing, managed, ready, ref, xr
from tests.support.server import Server, eventually

QUEUE = "Queue.sqs.browser.m.example.org"


@pytest.fixture
def shop(apiserver, request):
    """A tree in a namespace of its own."""
    namespace = request.node.name.replace("_", "-")[:50].strip("-")
    apiserver.install_crd("App.browser.example.org", categories=["composite"])
    apiserver.install_crd(QUEUE, categories=["managed"])
    queues = [managed(f"{QUEUE}/{namespace}/queue-{n}") for n in range(3)]
    root = xr(f"App.browser.example.org/{namespace}/shop", refs=map(ref, queues))
    apiserver.create_all([*queues, root])
    return namespace


def set_status(apiserver, namespace, conditions):
    patch = json.dumps({"status": {"conditions": conditions}})
    target = ["queues.sqs.browser.m.example.org", "queue-1", "-n", namespace]
    apiserver.kubectl("patch", *target, "--subresource=status", "--type=merge", "-p", patch)


def test_a_change_keeps_zoom_selection_and_focus(apiserver, shop, page):
    with Server("--kubeconfig", apiserver.kubeconfig(), "-n", shop) as server:
        page.goto(f"{server.url}/c/test/tree/App.browser.example.org/{shop}/shop")
        node = page.locator(f'[data-id="{QUEUE}/{shop}/queue-1"]')
        expect(node).to_have_attribute("data-health", "healthy")
        node.click()
        expect(page.locator("#drawer")).to_contain_text("queue-1")
        page.get_by_label("Zoom out").click()
        node.focus()
        page.evaluate("window.loaded = true")
        place = node.locator(".kind").bounding_box()

        set_status(apiserver, shop, failing("create failed: the queue is full"))
        expect(node).to_have_attribute("data-health", "failing")
        expect(page.locator("#drawer")).to_contain_text("the queue is full")
        expect(page.locator("#verdict")).to_contain_text("queue-1")
        expect(node).to_be_focused()
        assert page.evaluate("window.loaded")
        assert node.locator(".kind").bounding_box() == pytest.approx(place, abs=1)


def test_every_list_is_live_and_typing_survives(apiserver, shop, page):
    with Server("--kubeconfig", apiserver.kubeconfig(), "-n", shop) as server:
        page.goto(f"{server.url}/c/test/ns/{shop}")
        page.get_by_label("Text").press_sequentially("shop")
        words = {"": "1 failing", "problems": "the queue is full", "timeline": "to failing"}
        tabs = {path: page.context.new_page() for path in words}
        for path, tab in tabs.items():
            tab.goto(f"{server.url}/c/test/{path}")
        set_status(apiserver, shop, failing("create failed: the queue is full"))
        for path, tab in tabs.items():
            expect(tab.locator("main")).to_contain_text(words[path])
        expect(page.locator('[data-health="failing"]')).to_have_count(1)
        expect(page.get_by_label("Text")).to_have_value("shop")
        assert page.url.endswith("?q=shop")


# Where an element is in each frame from now on.
TRACK = """(element) => {
  window.places = new Set();
  const note = () => {
    const { x, y } = document.getElementById(element.id).getBoundingClientRect();
    places.add([x, y].map(Math.round).join());
    requestAnimationFrame(note);
  };
  note();
}"""


def test_what_is_being_read_stays_put_while_others_fail_and_mend(apiserver, shop, page):
    later = f"{shop}-2"
    names = [f"{shop}/a-{n:02}" for n in range(12)] + [f"{later}/queue-1"]
    apiserver.create_all([managed(f"{QUEUE}/{name}") for name in names])
    with Server("--kubeconfig", apiserver.kubeconfig(), "-n", shop, "-n", later) as server:
        page.set_viewport_size({"width": 1440, "height": 400})
        page.goto(f"{server.url}/c/test/ns/{shop}")
        cards, links = page.locator(".tree-card"), page.locator("#sidebar-namespaces a")
        # The last card is pushed to the next page, and the failing one comes from there.
        cards.last.hover()
        cards.last.evaluate(TRACK)
        for conditions, count in ((failing(), 1), (ready(), 0)):
            set_status(apiserver, shop, conditions)
            expect(page.locator(".tree-card.failing:first-child")).to_have_count(count)
            expect(page.locator("[data-gone]")).to_have_count(count)
        assert page.evaluate("places.size") == 1

        page.set_viewport_size({"width": 1440, "height": 900})
        links.first.hover()
        set_status(apiserver, later, failing())
        expect(links.last).to_contain_text("1 failing")
        page.locator("h1").hover()
        expect(links.first).to_contain_text("1 failing")


def test_a_costly_page_rests_and_says_that_it_is_behind(apiserver, shop, page):
    with Server("--kubeconfig", apiserver.kubeconfig(), "-n", shop) as server:
        heard = []
        page.on("websocket", lambda socket: socket.on("framereceived", lambda m: heard.append(m)))
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.goto(f"{server.url}/c/test/delete-preview/Namespace/{shop}")
        notice, headline = page.locator("#behind"), page.locator("#outlook h2")
        eventually(lambda: headline.count() and heard)
        page.wait_for_load_state("networkidle")
        large = '<div id="behind" data-rest="5" hidden>Behind</div>'
        page.evaluate("html => main.insertAdjacentHTML('afterbegin', html)", large)
        heard.clear()
        page.evaluate("document.dispatchEvent(new Event('page:updated'))")
        eventually(lambda: headline.count() and any("version" in each for each in heard))
        apiserver.delete(managed(f"{QUEUE}/{shop}/queue-1"))
        expect(notice).to_be_visible()
        expect(headline).to_contain_text("destroy 3 external")
        page.clock.run_for(5000)
        page.clock.resume()
        expect(headline).to_contain_text("destroy 2 external")
        expect(notice).to_be_hidden()


def test_a_reconnect_catches_up(apiserver, shop, page, tmp_path):
    options, port = (
        ("--kubeconfig", apiserver.kubeconfig(), "-n", shop, "--data-dir", tmp_path),
        free_port(),
    )
    set_status(apiserver, shop, failing())
    badge = page.locator("#connection")
    with Server(*options, port=port) as server:
        page.goto(f"{server.url}/c/test/ns/{shop}")
        expect(badge.get_by_text("Live")).to_be_visible()
    expect(badge.get_by_text("Reconnecting")).to_be_visible()
    set_status(apiserver, shop, ready())
    with Server(*options, port=port):
        expect(page.locator('[data-health="healthy"]')).to_have_count(4)
        expect(badge.get_by_text("Live")).to_be_visible()


def test_a_change_comes_over_the_socket_as_a_small_patch(apiserver, shop, page):
    with Server("--kubeconfig", apiserver.kubeconfig(), "-n", shop) as server:
        heard, fetched = [], []
        page.on("websocket", lambda socket: socket.on("framereceived", lambda m: heard.append(m)))
        url = f"/c/test/ns/{shop}"
        whole = len(page.goto(server.url + url).text())
        page.on("request", lambda request: fetched.append(request.url))
        node, link = page.locator('[data-id$="/queue-1"]'), page.locator(f"#nav-{shop}")
        for conditions, health, count in (
            (failing(), "failing", "1 failing"),
            (ready(), "healthy", ""),
        ):
            set_status(apiserver, shop, conditions)
            expect(node).to_have_attribute("data-health", health)
            expect(link.locator(".pill")).to_have_text([count] if count else [])
            expect(page.locator("#problem-count")).to_have_text("1" if count else "")
        expect(link).to_have_attribute("aria-current", "page")
        assert not [each for each in fetched if "/static/" not in each]
        assert len([each for each in heard if json.loads(each).get("url") == url][-1]) < whole / 2
