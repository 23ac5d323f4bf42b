"""What happened to the XRs that moved between two revisions, as JSON."""

from typing import Any

from pydantic import Field

from xpviz.features.history.logic.outcomes import MOST_NAMED
from xpviz.features.history.schemas import TreeOutcome
from xpviz.render.schemas import Id, Reply, Time, read
from xpviz.web.listings import Listing


class AffectedResources(Reply):
    kind: str = read("group_kind.kind")
    group: str = read("group_kind.group")
    summary: str
    resource_count: int
    resources: list[Id] = Field(description=f"The first {MOST_NAMED} of them.")


class MemberEffect(AffectedResources):
    destroyed_count: int = Field(description="How many lost their external resource.")


class FieldExample(Reply):
    id: str
    old: Any
    new: Any


class FieldEffect(AffectedResources):
    path: str
    old: Any = Field(description="Null if the field was not set, or if `old_varies`.")
    new: Any = Field(description="Null if the field was removed, or if `new_varies`.")
    old_varies: bool
    new_varies: bool
    examples: list[FieldExample] = Field(description="A few of the values, if they vary.")


class RevisionEffects(Listing):
    items: list[FieldEffect]
    start: str = Field(serialization_alias="from")
    to: str
    summary: str
    xr_count: int = Field(description="The XRs that moved from `from` to `to`.")
    totalled_count: int = Field(description="Those of them that are in the totals.")
    reverse_xr_count: int = Field(description="The XRs that moved from `to` to `from`.")
    last_move: Time | None
    ongoing: bool = Field(description="An XR has only just moved, so more may follow.")
    joined: list[MemberEffect]
    deleted: list[MemberEffect]
    replaced: list[MemberEffect]
    destroyed_count: int = Field(description="Of those that were deleted or replaced.")
    trees: list[TreeOutcome]
    other_edit_count: int = Field(description="Edits by somebody else, which are left out.")
    incomplete: list[str] = Field(description="What could not be put down to the move.")
