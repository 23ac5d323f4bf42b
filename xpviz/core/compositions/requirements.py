"""The objects that the steps of a Composition ask Crossplane for."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from xpviz.core.compositions.entries import ANY, Language, Listing, Step, UnreadableError
from xpviz.core.compositions.go_entries import META_GROUP, documents
from xpviz.core.compositions.go_outline import outline
from xpviz.core.compositions.steps import read_code
from xpviz.core.fields.paths import value_at
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, mapping, mappings, string_map, text
from xpviz.core.objects.ids import GroupKind

ENVIRONMENT_CONFIG = names.ENVIRONMENT_CONFIG

_ASKS = regex(r"(?:Extra|Required)Resources|\.requirements\b|\.requireds\b|require_resources")
_SEGMENT = regex(r"\[(\d{1,6})\]|\[['\"]?([^\]]*?)['\"]?\]|([^.\[]+)")
_COMPUTED = "xpviz-computed"


class Requirement(NamedTuple):
    step: str
    kind: GroupKind | None = None
    """None if xpviz cannot determine what the step asks for."""
    namespace: str = ""
    name: str = ""
    labels: tuple[tuple[str, str], ...] = ()


def requirements_of(composition: Manifest, xr: Manifest) -> list[Requirement]:
    found = [
        _selector(text(step, "step"), each, text(each, "name"), string_map(each, "matchLabels"))
        for step in mappings(composition, "spec", "pipeline")
        for each in mappings(step, "requirements", "requiredResources")
    ]
    for step in read_code(composition):
        found += _in_input(step, xr)
        asks = bool(_ASKS.search(step.code))
        if asks and step.language is Language.GO:
            found += list(_in_template(step, xr)) or [Requirement(step.name)]
        elif asks or (step.listing is Listing.UNKNOWN and not step.code):
            found.append(Requirement(step.name))
    return list(dict.fromkeys(found))


def _selector(step: str, given: Manifest, name: str, labels: dict[str, str]) -> Requirement:
    kind, namespace = GroupKind.of(given), text(given, "namespace")
    written = " ".join([*kind, namespace, name, *labels, *labels.values()])
    if _COMPUTED in written or not kind.kind:
        return Requirement(step)
    return Requirement(step, kind, namespace, name, tuple(sorted(labels.items())))


def _in_input(step: Step, xr: Manifest) -> Iterator[Requirement]:
    """function-environment-configs and function-extra-resources have the same form."""
    typed = {"apiVersion": f"{ENVIRONMENT_CONFIG.group}/v1", "kind": ENVIRONMENT_CONFIG.kind}
    configs = [each | typed for each in mappings(step.input, "spec", "environmentConfigs")]
    for each in (*configs, *mappings(step.input, "spec", "extraResources")):
        if text(each, "type") != "Selector":
            yield _selector(step.name, each, text(each, "ref", "name") or _COMPUTED, {})
            continue
        labels = {}
        for label in mappings(each, "selector", "matchLabels"):
            value = text(label, "value")
            if text(label, "type") != "Value":
                value = text(_field(xr, text(label, "valueFromFieldPath")))
            if value or text(label, "fromFieldPathPolicy") != "Optional":
                labels[text(label, "key")] = value
        if labels:
            yield _selector(step.name, each, "", labels)


def _field(manifest: Manifest, path: str) -> Any:
    segments = _SEGMENT.findall(path)
    return value_at(manifest, tuple(int(n) if n else key or word for n, key, word in segments))


def _in_template(step: Step, xr: Manifest) -> Iterator[Requirement]:
    try:
        for document in documents(outline(step, {"observed": {"composite": {"resource": xr}}})):
            written = "\n".join(line.text for line in document).replace(ANY, _COMPUTED)
            if META_GROUP in written and _ASKS.search(written):
                for each in mapping(yaml.load(written, yaml.BaseLoader), "requirements").values():
                    labels = string_map(each, "matchLabels")
                    yield _selector(step.name, mapping(each), text(each, "matchName"), labels)
    except (UnreadableError, RecursionError, yaml.YAMLError):
        yield Requirement(step.name)
