from typing import Literal

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router

from xpviz.core.health import Health
from xpviz.features.report import exports
from xpviz.features.report.loading import load_report
from xpviz.features.report.logic.wording import DEFINITIONS
from xpviz.render.schemas import Id, OrNull, Reply, Time, read
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Limited

router = Router()


class Durations(Reply):
    count: int = read("measured", "How many were measured.")
    median: float | None = Field(description="In seconds.")
    p90: float | None = Field(description=f"In seconds. {DEFINITIONS['90th percentile']}")
    unmeasured_count: int = read("unmeasured")


class ReadyDurations(Durations):
    never_ready_count: int = read("unfinished")


class TimeToRecover(Durations):
    open_count: int = read("unfinished", "Incidents that were open at the period's end.")


class ReportFigures(Reply):
    name: OrNull[str] = Field(
        description="Null for the total, for no Composition, and for cluster-scoped roots."
    )
    tree_count: int
    healthy_share: float | None = Field(description=f"From 0 to 1. {DEFINITIONS['Healthy']}")
    seconds: dict[Health, float] = Field(description="The trees' watched time in each health.")
    time_to_ready: ReadyDurations = Field(description=DEFINITIONS["Time to Ready"])
    incident_count: int = Field(description=DEFINITIONS["Incidents"])
    time_to_recover: TimeToRecover = Field(description=DEFINITIONS["Time to recover"])


class Offender(ReportFigures):
    id: Id = read("name")
    failure_count: int = Field(description="How many separate times it was failing or missing.")
    deleted: bool


class ReportStep(Reply):
    start: Time
    end: Time
    watched_seconds: float
    trees: dict[Health, float] = Field(description="The average number in each unhealthy state.")
    time_to_ready: Durations
    incidents_begun: int


class Gap(Reply):
    start: Time
    end: Time


class PeriodReport(Limited):
    since: Time = read("start")
    until: Time = read("end")
    as_of: Time
    watched_seconds: float
    unwatched_seconds: float
    gaps: list[Gap] = Field(description="The parts of the period that are left out.")
    notes: list[str] = Field(description="What the figures leave out, in words.")
    total: ReportFigures
    apis: list[ReportFigures] = Field(description="By the root's `Kind.group`, worst first.")
    compositions: list[ReportFigures]
    namespaces: list[ReportFigures]
    worst: list[Offender]
    steps: list[ReportStep] = Field(description="What the charts show.")


@router.get("/clusters/{cluster}/report", response=PeriodReport)
def get_report(
    request: HttpRequest,
    cluster: str,
    since: str = "",
    until: str = "",
    format: Literal["json", "csv", "markdown"] = "json",
) -> PeriodReport | HttpResponse:
    """Health, time to Ready and incidents in a period, by API, Composition and namespace.

    `until` is a time, by default now. `since` is a time, or 1h, 6h, 24h, 7d (the default) or 30d
    before `until`.
    """
    if format != "json":
        return exports.report(request, cluster, format)
    found = load_report(request, get_cluster(cluster))
    report, watched = found.report, found.report.watched
    return PeriodReport.of(
        found,
        report,
        watched,
        watched_seconds=watched.total / 1000,
        unwatched_seconds=round(sum(end - start for start, end in watched.gaps), 3),
        gaps=[Gap.of(start=start, end=end) for start, end in watched.gaps],
        worst=[Offender.of(each, each.figures) for each in report.worst],
    )
