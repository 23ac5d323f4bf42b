import json
import os

from playwright.sync_api import expect

from tests.support.one_shot import xpviz
from tests.support.paths import ROOT

EXAMPLE = ROOT / "examples" / "storage-s3.yaml"


def test_a_paste_and_its_result_outlive_an_update(page, demo):
    page.goto(f"{demo.url}/c/prod-eu/compositions/storage-s3")
    page.get_by_text("Try a change").click()
    box, result = page.locator("#impact textarea"), page.locator("#impact-result")
    box.press_sequentially("a/v1")
    expect(box).to_have_value("a/v1")
    box.fill(EXAMPLE.read_text())
    page.get_by_role("button", name="Check the impact").click()
    expect(result).to_contain_text("would be destroyed")
    page.evaluate("document.querySelector('h1').textContent = 'old'")
    page.evaluate("import('/static/js/page.js').then((page) => page.refresh())")
    expect(page.locator("h1")).to_have_text("storage-s3")
    expect(box).to_have_value(EXAMPLE.read_text())
    expect(result.get_by_text("would be destroyed")).to_be_visible()


def test_the_command_asks_a_server(demo):
    env = os.environ | {"XPVIZ_SERVER": demo.url}
    done = xpviz("impact", EXAMPLE, "--cluster", "prod-eu", "-o", "json", env=env)
    assert done.returncode == 1
    assert json.loads(done.stdout)["items"][0]["removed"]
    done = xpviz("impact", EXAMPLE, "--server", demo.url)
    assert done.returncode == 2
    assert "give --cluster one of the server's: prod-eu, prod-us, staging" in done.stderr
