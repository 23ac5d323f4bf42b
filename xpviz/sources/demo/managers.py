"""The `managedFields` of the demo's objects, divided among the managers as on a real cluster."""

from collections.abc import Iterator
from typing import Any

from xpviz.core.fields.paths import value_at
from xpviz.core.graph.deliverers import TRACKING_ID
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, mappings, text
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.sources.demo import kinds
from xpviz.sources.demo.builders import LATE_INITIALISED, digest

Path = tuple[str, ...]

_RESOLVER = "managed.crossplane.io/api-simple-reference-resolver"
_FLUX = {kinds.KUSTOMIZATION: "kustomize-controller", kinds.HELM_RELEASE: "helm-controller"}
_APPLIERS = ("apiextensions.crossplane.io/", _RESOLVER, "kustomize-controller")
_LEFT_OUT = (kinds.EVENT, kinds.POD, kinds.POLICY_REPORT, kinds.CLUSTER_REPORT)


def with_managed_fields(new: Manifest, old: Manifest, now: str | None) -> Manifest:
    """A manager's time is updated only when one of its own fields changes."""
    kind = kinds.SERVED[GroupKind.of(new)]
    if kind in _LEFT_OUT:
        return new
    before = {entry["manager"]: entry for entry in mappings(old, "metadata", "managedFields")}
    author, entries = _author(new), dict[str, Manifest]()
    for path in _paths({key: new[key] for key in ("spec", "data") if key in new}):
        if not (manager := _manager(kind.role, new, path, author)):
            continue
        entry = entries.get(manager) or entries.setdefault(
            manager,
            {
                "manager": manager,
                "operation": "Apply" if manager.startswith(_APPLIERS) else "Update",
                "apiVersion": new["apiVersion"],
                "time": text(before, manager, "time") or now,
                "fieldsType": "FieldsV1",
                "fieldsV1": {},
            },
        )
        if value_at(old, path) != value_at(new, path):
            entry["time"] = now
        fields = entry["fieldsV1"]
        for key in path:
            fields = fields.setdefault(f"f:{key}", {})
    if entries:
        new["metadata"]["managedFields"] = list(entries.values())
    return new


def _paths(value: Any, above: Path = ()) -> Iterator[Path]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths(item, (*above, key))
    else:
        yield above


def _author(manifest: Manifest) -> str:
    metadata = manifest["metadata"]
    owner = next(iter(mappings(metadata, "ownerReferences")), {})
    if text(metadata, "annotations", names.RESOURCE_NAME):
        return f"apiextensions.crossplane.io/composed/{digest(owner['name'], 64)}"
    if mapping(manifest, "spec", "claimRef"):
        return "apiextensions.crossplane.io/claim"
    if text(metadata, "annotations", TRACKING_ID):
        return "argocd-controller"
    for kind, manager in _FLUX.items():
        if text(metadata, "labels", f"{kind.id.group}/name"):
            return manager
    return "crossplane" if owner.get("controller") else "kubectl-client-side-apply"


def _manager(role: Role, manifest: Manifest, path: Path, author: str) -> str:
    """Empty for a default, which nobody owns."""
    if role in PARENT_ROLES:
        if path[-1] == "resourceRefs":
            return "apiextensions.crossplane.io/composite"
        machinery = path[1].startswith(("crossplane", "composition", "resourceRef"))
        return "crossplane" if machinery and "compositionRevisionSelector" not in path else author
    if role is not Role.MANAGED:
        return author
    if path[1] in ("managementPolicies", "deletionPolicy"):
        if value_at(manifest, path) == ["*"]:
            return ""
        return "kubectl-patch" if author.startswith("apiextensions.") else author
    if path[1] == "forProvider" and any(key.endswith(("Ref", "Refs")) for key in path):
        return _RESOLVER
    return "provider" if path[-1] in LATE_INITIALISED else author
