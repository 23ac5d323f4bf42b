"""Gives each open problem its incident, and the change that came before."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from xpviz.features.history.logic.entries import StoredEntry
from xpviz.features.incidents import changes
from xpviz.features.incidents.changes import Preceding
from xpviz.store.queries import incidents
from xpviz.store.queries.problems import Problem


@dataclass(frozen=True)
class TrackedProblem(Problem):
    incident: str
    change: Preceding | None

    @property
    def preceded_by(self) -> StoredEntry | None:
        return self.change.entry if self.change else None


def with_incidents(cluster: str, problems: Iterable[Problem]) -> list[TrackedProblem]:
    if not (problems := list(problems)):
        return []
    # All of a tenant's masked causes in one kind are one problem, which gets the oldest incident.
    newest_first = sorted(incidents.still_open(cluster), key=lambda each: -each.began)
    by_key = {member.problem: each for each in newest_first for member in each.affected}
    found = [by_key.get(problem.problem) for problem in problems]
    before, tracked = changes.before(cluster, filter(None, found)), []
    for problem, incident in zip(problems, found, strict=True):
        id = incident.id if incident else ""
        change = before.get(id)
        led = replace(problem, example=change.leading(problem.example)) if change else problem
        tracked.append(TrackedProblem(**vars(led), incident=id, change=change))
    return tracked
