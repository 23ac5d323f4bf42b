"""No object stops the store or a page, and no text of one becomes markup."""

import csv
import io
import random
import re
from html.parser import HTMLParser
from urllib.parse import parse_qs, quote, urljoin, urlsplit
from xml.etree import ElementTree
from zipfile import ZipFile

import pygraphviz
import pytest
from django.urls import Resolver404, resolve

from tests.support.mangling import MARKUP, demo_objects, mangled, marked, seeds
from tests.support.objects import event, failing, managed, xr
from xpviz.core.objects.ids import ResourceId

PAGES, API = "/c/test/", "/api/v1/clusters/test"
EXPORTS = ("svg", "dot", "mermaid", "markdown")
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\u202e]")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.links = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        names = [tag, *(name for name, _ in attributes)]
        assert not [name for name in names if "evil" in name], self.get_starttag_text()
        for name, value in attributes:
            if name in ("href", "src", "action") and value:
                assert urlsplit(value).scheme in ("", "http", "https"), value
                self.links += [value] * (("method", "post") not in attributes)


def links_in(response):
    """Fails if the reply is not well formed, or if a cluster's text has become part of its form."""
    if (type := response["Content-Type"].partition(";")[0]) == "application/zip":
        names = ZipFile(io.BytesIO(response.content)).namelist()
        assert all(re.fullmatch(r"[\w-]+/[\w-]+\.\w+", name) for name in names), names
        return []
    body = response.content.decode()
    assert not CONTROL.search(body)
    if type == "text/html":
        return Page(body).links
    if type == "image/svg+xml":
        ElementTree.fromstring(body)
        Page(body)
    elif type == "text/vnd.graphviz":
        assert all(re.fullmatch(r"n\d+", node) for node in pygraphviz.AGraph(string=body))
    elif type == "application/json":
        response.json()
    elif type == "text/markdown":
        prose = re.sub(r"(?ms)^( *`{3,})\w+\n.*?\n\1$", "", body)
        assert not re.search(r"[<\[]evil", re.sub(r"\\.", "", prose))
    elif type == "text/csv":
        cells = [cell for line in csv.reader(io.StringIO(body)) for cell in line]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    else:
        assert "<evil" not in body
    return []


def crawl(client, chance, each):
    """Visit up to `each` pages for each route and parameter. Returns how many show markup."""
    routes = client.get("/api/v1/openapi.json").json()["paths"]
    listings = (path.replace("{cluster}", "test") for path in routes if "get" in routes[path])
    pending = [PAGES, f"{PAGES}search?q=a", *(f"{p}?q=a" for p in listings if "{" not in p)]
    for tree in client.get(f"{API}/trees").json()["items"]:
        id = quote(tree["root"])
        pending += [f"{PAGES}tree/{id}?node={quote(id, '/%')}&deps=1"]
        pending += [f"{API}/{route}/{id}" for route in ("trees", "resources", "delete-preview")]
        pending += [f"{PAGES}export/{format}/tree/{id}" for format in EXPORTS]
    seen, visits, showing = set(pending), {}, 0
    while pending:
        url = pending.pop(chance.randrange(len(pending)))
        parts = urlsplit(url)
        sort = (route_of(parts.path), *sorted(parse_qs(parts.query))[-1:])
        visits[sort] = visits.get(sort, 0) + 1
        if visits[sort] > each:
            continue
        response = client.get(url)
        assert response.status_code in (200, 302, 400, 404, 422), url
        try:
            found = {urljoin(url, link).partition("#")[0] for link in links_in(response)}
        except AssertionError as error:
            raise AssertionError(url) from error
        showing += b"evil-tag" in response.content
        pending += sorted(link for link in found - seen if link.startswith(PAGES))
        seen |= found
    return showing


def route_of(path):
    try:
        match = resolve(path)
    except Resolver404:
        return None
    return match.route, match.kwargs.get("format")


def named(objects):
    """Neither an API server nor the file reader lets through an object with no kind or name."""
    return [m for m in objects if (id := ResourceId.of(m)).name and id.kind]


@pytest.mark.parametrize("seed", seeds(1))
def test_no_object_stops_the_store_or_a_page(client, recorder, seed, caplog):
    for step, objects in enumerate([demo_objects(), mangled(seed + 3), mangled(seed + 1)]):
        recorder.show(named(objects), step)
    crawl(client, random.Random(seed), each=2)
    assert not [record for record in caplog.records if record.exc_info and "xpviz" in record.name]


@pytest.mark.parametrize("seed", seeds(1))
def test_markup_stays_text_on_every_page_and_export(client, recorder, seed):
    for step, objects in enumerate([demo_objects(), marked(seed)]):
        recorder.show(objects, step)
    assert crawl(client, random.Random(seed), each=2) > 40


def test_a_megabyte_message_stops_no_page(client, recorder):
    message = f"create failed: {MARKUP} " + "no such thing: " * 70_000
    for step, conditions in enumerate([None, failing(message)]):
        queue = managed("Queue.sqs.aws.m.upbound.io/a/q", conditions)
        recorder.show([xr("App.example.org/a/shop", queue), queue, event(queue, message)], step)
    assert crawl(client, random.Random(0), each=1)
    assert len(client.get(PAGES).content) < len(message)
