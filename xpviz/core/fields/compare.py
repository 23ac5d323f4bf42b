"""Comparing each field that a spec sets with its observed value in `status.atProvider`."""

from collections.abc import Iterator

from xpviz.core.fields import spelling
from xpviz.core.fields.comparison import Comparison, Field, State
from xpviz.core.fields.management import observes_only
from xpviz.core.fields.paths import Path
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import (
    Manifest,
    dig,
    mapping,
    mappings,
    number,
    sections,
    text,
    without,
)

__all__ = ["Field", "State", "compared", "differences", "reports_values"]

_FOR_PROVIDER = ("spec", "forProvider")
_RANK = {state: rank for rank, state in enumerate(State)}
_ONE_VERSION = regex(r"v?\d[\w.+-]*")
_STEP = regex(r"(?<=\[)[^\]]*(?=\])|[^.\[\]]+")
_INIT_PROVIDER_NOTE = "Used only when the resource is created."


def differences(manifest: Manifest) -> list[Field]:
    """Return the fields that differ. This is quick if none does."""
    observed = mapping(manifest, "status", "atProvider")
    if not observed or mapping(manifest, *_FOR_PROVIDER).items() <= observed.items():
        return []
    return [field for field in _compare_for_provider(manifest, same=False) if field.differs]


def compared(manifest: Manifest) -> list[Field]:
    """Return every field that an object of any kind sets, with differences first."""
    fields = [*_compare_for_provider(manifest, same=True), *_unobserved(manifest)]
    return sorted(fields, key=lambda field: _RANK[field.state])


def reports_values(manifest: Manifest) -> bool:
    """Whether the provider reports any of the fields that the spec sets."""
    wanted, observed = _wanted_and_observed(manifest)
    return any(observed.get(key) not in (None, {}) for key in wanted)


def _wanted_and_observed(manifest: Manifest) -> tuple[Manifest, Manifest]:
    wanted, observed = mapping(manifest, *_FOR_PROVIDER), mapping(manifest, "status", "atProvider")
    # Of a Release's spec, provider-helm reports only the chart's version, under another name.
    if "chart" in wanted and _ONE_VERSION.fullmatch(text(wanted, "chart", "version")):
        version = text(observed, "version")
        return wanted, {"chart": {"version": version}} if version else observed
    return wanted, observed


def _compare_for_provider(manifest: Manifest, same: bool) -> Iterator[Field]:
    wanted, observed = _wanted_and_observed(manifest)
    if not wanted:
        return
    if text(wanted, "manifest", "kind"):
        fields = _compare_wrapped(manifest["spec"], mapping(observed, "manifest"), same)
    else:
        comparison = Comparison(initial=mapping(manifest, "spec", "initProvider"))
        fields = comparison.walk(_FOR_PROVIDER, wanted, observed, same)
    for field in fields:
        note = _why_not_enforced(manifest, field) if field.differs else ""
        yield field._replace(state=State.NOT_ENFORCED, note=note) if note else field


def _compare_wrapped(spec: Manifest, observed: Manifest, same: bool) -> Iterator[Field]:
    """Compare the manifest inside a provider-kubernetes Object."""
    rest = dict(spec["forProvider"])
    wanted = rest.pop("manifest")
    # A file that a person wrote may hold only a part of the observed object.
    whole = any(text(observed, "metadata", key) for key in ("uid", "resourceVersion"))
    steps = (*_FOR_PROVIDER, "manifest")
    for field in Comparison(kubernetes=True, whole=whole).walk(steps, wanted, observed, same):
        inner = field.steps[3:]
        note = field.differs and (_why_not_returned(inner, observed) or _patch_note(inner, spec))
        yield field._replace(state=State.NOT_COMPARED, note=note) if note else field
    if rest:
        yield from Comparison().walk(_FOR_PROVIDER, rest, None, same)


def _patch_note(steps: Path, spec: Manifest) -> str:
    """The provider patches its own copy of the manifest, so the spec may hold a placeholder."""
    for reference in mappings(spec, "references"):
        target = text(reference, "toFieldPath") or text(reference, "patchesFrom", "fieldPath")
        pairs = zip(_STEP.findall(target), map(str, steps), strict=False)
        if target and all(one.strip("'\"") == other for one, other in pairs):
            return "A patch from another object sets this."
    return ""


def _why_not_returned(steps: Path, observed: Manifest) -> str:
    """Say why the API server does not return a field as it was sent. Return "" if it does."""
    if text(observed, "kind") == "Secret":
        if steps[0] == "stringData":
            return "Kubernetes stores this encoded, and xpviz keeps no Secret's values."
        if steps[0] == "data" and mapping(observed, "data").keys() == {"redacted"}:
            return "The provider hides a Secret's values."
    editable = steps[1:2] in (("labels",), ("annotations",), ("finalizers",))
    if steps[0] in ("status", "apiVersion") or (steps[0] == "metadata" and not editable):
        return "The API server decides this."
    return ""


def _why_not_enforced(manifest: Manifest, field: Field) -> str:
    """Say why the provider does not correct a difference. Return "" if it should."""
    if observes_only(mapping(manifest, "spec")):
        return "Crossplane only observes this resource."
    if dig(manifest, "metadata", "deletionTimestamp"):
        return "The resource is being deleted."
    conditions = mappings(manifest, "status", "conditions")
    if any(c.get("type") == "Ready" and c.get("reason") == "Creating" for c in conditions):
        return "The resource is still being created."
    settings, key = mapping(manifest, *_FOR_PROVIDER), field.steps[2:]
    if key == ("allocatedStorage",):
        sizes = [number(settings, key[0]), field.observed, number(settings, "maxAllocatedStorage")]
        if isinstance(field.observed, int | float) and sizes == sorted(sizes):
            return "Storage autoscaling has grown it."
    # RDS upgrades unless it is told not to.
    upgrades = settings.get("autoMinorVersionUpgrade", text(manifest, "apiVersion")[:4] == "rds.")
    versions = spelling.as_text(field.wanted), spelling.as_text(field.observed)
    if (
        key == ("engineVersion",)
        and upgrades in (True, "true")
        and spelling.is_later_minor(*versions)
    ):
        return "An automatic minor upgrade has raised it."
    return ""


def _unobserved(manifest: Manifest) -> Iterator[Field]:
    """The fields outside `spec.forProvider`, which have no observed values."""
    content = sections(manifest)
    if spec := mapping(content, "spec"):
        content["spec"] = without(spec, "forProvider")
    for key, value in content.items():
        for field in Comparison().walk((key,), value, None) if value != {} else ():
            note = _INIT_PROVIDER_NOTE if field.steps[:2] == ("spec", "initProvider") else ""
            yield field._replace(state=State.NOT_COMPARED, note=note)
