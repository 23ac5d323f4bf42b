from io import BytesIO
from zipfile import ZipFile

import pytest
from django.test import Client
from django.urls import get_resolver, resolve

from tests.support import mcp
from tests.support.apiserver import rule
from tests.web.access import demo
from tests.web.access.routes import BEFORE_LOGIN, BODIES, NAMELESS, ROUTES, TOOLS
from xpviz.features.mcp import tools

TEAM_GROUPS = ("platform.example.org", "apps")
CATALOGUE_GROUPS = ("apiextensions.crossplane.io", "pkg.crossplane.io", "ops.crossplane.io")


def routes_of(patterns, prefix=""):
    for each in patterns:
        if hasattr(each, "url_patterns"):
            yield from routes_of(each.url_patterns, f"{prefix}{each.pattern}")
        else:
            yield f"{prefix}{each.pattern}"


def text_of(response):
    if response.wsgi_request.path.endswith("/mcp"):
        return mcp.answer_in(response)[0]
    if response["Content-Type"] != "application/zip":
        return response.content.decode()
    with ZipFile(BytesIO(response.content)) as archive:
        return "\n".join(f"{name}\n{archive.read(name).decode()}" for name in archive.namelist())


def ask(client, url):
    if "/actions" in url:
        is_api, headers = url.startswith("/api/"), {"Origin": "http://localhost", "X-In-Place": "1"}
        body = '{"type": "note", "text": "seen"}' if is_api else "type=note&text=seen"
        type = "application/json" if is_api else "application/x-www-form-urlencoded"
        return client.post(url, body, type, headers=headers)
    if "/mcp?" in url:
        return mcp.post(client, url, BODIES[url])
    return client.post(url, BODIES[url], "application/yaml") if url in BODIES else client.get(url)


def walk(client):
    for route, urls in ROUTES.items():
        for url in urls:
            response = ask(client, url)
            assert response.status_code in (200, 400, 404, *[403] * ("/undo" in url)), url
            told = demo.words(text_of(response)) - demo.words(f"{url} {BODIES.get(url)}")
            yield route, url, response.status_code, told


def leaks(client, may_list):
    in_status, in_manifests = (demo.secrets(may_list, manifests) for manifests in (False, True))
    shows_manifests = ("tab=yaml", "tab=fields", "/resources/", "/compare/", "/render-inputs/")
    shows_manifests += ("/commands/snapshot", "/commands/render-inputs")
    shows_manifests += ("case=resource", "case=query")
    return {
        url: sorted(found)
        for _, url, _, told in walk(client)
        if (found := told & (in_manifests if any(m in url for m in shows_manifests) else in_status))
    }


def test_every_route_is_walked():
    assert set(routes_of(get_resolver().url_patterns)) - BEFORE_LOGIN == ROUTES.keys()
    for route, urls in ROUTES.items():
        assert {resolve(url.partition("?")[0]).route for url in urls} == {route}


def test_every_mcp_tool_is_walked():
    assert TOOLS.keys() == tools.TOOLS.keys()


def test_an_admin_is_shown_what_others_must_not_be_on_every_route(recorded_demo, viewer):
    secrets, answered, telling = demo.secrets(lambda id: False, False), set(), set()
    telling_tools = set()
    for route, url, status, told in walk(viewer(groups="platform")):
        telling_tools |= {name for name in TOOLS if f"case={name}-" in url and told & secrets}
        answered |= {route} if status == 200 else set()
        telling |= {route} if told & secrets else set()
    assert answered == ROUTES.keys()
    assert ROUTES.keys() - telling == NAMELESS
    assert telling_tools == TOOLS.keys()


def test_nobody_is_shown_anything_before_signing_in(recorded_demo):
    client = Client(headers={"Host": "localhost"})
    assert {ask(client, url).status_code for urls in ROUTES.values() for url in urls} == {401}


def test_an_outsider_is_told_of_no_object(recorded_demo, viewer):
    assert leaks(viewer(), lambda id: False) == {}


@pytest.mark.parametrize("catalogue", [(), CATALOGUE_GROUPS], ids=["alone", "with the catalogue"])
def test_a_tenant_is_told_only_of_what_they_may_list(recorded_demo, viewer, apiserver, catalogue):
    tenant = viewer(rule(" ".join(TEAM_GROUPS)), namespace="team-a")
    if catalogue:
        apiserver.grant(tenant.name, rule(" ".join(catalogue)))

    def may_list(id):
        return id.group in catalogue or (id.group in TEAM_GROUPS and id.namespace == "team-a")

    assert leaks(tenant, may_list) == {}
    assert "checkout-db" in tenant.get(ROUTES["c/<cluster>/ns/<slug>"][0]).content.decode()


def test_whole_trees_show_no_manifest_and_no_other_tree(recorded_demo, viewer, settings):
    settings.SHOW_WHOLE_TREES = True
    tenant = viewer(rule("platform.example.org"), namespace="team-a")

    def may_list(id):
        return id.group == "platform.example.org" and id.namespace == "team-a"

    specs = {word for word in demo.secrets(may_list, True) if word.startswith("spec-word")}
    others = demo.secrets(lambda id: id.namespace not in ("payments", "team-b"), True)
    told = {url: words for _, url, _, words in walk(tenant)}
    assert {url: found for url in told if (found := told[url] & (specs | others))} == {}
    assert "checkout-db-0aed626e24f4" in told[ROUTES["c/<cluster>/ns/<slug>"][0]]
