from pathlib import Path

import pytest
import yaml

from xpviz.core.fields.compare import State, compared, differences, reports_values
from xpviz.core.fields.management import Mark
from xpviz.core.graph.records import read_record
from xpviz.core.objects.kinds import Role

CASES = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text())


def managed(wanted, observed, metadata=None, conditions=(), **spec):
    return {
        "apiVersion": "example.org/v1",
        "kind": "Thing",
        "metadata": {"name": "a", **(metadata or {})},
        "spec": {"forProvider": wanted, **spec},
        "status": {"atProvider": observed, "conditions": list(conditions)},
    }


def differing(manifest, under="spec.forProvider."):
    quick = [field.path for field in differences(manifest)]
    assert quick == [field.path for field in compared(manifest) if field.differs]
    return [path.removeprefix(under) for path in quick]


@pytest.mark.parametrize("name", CASES["cloud"])
def test_it_compares_as_a_cloud_provider_would(name):
    wanted, observed, *paths = CASES["cloud"][name]
    assert differing(managed(wanted, observed)) == paths


@pytest.mark.parametrize("name", CASES["kubernetes"])
def test_it_compares_the_manifest_in_an_object(name):
    wanted, observed, *paths = CASES["kubernetes"][name]
    whole = {"kind": "Inner", **observed, "metadata": {"uid": "u"}}
    manifest = managed({"manifest": {"kind": "Inner", **wanted}}, {"manifest": whole})
    assert differing(manifest, "spec.forProvider.manifest.") == paths


def test_it_lists_every_field_with_differences_first():
    manifest = managed(
        {"region": "a", "engine": "pg", "size": 1, "vpcIdRef": {"name": "v"}},
        {"engine": "pg", "size": 2, "zone": "b"},
        initProvider={"zone": "a"},
    )
    assert [(f.path, f.wanted, f.observed, f.state) for f in compared(manifest)] == [
        ("spec.forProvider.size", 1, 2, State.DIFFERS),
        ("spec.forProvider.engine", "pg", "pg", State.SAME),
        ("spec.forProvider.region", "a", None, State.NOT_REPORTED),
        ("spec.forProvider.vpcIdRef", {"name": "v"}, None, State.NOT_COMPARED),
        ("spec.initProvider.zone", "a", None, State.NOT_COMPARED),
    ]


def test_a_field_that_another_object_patches_is_not_compared():
    wanted, observed = ({"kind": "ConfigMap", "data": {"a.b": v, "c": v}} for v in ("", "set"))
    patch = {"patchesFrom": {"name": "db", "fieldPath": "data.host"}, "toFieldPath": "data[a.b]"}
    manifest = managed({"manifest": wanted}, {"manifest": observed}, references=[patch])
    assert differing(manifest) == ["manifest.data.c"]


def test_init_provider_may_add_items_to_a_list():
    manifest = managed({"ids": ["a"]}, {"ids": ["a", "b"]}, initProvider={"ids": ["a", "b"]})
    assert differing(manifest) == []


@pytest.mark.parametrize(
    "circumstance",
    [
        {"managementPolicies": ["Observe"]},
        {"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}},
        {"conditions": [{"type": "Ready", "status": "False", "reason": "Creating"}]},
    ],
)
def test_a_value_that_is_not_enforced_is_shown_and_not_marked(circumstance):
    manifest = managed({"size": 1}, {"size": 2}, **circumstance)
    first = compared(manifest)[0]
    assert (first.observed, first.state, differing(manifest)) == (2, State.NOT_ENFORCED, [])


@pytest.mark.parametrize(
    ("wanted", "observed", "reports"),
    [
        ({"size": 1}, {"size": 2}, True),
        ({"connectionLimit": 1}, {"privilegesAsClauses": ["LOGIN"]}, False),
        ({"chart": {"name": "a"}, "values": {"state": "x"}}, {"state": "deployed"}, False),
        ({"module": "a", "source": "Inline"}, {"outputs": {"source": "b"}}, False),
        ({"manifest": {"kind": "Namespace"}}, {"manifest": None}, False),
    ],
)
def test_it_knows_whether_a_provider_reports_values(wanted, observed, reports):
    manifest = managed(wanted, observed)
    assert reports_values(manifest) is bool(differing(manifest)) is reports


ODD = [
    None,
    "",
    "a\nb: [",
    "{",
    0,
    1.5,
    float("inf"),
    True,
    [],
    [None],
    [[1]],
    [{}],
    [{"name": []}, 1],
]
ODD += [{}, {"kind": "A", "metadata": 1}, [{"name": {}}, {"name": 1}], '{"Statement": [[], {}]}']


@pytest.mark.parametrize("key", ["tags", "manifest", "engineVersion", "args", "allocatedStorage"])
def test_it_reads_values_of_any_shape(key):
    for wanted in ODD:
        assert differing(managed({key: wanted}, {key: wanted})) == []
        for observed in ODD:
            differing(managed({key: wanted}, {key: observed}, initProvider={key: observed}))


def test_deep_lists_are_not_paired_exponentially_often():
    wanted, observed = {"size": 1}, {"size": 2}
    for _ in range(40):
        wanted, observed = {"and": [wanted, {"a": 1}]}, {"and": [{"a": 1}, observed]}
    assert differing(managed(wanted, observed)) == ["and[0]." * 40 + "size"]


@pytest.mark.parametrize(
    ("namespace", "spec", "marks"),
    [
        ("", {"deletionPolicy": "Delete"}, []),
        ("", {"deletionPolicy": "Orphan"}, [Mark.ORPHAN_ON_DELETE]),
        ("", {"deletionPolicy": "Orphan", "managementPolicies": ["*"]}, [Mark.ORPHAN_ON_DELETE]),
        ("", {"deletionPolicy": "Orphan", "managementPolicies": ["Observe", "Delete"]}, []),
        ("team", {"deletionPolicy": "Orphan"}, []),
        ("team", {"managementPolicies": ["Observe", "Create", "Update"]}, [Mark.ORPHAN_ON_DELETE]),
        ("team", {"managementPolicies": ["Observe"]}, [Mark.OBSERVE_ONLY]),
        ("team", {"managementPolicies": ["Observe", "LateInitialize"]}, [Mark.OBSERVE_ONLY]),
        ("", {"managementPolicy": "Observe"}, [Mark.OBSERVE_ONLY]),
        ("team", {"managementPolicies": []}, [Mark.PAUSED]),
    ],
)
def test_policies_mark_a_managed_resource(namespace, spec, marks):
    manifest = managed({}, {}, {"namespace": namespace}, **spec)
    assert list(read_record(manifest, Role.MANAGED).policies) == marks


def test_an_xrs_own_fields_are_not_policies_or_values():
    record = read_record(managed({"size": 1}, {"size": 2}, deletionPolicy="Orphan"), Role.XR)
    assert (record.policies, record.differing) == ((), ())
