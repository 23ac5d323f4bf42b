"""Removes what does not count as a change: order, defaults, and fields that others set."""

from typing import Any

import orjson

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, mappings, string_map, text
from xpviz.core.objects.ids import GroupKind
from xpviz.core.redaction import MASK
from xpviz.features.compositions.logic.definition import read_xrd
from xpviz.features.compositions.logic.revision import own_labels, spec_of

_SAME_MASK = "<redacted:00000000>"
# A delivery tool adds these as it applies a manifest.
_TOOL_KEYS = (
    *("argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id"),
    *("argocd.argoproj.io/instance", "app.kubernetes.io/instance", "app.kubernetes.io/managed-by"),
    *("kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name", "meta.helm.sh/"),
    *("kapp.k14s.io/", "config.k8s.io/owning-inventory", "applyset.kubernetes.io/"),
)
_FROM_XR = "FromCompositeFieldPath"
# The default values of an object's fields, by the key that holds the object.
_COMPOSITION_DEFAULTS: dict[str, Manifest] = {
    "spec": {"publishConnectionDetailsWithStoreConfigRef": {"name": "default"}},
    "resources": {"readinessChecks": [{"type": "MatchCondition"}]},
    "matchCondition": {"type": "Ready", "status": "True"},
    "patches": {"type": _FROM_XR},
    "policy": {"fromFieldPath": "Optional", "resolution": "Required"},
    "string": {"type": "Format"},
    "math": {"type": "Multiply"},
    "match": {"fallbackTo": "Value"},
    "patterns": {"type": "literal"},
    "environmentConfigs": {"type": "Reference"},
    "selector": {"mode": "Single", "sortByFieldPath": "metadata.name"},
    "matchLabels": {"type": _FROM_XR, "fromFieldPathPolicy": "Required"},
}
_XRD_DEFAULTS: dict[str, Manifest] = {
    "spec": {
        "defaultCompositeDeletePolicy": "Background",
        "defaultCompositionUpdatePolicy": "Automatic",
        "conversion": {"strategy": "None"},
    },
    "versions": {"deprecated": False},
}
_PACKAGE_DEFAULTS: dict[str, Manifest] = {
    "spec": {
        "packagePullPolicy": "IfNotPresent",
        "revisionActivationPolicy": "Automatic",
        "revisionHistoryLimit": 1,
        "ignoreCrossplaneConstraints": False,
        "skipDependencyResolution": False,
    },
    "runtimeConfigRef": {
        "name": "default",
        "apiVersion": f"{names.PACKAGE_GROUP}/v1beta1",
        "kind": "DeploymentRuntimeConfig",
    },
}
_UNORDERED_LISTS = ("resources", "patchSets", "versions")


def normalised(manifest: Manifest, live: Manifest | None = None) -> Manifest:
    """The labels and annotations that a delivery tool added to `live` are copied to the result."""
    kind, spec = GroupKind.of(manifest), spec_of(manifest)
    defaults = _PACKAGE_DEFAULTS
    if kind in (names.COMPOSITION, names.REVISION):
        defaults = _COMPOSITION_DEFAULTS
        spec["mode"] = text(spec, "mode") or ("Pipeline" if spec.get("pipeline") else "Resources")
    elif kind == names.XRD:
        defaults = _XRD_DEFAULTS
        spec["scope"] = read_xrd(manifest).scope
    metadata: Manifest = {"name": text(manifest, "metadata", "name")}
    for key in ("labels", "annotations"):
        added = string_map(live, "metadata", key).items()
        values = {name: value for name, value in added if name.startswith(_TOOL_KEYS)}
        metadata[key] = own_labels(values | string_map(manifest, "metadata", key))
        metadata[key].pop(names.LAST_APPLIED, None)
    return {"metadata": metadata, "spec": _without_defaults(spec, "spec", defaults)}


def with_equal_masks(manifest: Manifest) -> Manifest:
    """Makes all masks equal, to compare manifests that were redacted with different keys."""
    return mapping(orjson.loads(MASK.sub(_SAME_MASK, orjson.dumps(manifest).decode())))


def has_masks(manifest: Manifest) -> bool:
    return bool(MASK.search(orjson.dumps(manifest).decode()))


def _without_defaults(value: Any, key: str, defaults: dict[str, Manifest]) -> Any:
    if isinstance(value, list):
        items = [_without_defaults(item, key, defaults) for item in value]
        named = key in _UNORDERED_LISTS and all(text(item, "name") for item in items)
        return sorted(items, key=lambda item: text(item, "name")) if named else items
    if not isinstance(value, dict):
        return value
    if key == "schema":
        return _sorted_schema(value)
    # These fields hold free-form data, in which an empty value can have a meaning.
    patches = text(value, "apiVersion").startswith(("pt.", "conditional-pt."))
    if key in ("base", "map", "defaultData") or (key == "input" and not patches):
        return value
    fields = ((name, _without_defaults(item, name, defaults)) for name, item in value.items())
    own = defaults.get(key, {})
    return {name: item for name, item in fields if item not in (None, [], {}, own.get(name))}


def _sorted_schema(value: Any, key: str = "") -> Any:
    if isinstance(value, dict) and key != "default":
        return {name: _sorted_schema(item, name) for name, item in value.items()}
    if isinstance(value, list) and key in ("required", "enum"):
        return sorted(value, key=str)
    if key.endswith("Of") and (subschemas := mappings(value)):
        return [_sorted_schema(item) for item in subschemas]
    return value
