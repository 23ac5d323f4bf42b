"""The part of an object that can be edited."""

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, sections, without
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Role

_CONTROLLER_ANNOTATIONS = names.PROVIDER_ANNOTATIONS | {names.DELETION_ATTEMPT}
_XR_REFS = ("resourceRefs", "compositionRevisionRef")


def authored(manifest: Manifest, role: Role) -> Manifest:
    """Return the fields that a person or a Composition sets, and Crossplane's annotations.

    Fields that Crossplane writes are left out, because they have their own timeline entries. Which
    fields those are depends on the kind: an XR may have its own `spec.revision`.
    """
    kind = GroupKind.of(manifest)
    if kind == names.LOCK:
        return {}
    part = sections(manifest)
    spec, metadata = mapping(manifest, "spec"), mapping(manifest, "metadata")
    if role is Role.CLAIM:
        part["spec"] = without(spec, "resourceRef", "compositionRevisionRef")
    elif role is Role.XR and ("crossplane" in spec or metadata.get("namespace")):
        own = without(mapping(spec, "crossplane"), *_XR_REFS)
        part["spec"] = without(spec, "crossplane") | ({"crossplane": own} if own else {})
    elif role is Role.XR:
        part["spec"] = without(spec, "claimRef", *_XR_REFS)
    elif kind == names.REVISION or kind in names.PACKAGE_REVISIONS:
        part["spec"] = without(spec, "revision")
    annotations = {
        key: value
        for key, value in mapping(metadata, "annotations").items()
        if names.is_crossplane_annotation(key) and key not in _CONTROLLER_ANNOTATIONS
    }
    return {"metadata": {"annotations": annotations}} | part if annotations else part
