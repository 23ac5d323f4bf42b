"""Health rules that a team declares for its own kinds."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from xpviz.core.health.builtin_kinds import is_behind
from xpviz.core.health.crossplane import WAITING, reconciled
from xpviz.core.health.signals import MAX_SUMMARY
from xpviz.core.health.states import UPDATING, Health, Status
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import ROOT_ROLES, Role
from xpviz.core.objects.placeholders import Path, Template, text_at, value_at
from xpviz.core.objects.words import shortened

ORDER = (Health.PAUSED, Health.FAILING, Health.PROGRESSING, Health.HEALTHY)
_NO_TEMPLATE = Template()
_HALTED = (Health.PAUSED, Health.FAILING)

_NUMERIC: dict[str, Callable[[float, float], bool]] = {"below": operator.lt, "above": operator.gt}


@dataclass(frozen=True, slots=True)
class ConditionTest:
    type: str
    status: str = "True"
    reasons: tuple[str, ...] = ()

    def holds(self, manifest: Manifest, conditions: Conditions) -> bool:
        found = find(conditions, self.type)
        return found.status == self.status and (not self.reasons or found.reason in self.reasons)

    def __str__(self) -> str:
        reasons = f" ({' or '.join(self.reasons)})" if self.reasons else ""
        return f"{self.type} is {self.status}{reasons}"


@dataclass(frozen=True, slots=True)
class FieldTest:
    path: Path
    comparison: str
    """`equals`, `notEquals`, `below`, `above` or `exists`."""
    values: tuple[str, ...] = ()
    other: Path = ()
    """A field to compare with, in place of `values`."""

    def holds(self, manifest: Manifest, conditions: Conditions) -> bool:
        if self.comparison == "exists":
            exists = value_at(manifest, self.path) not in (None, "", [], {})
            return exists == (self.values == ("true",))
        found = text_at(manifest, self.path)
        wanted = (text_at(manifest, self.other),) if self.other else self.values
        # A field that is not reported yet makes no comparison true.
        if not found or not all(wanted):
            return False
        if self.comparison not in _NUMERIC:
            return (found in wanted) == (self.comparison == "equals")
        try:
            return _NUMERIC[self.comparison](float(found), float(wanted[0]))
        except ValueError:
            return False

    def __str__(self) -> str:
        name, operand = ".".join(self.path), ".".join(self.other) or " or ".join(self.values)
        if self.comparison == "exists":
            return f"{name} is {'set' if operand == 'true' else 'not set'}"
        verb = {"equals": "is", "notEquals": "is not"}.get(self.comparison, f"is {self.comparison}")
        return f"{name} {verb} {operand}"


@dataclass(frozen=True, slots=True)
class Case:
    """An object has `health` when all of `tests` hold."""

    health: Health
    tests: tuple[ConditionTest | FieldTest, ...]
    summary: Template = _NO_TEMPLATE
    message: Template = _NO_TEMPLATE

    def __str__(self) -> str:
        return " and ".join(map(str, self.tests))


rules: Mapping[GroupKind, tuple[Case, ...]] = {}
"""Set once at start-up, from the configuration file."""


def apply_cases(
    cases: tuple[Case, ...], default: Status, role: Role, manifest: Manifest, conditions: Conditions
) -> Status:
    """`cases` are in `ORDER`, and `default` is what the built-in rule says."""
    # A custom rule must not hide that Crossplane has paused or failed to reconcile an object.
    if role in ROOT_ROLES:
        own = reconciled(manifest, conditions)
        if own.health in _HALTED or own.summary == WAITING:
            return own
    for case in cases:
        if all(test.holds(manifest, conditions) for test in case.tests):
            if case.health is Health.HEALTHY and is_behind(manifest):
                return UPDATING
            return _status(case, manifest, conditions)
    healthy_cases = [str(case) for case in cases if case.health is Health.HEALTHY]
    if not healthy_cases or default.health in _HALTED:
        return default
    rule = f"not healthy until {', or '.join(healthy_cases)}"
    if default.health.fine:
        return Status(Health.PROGRESSING, "Not ready", rule=rule)
    return Status(Health.PROGRESSING, default.summary, default.message, rule=rule)


def _status(case: Case, manifest: Manifest, conditions: Conditions) -> Status:
    first, field = case.tests[0], partial(text_at, manifest)
    summary = message = ""
    if isinstance(first, ConditionTest):
        condition = find(conditions, first.type)
        summary = condition.reason or (first.type if condition.true else "")
        message = "" if case.health.fine else condition.message
    elif first.comparison == "equals" and isinstance(value_at(manifest, first.path), str):
        summary = field(first.path)
    return Status(
        case.health,
        shortened(case.summary.fill(field) or summary or case.health.capitalize(), MAX_SUMMARY),
        case.message.fill(field) or message,
        rule=f"{case.health} when {case}",
    )
