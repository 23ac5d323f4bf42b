"""What a Composition or a revision does: its steps, or in 1.x Resources mode its templates."""

from dataclasses import dataclass

from xpviz.core.objects.fields import Manifest, mapping, mappings, string_map, text, without
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.selectors import label_text


@dataclass(frozen=True, slots=True)
class Template:
    name: str
    kind: GroupKind
    patches: int
    readiness_checks: int
    connection_details: int
    fields: Manifest


@dataclass(frozen=True, slots=True)
class RequiredResource:
    name: str
    kind: GroupKind
    selector: str


@dataclass(frozen=True, slots=True)
class PipelineStep:
    name: str
    function: str
    input: Manifest
    templates: tuple[Template, ...]
    credentials: tuple[str, ...]
    requirements: tuple[RequiredResource, ...]


@dataclass(frozen=True, slots=True)
class Pipeline:
    composes: GroupKind
    mode: str
    steps: tuple[PipelineStep, ...]
    templates: tuple[Template, ...]
    patch_sets: tuple[str, ...]


def read_pipeline(manifest: Manifest) -> Pipeline:
    spec = mapping(manifest, "spec")
    steps = tuple(map(_step, mappings(spec, "pipeline")))
    mode = text(spec, "mode") or ("Pipeline" if steps else "Resources")
    # Crossplane ignores `pipeline` in Resources mode, and `resources` in Pipeline mode.
    legacy = spec if mode == "Resources" else {}
    return Pipeline(
        composes=GroupKind.of(mapping(spec, "compositeTypeRef")),
        mode=mode,
        steps=() if legacy else steps,
        templates=_templates(legacy),
        patch_sets=tuple(text(entry, "name") for entry in mappings(legacy, "patchSets")),
    )


def _step(step: Manifest) -> PipelineStep:
    step_input = mapping(step, "input")
    templates = _templates(step_input) if text(step_input, "kind") == "Resources" else ()
    return PipelineStep(
        name=text(step, "step"),
        function=text(step, "functionRef", "name"),
        input=without(step_input, "resources") if templates else step_input,
        templates=templates,
        credentials=tuple(text(entry, "name") for entry in mappings(step, "credentials")),
        requirements=tuple(
            map(_required_resource, mappings(step, "requirements", "requiredResources"))
        ),
    )


def _templates(parent: Manifest) -> tuple[Template, ...]:
    return tuple(
        Template(
            name=text(entry, "name") or f"#{position}",
            kind=GroupKind.of(mapping(entry, "base")),
            patches=len(mappings(entry, "patches")),
            readiness_checks=len(mappings(entry, "readinessChecks")),
            connection_details=len(mappings(entry, "connectionDetails")),
            fields=entry,
        )
        for position, entry in enumerate(mappings(parent, "resources"), 1)
    )


def _required_resource(entry: Manifest) -> RequiredResource:
    labels = label_text(string_map(entry, "matchLabels"))
    selector = text(entry, "name") or (f"labelled {labels}" if labels else "")
    if namespace := text(entry, "namespace"):
        selector = f"{selector} in {namespace}".strip()
    return RequiredResource(text(entry, "requirementName"), GroupKind.of(entry), selector)
