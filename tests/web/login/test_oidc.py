from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone
from joserfc.jwk import RSAKey

from tests.support import mcp
from tests.support.apiserver import free_port
from tests.web.login.conftest import socket_scope
from tests.web.login.identity_provider import ADA, CLIENT_ID, SECRET, IdentityProvider
from xpviz.web.login.authentication import socket_viewer
from xpviz.web.login.provider import _client
from xpviz.web.login.viewer import Viewer

API = "/api/v1/clusters/test"


@pytest.fixture(autouse=True)
def provider(settings):
    _client.cache_clear()
    with IdentityProvider() as provider:
        settings.AUTH, settings.OIDC_ISSUER = "oidc", provider.url
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT_ID, SECRET
        yield provider


@pytest.fixture
def sign_in(client, provider):
    def sign_in(claims=ADA, next="/", **form):
        provider.claims = claims
        return client.get(approve(client.get("/auth/login", {"next": next}).url, **form))

    return sign_in


def approve(url, **form):
    """Takes the provider's login page, and returns where it sends the browser back to."""
    return requests.post(url, form, allow_redirects=False, timeout=30).headers["Location"]


def refusal_of(url):
    """Where the provider sends the browser back to if it shows no login page."""
    return requests.get(url, allow_redirects=False, timeout=30).headers.get("Location")


def cookie_scope(client):
    return socket_scope(("cookie", f"xpviz_session={client.cookies['xpviz_session'].value}"))


def query(url):
    return dict(parse_qsl(urlsplit(url).query))


def test_a_page_leads_through_the_provider_and_back(client):
    page = "/c/test/problems?q=a%26b"
    at_provider = client.get(client.get(page).url).url
    assert not Session.objects.exists()
    assert client.get(approve(at_provider)).url == page
    assert "ada@example.org" in client.get(page).text
    assert socket_viewer(cookie_scope(client)) == Viewer("ada@example.org", ("admins",))


def test_mcp_takes_a_session_but_not_from_another_site(client, sign_in):
    call = mcp.tool_call("problems", {})
    assert mcp.post(client, "/mcp", call).status_code == 401
    sign_in()
    text, failed = mcp.answer_in(mcp.post(client, "/mcp", call))
    assert "Found no problems" in text
    assert not failed
    assert mcp.post(client, "/mcp", call, Origin="https://other.example.org").status_code == 403


def test_scripts_get_401_and_people_a_redirect(client):
    assert client.get(API).status_code == 401
    assert client.get("/c/test/", headers={"Sec-Fetch-Mode": "cors"}).status_code == 401
    assert client.get("/api/v1/docs", headers={"Accept": "text/html"}).status_code == 302


@pytest.mark.parametrize(("method", "secret"), [("client_secret_post", SECRET), ("none", "")])
def test_the_client_uses_the_providers_auth_method(sign_in, provider, settings, method, secret):
    provider.metadata["token_endpoint_auth_methods_supported"] = [method]
    provider.secret = settings.OIDC_CLIENT_SECRET = secret
    assert sign_in().status_code == 302


def test_groups_are_asked_for_where_offered(client, provider, settings):
    provider.metadata["scopes_supported"] = ["openid", "groups", "phone"]
    assert query(client.get("/auth/login").url)["scope"] == "openid email profile groups"
    settings.OIDC_SCOPES = ["roles"]
    assert query(client.get("/auth/login").url)["scope"] == "openid roles"


@pytest.mark.parametrize(
    ("token_path", "allowed", "added"),
    [
        ("/token", "groups offline_access", " groups offline_access"),
        ("/token", "groups", " groups"),
        ("/token", "offline_access", " offline_access"),
        ("/realms/a/protocol/openid-connect/token", "groups offline_access", " groups"),
        ("/realms/a/protocol/openid-connect/token", "offline_access", ""),
    ],
)
def test_a_listed_scope_that_the_client_may_not_have_is_left_out(
    client, provider, token_path, allowed, added
):
    provider.metadata["scopes_supported"] = ["openid", "groups", "offline_access"]
    provider.metadata["token_endpoint"] = provider.url + token_path
    provider.client_scopes = {"openid", "email", "profile", *allowed.split()}
    url = client.get("/auth/login", {"next": "/c/test/problems"}).url
    while back := refusal_of(url):
        url = client.get(back).url
    assert query(url)["scope"] == f"openid email profile{added}"
    assert client.get(approve(url)).url == "/c/test/problems"


def test_a_refused_scope_that_was_configured_is_an_error(client, provider, settings):
    provider.client_scopes, settings.OIDC_SCOPES = {"openid"}, ["groups"]
    response = client.get(refusal_of(client.get("/auth/login").url))
    assert (response.status_code, "invalid_scope" in response.text) == (403, True)


@pytest.mark.parametrize(
    ("is_entra", "in_graph", "groups"),
    [(True, ["admins"], ("admins",)), (True, None, ()), (False, ["admins"], ())],
)
def test_groups_that_a_token_leaves_out_are_fetched_or_said_to_be_unknown(
    client, sign_in, provider, is_entra, in_graph, groups
):
    if is_entra:
        provider.metadata["msgraph_host"] = "graph.test"
        provider.metadata["userinfo_endpoint"] = f"{provider.url}/oidc/userinfo"
    provider.graph_groups = in_graph
    sign_in({"email": "ada@example.org", "_claim_names": {"groups": "src1"}})
    assert socket_viewer(cookie_scope(client)).groups == groups
    assert ("Your groups are unknown" in client.get("/c/test/").text) == (not groups)


def test_tabs_sign_in_side_by_side(client):
    pages = ["/c/test/problems", "/c/test/timeline"]
    started = [client.get("/auth/login", {"next": page}).url for page in pages]
    assert [client.get(approve(url)).url for url in started] == pages
    assert Session.objects.count() == 1


def test_a_callback_works_once_and_only_in_the_browser_that_began_it(client):
    back = approve(client.get("/auth/login").url)
    assert Client(headers={"Host": "localhost"}).get(back).status_code == 403
    state = query(back)["state"]
    assert client.get(back.replace(state, f"{state}x")).status_code == 403
    assert client.get("/auth/callback").status_code == 403
    assert [client.get(back).status_code for _ in range(2)] == [302, 403]


def test_a_wrong_secret_key_or_issuer_is_named(client, sign_in, provider):
    provider.secret = "rotated"
    assert "invalid_client" in sign_in().text
    provider.secret, provider.signing_key = SECRET, RSAKey.generate_key()
    assert "signature" in sign_in().text
    provider.metadata["issuer"] += "/other"
    _client.cache_clear()
    assert "does not match" in client.get("/auth/login").text
    assert not Session.objects.exists()


@pytest.mark.parametrize(
    "asked",
    ["//elsewhere.test", "https://elsewhere.test", "/\\elsewhere.test", "/\t/elsewhere.test"],
)
def test_signing_in_never_leads_to_another_site(sign_in, asked):
    assert sign_in(next=asked).url == "/"


@pytest.mark.parametrize(
    ("claims", "form", "words"),
    [
        (ADA, {"error": "access_denied"}, "The provider says: access_denied"),
        (ADA, {"code": "guessed"}, "invalid_grant"),
        (ADA | {"nonce": "of another attempt"}, {}, "nonce"),
        (ADA | {"aud": "another-client"}, {}, "aud"),
        (ADA | {"iss": "https://id.example.org"}, {}, "invalid_claim"),
        (ADA | {"exp": 1}, {}, "expired"),
        (ADA | {"email_verified": False}, {}, "has not verified"),
        (ADA | {"email_verified": "false"}, {}, "has not verified"),
        (ADA | {"email": "system:admin"}, {}, "reserved"),
        (ADA | {"groups": {"admins": 1}}, {}, "not a name or a list"),
        ({"groups": []}, {}, "XPVIZ_OIDC_USERNAME_CLAIM"),
    ],
)
def test_a_refusal_says_why_and_leaves_no_session(sign_in, claims, form, words):
    response = sign_in(claims, **form)
    assert (response.status_code, words in response.text) == (403, True)
    assert not Session.objects.exists()


@pytest.mark.parametrize(
    ("roles", "groups"),
    [({"roles": "a b"}, ("a b",)), ({"roles": ["b", "system:masters", "a"]}, ("a", "b")), ({}, ())],
)
def test_the_claims_are_settings(client, sign_in, settings, roles, groups):
    settings.OIDC_USERNAME_CLAIM, settings.OIDC_GROUPS_CLAIM = "sub", "roles"
    sign_in(ADA | {"email_verified": False} | roles)
    assert socket_viewer(cookie_scope(client)) == Viewer("someone", groups)


def test_userinfo_supplies_only_what_the_id_token_lacks(client, sign_in, provider):
    provider.userinfo = ADA
    sign_in({"email": "signed@example.org"})
    assert socket_viewer(cookie_scope(client)) == Viewer("signed@example.org", ("admins",))
    provider.userinfo = ADA | {"sub": "somebody else"}
    assert sign_in({}).status_code == 403


def test_a_session_ends_on_time_however_busy_and_is_then_cleared(
    client, sign_in, settings, monkeypatch
):
    settings.SESSION_COOKIE_AGE = 600
    sign_in()
    scope, began = cookie_scope(client), timezone.now()
    for seconds, status in [(500, 200), (601, 401)]:
        monkeypatch.setattr(timezone, "now", lambda s=seconds: began + timedelta(seconds=s))
        assert client.get(API).status_code == status
        assert bool(socket_viewer(scope)) == (status == 200)
    client.cookies.clear()
    sign_in()
    assert Session.objects.count() == 1


def test_a_session_ends_when_the_issuer_changes(client, sign_in, settings):
    sign_in()
    settings.OIDC_ISSUER += "/other"
    assert client.get(API).status_code == 401


def test_signing_out_takes_a_post_from_xpviz_and_ends_the_session(client, sign_in, provider):
    sign_in()
    client.handler.enforce_csrf_checks = True
    scope = cookie_scope(client)
    form = {"csrfmiddlewaretoken": client.get("/auth/logout").cookies["xpviz_csrf"].value}
    elsewhere = {"Origin": "http://localhost:1"}
    assert client.post("/auth/logout").status_code == 403
    assert client.post("/auth/logout", form, headers=elsewhere).status_code == 403
    assert socket_viewer(scope)

    onward = client.post("/auth/logout", form)["Refresh"].removeprefix("0; url=")
    assert onward.startswith(f"{provider.url}/end_session?id_token_hint=")
    assert socket_viewer(scope) is None
    assert client.get("/c/test/").url == "/auth/signed-out?next=/c/test/"


def test_signing_out_needs_nothing_of_the_provider(client, sign_in, provider):
    del provider.metadata["end_session_endpoint"]
    sign_in()
    assert client.post("/auth/logout").url == "/auth/signed-out"
    assert not Session.objects.exists()


def test_a_provider_that_is_down_stops_signing_in_but_not_out(client, sign_in, settings):
    sign_in()
    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    response = client.get("/auth/login")
    assert (response.status_code, "does not answer" in response.text) == (503, True)
    assert client.post("/auth/logout").url == "/auth/signed-out"
    assert not Session.objects.exists()


def test_the_signed_out_and_error_pages_say_what_to_do(client):
    assert "Sign in again to see" in client.get("/auth/signed-out").text
    assert "Try again" in client.get("/auth/callback").text
