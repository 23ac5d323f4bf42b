"""One Operation: its pipeline, what it applied, and why it failed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from xpviz.core.graph.records import Record, read_record
from xpviz.core.health import Health, Status
from xpviz.core.health.operations import FAILED, RETRYING, SUCCEEDED
from xpviz.core.objects import names
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.events import Event
from xpviz.core.objects.fields import Manifest, mapping, mappings, number, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category

DEFAULT_RETRY_LIMIT = 5
_PARENT_LABELS = {
    "ops.crossplane.io/cronoperation": names.CRON_OPERATION,
    "ops.crossplane.io/watchoperation": names.WATCH_OPERATION,
}
_WATCHED = "ops.crossplane.io/watched-resource-"
# A function's warnings do not fail a run, and "limit reached" does not say why the run failed.
_IGNORED_REASONS = ("RunPipelineStep", "MaxFailures")
_LIMIT_REACHED, _NOT_APPLIED = "failure limit of", "cannot apply desired resource"
_STEP = re.compile(r'pipeline step "([^"]+)"', re.IGNORECASE)


@dataclass(frozen=True)
class OperationStep:
    name: str
    function: str
    input: Any = None
    output: Any = None
    state: Status | None = None
    """None if the step's result is not known."""


@dataclass(frozen=True)
class Run:
    id: ResourceId
    uid: str
    parent: ResourceId | None
    status: Status
    conditions: Conditions
    started: float | None
    finished: float | None
    failures: int
    retry_limit: int
    steps: tuple[OperationStep, ...]
    applied: tuple[ResourceId, ...]
    watched: ResourceId | None
    """The object whose change started it."""
    pruned: float | None = None
    cause: str = ""
    """Its last error, even if a later attempt succeeded."""
    cause_source: str = ""
    """`condition`, `event`, or `remembered` for a condition that has since been overwritten."""
    replaced: bool = False
    """A later run has its name, so a link to it needs its uid."""

    @property
    def seconds(self) -> float | None:
        return self.finished - self.started if self.finished and self.started else None

    @property
    def failed(self) -> bool:
        return self.status.health is Health.FAILING

    @property
    def rejected(self) -> bool:
        """Its pipeline ran, and the API server rejected a resource that it produced."""
        return self.failed and self.cause.startswith(_NOT_APPLIED)

    @property
    def category(self) -> Category:
        return Category.INVALID_RESOURCE if self.rejected else Category.FUNCTION_ERROR

    @property
    def failed_step(self) -> str:
        """Empty for a function's fatal result, which Crossplane reports without the step."""
        found = _STEP.search(self.cause) if self.failed else None
        return found[1] if found else ""

    @property
    def verdict(self) -> str:
        """One sentence for a run that failed or is retrying, without its full stop."""
        where = f" at step {self.failed_step}" if self.failed_step else ""
        what = "is retrying after failing" if self.status.summary == RETRYING else "failed"
        return f"{self.id.name} {what}{where}"

    @property
    def pipeline(self) -> list[OperationStep]:
        """Infers the steps' states. Crossplane reports none, but it stops at the first error."""
        done = Status(Health.HEALTHY, "Done")
        if self.status.summary == SUCCEEDED or self.rejected:
            return [replace(step, state=done) for step in self.steps]
        order = [step.name for step in self.steps]
        if self.failed_step not in order:
            return list(self.steps)
        states = [*[done] * order.index(self.failed_step), Status(Health.FAILING, FAILED)]
        states += [Status(Health.PRESENT, "Not reached")] * (len(order) - len(states))
        return [replace(step, state=state) for step, state in zip(self.steps, states, strict=True)]


def read_run(
    manifest: Manifest,
    warnings: Iterable[Event] = (),
    remembered: str = "",
    pruned: float | None = None,
) -> Run:
    """`remembered` is the last error that xpviz saw in its Synced condition."""
    record = read_record(manifest, Role.RESOURCE)
    outcome, status = record.condition("Succeeded"), record.status
    ended = outcome.true or outcome.false
    if pruned and not ended:
        status = Status(Health.PRESENT, "Removed unfinished", status.message)
    elif record.deleted and outcome.true:
        status = Status(Health.HEALTHY, SUCCEEDED)
    elif record.deleted and outcome.false:
        status = Status(Health.FAILING, FAILED, outcome.words)
    failures = number(manifest, "status", "failures")
    has_error = failures or status.health is Health.FAILING
    cause, source = _last_error(record, warnings, remembered) if has_error else ("", "")
    return Run(
        id=record.id,
        uid=record.uid,
        parent=parent_of(record),
        status=status,
        conditions=record.conditions,
        started=record.created,
        finished=outcome.changed if ended else None,
        failures=failures,
        retry_limit=number(manifest, "spec", "retryLimit", default=DEFAULT_RETRY_LIMIT),
        steps=read_steps(mapping(manifest, "spec"), mapping(manifest, "status")),
        applied=applied_by(manifest),
        watched=_watched_resource(mapping(manifest, "metadata", "annotations")),
        pruned=pruned,
        cause=cause,
        cause_source=source,
    )


def read_steps(spec: Manifest, status: Manifest) -> tuple[OperationStep, ...]:
    outputs = {text(entry, "step"): entry.get("output") for entry in mappings(status, "pipeline")}
    return tuple(
        OperationStep(name, text(step, "functionRef", "name"), step.get("input"), outputs.get(name))
        for step in mappings(spec, "pipeline")
        for name in [text(step, "step")]
    )


def parent_of(record: Record) -> ResourceId | None:
    if record.owner and record.owner.group_kind in _PARENT_LABELS.values():
        return record.owner
    for label, kind in _PARENT_LABELS.items():
        if name := record.labels.get(label):
            return kind.named(name)
    return None


def applied_by(manifest: Manifest) -> tuple[ResourceId, ...]:
    ids = map(ResourceId.referenced, mappings(manifest, "status", "appliedResourceRefs"))
    return tuple(dict.fromkeys(id for id in ids if id.kind and id.name))


def current_error(conditions: Conditions) -> str:
    synced = find(conditions, "Synced")
    return synced.words if synced.false and synced.reason != "ReconcilePaused" else ""


def _last_error(record: Record, warnings: Iterable[Event], remembered: str) -> tuple[str, str]:
    """The last error and its source. At the retry limit, Crossplane clears it from Synced."""
    if error := current_error(record.conditions):
        return error, "condition"
    outcome = record.condition("Succeeded")
    if outcome.false and outcome.message and not outcome.message.startswith(_LIMIT_REACHED):
        return outcome.message, "condition"
    own = [
        w for w in warnings if w.about_uid in ("", record.uid) and w.reason not in _IGNORED_REASONS
    ]
    if own:
        return max(own, key=lambda warning: warning.last).message, "event"
    if (valid := record.condition("ValidPipeline")).false:
        return valid.words, "condition"
    return remembered, "remembered" if remembered else ""


def _watched_resource(annotations: Manifest) -> ResourceId | None:
    keys = ("apiVersion", "kind", "name", "namespace")
    id = ResourceId.referenced({key: text(annotations, _WATCHED + key.lower()) for key in keys})
    return id if id.kind and id.name else None
