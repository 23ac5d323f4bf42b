"""CronOperations and WatchOperations, which start runs."""

from dataclasses import dataclass

from xpviz.core.graph.records import read_record
from xpviz.core.health import Health, Status
from xpviz.core.objects import names
from xpviz.core.objects.conditions import Conditions
from xpviz.core.objects.fields import (
    Manifest,
    dig,
    mapping,
    mappings,
    moment,
    number,
    string_map,
    text,
)
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.features.operations.logic.runs import OperationStep, read_steps


@dataclass(frozen=True)
class WatchSpec:
    kind: GroupKind
    namespace: str
    labels: dict[str, str]
    count: int | None

    @property
    def words(self) -> str:
        labels = ", ".join(f"{key}={value}" for key, value in self.labels.items())
        parts = (self.namespace and f"in {self.namespace}", labels and f"labelled {labels}")
        return " ".join(filter(None, (f"On each change to any {self.kind}", *parts)))


@dataclass(frozen=True)
class Trigger:
    id: ResourceId
    uid: str
    status: Status
    conditions: Conditions
    created: float | None
    deleted: float | None
    schedule: str
    deadline: int | None
    watch: WatchSpec | None
    concurrency: str
    successful_history_limit: int
    failed_history_limit: int
    last_scheduled: float | None
    last_succeeded: float | None
    running: int
    steps: tuple[OperationStep, ...]


def read_trigger(manifest: Manifest, deleted: float | None = None) -> Trigger:
    record = read_record(manifest, Role.RESOURCE)
    spec, status = mapping(manifest, "spec"), mapping(manifest, "status")
    watch = WatchSpec(
        GroupKind.of(mapping(spec, "watch")),
        text(spec, "watch", "namespace"),
        string_map(spec, "watch", "matchLabels"),
        _optional_number(status, "watchingResources"),
    )
    return Trigger(
        id=record.id,
        uid=record.uid,
        status=Status(Health.PRESENT, "Deleted") if deleted else record.status,
        conditions=record.conditions,
        created=record.created,
        deleted=deleted,
        schedule=text(spec, "schedule"),
        deadline=_optional_number(spec, "startingDeadlineSeconds"),
        watch=watch if record.id.group_kind == names.WATCH_OPERATION else None,
        concurrency=text(spec, "concurrencyPolicy") or "Allow",
        successful_history_limit=number(spec, "successfulHistoryLimit", default=3),
        failed_history_limit=number(spec, "failedHistoryLimit", default=1),
        last_scheduled=moment(status, "lastScheduleTime"),
        last_succeeded=moment(status, "lastSuccessfulTime"),
        running=len(mappings(status, "runningOperationRefs")),
        steps=read_steps(mapping(spec, "operationTemplate", "spec"), {}),
    )


def _optional_number(fields: Manifest, name: str) -> int | None:
    return number(fields, name) if type(dig(fields, name)) is int else None
