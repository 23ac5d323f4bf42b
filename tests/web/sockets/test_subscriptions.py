import asyncio
import threading
from collections import Counter

import pytest

from xpviz.store import topics
from xpviz.web.login.viewer import Viewer
from xpviz.web.sockets import journal as journals
from xpviz.web.sockets import scheduling
from xpviz.web.sockets.journal import journal
from xpviz.web.sockets.subscriptions import NO_PAGE, Subscriptions

SHOP = "tree:App.example.org/a/shop"
CHIEF = Viewer("chief", ("platform",))


class Socket:
    def __init__(self, viewer=None):
        self.viewer = viewer
        self.notified, self.shown = [], []

    def notify(self, topic):
        self.notified.append(topic)

    def show(self, url, rendering):
        self.shown.append(url)


class Renderer:
    """Counts renderings by URL. But for CHIEF, one of `/slow` lasts until `go_on` is set."""

    def __init__(self):
        self.counts, self.go_on = Counter(), threading.Event()

    def __call__(self, viewers, host, url):
        self.counts[url] += 1
        if url == "/slow" and CHIEF not in viewers:
            self.go_on.wait(30)
        return dict.fromkeys(viewers)


@pytest.fixture
def renderer(monkeypatch):
    monkeypatch.setattr(scheduling, "render_for", renderer := Renderer())
    yield renderer
    renderer.go_on.set()


async def opened(subscriptions, url, *followed, viewer=None):
    socket = Socket(viewer)
    await subscriptions.subscribe(socket, "localhost", {url: {("test", t) for t in followed}})
    return socket


async def until(check):
    async with asyncio.timeout(30):
        while not check():
            await asyncio.sleep(0.005)


def test_a_page_is_rendered_once_for_all_who_show_it(renderer):
    async def change():
        subscriptions = Subscriptions()
        sockets = [await opened(subscriptions, "/shop", SHOP) for _ in range(200)]
        for _ in range(20):
            subscriptions.publish("test", [SHOP])
        await until(lambda: all(socket.shown for socket in sockets))
        assert renderer.counts == {"/shop": 1}

    asyncio.run(change())


def test_a_trees_page_goes_before_lists_even_if_it_waits_among_them(renderer):
    async def storm():
        subscriptions = Subscriptions()
        urls = ["/slow", *(f"/list-{n}" for n in range(9))]
        lists = [await opened(subscriptions, url, f"namespace:{url}") for url in urls]
        tree = await opened(subscriptions, "/shop", SHOP, topics.EVERYTHING)
        subscriptions.publish("test", [*(f"namespace:{url}" for url in urls), topics.EVERYTHING])
        subscriptions.publish("test", [SHOP])
        await until(lambda: tree.shown)
        assert not any(socket.shown for socket in lists)
        # A rendering that hangs does not stop the other lists.
        await until(lambda: all(socket.shown for socket in lists[1:]))
        assert renderer.counts == dict.fromkeys([*urls, "/shop"], 1)

    asyncio.run(storm())


def test_the_list_with_most_viewers_goes_first(renderer):
    async def storm():
        subscriptions = Subscriptions()
        for url in ["/slow", "/few", *["/many"] * 50]:
            await opened(subscriptions, url, f"namespace:{url}")
        subscriptions.publish("test", ["namespace:/slow"])
        await until(lambda: renderer.counts)
        subscriptions.publish("test", ["namespace:/few", "namespace:/many"])
        await until(lambda: len(renderer.counts) == 3)
        assert list(renderer.counts) == ["/slow", "/many", "/few"]

    asyncio.run(storm())


def test_a_change_during_a_rendering_is_not_lost(renderer):
    async def change():
        subscriptions = Subscriptions()
        socket = await opened(subscriptions, "/slow", SHOP)
        subscriptions.publish("test", [SHOP])
        await until(lambda: renderer.counts)
        subscriptions.publish("test", [SHOP])
        renderer.go_on.set()
        await until(lambda: len(socket.shown) == 2)

    asyncio.run(change())


def test_an_administrator_waits_for_nobodys_access_reviews(renderer, settings):
    settings.AUTH, settings.ADMIN_GROUPS = "proxy", frozenset({"platform"})

    async def change():
        subscriptions = Subscriptions()
        tenant = await opened(subscriptions, "/slow", SHOP, viewer=Viewer("ann"))
        chief = await opened(subscriptions, "/slow", SHOP, viewer=CHIEF)
        subscriptions.publish("test", [SHOP])
        await until(lambda: chief.shown)
        assert not tenant.shown

    asyncio.run(change())


def test_naming_a_page_does_not_reveal_when_it_changes(renderer):
    async def change():
        subscriptions = Subscriptions()
        allowed, denied = await opened(subscriptions, "/a", SHOP), await opened(subscriptions, "/a")
        subscriptions.publish("test", [SHOP])
        await until(lambda: allowed.shown)
        assert not denied.shown

    asyncio.run(change())


def test_a_rendering_from_before_a_new_subscription_is_not_sent(renderer):
    async def change():
        subscriptions = Subscriptions()
        staying, again = [await opened(subscriptions, "/slow", SHOP) for _ in range(2)]
        subscriptions.publish("test", [SHOP])
        await until(lambda: renderer.counts)
        await subscriptions.subscribe(again, "localhost", {"/slow": {("test", SHOP)}})
        renderer.go_on.set()
        await until(lambda: staying.shown)
        assert not again.shown

    asyncio.run(change())


def test_nothing_reaches_another_clusters_page_or_one_that_has_closed():
    async def changes():
        subscriptions = Subscriptions()
        staying, leaving = [await opened(subscriptions, NO_PAGE, SHOP) for _ in range(2)]
        subscriptions.unsubscribe(leaving)
        for cluster in ("other", "test"):
            subscriptions.publish(cluster, [SHOP])
        assert (staying.notified, leaving.notified) == ([SHOP], [])

    asyncio.run(changes())


@pytest.mark.parametrize(
    ("written", "elsewhere", "same_version", "missed"),
    [
        ([topics.TREES], False, False, []),
        ([topics.TREES, SHOP, topics.TREES], False, False, [SHOP]),
        ([topics.TREES] * (journals.MAX_ENTRIES + 1), False, False, [SHOP]),
        ([], True, False, [SHOP]),
        ([], True, True, []),
    ],
)
def test_a_new_subscription_catches_up_only_if_it_may_have_missed_something(
    written, elsewhere, same_version, missed
):
    async def subscribe_late():
        subscriptions = Subscriptions()
        await opened(subscriptions, NO_PAGE)
        subscriptions.publish("test", [SHOP])
        position = "replica-1" if elsewhere else journal.position
        for topic in written:
            subscriptions.publish("test", [topic])
        socket = await opened(subscriptions, NO_PAGE, SHOP)
        subscriptions.catch_up(socket, position, same_version)
        assert socket.notified == missed

    asyncio.run(subscribe_late())
