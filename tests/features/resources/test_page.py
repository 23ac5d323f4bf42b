import html
import re

from tests.features.resources.conftest import ARN

PAGE = "/c/test/resources"


def shown(response):
    return [
        id.rpartition("/")[2] for id in re.findall(r'<tr [^>]*data-id="([^"]*)"', response.text)
    ]


def link(response, label):
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*>(<[^>]*>)?{label}<', response.text)[1])


def test_the_addresses_of_all_trees_and_of_search_show_it(recorded, client):
    assert shown(client.get("/c/test/trees?health=failing")) == ["books"]
    assert shown(client.get("/c/test/trees?kind=App.example.org&q=carts")) == ["store"]
    assert shown(client.get("/c/test/trees", {"label": "team in (finance)"})) == ["books"]
    assert "Tree failing" in client.get("/c/test/trees").text
    for path in ("/c/test/search", "/search"):
        found = client.get(path, {"q": ARN})
        assert shown(found) == ["orders", "carts"]
        assert f'value="{ARN}"' in found.text
        assert shown(client.get(path, {"q": '"StorageQuotaExceeded: full'})) == ["ledger"]
    assert "pill failing" in client.get("/c/test/search?q=rotate&suggest=1").text


def test_its_links_narrow_sort_and_export(recorded, client):
    counted = client.get(PAGE, {"q": "kind:Instance", "count_by": "region"})
    assert shown(client.get(link(counted, "EU-west-1"))) == ["ledger"]
    ascending = client.get(link(counted, "Name"))
    assert shown(ascending) == ["carts", "ledger", "legacy", "orders"]
    assert shown(client.get(link(ascending, "Name")))[0] == "orders"
    assert len(client.get(link(ascending, "CSV")).text.splitlines()) == 5


def test_a_mistake_is_marked_and_the_query_stays(recorded, client):
    page = client.get(PAGE, {"q": "kind:App is:<b>"})
    assert page.status_code == 400
    assert "kind:App <mark>is:&lt;b&gt;</mark>" in page.text
    assert 'value="kind:App is:&lt;b&gt;"' in page.text
    assert client.get(PAGE, {"sort": "a=b"}).status_code == 400


def test_suggestions_follow_the_other_terms(recorded, client):
    def suggested(before, path=PAGE):
        found = client.get(path, {"suggest": "query", "q": before}).text
        return [html.unescape(each) for each in re.findall(r'data-before="([^"]*)"', found)]

    assert suggested("is:dr") == ["is:drifted "]
    assert suggested("kind:in") == suggested("kind:in", "/resources") == ["kind:Instance "]
    assert suggested("-engi") == ["-engineVersion="]
    assert suggested("kind:Bucket engi") == []
    assert suggested("cost") == ['tags["example.org/Cost Center"]=']
    assert suggested("owner:finance region=") == ["owner:finance region=EU-west-1 "]
    assert suggested("region=x,us") == ["region=x,us-east-1 "]
    assert suggested("label:tie") == ["label:example.org/tier="]
    assert suggested("label:team=r") == ["label:team=retail "]
    assert suggested("password=") == []
    menu = client.get(PAGE, {"suggest": "columns", "q": "region=*", "typed": "stor"})
    assert link(menu, "storageGb").endswith("columns=region,storageGb")
