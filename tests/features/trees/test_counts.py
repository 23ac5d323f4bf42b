"""Trees that reach into other namespaces, and XRs that several trees list."""

import itertools
import re

import pytest

from tests.features.compositions import builders
from tests.features.metrics.test_metrics import scrape
from tests.features.operations.conftest import api, page  # noqa: F401
from tests.support.objects import claim, failing, managed, obj, ref, xr
from xpviz.store import topics

QUEUE = "Queue.sqs.example.org"
TENANT = "Tenant.example.org/retail"


def estate(conditions):
    """Namespace `lodge` has nothing of its own."""
    queues = [managed(f"{QUEUE}/team-a/jobs", conditions), managed(f"{QUEUE}/lodge/mail")]
    settings = obj("ConfigMap/team-a/settings")
    return [managed(f"{QUEUE}/team-a/own"), *queues, settings, xr(TENANT, *queues, settings)]


def words_of(html, element, id):
    inner = re.search(rf'<{element} [^>]*id="{id}".*?</{element}>', html, re.S)[0]
    return " ".join(re.sub(r"<[^>]*>|[✕✓]", " ", inner).split())


def test_a_namespace_counts_a_tree_that_is_rooted_elsewhere(recorder, page, api):  # noqa: F811
    recorder.show(estate(failing()), 0)
    own = page("ns/team-a")
    assert "1 failing 1 healthy" in words_of(own, "div", "heading")
    assert own.index(f'data-id="{TENANT}"') < own.index(f'data-id="{QUEUE}/team-a/own"')
    assert words_of(own, "a", "nav-team-a") == "team-a 1 failing"
    assert words_of(own, "a", "nav-lodge") == "lodge 1 failing"
    assert "No trees" not in page("ns/lodge")
    overview = page("")
    assert words_of(overview, "tr", "namespace-team-a").startswith("team-a 1 failing")
    assert words_of(overview, "tr", "namespace-lodge").startswith("lodge 1 failing")
    assert words_of(overview, "a", "total-failing") == "1 Failing"
    assert TENANT in page("ns/team-a?health=failing")

    listed = api("trees?namespace=team-a")
    assert (listed["count"], listed["rooted_elsewhere"]) == (1, {"failing": 1})
    assert [t["root"] for t in api("trees?namespace=lodge&elsewhere=1")["items"]] == [TENANT]
    assert scrape("trees_rooted_elsewhere", "namespace", "health") == {
        ("team-a", "failing"): 1,
        ("lodge", "failing"): 1,
    }
    assert sum(scrape("trees", "namespace", "kind", "health").values()) == 2


def test_a_namespace_follows_a_tree_that_is_rooted_elsewhere(recorder, page, api):  # noqa: F811
    recorder.show(estate(failing("create failed: no room")), 0)
    assert topics.namespace("team-a") in recorder.show(estate(failing("create failed: denied")), 5)
    assert topics.COUNTS in recorder.show(estate(None), 10)
    assert words_of(page(""), "a", "nav-team-a") == "team-a 2 trees"
    changed = {entry["resource"] for entry in api("timeline?namespace=team-a")["items"]}
    assert f"{QUEUE}/team-a/jobs" in changed
    assert not any("/team-a/" in e["resource"] for e in api("timeline?namespace=lodge")["items"])
    recorder.show(estate(None)[:1], 15)
    assert "nav-lodge" not in page("")


def test_a_claim_counts_once_in_its_own_namespace_and_once_in_another(recorder, page):  # noqa: F811
    maps = [obj(f"ConfigMap/{where}/settings") for where in ("team-a", "lodge")]
    composite = xr("XApp.example.org/shop-x", *maps, legacy=True, conditions=failing())
    recorder.show([*maps, composite, claim("App.example.org/team-a/shop", composite)], 0)
    overview = page("")
    assert words_of(overview, "a", "nav-team-a") == "team-a 1 failing"
    assert words_of(overview, "a", "nav-lodge") == "lodge 1 failing"


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("lister", ["a-lister", "z-lister"])
def test_an_xr_that_another_lists_is_judged_by_its_children(recorder, api, order, lister):  # noqa: F811
    queue = managed(f"{QUEUE}/team/jobs", failing())
    chosen = builders.xr("db", "db-a")["spec"]["crossplane"]
    shared = xr("Database.example.org/team/db", queue)
    shared["spec"]["crossplane"] = chosen | shared["spec"]["crossplane"]
    steps = [
        [shared, queue],
        [xr("App.example.org/team/owner", shared)],
        [xr(f"App.example.org/team/{lister}", refs=[ref(shared)])],
    ]
    objects = [builders.xrd(), builders.revision("db-a", 1)]
    for at, step in enumerate(order):
        objects += steps[step]
        recorder.show(objects, at)

    def counts():
        [revision] = api("compositions/db/revisions")["items"]
        return revision["xr_count"], revision["failing_count"]

    assert counts() == (1, 1)
    assert api("trees/Database.example.org/team/db")["health"] == "failing"
    recorder.show([each for each in objects if each not in steps[2]], 5)
    assert counts() == (1, 1)
