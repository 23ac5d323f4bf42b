"""The outcome of a change for its trees, as JSON."""

from pydantic import Field

from xpviz.features.history.logic.outcomes import MOST_NAMED, Outcome
from xpviz.render.schemas import Id, Reply


class TreeOutcome(Reply):
    outcome: Outcome
    summary: str
    tree_count: int
    trees: list[Id] = Field(description=f"The first {MOST_NAMED} of them.")
