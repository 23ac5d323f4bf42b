"""The outcome of a change for its trees, as JSON."""

from pydantic import Field

from xpviz.features.history.logic.outcomes import MAX_NAMED, Outcome
from xpviz.render.schemas import Id, Reply


class TreeOutcome(Reply):
    outcome: Outcome
    summary: str
    tree_count: int
    trees: list[Id] = Field(description=f"The first {MAX_NAMED} of them.")
