"""The Causes for failing Operations. All runs of one parent are grouped as one problem."""

from xpviz.core.diagnosis import commands
from xpviz.core.graph.records import Record
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Category, Cause
from xpviz.features.operations.logic.runs import Run

_ADVICE_FOR_RUN = "Fix the reported error. It stays a problem until a later run succeeds."
_ADVICE_FOR_ONE_OFF = (
    "Fix the reported error. Crossplane does not run an Operation again after its last retry: "
    "delete it, and apply it again if it is still needed."
)


def problem_of(id: ResourceId) -> str:
    """`id` is a CronOperation, a WatchOperation, or an Operation without a parent."""
    return f"{id.label} is failing"


def failed_run(run: Run) -> Cause:
    owner = run.parent or run.id
    return Cause(
        run.id,
        run.category,
        f"Operation {run.verdict}",
        evidence=run.cause or run.status.message,
        advice=_ADVICE_FOR_RUN if run.parent else _ADVICE_FOR_ONE_OFF,
        command=commands.describe(owner if run.pruned else run.id),
        since=run.finished or run.started,
        problem=problem_of(owner),
    )


def failed_parent(parent: Record) -> Cause:
    """A CronOperation or WatchOperation whose own conditions report an error."""
    error_times = [each.changed for each in parent.conditions if each.false and each.changed]
    return Cause(
        parent.id,
        Category.INVALID_RESOURCE,
        f"{parent.id.label} cannot start its runs",
        evidence=parent.status.message,
        advice="Fix the reported error.",
        command=commands.describe(parent.id),
        since=min(error_times, default=parent.created),
        problem=problem_of(parent.id),
    )
