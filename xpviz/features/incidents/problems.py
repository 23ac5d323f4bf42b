"""Links each open problem to its incident, and to the change that preceded the incident."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from xpviz.features.history.logic.entries import StoredEntry
from xpviz.features.incidents import changes
from xpviz.features.incidents.changes import PrecedingChange
from xpviz.store.queries import incidents
from xpviz.store.queries.problems import Problem


@dataclass(frozen=True)
class TrackedProblem(Problem):
    incident: str
    change: PrecedingChange | None

    @property
    def preceded_by(self) -> StoredEntry | None:
        return self.change.entry if self.change else None


def with_incidents(cluster: str, problems: Iterable[Problem]) -> list[TrackedProblem]:
    if not (problems := list(problems)):
        return []
    # A tenant sees all masked causes of one kind as one problem. It gets the oldest incident.
    newest_first = sorted(incidents.still_open(cluster), key=lambda each: -each.began)
    by_key = {member.problem: each for each in newest_first for member in each.affected}
    found = [by_key.get(problem.problem) for problem in problems]
    before, tracked = changes.before(cluster, filter(None, found)), []
    for problem, incident in zip(problems, found, strict=True):
        id = incident.id if incident else ""
        change = before.get(id)
        updated = replace(problem, example=change.added_to(problem.example)) if change else problem
        tracked.append(TrackedProblem(**vars(updated), incident=id, change=change))
    return tracked
