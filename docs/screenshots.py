"""Take the pictures in the docs from the demo: `make screenshots`."""

from pathlib import Path

from playwright.sync_api import Browser

from tests.support.browser import chromium
from tests.support.server import Server, eventually

IMAGES = Path(__file__).parent / "images"
CHECKOUT = "App.platform.example.org/team-a/checkout"
QUERY = "kind:Instance region=eu-west-1 engineVersion<17"


def take(browser: Browser, name: str, url: str, dark: bool = False, height: int = 840) -> None:
    with browser.new_page(
        viewport={"width": 1440, "height": height}, color_scheme="dark" if dark else "light"
    ) as page:
        page.goto(url)
        page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def incident_of_checkout(server: Server) -> str:
    problems = server.api("demo/problems")["items"]
    return str(next(each["incident"] for each in problems if CHECKOUT in each["trees"]))


def main() -> None:
    with chromium() as browser:
        with Server("--demo") as server:
            demo = f"{server.url}/c/demo"
            take(browser, "tree", f"{demo}/tree/{CHECKOUT}", height=980)
            take(browser, "namespace", f"{demo}/ns/team-a", dark=True)
            take(browser, "revisions", f"{demo}/compositions/database-aws")
            take(browser, "incident", f"{demo}/incidents/{incident_of_checkout(server)}")
            take(browser, "resources", f"{demo}/resources?q={QUERY}", height=640)
            take(browser, "problems", f"{demo}/problems", height=720)
        with Server("--demo", module="tests.support.demo_fleet") as server:
            eventually(lambda: server.api("staging")["state"] == "stale")
            take(browser, "fleet", server.url, height=900)


if __name__ == "__main__":
    main()
