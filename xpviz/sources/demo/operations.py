"""The demo's Operations: a backup that usually works, a rotation that always fails, a watch."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import HOUR, MINUTE
from xpviz.sources.demo import kinds
from xpviz.sources.demo.builders import (
    TimedManifests,
    annotated,
    child_name,
    condition,
    digest,
    event,
    manifest,
    owned,
    reference,
)

_EPOCH = 1_790_000_000
_SYNCED = condition("Synced", True, "ReconcileSuccess")
_SCHEDULED = [_SYNCED, condition("Scheduling", True, "ScheduleActive")]
_BUSY = "InvalidDBInstanceState: cannot snapshot instance ledger while it is being modified"
_NO_SECRET = (
    'cannot get operation pipeline step "rotate" credential "aws" from Secret: '
    'Secret "ci-admin" not found'
)


def scenarios(start: float) -> list[Iterator[TimedManifests]]:
    return [_backups(start), _rotation(), _watch(), _one_offs(start)]


def _backups(start: float) -> Iterator[TimedManifests]:
    template = _pipeline("find-databases", "snapshot")
    cron = _cron("database-backup", "@every 1h", template)
    databases = [
        manifest(kinds.DATABASE, *named)
        for named in (("ledger", "payments"), ("reports", "team-b"))
    ]
    yield start, [cron]
    yield from _runs(
        cron,
        count(start + 25 * MINUTE, HOUR),
        lambda at: _BUSY if at == start + 25 * MINUTE + 2 * HOUR else "",
        databases,
        {"snapshot": {"snapshots": ["ledger-hourly", "reports-hourly"], "sizeGB": 41}},
    )


def _rotation() -> Iterator[TimedManifests]:
    cron = _cron("rotate-ci-keys", "@every 3m", _pipeline("list-keys", "rotate", "notify"))
    yield from _runs(cron, count(-5 * MINUTE, 3 * MINUTE), lambda _: _NO_SECRET, [], {})


def _watch() -> Iterator[TimedManifests]:
    watched = manifest(kinds.DEPLOYMENT, child_name("query-api", "web"), "search")
    spec = {
        "watch": {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "search"},
        "operationTemplate": {"spec": _pipeline("estimate-cost")},
        "successfulHistoryLimit": 2,
    }
    status = {
        "watchingResources": 2,
        "conditions": [_SYNCED, condition("Watching", True, "WatchActive")],
    }
    parent = manifest(kinds.WATCH_OPERATION, "annotate-cost", spec=spec, status=status)
    output = {"estimate-cost": {"monthlyUSD": 118}}
    for at, objects in _runs(parent, count(-92, 48), lambda _: "", [watched], output):
        for run in objects[1:]:
            for key, value in reference(watched, with_namespace=True).items():
                annotated(run, f"ops.crossplane.io/watched-resource-{key.lower()}", value)
        yield at, objects


def _one_offs(start: float) -> Iterator[TimedManifests]:
    weekly = _cron("weekly-drift-report", "30 6 * * 1", _pipeline("compare", "publish"))
    weekly["spec"]["startingDeadlineSeconds"] = 600
    yield start, [weekly]
    queues = [
        manifest(kinds.XQUEUE, "orders", "team-a"),
        manifest(kinds.XQUEUE, "emails", "team-b"),
    ]
    run = manifest(kinds.OPERATION, "label-queue-owners", spec=_pipeline("label"))
    yield -3 * HOUR, [_succeeded(run, queues, {"label": {"labelled": 2}})]


def _runs(
    parent: Manifest,
    starts: Iterable[float],
    error_at: Callable[[float], str],
    applied: list[Manifest],
    outputs: dict[str, Manifest],
) -> Iterator[TimedManifests]:
    """The states of each run. Runs beyond the history limits are deleted."""
    name, spec = parent["metadata"]["name"], parent["spec"]
    succeeded: list[Manifest] = []
    failed: list[Manifest] = []
    for at in starts:
        suffix = _EPOCH + int(at) if "schedule" in spec else digest(at, 7)
        label = {f"{names.OPERATIONS_GROUP}/{parent['kind'].lower()}": name}
        run = manifest(kinds.OPERATION, f"{name}-{suffix}", "", label, **spec["operationTemplate"])
        owned(run, parent)
        kept, running = [parent, *succeeded, *failed], {"type": "Succeeded", "status": "Unknown"}
        running["reason"] = "PipelineRunning"
        yield at, [*kept, run | {"status": {"conditions": [running]}}]
        if error := error_at(at):
            retrying = [running, condition("Synced", False, "ReconcileError", error)]
            status = {"failures": 2, "conditions": retrying}
            yield at + 6, [*kept, run | {"status": status}, event(run, "FunctionInvocation", error)]
            gave_up = condition("Succeeded", False, "PipelineError", "failure limit of 5 reached")
            failed = [run | {"status": {"failures": 5, "conditions": [gave_up, _SYNCED]}}]
        else:
            succeeded.append(_succeeded(run, applied, outputs))
            del succeeded[: -spec.get("successfulHistoryLimit", 3)]
        yield at + (31 if error else 9), [parent, *succeeded, *failed]


def _succeeded(run: Manifest, applied: list[Manifest], outputs: dict[str, Manifest]) -> Manifest:
    status = {
        "conditions": [condition("Succeeded", True, "PipelineSuccess"), _SYNCED],
        "pipeline": [{"step": step, "output": output} for step, output in outputs.items()],
        "appliedResourceRefs": [reference(each, with_namespace=True) for each in applied],
    }
    return run | {"status": status}


def _cron(name: str, schedule: str, template: Manifest) -> Manifest:
    spec = {"schedule": schedule, "operationTemplate": {"spec": template}}
    return manifest(kinds.CRON_OPERATION, name, spec=spec, status={"conditions": _SCHEDULED})


def _pipeline(*steps: str) -> Manifest:
    pipeline = [
        {
            "step": step,
            "functionRef": {"name": "function-python"},
            "input": {
                "apiVersion": "python.fn.crossplane.io/v1beta1",
                "kind": "Script",
                "script": f"from platform_ops import {step.replace('-', '_')} as operate\n",
            },
        }
        for step in steps
    ]
    return {"mode": "Pipeline", "pipeline": pipeline}
