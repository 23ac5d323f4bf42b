"""Discovery for files: kinds come from their definitions, or else from their objects' fields."""

from collections.abc import Iterator, Mapping

from xpviz.core.objects import names
from xpviz.core.objects.conditions import find, read_conditions
from xpviz.core.objects.fields import Manifest, dig, mapping, mappings, strings, text
from xpviz.core.objects.ids import GroupKind, ResourceId, version_of
from xpviz.core.objects.kinds import Kind, Role, role_of

_XR_FIELDS = frozenset(
    {
        "resourceRefs",
        "compositionRef",
        "compositionSelector",
        "compositionRevisionRef",
        "compositionUpdatePolicy",
    }
)
_FINALIZERS = {
    names.COMPOSITE_FINALIZER: Role.XR,
    names.CLAIM_FINALIZER: Role.CLAIM,
    names.MANAGED_FINALIZER: Role.MANAGED,
}


def kinds_of(objects: Mapping[GroupKind, list[Manifest]]) -> dict[GroupKind, Kind]:
    kinds = {
        kind.id: kind
        for definitions in (names.CRD, names.MRD, names.XRD)
        for definition in objects.get(definitions, ())
        for kind in _defined_kinds(definition, definitions)
    }
    hinted = dict(
        hint
        for manifests in objects.values()
        for manifest in manifests
        for hint in _role_hints(manifest)
    )
    hinted = dict.fromkeys(_composing_kinds(objects), Role.XR) | hinted
    for id, manifests in objects.items():
        if id not in kinds:
            roles = (role_of(id), *map(_infer_role, manifests), hinted.get(id, Role.RESOURCE))
            role = next((role for role in roles if role is not Role.RESOURCE), Role.RESOURCE)
            namespaced = any(text(manifest, "metadata", "namespace") for manifest in manifests)
            builtin = id.group in names.CROSSPLANE_GROUPS or id.kind.endswith("ConfigUsage")
            role = role_of(id) if builtin else role
            kinds[id] = Kind(id, version_of(manifests[0]), namespaced, role)
    return kinds


def _defined_kinds(definition: Manifest, definition_kind: GroupKind) -> Iterator[Kind]:
    spec = mapping(definition, "spec")
    version = next((text(version, "name") for version in mappings(spec, "versions")), "")
    modern_default = (
        definition_kind == names.XRD
        and version_of(definition) != "v1"
        and not spec.get("claimNames")
    )
    namespaced = spec.get("scope", "Namespaced" if modern_default else "") == "Namespaced"
    category = {names.XRD: ("composite",), names.MRD: ("managed",)}.get(definition_kind)
    entries = [
        ("names", namespaced, category or strings(spec, "names", "categories")),
        ("claimNames", True, ("claim",)),
    ]
    for field, scoped, categories in entries if spec.get("state") != "Inactive" else ():
        if name := text(spec, field, "kind"):
            id = GroupKind(text(spec, "group"), name)
            plural, short_names = text(spec, field, "plural"), strings(spec, field, "shortNames")
            yield Kind(id, version, scoped, role_of(id, categories), plural, short_names)


def _infer_role(manifest: Manifest) -> Role:
    """The most reliable checks come first, because an XR's spec may have any field."""
    for finalizer in strings(manifest, "metadata", "finalizers"):
        if finalizer in _FINALIZERS:
            return _FINALIZERS[finalizer]
    spec = mapping(manifest, "spec")
    namespaced = bool(text(manifest, "metadata", "namespace"))
    if "resourceRefs" in spec or not _XR_FIELDS.isdisjoint(mapping(spec, "crossplane")):
        return Role.XR
    if "compositeDeletePolicy" in spec:
        return Role.CLAIM
    if not _XR_FIELDS.isdisjoint(spec):
        return Role.CLAIM if namespaced else Role.XR
    synced = find(read_conditions(manifest), "Synced").type
    if namespaced and synced and text(spec, "resourceRef", "kind"):
        return Role.CLAIM
    observed = isinstance(dig(manifest, "status", "atProvider"), dict)
    if observed or "forProvider" in spec or "providerConfigRef" in spec:
        return Role.MANAGED
    return Role.XR if synced and _labelled_as_root(manifest) else Role.RESOURCE


def _labelled_as_root(manifest: Manifest) -> bool:
    metadata = mapping(manifest, "metadata")
    composed = metadata.get("ownerReferences") or dig(metadata, "annotations", names.RESOURCE_NAME)
    return not composed and text(metadata, "labels", names.COMPOSITE_LABEL) == metadata.get("name")


def _composing_kinds(objects: Mapping[GroupKind, list[Manifest]]) -> Iterator[GroupKind]:
    """The kinds that control a composed resource, and that are not composed themselves."""
    owners = {
        ResourceId.referenced(owner)
        for manifests in objects.values()
        for manifest in filter(_has_resource_name, manifests)
        for owner in mappings(manifest, "metadata", "ownerReferences")
        if owner.get("controller") is True
    }
    for kind in {owner.group_kind for owner in owners if "." in owner.group}:
        unmarked = (m for m in objects.get(kind, ()) if not _has_resource_name(m))
        if any(kind.named(text(manifest, "metadata", "name")) in owners for manifest in unmarked):
            yield kind


def _has_resource_name(manifest: Manifest) -> bool:
    return bool(text(manifest, "metadata", "annotations", names.RESOURCE_NAME))


def _role_hints(manifest: Manifest) -> Iterator[tuple[GroupKind, Role]]:
    """The role of a kind that this object refers to, for objects with no status to infer from."""
    spec = mapping(manifest, "spec")
    if GroupKind.of(manifest) in (names.COMPOSITION, names.REVISION):
        yield GroupKind.of(mapping(spec, "compositeTypeRef")), Role.XR
    elif "claimRef" in spec and _infer_role(manifest) is Role.XR:
        yield GroupKind.of(mapping(spec, "claimRef")), Role.CLAIM
    elif "resourceRef" in spec and _infer_role(manifest) is Role.CLAIM:
        yield GroupKind.of(mapping(spec, "resourceRef")), Role.XR
