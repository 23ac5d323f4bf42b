"""The API's replies about Operations."""

from typing import Any, Literal

from pydantic import Field

from xpviz.core.health import Health
from xpviz.features.packages.schemas import Assessed, KindListing
from xpviz.render.schemas import Arrow, Cause, Id, Node, OrNull, Reply, Time, read

RUNS_IN_TREE = 10


class RunStep(Reply):
    name: str
    function: str
    state: str | None = read(
        "state.summary", "Done, Failed or Not reached. Null if it is not known.", default=None
    )
    output: Any


class Run(Reply):
    id: Id
    uid: OrNull[str]
    replaced: bool = Field(description="A later run has its name. Ask for this one by its uid.")
    parent: Id | None
    health: Health = read("status.health")
    summary: str = read("status.summary")
    started: Time | None
    finished: Time | None
    pruned: Time | None
    failures: int
    retry_limit: int
    cause: OrNull[str] = Field(description="Its last error, even if a later attempt succeeded.")
    cause_source: OrNull[str] = Field(description="`condition`, `event` or `remembered`.")
    failed_step: OrNull[str]
    watched: Id | None = Field(description="The object whose change started it.")
    steps: list[RunStep] = read("pipeline")
    applied: list[Id]


class Runs(Reply):
    count: int
    items: list[Run]
    incomplete: OrNull[str] = Field(description="Why some runs may be missing.")


class OperationWatch(Reply):
    kind: Id
    namespace: OrNull[str]
    labels: dict[str, str]
    count: int | None


class OperationSummary(Assessed):
    deleted: bool
    replaced_uid: OrNull[str] = Field(description="Its uid, if a later Operation has its name.")
    schedule: OrNull[str] = read("trigger.schedule", default=None)
    when: OrNull[str] = read("words", "The schedule or the watch, in words.")
    schedule_error: OrNull[str] = read("error")
    next_run: Time | None
    overdue: bool
    watch: OperationWatch | None = read("trigger.watch", default=None)
    run_count: int
    failed_count: int


class Operations(KindListing):
    items: list[OperationSummary]


class OperationEdge(Arrow):
    type: Literal["starts", "applies"]


class OperationTree(Reply):
    root: Id = read("root.id")
    nodes: list[Node]
    edges: list[OperationEdge]
    causes: list[Cause]


class OperationDetail(OperationSummary):
    tree: OperationTree = Field(description=f"It holds the newest {RUNS_IN_TREE} runs.")
    run: Run | None = Field(description="The requested run, or else the failed or the newest run.")
