"""Compositions, their revisions and diffs as JSON, for the API and the commands."""

from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import Field, field_validator, model_validator

from xpviz.core.health import Health
from xpviz.features.compositions.logic.board import Board
from xpviz.features.compositions.logic.diff import PartChange
from xpviz.features.compositions.logic.lines import Line, Op, folded
from xpviz.features.compositions.logic.selection import Standing
from xpviz.features.compositions.logic.suspect import find_suspect
from xpviz.render.schemas import Count, Id, OrNull, Reply, Time, read


class XRCounts(Reply):
    xr_count: Count = read("xrs")
    failing_count: int = read("failing", "XRs whose subtree is failing.")
    behind_count: int = read("behind", "XRs whose standing is moving, gone or unmatched.")
    health_counts: dict[Health, int] = read("healths")
    standing_counts: dict[Standing, int] = read("standings")


class TimeToReady(Reply):
    median_seconds: float
    count: int

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, pair: tuple[float, int]) -> dict[str, object]:
        return dict(zip(cls.model_fields, pair, strict=True))


class RolloutFinding(Reply):
    summary: str
    revision: str = read("suspect.name")
    baseline: str = read("baseline.name", "The revision to compare it with.")


class RolloutState(Reply):
    latest: str | None = read("latest.name", default=None)
    finding: RolloutFinding | None
    incomplete: OrNull[str] = read("gap", "Why some XRs may be missing.")


class Composition(RolloutState, XRCounts):
    name: str
    composes: Id | None
    xrd: str | None = read("xrd.name", default=None)
    mode: OrNull[str]
    absence: OrNull[str] = Field(description="Why the Composition itself was not found.")
    revision_count: Count = read("rows")
    time_to_ready: TimeToReady | None


class Compositions(Reply):
    count: int
    items: list[Composition]


class PlacedXR(Reply):
    id: Id = read("xr.id")
    root: Id = read("xr.root")
    health: Health = read("xr.health", "The health of its subtree.")
    standing: Standing
    revision: OrNull[str] = read("xr.revision")
    target: str | None = read("target.name", "The revision that Crossplane selects.", default=None)
    update_policy: OrNull[str] = read("xr.policy")
    selector: dict[str, str] = read("xr.selector")


class RevisionCondition(Reply):
    type: str
    status: str
    reason: str
    message: str


class Revision(XRCounts):
    name: str
    number: int
    latest: bool
    unused: bool
    rollback: bool
    numbers: list[int] = Field(description="Its known numbers, oldest first.")
    rolled_back: Time | None = Field(description="When it got its current number, if known.")
    previous: str | None = read("previous.name", "The revision that it replaced.", default=None)
    previous_number: int | None = Field(description="The number that `previous` had at that time.")
    metadata_only: bool
    labels: dict[str, str] = read("own_labels")
    created: Time | None
    deleted: Time | None
    conditions: list[RevisionCondition]
    time_to_ready: TimeToReady | None
    xrs: list[PlacedXR]


class Revisions(RolloutState):
    count: Count = read("rows")
    items: list[Revision]
    composition: str
    elsewhere: list[PlacedXR] = Field(description="XRs that are on none of these revisions.")

    @classmethod
    def of_board(
        cls,
        board: Board,
        rows: slice = slice(None),
        times: Mapping[str, tuple[float, int]] | None = None,
    ) -> Self:
        items = [
            Revision.of(
                row,
                row.revision,
                unused=row.revision.name in board.unused,
                numbers=[*row.earlier_numbers, row.revision.number],
                time_to_ready=(times or {}).get(row.revision.name),
            )
            for row in board.rows[rows]
        ]
        elsewhere = [resolved for group in board.unlisted.values() for resolved in group.xrs]
        return cls.of(board, items=items, finding=find_suspect(board), elsewhere=elsewhere)


class DiffLine(Reply):
    op: Op
    from_line: int | None = read("old")
    to_line: int | None = read("new")
    text: str
    marks: list[list[int]] = Field(description="The start and end of each changed run of words.")


class DiffBlock(Reply):
    path: OrNull[str] = Field(description="Where the source code is. Null for the other fields.")
    language: OrNull[str]
    secret_changed: bool
    lines: list[DiffLine] = Field(description="The changed lines, and a few around them.")

    @field_validator("lines", mode="before")
    @classmethod
    def _drop_folded(cls, lines: Sequence[Line]) -> list[Line]:
        return [item for item in folded(lines) if isinstance(item, Line)]


class UnchangedPart(Reply):
    kind: str
    name: str


class ChangedPart(Reply):
    kind: str = Field(description="step, resource, patch set, field, label or annotation")
    name: str
    change: PartChange
    moved: bool
    from_position: int | None = read("old_position")
    to_position: int | None = read("new_position")
    from_function: OrNull[str] = read("old_function")
    to_function: OrNull[str] = read("new_function")
    blocks: list[DiffBlock]
    changes: list["ChangedPart"] = Field(description="Resources and patch sets in a step's input.")
    unchanged: list[UnchangedPart]


class ComparedRevision(Reply):
    name: str
    number: int
    former_number: int | None = Field(
        None,
        description="Its number when `to` replaced it, if a rollback has renumbered it since.",
    )
    composition: str


class RevisionDiff(Reply):
    old: ComparedRevision = Field(serialization_alias="from")
    new: ComparedRevision = Field(serialization_alias="to")
    summary: str
    same_spec: bool
    note: OrNull[str]
    changes: list[ChangedPart]
    unchanged: list[UnchangedPart]
