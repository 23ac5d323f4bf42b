from playwright.sync_api import expect


def test_typing_outlives_what_another_viewer_does(page, demo):
    api = f"{demo.url}/api/v1/clusters/prod-eu/incidents"
    id = page.request.get(f"{api}?state=open").json()["items"][-1]["id"]
    page.goto(f"{demo.url}/c/prod-eu/incidents/{id}")
    page.get_by_text("Silence its alerts").click()
    page.get_by_label("Silence until").fill("2001-01-01T10:00")
    page.get_by_role("button", name="Until then").click()
    note, refusal = page.get_by_label("Note"), page.get_by_text("must end in the future")
    note.fill("Half a <b>thought")
    page.locator("h1").click()

    assert page.request.post(f"{api}/{id}/actions", data={"type": "acknowledge"}).ok
    expect(page.locator("#acknowledged")).to_be_visible()
    expect(note).to_have_value("Half a <b>thought")
    expect(refusal).to_be_visible()

    page.get_by_role("button", name="Add the note").click()
    expect(page.locator(".steps .note")).to_have_text("Half a <b>thought")
    expect(note).to_have_value("")
    page.locator("#acknowledged").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Acknowledge")).to_be_visible()
