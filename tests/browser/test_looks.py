import pytest

TREE = "tree/App.platform.example.org/team-a/checkout?node=App.platform.example.org/team-a/checkout"
PAGES = [
    "",
    "ns/team-a",
    "problems",
    "timeline",
    "search?q=db",
    TREE,
    f"{TREE}&view=table&tab=yaml",
]
PAGES += ["compositions", "compositions/database-aws", "operations", "packages", "upgrade-check"]
PAGES += ["delete-preview/App.platform.example.org/team-a/checkout"]

# Every text whose contrast with what lies behind it is under WCAG AA's 4.5.
FAINT_TEXTS = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const layer of ["white", ...layers]) { pen.fillStyle = layer; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const hasText = (e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  return [...document.querySelectorAll("#app *")]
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


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_all_text_has_aa_contrast(page, demo, theme):
    page.emulate_media(color_scheme=theme)
    for path in PAGES:
        assert page.goto(f"{demo.url}/c/demo/{path}").ok, path
        assert page.evaluate(FAINT_TEXTS) == [], path
    page.evaluate("document.querySelector('h1').style.color = 'var(--line)'")
    assert len(page.evaluate(FAINT_TEXTS)) == 1


def test_no_page_is_wider_than_a_phone(page, demo):
    page.set_viewport_size({"width": 375, "height": 700})
    for path in PAGES:
        page.goto(f"{demo.url}/c/demo/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
    page.get_by_label("Menu").click()
    page.get_by_role("link", name="Problems").click()
    assert page.url.endswith("/problems")


def test_the_api_docs_need_no_other_host(page, demo):
    page.goto(f"{demo.url}/api/v1/docs")
    assert page.locator(".opblock-summary-path").first.inner_text().startswith("/api")
