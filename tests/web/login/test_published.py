"""The demo with OIDC login, behind a proxy that ends TLS, under a path prefix."""

import html
import os
import re
from urllib.parse import parse_qsl, urljoin, urlsplit

import pytest
import requests
from django.urls import Resolver404, resolve
from playwright.sync_api import expect

from tests.browser.conftest import browser  # noqa: F401
from tests.support.server import Server
from tests.web.login.gateway import PREFIX, Gateway
from tests.web.login.identity_provider import IdentityProvider

pytestmark = pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")

LINK = re.compile(r'\s(?:href|src|action|data-(?:socket|url|png|href))="([^"#]+)')


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with IdentityProvider() as provider, Gateway(tmp_path_factory.mktemp("gateway")) as gateway:
        env = os.environ | {
            "XPVIZ_PUBLIC_URL": gateway.url,
            "XPVIZ_OIDC_ISSUER": provider.url,
            "XPVIZ_OIDC_CLIENT_ID": "xpviz",
            "XPVIZ_OIDC_CLIENT_SECRET": "secret",
            "XPVIZ_ADMIN_GROUPS": "admins",
        }
        with Server("--demo", "--auth", "oidc", env=env) as server:
            gateway.upstream = server.url
            yield gateway


@pytest.fixture(scope="module")
def session(gateway):
    with requests.Session() as session:
        session.verify = session.trust_env = False
        session.post(session.get(gateway.url).url).raise_for_status()
        yield session


def shape(url):
    """Links of one route with the same parameters are built by the same code."""
    parts = urlsplit(url)
    try:
        route = resolve(parts.path.removeprefix(PREFIX)).route
    except Resolver404:
        route = parts.path
    return route, min((key for key, _ in parse_qsl(parts.query)), default="")


def test_every_link_keeps_the_prefix_and_leads_somewhere(gateway, session):
    waiting, seen = [f"{gateway.url}/"], set()
    while waiting:
        gateway.strips = not gateway.strips
        response = session.get(waiting.pop())
        assert response.status_code == 200, response.url
        assert response.url.startswith(gateway.url)
        if "html" not in response.headers["Content-Type"]:
            continue
        for link in LINK.findall(response.text):
            url = urljoin(response.url, html.unescape(link))
            if urlsplit(url).netloc != urlsplit(gateway.url).netloc:
                continue
            assert url.startswith(f"{gateway.url}/"), f"{link} on {response.url}"
            if shape(url) not in seen and not url.endswith(("/live", "/actions")):
                seen.add(shape(url))
                waiting.append(url)
    assert {"c/<cluster>/tree/<path:id>", "api/v1/docs"} <= {route for route, _ in seen}


def test_the_api_knows_its_prefix(gateway, session):
    paths = session.get(f"{gateway.url}/api/v1/openapi.json").json()["paths"]
    assert {path.partition("/api/v1/")[0] for path in paths} == {PREFIX}
    assert "detail" in session.get(f"{gateway.url}/api/v1/nothing").json()


def test_browsers_are_told_to_be_strict(gateway, session):
    headers = session.get(f"{gateway.url}/c/demo/").headers
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert "object-src 'none'" in headers["Content-Security-Policy"]
    assert headers["Strict-Transport-Security"] == "max-age=31536000"
    assert {
        (c.name, c.path, c.secure, c.has_nonstandard_attr("HttpOnly")) for c in session.cookies
    } == {(f"__Secure-xpviz_{name}", PREFIX, True, True) for name in ("session", "csrf")}


def test_only_a_browser_that_came_by_plain_http_is_sent_to_https(gateway, session):
    page = f"{gateway.url}/auth/signed-out"
    plain = {"X-Forwarded-Proto": "http", "Upgrade-Insecure-Requests": "1"}
    assert session.get(page, headers=plain, allow_redirects=False).headers["Location"] == page
    ended_further_out = plain | {"Sec-Fetch-Mode": "navigate"}
    assert session.get(page, headers=ended_further_out, allow_redirects=False).status_code == 200


@pytest.mark.parametrize("prefix", ["", PREFIX])
def test_probes_are_plain_with_or_without_the_prefix(gateway, prefix):
    def get(path):
        url = f"{gateway.upstream}{prefix}{path}"
        return requests.get(url, headers={"Host": "10.0.0.7"}, allow_redirects=False, timeout=30)

    assert [get(path).text for path in ("/healthz", "/readyz")] == ["ok\n"] * 2
    assert "XPVIZ_METRICS_TOKEN" in get("/metrics").text


def test_a_browser_signs_in_goes_live_and_signs_out_of_every_tab(gateway, browser):  # noqa: F811
    faults = []
    with browser.new_context(ignore_https_errors=True) as context:
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        context.on("weberror", faults.append)
        context.set_default_timeout(120_000)
        tab, other = context.new_page(), context.new_page()

        gateway.strips = False
        tab.goto(f"{gateway.url}/c/demo/problems")
        with tab.expect_websocket() as opened:
            tab.get_by_role("button", name="Allow").click()
        opened.value.wait_for_event("framereceived")
        assert tab.url == f"{gateway.url}/c/demo/problems"
        expect(tab.locator("#account")).to_contain_text("ada@example.org")

        gateway.strips = True
        other.goto(f"{gateway.url}/api/v1/docs")
        expect(other.locator(".opblock").first).to_contain_text(f"{PREFIX}/api/v1/")
        with other.expect_websocket() as opened:
            other.goto(f"{gateway.url}/c/demo/")
        opened.value.wait_for_event("framereceived")

        tab.get_by_role("button", name="Sign out").click()
        tab.get_by_role("link", name="End session").click()
        for each in (tab, other):
            expect(each.get_by_role("heading", name="You are signed out")).to_be_visible(
                timeout=120_000
            )
    assert faults == []
