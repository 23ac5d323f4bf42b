import csv
import io
from functools import partial

import pytest

from tests.features.resources.conftest import ARN, PASSWORD, RDS, RDS_V1, app, instance, objects
from tests.store.viewers import viewer_of
from tests.support.objects import event, obj
from tests.support.recorder import Recorder
from tests.web.access import demo
from xpviz.core.redaction import MASK
from xpviz.features.resources import exports, matches, results
from xpviz.store import codec, visibility
from xpviz.store.models import CurrentTree, Event, Resource, ResourceIndex
from xpviz.web.in_process import InProcess

API = "/api/v1/clusters/test/resources"
ANSWERS = {
    "kind:Instance region=us-east-1 engineVersion=13*": "carts legacy orders",
    "kind:instances.rds.aws.m": "carts ledger orders",
    f"kind:{RDS_V1}": "legacy",
    "kind:App,Bucket -namespace:bank": "logs store",
    "namespace:_cluster is:managed": "legacy logs",
    "name:*s ns:sh*": "carts orders",
    "health:failing": "ledger rotate",
    "health:problems kind:Instance": "ledger legacy",
    "is:root": "books legacy logs store",
    "is:root tree:failing": "books",
    "is:paused": "legacy",
    "is:observe-only": "logs",
    "is:orphan-on-delete": "legacy",
    "is:drifted": "carts",
    "kind:Instance -is:drifted !is:root": "ledger orders",
    "label:team=retail": "store",
    "label:team in (retail, finance),example.org/tier": "books store",
    'kind:App -label:"team notin (finance)"': "books",
    "label:example.org/tier=gold": "",
    "metadata.labels[example.org/tier]=gold": "books store",
    "composition:audited": "books ledger",
    "provider:provider-aws-s3": "logs",
    "provider:aws namespace:bank": "ledger",
    "owner:retail": "carts orders store",
    "-owner:* is:managed": "legacy logs",
    "root:books": "books ledger",
    "is:root member:carts": "store",
    "is:root member:Cart*": "store",
    "cluster:other": "",
    # Versions, numbers and quantities.
    "engineVersion=13": "legacy",
    "engineVersion=13.1": "",
    "atProvider.engineVersion>13.4 atProvider.engineVersion<14": "carts",
    "engineVersion<=13.0": "legacy",
    "storageGb>=100": "ledger orders",
    "weighting>0.3": "orders",
    "memory>1Gi": "orders",
    "memory<600M": "carts",
    "memory=2048Mi": "orders",
    "region>1": "",
    "created<2100-01-01 kind:Bucket": "logs",
    "capacity=2": "logs",
    "capacity!=2": "",
    "storageGb=100.0": "orders",
    # A time is in its day and its month.
    "expiresAt=2026-01-31 expiresAt=2026-01": "logs",
    "expiresAt<=2026-01-31 expiresAt>=2026-01-31 expiresAt<=2026-01": "logs",
    "expiresAt>2026-01-31": "",
    "expiresAt!=2026-01-31": "",
    "expiresAt>2026-01-31T08:00:00Z": "logs",
    # Wanted and observed.
    "engineVersion=14.1": "carts",
    "spec.forProvider.engineVersion=13*": "legacy orders",
    "status.atProvider.engineVersion=14*": "",
    "spec.deletionPolicy=orphan": "legacy",
    "spec.region=*": "",
    "conditions.Synced=False": "ledger",
    # != needs the field, and - does not.
    "multiAz!=true": "carts",
    "kind:Instance -multiAz=true": "carts ledger legacy",
    "securityGroupIds=sg-0bb22": "orders",
    "securityGroupIds[*]!=sg-0bb22": "",
    "REGION=eu-WEST-1,ap-*": "ledger",
    'tags["example.org/Cost Center"]=r&d': "orders",
    "tags.note=100%_done": "orders",
    'tags.note="100*"': "",
    "tags.note=1[0]0*": "",
    'tags.formula="=1+1"': "orders",
    # A field that holds other fields is present.
    "tags=*": "carts orders",
    "kind:Instance -forProvider.tags=*": "ledger legacy",
    "spec.tags=*": "",
    "kind:Instance and region=eu* && storageGb>1": "ledger",
    # Words.
    "le*cy": "legacy",
    "shop/orders": "orders",
    ARN: "carts orders",
    f'"{ARN}",': "carts orders",
    "123456789012 -carts": "orders",
    "sg-0aa11": "orders",
    "postgres://orders.c9akciq32.us-east-1.rds.amazonaws.com:5432/db": "orders",
    "https://logs.example.org/a?b=c": "logs",
    "postgres://app@orders.c9akciq32.us-east-1.rds.amazonaws.com?ssl=1": "orders",
    "https://logs.blob.example.net/2026/a.gz": "logs",
    "https://logs.example.org/other": "",
    "s3://bucketlogs/2026/a.gz gs://bucketlogs arn:aws:s3:::bucketlogs/a.gz": "logs",
    "s3://bucketlog": "",
    "storagequotaexceeded": "ledger",
    "bucketlogs": "logs",
    "securityGroupIds": "",
    "100%_": "orders",
    "rds:CreateDBInstance": "",
}


def ask(q="", **more):
    return InProcess("test").get("resources", q=q, **more)


def names(q="", **more):
    return [item["name"] for item in ask(q, **more)["items"]]


@pytest.mark.parametrize("few", [300, 0], ids=["by key", "by scan"])
def test_what_each_query_finds(recorded, monkeypatch, few):
    monkeypatch.setattr(visibility, "FEW", few)
    monkeypatch.setattr(matches, "FEW", few)
    assert {q: " ".join(sorted(names(q))) for q in ANSWERS} == ANSWERS


def test_an_item_has_its_root_its_owner_and_the_fields_of_the_query(recorded):
    reply = ask("engineVersion=14* region=us-*")
    (item,) = reply["items"]
    assert (reply["count"], reply["columns"]) == (1, ["engineVersion", "region"])
    assert (item["root"], item["owner"]) == ("App.example.org/shop/store", "retail")
    assert item["fields"] == {"engineVersion": "13.10", "region": "us-east-1"}
    assert item["wanted"] == {"engineVersion": "14.1"}
    fields = ask("orders", columns="securityGroupIds,external-name,composition,label:team,nothing")
    assert list(fields["items"][0]["fields"].values()) == [
        *("sg-0aa11, sg-0bb22", "Orders-7F3", "app", None, None)
    ]


def test_the_order(recorded):
    assert names()[:3] == ["books", "ledger", "rotate"]
    assert names(ARN) == ["orders", "carts"]
    assert ask(ARN)["items"][0]["found_in"] == {"field": "arn", "value": ARN}
    assert names("kind:Instance", sort="engineVersion") == ["legacy", "orders", "carts", "ledger"]
    assert names("kind:Instance", sort="-storageGb") == ["ledger", "orders", "carts", "legacy"]
    assert names("memory=*", sort="memory") == names("memory=*", sort="weighting")
    assert names("kind:Instance", sort="owner", offset=1, limit=2) == ["carts", "orders"]


def test_counts_by_value(recorded):
    def counts(q, by):
        return [(each["value"], each["count"]) for each in ask(q, count_by=by)["counts"]]

    assert counts("is:managed", "region") == [("us-east-1", 3), ("EU-west-1", 1), (None, 1)]
    assert counts("orders", "securityGroupIds") == [("sg-0aa11", 1), ("sg-0bb22", 1)]
    assert counts("kind:Instance", "owner") == [("retail", 2), ("finance", 1), (None, 1)]
    assert counts("kind:Instance", "kind") == [(RDS, 3), (RDS_V1, 1)]


def test_an_empty_answer_says_what_is_near(recorded):
    for q, note in {
        "engineVerson=13": "has the field engineVerson. Did you mean engineVersion?",
        "note=x": "Did you mean tags.note?",
        "tags=x": "write tags.KEY",
        "conditions.Ready.reason=Available": "True and has no message counts as absent",
        "team=retail": "write label:team",
        "kind=Instance": "Did you mean kind: with a colon?",
        "kind:Instanse": "Did you mean Instance?",
        "forProvider.arn=*": "in atProvider",
        "region<14": "which do not compare with 14",
        "storageGb>big": "which do not compare with big",
    }.items():
        assert note in " ".join(ask(q)["notes"]), q
    assert ask("engineVersion=99")["notes"] == ask("engineVersion>99")["notes"] == []


def test_a_word_is_found_in_the_warning_events_that_the_viewer_may_read(db):
    _, _, orders, carts, ledger, legacy, *_ = shown = objects()
    said = f"api error AccessDenied: request 7f3a-99c1, password={PASSWORD}"
    events = [event(each, said, "CannotObserve") for each in (orders, carts, ledger, legacy)]
    events[1]["involvedObject"]["uid"] = "that-of-an-earlier-object"
    events[3]["type"] = "Normal"
    Recorder().show([*shown, *events], 0)

    # As with conditions, an object that is fine comes up only when every field is searched.
    assert names("AccessDenied") == names("CannotObserve") == ["ledger"]
    for q in ('"AccessDenied"', "accessdenied", "7f3a-99c1"):
        assert sorted(names(q)) == ["ledger", "orders"], q
    assert "ledger" not in names("-AccessDenied")
    found_in = ask("AccessDenied")["items"][0]["found_in"]
    assert found_in["field"] == f"event at {events[2]['lastTimestamp']}"
    assert found_in["value"].endswith("AccessDenied: request 7f3a-99c1, password=<redacted>")
    mask = MASK.search(Event.objects.get(rid__endswith="/ledger").message)[0]
    assert names(f'"{mask[10:18]}"') == names(PASSWORD) == []
    with viewer_of(["App.example.org/bank/"], True):
        assert names("AccessDenied") == []


def test_a_field_with_the_name_of_a_qualifier_is_pointed_out_even_if_it_matches(recorded):
    recorded.change([instance(f"{RDS}/bank/ledger", "15", namespace="shop")], 1)
    assert names("namespace=shop") == ["ledger"]
    assert "Did you mean namespace: with a colon?" in ask("namespace=shop")["notes"][0]


def test_a_redacted_value_cannot_be_probed(recorded):
    mask = MASK.search(Resource.objects.get(name="orders").manifest)[0]
    for guess in (PASSWORD, f'"{mask}"', "*", "*redacted*", f"*{mask[10:18]}*"):
        assert names(f"password={guess}") == names(f"password!={guess}") == []
        assert "orders" in names(f"-password={guess}")
    for q in ("password>a", "password<z", "password>0", PASSWORD, mask[10:18], "redacted"):
        assert names(q) == []
    reply = ask("orders", columns="password", count_by="password", sort="password")
    assert reply["items"][0]["fields"] == {"password": None}
    assert reply["counts"] == [{"value": None, "count": 1}]
    assert "redacted" in reply["notes"][0]


@pytest.mark.parametrize("whole_trees", [False, True])
def test_answers_do_not_depend_on_what_a_viewer_may_not_read(db, whole_trees):
    """The viewer may list one App, and the Instances of a tree whose root is hidden."""

    def answers(cluster):
        with viewer_of(["App.example.org/shop/", f"{RDS}/bank/"], whole_trees):
            return [
                InProcess(cluster).get("resources", q=q, count_by=by, sort=by, columns=by)
                for q in ("", "owner:finance", "-region=eu*", "storageGb>1", "regoin=x", ARN)
                for by in ("region", "owner")
            ]

    Recorder().show(objects(), 0)
    other = objects()
    other[1]["metadata"]["labels"]["team"] = "another"
    for manifest in other[2:5]:
        manifest["spec"]["forProvider"] = manifest["status"]["atProvider"] = {"zone": "b"}
    Recorder("other").show(other, 0)
    assert answers("test") == answers("other")
    assert [item["name"] for item in answers("test")[0]["items"]] == ["store"]


def test_the_index_follows_changes_and_is_mended_at_a_restart(recorded):
    recorded.show([*objects()[:5], instance(f"{RDS_V1}/legacy", "16")], 1)
    assert (names("engineVersion=16"), names("kind:Bucket")) == (["legacy"], [])
    ResourceIndex.objects.filter(rid__endswith="/orders").delete()
    ResourceIndex.objects.filter(rid__endswith="/carts").update(health="failing")
    Resource.objects.filter(name="legacy").delete()
    Recorder().show(objects()[:5], 2)
    assert ask("kind:Instance")["count"] == 3
    assert names("kind:Instance health:healthy") == ["carts", "orders"]


def test_a_resource_that_outlives_its_xr_is_a_root(recorded):
    left = obj("ConfigMap/shop/left")
    recorded.show([app("App.example.org/shop/gone", "retail", left), left], 1)
    recorded.show([left], 2)
    assert names("is:root") == [row.name for row in CurrentTree.objects.all()] == ["left"]


def test_only_the_watched_namespaces_are_listed(db):
    Recorder(namespaces=("bank",)).show(objects(), 0)
    roots = {row.name for row in CurrentTree.objects.all()}
    assert set(names()) == {*roots, "books", "ledger", "rotate"} - {"store"}


def test_an_unreadable_kind_is_said_and_is_not_healthy(recorded):
    Recorder().show(objects(), 1, forbidden=["Bucket", "Operation"])
    reply = ask("kind:Bucket,Operation")
    assert {item["health"] for item in reply["items"]} == {"unknown"}
    assert "2 kinds cannot be read" in reply["caveats"][0]


def test_csv_has_every_row_and_no_formula(recorded, client, monkeypatch):
    for module in (exports, results):
        monkeypatch.setattr(module, "chunks", partial(module.chunks, size=1))

    def rows(path, **query):
        return list(csv.DictReader(io.StringIO(client.get(path, query | {"format": "csv"}).text)))

    carts, orders = rows(API, q="namespace:shop is:managed", columns="tags.formula,engineVersion")
    assert (orders["tags.formula"], orders["owner"]) == ("'=1+1", "retail")
    assert (carts["engineVersion"], carts["engineVersion (wanted)"]) == ("13.10", "14.1")
    assert rows(API, q="id=*")[0]["id (field)"] == "bucketlogs"
    assert rows(API, q="kind:App", count_by="health") == [{"health": "healthy", "count": "2"}]
    assert rows(API, q="kind:App", count_by="count") == [{"count (field)": "", "count": "2"}]
    Recorder("other").show(objects(), 0)
    assert [row["cluster"] for row in rows("/api/v1/resources", q="logs")] == ["other", "test"]


def test_the_fleet_is_sorted_and_counted_as_one(recorded, client):
    Recorder("other").show([instance(f"{RDS}/shop/old", "13.5")], 0)
    query = {"q": "engineVersion=13*", "sort": "-engineVersion", "count_by": "cluster"}
    reply = client.get("/api/v1/resources", query).json()
    assert [item["name"] for item in reply["items"]] == ["carts", "old", "orders", "legacy"]
    assert reply["counts"] == [{"value": "test", "count": 3}, {"value": "other", "count": 1}]


def test_a_mistake_has_a_place(recorded, client):
    reply = client.get(API, {"q": "kind:App is:drift"})
    assert (reply.status_code, reply.json()["start"], reply.json()["end"]) == (400, 9, 17)
    assert reply.json()["detail"].endswith("\n  kind:App is:drift\n           ^^^^^^^^")
    assert client.get(API, {"columns": "a=b"}).status_code == 400
    assert client.get(API, {"q": "a=\0"}).status_code == 400


def test_it_agrees_with_the_trees_of_the_demo(db):
    demo.record()
    listed = {item["id"]: item for item in ask(limit=10_000)["items"]}
    trees = [codec.decode_tree(row.data) for row in CurrentTree.objects.all()]
    assert {item["id"] for item in ask("is:root")["items"]} == {str(t.root.id) for t in trees}
    for tree in trees:
        for node in (node for node in tree.nodes if node.uid):
            item = listed[str(node.id)]
            assert (item["health"], item["marks"]) == (node.health, list(node.marks))
            assert (item["root"], item["tree_health"]) == (str(tree.root.id), tree.health)
