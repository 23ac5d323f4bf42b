"""A pipeline laid out for a page."""

from dataclasses import dataclass
from typing import Any

from xpviz.core import names
from xpviz.core.fields import Manifest, text
from xpviz.core.health import Status
from xpviz.core.ids import ResourceId
from xpviz.core.revisions.pipeline import PipelineStep, Template, read_pipeline
from xpviz.core.revisions.sources import split_sources
from xpviz.render.manifests import to_yaml
from xpviz.store.models import Cluster
from xpviz.store.reading.packages import function_statuses


@dataclass(frozen=True)
class Listing:
    title: str
    text: str

    @property
    def length(self) -> int:
        return len(self.text.splitlines())


@dataclass(frozen=True)
class ShownStep:
    step: PipelineStep
    function: ResourceId
    status: Status
    listings: list[Listing]
    templates: list[tuple[Template, str]]


def pipeline_context(cluster: Cluster, manifest: Manifest) -> dict[str, Any]:
    pipeline = read_pipeline(manifest)
    statuses = function_statuses(cluster, (step.function for step in pipeline.steps))
    steps = [
        ShownStep(
            step,
            names.FUNCTION.named(step.function),
            statuses[step.function],
            _listings(step.input),
            _with_yaml(step.templates),
        )
        for step in pipeline.steps
    ]
    return {"pipeline": pipeline, "steps": steps, "templates": _with_yaml(pipeline.templates)}


def _listings(given: Manifest) -> list[Listing]:
    if not given:
        return []
    fields, sources = split_sources({"input": given})
    code = (
        Listing(f"{source.language or 'Text'} in {path.removeprefix('input.')}", source.code)
        for path, source in sources.items()
    )
    return [Listing(f"{text(given, 'kind') or 'Its'} fields", to_yaml(fields["input"])), *code]


def _with_yaml(templates: tuple[Template, ...]) -> list[tuple[Template, str]]:
    return [(template, to_yaml(template.fields)) for template in templates]
