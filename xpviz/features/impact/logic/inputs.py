"""Selects, validates and redacts the manifests that a user submits."""

from collections.abc import Iterable

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mappings, sequence, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import listed
from xpviz.core.redaction import Redactor
from xpviz.core.redaction.readable import printable
from xpviz.errors import UserError

_REQUIRED_FIELDS = {
    names.COMPOSITION: ("spec.compositeTypeRef.apiVersion", "spec.compositeTypeRef.kind"),
    names.XRD: ("spec.group", "spec.names.kind"),
    **dict.fromkeys(names.PACKAGES, ("spec.package",)),
}


def select(given: Iterable[Manifest], redactor: Redactor) -> tuple[list[Manifest], list[str]]:
    """The redacted manifests that can be checked, and the ids of those of other kinds."""
    chosen: dict[ResourceId, Manifest] = {}
    skipped = []
    for manifest in given:
        id = ResourceId.of(manifest)
        if id.group_kind not in _REQUIRED_FIELDS and id.group != names.PACKAGE_METADATA_GROUP:
            skipped.append(printable(str(id)))
            continue
        redacted = redactor.redact(manifest)
        if not text(redacted, "metadata", "name"):
            raise UserError(f"a {printable(id.kind)} has no metadata.name")
        # These kinds are cluster-scoped. The API server ignores a namespace that Kustomize adds.
        redacted["metadata"].pop("namespace", None)
        id = ResourceId.of(redacted)
        if error := _validate(id, redacted):
            raise UserError(f"{id.label} {error}")
        if chosen.setdefault(id, redacted) != redacted:
            raise UserError(f"{id.label} is given twice, and the two differ")
    if not chosen:
        others = f"; skipped as other kinds: {listed(skipped, 10)}" if skipped else ""
        raise UserError(f"found no Composition, XRD or package{others}")
    return list(chosen.values()), skipped


def _validate(id: ResourceId, manifest: Manifest) -> str:
    for path in _REQUIRED_FIELDS.get(id.group_kind, ()):
        if not text(manifest, *path.split(".")):
            return f"has no {path}"
    if id.group_kind == names.XRD and not mappings(manifest, "spec", "versions"):
        return "has no spec.versions"
    if id.group_kind != names.COMPOSITION:
        return ""
    steps, mode = sequence(manifest, "spec", "pipeline"), text(manifest, "spec", "mode")
    if mode not in ("", "Pipeline", "Resources"):
        return f"has the mode {mode!r}, which is not Pipeline or Resources"
    if mode == "Resources" or not (mode or steps):
        has_resources = mappings(manifest, "spec", "resources")
        return "" if has_resources else f"has no spec.{'resources' if mode else 'pipeline'}"
    if not all(text(step, "step") and text(step, "functionRef", "name") for step in steps):
        return "has a step without `step` or `functionRef.name`"
    return "" if steps else "has no spec.pipeline"
