"""The upgrade check as JSON, for the API and the command."""

from typing import Self

from pydantic import Field

from xpviz.features.upgrade.logic.checks import Check
from xpviz.features.upgrade.logic.report import Report, Verdict
from xpviz.render.schemas import Id, OrNull, Reply, read


class UpgradeOffence(Reply):
    resource: Id = read("id")
    reason: str
    command: OrNull[str]
    xrs: list[Id]


class UpgradeBlocker(Reply):
    check: Check
    title: str
    fix: str
    count: int
    items: list[UpgradeOffence]


class UpgradeNote(Reply):
    check: str = read("note.key")
    title: str = read("note.title")
    advice: str = read("note.advice")
    count: int
    kinds: dict[Id, int]
    items: list[Id] = read("objects")


class UpgradeGap(Reply):
    message: str
    kinds: list[str]
    rbac: OrNull[str]


class UpgradeCheck(Reply):
    verdict: Verdict
    summary: str
    blocker_count: int
    blockers: list[UpgradeBlocker]
    information: list[UpgradeNote] = read("legacy")
    gaps: list[UpgradeGap] = Field(description="If there are any, the verdict is never `ready`.")

    @classmethod
    def of_report(cls, report: Report, rows: slice = slice(None), query: str = "") -> Self:
        failed = ((check, check.matching(query)) for check in report.checks if check.blockers)
        blockers = [
            UpgradeBlocker.of(check, count=len(found), items=found[rows]) for check, found in failed
        ]
        return cls.of(report, blockers=blockers)
