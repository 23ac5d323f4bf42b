"""The template context of a Composition's pipeline."""

from dataclasses import dataclass
from typing import Any

from xpviz.core.health import Status
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.ids import ResourceId
from xpviz.features.compositions.logic.pipeline import PipelineStep, Template, read_pipeline
from xpviz.features.compositions.logic.sources import split_sources
from xpviz.features.packages.queries.packages import function_statuses
from xpviz.render.manifests import to_yaml
from xpviz.store.models import Cluster


@dataclass(frozen=True)
class CodeListing:
    title: str
    text: str

    @property
    def length(self) -> int:
        return len(self.text.splitlines())


@dataclass(frozen=True)
class StepRow:
    step: PipelineStep
    function: ResourceId
    status: Status
    listings: list[CodeListing]
    templates: list[tuple[Template, str]]


def pipeline_context(cluster: Cluster, manifest: Manifest) -> dict[str, Any]:
    pipeline = read_pipeline(manifest)
    statuses = function_statuses(cluster, (step.function for step in pipeline.steps))
    steps = [
        StepRow(
            step,
            names.FUNCTION.named(step.function),
            statuses[step.function],
            _listings(step.input),
            _with_yaml(step.templates),
        )
        for step in pipeline.steps
    ]
    return {"pipeline": pipeline, "steps": steps, "templates": _with_yaml(pipeline.templates)}


def _listings(step_input: Manifest) -> list[CodeListing]:
    if not step_input:
        return []
    fields, sources = split_sources({"input": step_input})
    code = (
        CodeListing(f"{source.language or 'Text'} in {path.removeprefix('input.')}", source.code)
        for path, source in sources.items()
    )
    title = f"{text(step_input, 'kind') or 'Its'} fields"
    return [CodeListing(title, to_yaml(fields["input"])), *code]


def _with_yaml(templates: tuple[Template, ...]) -> list[tuple[Template, str]]:
    return [(template, to_yaml(template.fields)) for template in templates]
