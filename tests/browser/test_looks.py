from operator import itemgetter
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.urls import URLResolver, get_resolver, resolve

from tests.browser.pages import NOT_PAGES, PAGES

# Every text whose contrast with what lies behind it is under WCAG AA's 4.5. axe skips SVG.
FAINT_TEXTS = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const layer of ["white", ...layers]) { pen.fillStyle = layer; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const hasText = (e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  return [...document.querySelectorAll("body *")]
    .filter((e) => hasText(e) && e.checkVisibility() && e.tagName !== "title")
    .filter((e) => {
      const behind = [], svg = e instanceof SVGElement;
      for (let up = e; up; up = up.parentElement)
        behind.unshift(getComputedStyle(up).backgroundColor);
      const plate = svg && e.parentElement.matches("g") && e.parentElement.querySelector("rect");
      if (plate) behind.push(getComputedStyle(plate).fill);
      const ratio = luminance([getComputedStyle(e)[svg ? "fill" : "color"]]) / luminance(behind);
      return Math.max(ratio, 1 / ratio) < 4.5;
    })
    .map((e) => e.outerHTML.slice(0, 120));
}"""
# Without `preload`, axe would fetch each stylesheet again.
VIOLATIONS = """async (only) => {
  const options = { resultTypes: ["violations"], preload: false, ...(only && { runOnly: only }) };
  const { violations } = await axe.run(options);
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 160)}`);
}"""
COLOUR_RULES = ["color-contrast", "link-in-text-block"]


def routes(patterns, above=""):
    for each in patterns:
        route = above + str(each.pattern)
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def hold_still(page, url):
    """Live updates would change the page under axe. Folded parts are opened, to be checked too."""
    page.add_init_script("window.WebSocket = class { static OPEN = 1; close() {} }")
    response = page.goto(url)
    page.evaluate("document.querySelectorAll('main details').forEach((d) => (d.open = true))")
    # Not as a <script>, which the Content-Security-Policy forbids.
    page.evaluate(AXE_SCRIPT)
    return response


def test_every_page_is_checked():
    pages = {r for r in routes(get_resolver().url_patterns) if not r.startswith(NOT_PAGES)}
    assert pages == {resolve(urlsplit(path).path).route for path in PAGES}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path[-60:])
def test_a_page_is_accessible_in_both_themes_and_fits_a_phone(shared_tab, demo, path):
    page, faults = shared_tab
    faults.clear()
    page.emulate_media(color_scheme="light", reduced_motion="reduce")
    page.set_viewport_size({"width": 1440, "height": 900})
    if path.endswith("incidents/first"):
        listed = page.request.get(f"{demo.url}/api/v1/clusters/prod-eu/incidents?state=open")
        path = path.replace(
            "first", max(listed.json()["items"], key=itemgetter("tree_count"))["id"]
        )
    assert hold_still(page, demo.url + path).status == (404 if "absent" in path else 200)
    faults += page.evaluate(VIOLATIONS) + page.evaluate(FAINT_TEXTS)
    page.emulate_media(color_scheme="dark")
    page.locator("html[data-theme=dark]").wait_for()
    faults += page.evaluate(VIOLATIONS, COLOUR_RULES) + page.evaluate(FAINT_TEXTS)
    page.set_viewport_size({"width": 375, "height": 700})
    if (width := page.evaluate("document.documentElement.scrollWidth")) > 375:
        faults.append(f"{width} pixels wide on a phone")
    assert not faults, "\n".join(map(str, faults))


def test_a_menu_fits_a_phone_wherever_its_button_is(page, demo):
    page.set_viewport_size({"width": 375, "height": 700})
    hold_still(page, f"{demo.url}/c/prod-eu/ns/team-a")
    for side in ("marginLeft", "marginRight"):
        page.locator(".heading .tools").evaluate(
            "(tools, side) => { tools.style.margin = 0; tools.style[side] = 'auto' }", side
        )
        box = page.locator(".heading .popup").bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 375


def test_open_menus_are_accessible_and_the_checks_can_fail(page, demo):
    page.set_viewport_size({"width": 375, "height": 700})
    hold_still(page, f"{demo.url}/c/prod-eu/ns/empty")
    page.get_by_label("Menu").click()
    page.locator("#switcher summary").click()
    assert page.evaluate(VIOLATIONS) == []
    page.evaluate("document.querySelector('.brand').style.color = 'var(--line)'")
    assert len(page.evaluate(VIOLATIONS, COLOUR_RULES)) == len(page.evaluate(FAINT_TEXTS)) == 1
    page.locator("#switch-prod-us").click()
    assert page.url.endswith("/c/prod-us/ns/empty")


def test_the_api_docs_need_no_other_host(page, demo):
    page.goto(f"{demo.url}/api/v1/docs")
    assert page.locator(".opblock-summary-path").first.inner_text().startswith("/api")
