import json
import re

from playwright.sync_api import expect

from xpviz.cli.arguments import parse
from xpviz.features.resources import command


def test_a_query_is_typed_with_suggestions_and_then_counted(page, demo):
    page.goto(f"{demo.url}/c/prod-eu/resources")
    box = page.get_by_role("searchbox", name="Query")
    page.keyboard.press("/")
    page.keyboard.type("kind:Inst")
    page.locator("#terms button", has_text="Instance").first.click()
    page.keyboard.type("engineV")
    expect(page.locator("#terms button").first).to_have_text("engineVersion=")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.type("*")
    expect(box).to_have_value("kind:Instance engineVersion=*")
    page.keyboard.press("Enter")
    expect(page.locator("thead")).to_contain_text("engineVersion")

    page.locator("#pick-count_by summary").click()
    page.locator("#pick-count_by a", has_text=re.compile("^owner$")).click()
    page.locator("#counts a", has_text="team-a").click()
    expect(box).to_have_value("kind:Instance engineVersion=* owner:team-a")
    page.go_back()
    expect(box).to_have_value("kind:Instance engineVersion=*")


def test_the_command_asks_the_same_server(demo, capfd):
    def get(*arguments):
        assert command.get(parse(["get", "kind:App", "--server", demo.url, *arguments])) == 0
        return capfd.readouterr().out

    own = json.loads(get("--cluster", "prod-eu", "-n", "team-a", "-o", "json"))
    assert {item["namespace"] for item in own["items"]} == {"team-a"}
    assert '"prod-us","App.' in get("--all-clusters", "-o", "csv")
    assert re.search(
        r"^prod-us +\d+$", get("--all-clusters", "--count-by", "cluster"), re.MULTILINE
    )
