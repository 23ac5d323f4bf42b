"""The API's reply for a delete preview."""

from pydantic import Field

from xpviz.features.deletion.logic.fates import Fate
from xpviz.features.deletion.logic.protections import Effect
from xpviz.render.schemas import Count, Id, OrNull, Reply, read


class DeletionOutcome(Reply):
    resource: Id = read("id")
    fate: Fate
    possible_fate: Fate | None = read(
        "possible", "What may still happen to it, although its fate is unknown or it is held back."
    )
    reason: str
    root: Id | None = Field(description="The root of its tree.")
    external_name: OrNull[str]
    held: OrNull[str] = Field(description="What currently blocks its deletion.")
    snags: list[str] = Field(description="Why it may get stuck in deletion.")


class DeletionOutcomes(Reply):
    count: int
    items: list[DeletionOutcome]


class DeletionUsage(Reply):
    effect: Effect
    usage: Id | None = Field(description="Null if only the in-use label shows that it exists.")
    used: Id = read("of", serialization_alias="of")
    by: Id | None
    explanation: str
    reason: OrNull[str] = Field(description="The Usage's own spec.reason.")


class DeletionUsages(Reply):
    count: int
    items: list[DeletionUsage]


class DeletionReference(Reply):
    resource: Id = read("source", "The object that stays.")
    target: Id = Field(description="The deleted object that it relies on.")
    relation: str
    field: OrNull[str]
    guess: bool


class DeletionReferences(Reply):
    count: int
    items: list[DeletionReference]


class DeletePreview(Reply):
    resource: Id = read("top")
    root: Id
    summary: str
    refused: bool = Field(description="A Usage refuses the delete request itself.")
    may_be_refused: bool = Field(description="A Usage that cannot be read may refuse it.")
    partial: bool = Field(description="More may be deleted than is listed. `gaps` says why.")
    other_tree_count: Count = read("other_trees", "How many other trees the deletion reaches.")
    held_count: int
    recreated_by: Id | None = Field(description="The parent that would create it again.")
    counts: dict[str, int] = Field(description="How many objects have each fate.")
    resources: DeletionOutcomes
    usages: DeletionUsages
    references: DeletionReferences
    gaps: list[str]
