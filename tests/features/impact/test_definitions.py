import pytest

from tests.features.impact.builders import APP, composition, patches, short
from tests.support.objects import claim, obj, xr
from xpviz.core.objects import names
from xpviz.features.impact.logic.validation import validate

FIELDS = {"size": {"type": "integer"}, "tier": {"type": "string"}}


def version(name="v1", fields=FIELDS, required=(), **flags):
    spec = {"type": "object", "properties": fields, "required": list(required)}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {"name": name, "served": True, "referenceable": True, "schema": schema} | flags


def xrd(*versions, **spec):
    kinds = {"names": {"kind": "App", "plural": "apps"}, "claimNames": {"kind": "Shop"}}
    spec = {"group": "example.org", **kinds, "versions": list(versions or [version()]), **spec}
    return obj(f"{names.XRD}/apps.example.org", spec=spec)


def plane():
    large = xr(f"{APP}/large", legacy=True, spec={"size": 50, "tier": "gold"})
    claimed = claim("Shop.example.org/a/claimed", large)
    claimed["spec"] |= {"size": 50, "tier": "gold"}
    small = xr(f"{APP}/small", legacy=True, spec={"size": 1, "stray": 1})
    return [xrd(), large, claimed, small, composition(patches())]


def with_field(name, **schema):
    return xrd(version(fields=FIELDS | {name: FIELDS.get(name, {}) | schema}))


LARGE, ALL, ITSELF = {"large", "claimed"}, {"large", "claimed", "small"}, {"apps.example.org"}
EDITS = {
    "defaults": (xrd(scope="LegacyCluster", defaultCompositionUpdatePolicy="Automatic"), set()),
    "optional field": (with_field("zone", type="string"), set()),
    "required": (xrd(version(required=["tier"])), {"small"}),
    "default": (xrd(version(fields=FIELDS | {"tier": {"default": "a"}}, required=["tier"])), set()),
    "type": (with_field("size", type="string"), ALL),
    "enum": (with_field("tier", enum=["silver"]), LARGE),
    "pattern": (with_field("tier", pattern="^s"), LARGE),
    "bound": (with_field("size", maximum=10), LARGE),
    "pruned": (xrd(version(fields={"size": FIELDS["size"]})), LARGE),
    "not served": (xrd(version(served=False, referenceable=False), version("v2")), ALL | {"app"}),
    "not referenceable": (xrd(version(referenceable=False), version("v2")), {"app"}),
    "two referenceable": (xrd(version(), version("v2")), ITSELF),
    "scope": (xrd(scope="Namespaced"), ITSELF),
    "names": (xrd(names={"kind": "Other", "plural": "apps"}), ITSELF),
}


@pytest.mark.parametrize(("given", "broken"), EDITS.values(), ids=EDITS)
def test_what_an_edit_breaks(impact, given, broken):
    found = impact(plane(), given)
    assert (set(short(found["broken"])), found["harmful"]) == (broken, bool(broken))


def test_cel_rules_are_said_to_be_unchecked(impact):
    given = with_field("size", **{"x-kubernetes-validations": [{"rule": "self < 2"}]})
    assert impact(plane(), given)["gaps"] == ["Not checked: CEL rules."]


def test_unread_xrs_are_at_risk_only_from_a_narrower_schema(impact):
    objects = [xrd(), composition(patches())]
    assert impact(objects, with_field("size", maximum=10))["harmful"]
    assert not impact(objects, with_field("zone", type="string"))["harmful"]


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "integer"}, 2.0, True),
        ({"x-kubernetes-int-or-string": True}, "5%", []),
        ({"minimum": 1, "exclusiveMinimum": True}, 2, 1),
        ({"maxLength": 2}, "ab", "abc"),
        ({"multipleOf": 5}, 10, 11),
        ({"pattern": "^(a+)+$"}, "a", "a" * 200 + "b"),
        ({"enum": ["a"]}, "<redacted:0123abcd>", "b"),
        ({"items": {"required": ["a"], "properties": {"a": {}}}}, [{"a": 1}], [{"a": None}]),
        ({"additionalProperties": {"type": "string"}}, {"a": "b"}, {"a": 1}),
        (
            {"x-kubernetes-preserve-unknown-fields": True, "maxProperties": 1},
            {"a": 1},
            {"a": 1, "b": 1},
        ),
        ({"x-kubernetes-list-type": "set"}, [1, 2], [1, 1]),
        ({"oneOf": [{"minimum": 5}, {"maximum": 7}]}, 9, 6),
    ],
)
def test_a_rule_of_a_schema(schema, good, bad):
    assert [len(list(validate(value, schema, "spec"))) for value in (good, bad)] == [0, 1]
