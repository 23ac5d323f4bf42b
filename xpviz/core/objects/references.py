"""The references and selectors in a managed resource's spec."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from xpviz.core.objects import names
from xpviz.core.objects.caching import intern, regex
from xpviz.core.objects.fields import Manifest, mapping, mappings, string_map, text
from xpviz.core.objects.ids import GroupKind, ResourceId

_SUFFIX = regex(r"(?:Refs?|Selector)\Z")
# These fields hold another object, whose own fields only look like references.
_EMBEDDED_OBJECTS = frozenset({"manifest", "values", "varmap"})
_INPUT_KINDS = (
    (("secretref", "secretkeyref"), names.SECRET),
    (("configmapkeyref", "configmapref"), names.CONFIG_MAP),
)
_NESTED = (dict, list)
_OBJECT = GroupKind("kubernetes.crossplane.io", "Object")


class Reference(NamedTuple):
    """An `xRef` or an unresolved `xSelector`. Neither says what kind it points at."""

    field: str
    name: str
    namespace: str
    labels: dict[str, str] | None = None
    """None unless this is a selector."""
    same_controller: bool = False

    @property
    def stem(self) -> str:
        """The approximate name of the field that gets the value: `subnetId` for `subnetIdRefs`."""
        return _SUFFIX.sub("", self.field)


def read_references(
    spec: Manifest, namespace: str
) -> tuple[tuple[Reference, ...], tuple[ResourceId, ...]]:
    """Return the references to other managed resources, and the inputs whose kind is known."""
    refs = [*_ref_fields(spec.get("forProvider")), *_ref_fields(spec.get("initProvider"))]
    if not refs and "references" not in spec:
        return (), ()
    references = [
        reference
        for field, ref in refs
        if not _input_kind(field) and (reference := _reference(field, ref, namespace))
    ]
    resolved = {reference.stem for reference in references if reference.name}
    unique = {
        (reference.field, reference.name): reference
        for reference in references
        if reference.name or reference.stem not in resolved
    }
    inputs = [*_inputs(refs, namespace), *_object_references(spec, namespace)]
    return tuple(unique.values()), tuple(dict.fromkeys(inputs))


def read_inputs(spec: Manifest, namespace: str) -> tuple[ResourceId, ...]:
    """The Secrets and ConfigMaps that a spec reads."""
    return tuple(dict.fromkeys(_inputs(list(_ref_fields(spec)), namespace)))


def read_keys(spec: Manifest, namespace: str) -> tuple[tuple[ResourceId, str], ...]:
    """The keys that a spec reads, each with its Secret or ConfigMap."""
    return tuple(
        (id, intern(key))
        for field, ref in _ref_fields(spec)
        if (key := text(ref, "key"))
        for id in _inputs([(field, ref)], namespace)
    )


def _ref_fields(value: Any) -> Iterator[tuple[str, Manifest]]:
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict):
                yield from _ref_fields(item)
    elif isinstance(value, dict):
        for field, item in value.items():
            if not isinstance(item, _NESTED) or field in _EMBEDDED_OBJECTS:
                continue
            if field.endswith(("Ref", "Refs", "Selector")):
                yield from ((field, entry) for entry in mappings(item) or [mapping(item)])
            else:
                yield from _ref_fields(item)


def _reference(field: str, ref: Manifest, namespace: str) -> Reference | None:
    namespace = (text(ref, "namespace") or namespace) if namespace else ""
    if not field.endswith("Selector"):
        name = text(ref, "name")
        return Reference(intern(field), intern(name), namespace) if name else None
    labels, same = string_map(ref, "matchLabels"), ref.get("matchControllerRef") is True
    return Reference(intern(field), "", namespace, labels, same) if labels or same else None


def _input_kind(field: str) -> GroupKind | None:
    return next((kind for ends, kind in _INPUT_KINDS if field.lower().endswith(ends)), None)


def _inputs(refs: list[tuple[str, Manifest]], namespace: str) -> Iterator[ResourceId]:
    for field, ref in refs:
        if (kind := _input_kind(field)) and (name := text(ref, "name")):
            yield kind.named(name, text(ref, "namespace") or namespace)


def _object_references(spec: Manifest, namespace: str) -> Iterator[ResourceId]:
    """Read `spec.references` of provider-kubernetes. The default kind is Object."""
    for entry in mappings(spec, "references"):
        target = mapping(entry, "patchesFrom") or mapping(entry, "dependsOn")
        if name := text(target, "name"):
            default = _OBJECT._replace(group="kubernetes.m.crossplane.io") if namespace else _OBJECT
            kind = GroupKind.of(target) if text(target, "kind") else default
            yield kind.named(name, text(target, "namespace") or namespace)
