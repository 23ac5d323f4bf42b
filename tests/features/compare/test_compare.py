import pytest

from tests.features.history.scenes import when, words
from tests.store.viewers import FixedPermissions
from tests.support.mangling import mangled
from tests.support.objects import claim, failing, id_of, managed, obj, own, xr
from tests.support.recorder import Recorder
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.compare import queries
from xpviz.features.compare.logic.comparison import StoredManifest, TreeState, Unknown, compare
from xpviz.features.compare.logic.values import Difference
from xpviz.store.models import PastManifest
from xpviz.store.permissions import limited_to

API, PAGE = "/api/v1/clusters/test", "/c/test/compare"
SHOP, TWIN = (f"App.example.org/{namespace}/shop" for namespace in ("eu", "us"))
# For each namespace: the names' suffix, an account, and the end of a VPC's id.
GENERATED = {"eu": ("x7k2p", "1" * 12, "a"), "us": ("b9zq4", "2" * 12, "b")}


def app(namespace, revision="app-1", conditions=None, parts=("main", "replica"), **settings):
    suffix, account, digit = GENERATED[namespace]
    # The generated names are in another order in each tree.
    ordered = parts if namespace == "eu" else parts[::-1]
    children = {}
    for number, part in enumerate(ordered):
        generated = {
            "vpcIdSelector": {"matchControllerRef": True},
            "vpcIdRef": {"name": f"network-{digit}"},
            "vpcId": f"net{digit}",
            "subnetIds": [f"subnet-0{digit * 16}"],
            "kmsKeyId": f"arn:aws:kms:eu-west-1:{account}:key/{digit}",
            "username": f"{namespace}_shop",
            "tags": {"crossplane-name": f"shop-{number}{suffix}", "made": when(ord(digit))},
        }
        children[part] = managed(
            f"Instance.rds.aws.m.upbound.io/{namespace}/shop-{number}{suffix}",
            conditions if part == "main" else None,
            for_provider=generated | {"part": part} | (settings if part == "main" else {}),
            metadata={"annotations": {names.EXTERNAL_NAME: f"db-{suffix.upper()}{number}"}},
            spec={"writeConnectionSecretToRef": {"name": f"uid-App.example.org/{namespace}/shop"}},
        )
    root = xr(f"App.example.org/{namespace}/shop", *children.values())
    root["spec"]["crossplane"] |= {
        "compositionRef": {"name": "app"},
        "compositionRevisionRef": {"name": revision},
    }
    return [root, *(own(root, child, part) for part, child in children.items())]


def compared(client, query, id=SHOP):
    return client.get(f"{API}/compare/{id}?{query}").json()


def differences(reply):
    return [
        ("/".join(n["path"]), n["state"], [(f["path"], f["left"], f["right"]) for f in n["fields"]])
        for n in reply["items"]
        if n["state"] != "same"
    ]


def test_twins_are_the_same_apart_from_generated_ids(recorder, client):
    recorder.show([*app("eu"), *app("us")], 0)
    reply = compared(client, f"with={TWIN}")
    assert (differences(reply), reply["differs"], reply["complete"]) == ([], False, True)
    assert "vpcId" not in words(client.get(f"{PAGE}/{SHOP}?with={TWIN}"))
    assert "spec.forProvider.vpcId " in words(client.get(f"{PAGE}/{SHOP}?with={TWIN}&generated=1"))


@pytest.mark.parametrize(
    ("key", "left", "right"),
    [
        ("region", "eu-west-1", "us-west-1"),
        ("image", "ami-0aaaaaaaaaaaaaaaa", "ami-0bbbbbbbbbbbbbbbb"),
        ("image", "shop:main-0123456789ab", "shop:main-ba9876543210"),
        ("policyArn", "arn:aws:iam::aws:policy/ReadOnly", "arn:aws:iam::aws:policy/Admin"),
        ("peer", "shop-0x7k2p", "shop-0b9zq4"),
        ("multiAz", False, None),
    ],
)
def test_a_choice_that_looks_generated_is_a_difference(recorder, client, key, left, right):
    recorder.show([*app("eu", **{key: left}), *app("us", **{key: right})], 0)
    assert differences(compared(client, f"with={TWIN}")) == [
        ("main", "differs", [(f"spec.forProvider.{key}", left, right)])
    ]


def test_versions_come_first_then_lone_nodes_health_and_fields(recorder, client):
    other = app("us", "app-2", failing(), parts=("main", "cache"), size="<b>large</b>")
    recorder.show([*app("eu", size="small"), *other], 0)
    reply = compared(client, f"with={TWIN}")
    assert [(v["left"], v["right"], v["same"]) for v in reply["versions"]] == [
        ("app-1", "app-2", False)
    ]
    assert differences(reply) == [
        ("cache", "only-right", []),
        ("replica", "only-left", []),
        ("main", "differs", [("spec.forProvider.size", "small", "<b>large</b>")]),
    ]
    page = client.get(f"{PAGE}/{SHOP}?with={TWIN}")
    assert "They differ in 1 version, 1 field and the health of 1 node. 2 nodes are" in words(page)
    assert "<b>large" not in page.text


def test_a_tree_is_compared_with_its_past(recorder, client):
    key = f"arn:aws:kms:eu-west-1:{'1' * 12}:key/"
    later = app("eu", kmsKeyId=f"{key}new", size="small")
    later[1]["status"]["atProvider"] = {"size": "large"}
    recorder.show(app("eu", size="small"), 0)
    recorder.show(later, 100)
    assert differences(compared(client, f"at={when(50)}")) == [
        (
            *("main", "differs"),
            [
                ("spec.forProvider.kmsKeyId", f"{key}a", f"{key}new"),
                ("spec.forProvider.size", None, "large"),
            ],
        )
    ]
    PastManifest.objects.all().delete()
    reply = compared(client, f"at={when(50)}")
    assert (differences(reply), reply["complete"]) == ([("main", "unknown", [])], False)
    assert "No manifest is stored for that time" in words(
        client.get(f"{PAGE}/{SHOP}?at={when(50)}")
    )


def test_a_claim_is_compared_with_an_xr_that_has_none(recorder, client):
    _, *children = app("us")
    legacy = xr("XApp.example.org/shop-x", *children, legacy=True)
    for child, part in zip(children, ("replica", "main"), strict=True):
        own(legacy, child, part)
    recorder.show([*app("eu"), claim("Shop.example.org/us/shop", legacy), legacy, *children], 0)
    states = {
        path: state
        for path, state, _ in differences(compared(client, "with=Shop.example.org/us/shop"))
    }
    assert (states["claim"], states[""]) == ("only-right", "differs")
    assert "only-left" not in states.values()


def test_twins_are_suggested_from_every_cluster(recorder, client):
    other = xr("App.example.org/eu/blog", spec={})
    other["spec"]["crossplane"]["compositionRef"] = {"name": "app"}
    recorder.show([*app("eu"), other, xr("App.example.org/eu/unrelated")], 0)
    Recorder("far").show(app("us"), 0)
    items = client.get(f"{API}/twins/{SHOP}").json()["items"]
    assert [(twin["cluster"], twin["id"], twin["same_name"]) for twin in items] == [
        ("far", TWIN, True),
        ("test", "App.example.org/eu/blog", False),
    ]
    assert "us/shop in far" in words(client.get(f"{PAGE}/{SHOP}"))
    assert not compared(client, f"with={TWIN}&with_cluster=far")["differs"]


def test_a_twin_that_is_a_claim_has_the_health_of_its_whole_tree(recorder, client):
    objects = []
    for name in ("eu/shop", "us/shop", "us/blog"):
        composite = xr(f"XApp.example.org/{name.replace('/', '-')}")
        composite["spec"]["crossplane"]["compositionRef"] = {"name": "app"}
        made = claim(f"App.example.org/{name}", composite)
        made["status"]["conditions"] = failing("cannot bind the claim")
        objects += [made, composite]
    recorder.show(objects, 0)
    items = client.get(f"{API}/twins/{SHOP}").json()["items"]
    assert [(twin["id"], twin["health"]) for twin in items] == [
        (TWIN, "failing"),
        ("App.example.org/us/blog", "failing"),
    ]


@pytest.mark.parametrize("whole_trees", [False, True])
def test_each_side_is_read_with_the_viewers_rights_in_its_own_cluster(recorder, whole_trees):
    recorder.show(app("eu", size="small"), 0)
    Recorder("far").show(app("us", size="large"), 0)
    rights = {"test": {"App.example.org/", "Instance.rds.aws.m.upbound.io/"}, "far": set()}
    wanted = [
        queries.SideRef(c, ResourceId.parse(id), None) for c, id in (("test", SHOP), ("far", TWIN))
    ]
    with limited_to(lambda cluster: FixedPermissions(rights[cluster], whole_trees)):
        assert queries.twins(queries.get_side(wanted[0])) == ([], [])
        with pytest.raises(Exception, match="no tree that you may see"):
            queries.get_side(wanted[1])
        rights["far"].add("App.example.org/us/")
        found = compare(*(queries.tree_state(queries.get_side(each)) for each in wanted))
    assert [(n.right_unknown, n.all_fields) for n in found.nodes_in("unknown")] == [
        (Unknown.HIDDEN, [])
    ] * 2
    assert found.summary == "No difference was found. Some parts could not be compared."


@pytest.mark.parametrize(
    ("query", "status", "error"),
    [
        ("with=shop", 404, "is not a resource id"),
        (f"with={TWIN}", 404, "is in no tree"),
        ("with_cluster=far", 404, "does not watch a cluster named far"),
        ("with_at=then", 400, "with_at must be an RFC 3339 time"),
        (f"at={when(-5)}", 404, "its history begins"),
    ],
)
def test_a_side_that_cannot_be_found_is_named(recorder, client, query, status, error):
    recorder.show(app("eu"), 0)
    for route in (PAGE, f"{API}/compare"):
        response = client.get(f"{route}/{SHOP}?{query}")
        assert (response.status_code, error in response.text) == (status, True)


def test_manifests_of_any_shape_are_compared(recorder, client):
    for seed, each in enumerate((recorder, Recorder("far"))):
        each.show([m for m in mangled(seed) if id_of(m).kind and id_of(m).name], 0)
    roots = [tree["root"] for tree in client.get(f"{API}/trees?limit=12").json()["items"]]
    pages = [client.get(f"{PAGE}/{root}?with_cluster=far&generated=1") for root in roots]
    assert {page.status_code for page in pages} <= {200, 404}
    assert any("They differ" in page.text for page in pages)


def test_a_package_is_matched_by_its_image_if_its_name_differs():
    def side(name, image):
        root = Node(ResourceId.parse(SHOP), Role.XR, "healthy", "")
        package = Node(names.PROVIDER.named(name), Role.PACKAGE, "healthy", "")
        manifest = obj(str(package.id), spec={"package": image})
        manifests = {root.id: Unknown.NOT_READ, package.id: StoredManifest(manifest, True)}
        return TreeState(Tree((root,), (package,)), manifests)

    (version,) = compare(side("rds", "a.io/aws-rds:v1"), side("aws", "b.io/aws-rds:v2")).versions
    assert (version.left.text, version.right.text) == ("a.io/aws-rds:v1", "b.io/aws-rds:v2")


def test_a_long_value_is_shown_where_it_differs():
    left, right = Difference("data.script", "x" * 5000 + "old", "x" * 5000 + "new", False).shown
    assert (left, right) == (f"…{'x' * 40}old", f"…{'x' * 40}new")
