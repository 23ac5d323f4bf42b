"""Renaming objects, reordering them or adding unrelated healthy ones changes no diagnosis."""

import json
import random
import re
import string

import pytest

from tests.core.diagnosis.incidents import load_all, manifests
from tests.support.one_shot import tree_of
from xpviz.core.objects.ids import ResourceId

INCIDENTS = load_all()
ROUNDS = 1
# Names that would mislead a rule which read them as part of an error.
MISLEADING = ("forbidden", "rate-limit", "credentials", "not-found", "kubeconfig", "quota", "x")


def verdict(objects, top, original=str):
    tree = tree_of(objects, top)

    def facts(cause):
        affected = sorted(original(str(id)) for id in cause.affected)
        culprit = original(str(cause.resource))
        return culprit, cause.category, cause.confidence, cause.problem, affected

    return tree.health, [facts(c) for c in tree.causes], [facts(w) for w in tree.warnings]


def rewriter(mapping):
    pattern = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, mapping))})(?![\w-])")
    return lambda text: pattern.sub(lambda found: mapping[found[0]], text)


def member_names(entry):
    yield ResourceId.parse(entry["id"]).name
    for child in entry.get("children", ()):
        yield from member_names(child)


def random_name(chance):
    start, end = ("".join(chance.choices(string.ascii_lowercase, k=k)) for k in (3, 5))
    return f"{start}-{chance.choice(MISLEADING)}-{end}"


def bystanders(objects, chance):
    """Healthy unrelated objects, of the kinds that the incident already has and of others."""
    strangers = [
        {"id": "Bucket.s3.acme.upbound.io/lone-bucket"},
        {"id": "Other.example.org/shop/other-app", "children": [{"id": "Service/shop/other-svc"}]},
    ]
    managed = [ResourceId.of(found) for found in objects if "forProvider" in found.get("spec", {})]
    strangers += [{"id": str(id._replace(name=random_name(chance)))} for id in managed]
    added = [found for tree in strangers for found in manifests({"tree": tree, "platform": False})]
    return [found for found in added if found["kind"] != "Namespace"]


@pytest.mark.parametrize("name", INCIDENTS)
def test_diagnosis_ignores_names_order_and_bystanders(name):
    incident, chance = INCIDENTS[name], random.Random(name)
    objects, top = manifests(incident), incident["tree"]["id"]
    expected = verdict(objects, top)
    for _ in range(ROUNDS):
        mapping = {old: random_name(chance) for old in member_names(incident["tree"])}
        rename, restore = rewriter(mapping), rewriter({new: old for old, new in mapping.items()})
        changed = json.loads(rename(json.dumps(objects))) + bystanders(objects, chance)
        chance.shuffle(changed)
        assert verdict(changed, rename(top), restore) == expected
