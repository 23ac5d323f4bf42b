"""The label filter, against a real API server's answers."""

import re
from urllib.parse import quote

import pytest
from django.test import Client

from tests.support.apiserver import Refused
from tests.support.objects import managed, obj
from tests.support.recorder import Recorder

NAMESPACE = "label-selectors"
LABELS = {
    "gold": {"tier": "gold", "example.org/team": "shop", "size": "10"},
    "capital": {"tier": "Gold", "size": "9"},
    "blank": {"tier": "", "size": "large"},
    "keyword": {"in": "notin", "a_b": "c"},
    "bare": {},
}
SELECTORS = [
    *("tier=gold", "tier==Gold", " tier = gold ", "tier!=gold", "tier=", "tier!=", "Tier=gold"),
    *("tier", "!tier", "! tier", "tier,!size", "example.org/team=shop,size", "team=shop", "a_b"),
    *("tier in (gold,Gold)", "tier in(gold, silver),size", "tier notin (gold)", "tier in ()"),
    *("tier in (gold,)", "tier notin (,gold),tier", "in in (notin)", "in=notin", "tier,tier=gold"),
    *("size>9", "size<10", "size > 1,size < 010", "tier=gold,tier=Gold", "tier>0"),
    *("tier in (gold", "tier in gold", "tier in", "tier in (a b)", "tier in ((a))", "tier gold"),
    *("=gold", "!", "!tier=gold", "tier=a=b", "tier===a", "tier=(a)", "tier=a b", "tier)", "(a)"),
    *("size>", "size>big", "size>-1", "size>=1", "tier=%", "tier=é", "-tier", "a/b/c", "A/b", "/b"),
    *("tier in (a) size", f"tier={'a' * 64}", "a" * 64, f"{'a' * 254}/b", "a" * 63),
]


@pytest.fixture
def client(db):
    Recorder().show(
        [
            managed(f"Bucket.example.org/{NAMESPACE}/{name}", metadata={"labels": labels})
            for name, labels in LABELS.items()
        ],
        0,
    )
    return Client(headers={"Host": "localhost"})


def listed(client, selector):
    reply = client.get("/api/v1/clusters/test/trees", {"label": selector})
    return (
        {t["name"] for t in reply.json()["items"]}
        if reply.status_code == 200
        else reply.status_code
    )


def test_selectors_mean_what_they_mean_to_kubernetes(client, apiserver):
    for name, labels in LABELS.items():
        apiserver.create(obj(f"ConfigMap/{NAMESPACE}/{name}", metadata={"labels": labels}))

    def expected(selector):
        path = f"/api/v1/namespaces/{NAMESPACE}/configmaps?labelSelector={quote(selector)}"
        try:
            return {item["metadata"]["name"] for item in apiserver.request("GET", path)["items"]}
        except Refused as error:
            return error.status

    assert {s: listed(client, s) for s in SELECTORS} == {s: expected(s) for s in SELECTORS}


def test_thousands_of_requirements_are_answered(client):
    absent = ",".join(f"!key-{n},tier!=value-{n}" for n in range(2000))
    assert listed(client, f"{absent},size>9,") == {"gold"}
    assert listed(client, f"tier in ({','.join(map(str, range(5000)))},Gold)") == {"capital"}


@pytest.mark.parametrize("path", ["/c/test/trees", f"/c/test/ns/{NAMESPACE}"])
def test_a_page_names_the_mistake_and_keeps_its_form(client, path):
    page = client.get(path, {"label": "size,tier in (<b>"})
    assert page.status_code == 400
    assert "&#x27;tier in (&lt;b&gt;&#x27; is not a label selector" in page.text
    assert re.search(r'value="[^"]*size,tier in \(&lt;b&gt;', page.text)
