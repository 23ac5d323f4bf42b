"""Gateway API. A Gateway reports for each listener, and a route or a policy for each Gateway."""

from collections.abc import Iterator

from xpviz.core.health.states import NO_STATUS, UPDATING, Health, Status, from_condition
from xpviz.core.objects.conditions import Condition, Conditions, read_condition
from xpviz.core.objects.fields import Manifest, mappings, number, text

_MUST_BE_TRUE = ("Accepted", "ResolvedRefs", "Programmed", "Scheduled", "Ready")
_MUST_BE_FALSE = ("Conflicted", "Detached", "PartiallyInvalid")
# A new Gateway has no address until its load balancer exists.
_WAITING = ("Pending", "Waiting", "NotReconciled", "AddressNotAssigned", "ListenersNotReady")
_NO_REASON = ("Programmed", "")

Report = tuple[str, Condition]
"""The name of a listener or a parent, and a condition about it."""


def gateway(manifest: Manifest, conditions: Conditions) -> Status:
    listeners = list(_reports(manifest, "listeners"))
    status = _assess([*listeners, *(("", condition) for condition in conditions)], "Programmed")
    if status.health.fine and not any(c.type in ("Programmed", "Ready") for c in conditions):
        return Status(Health.PROGRESSING, "Not programmed yet")
    return status


def gateway_class(_manifest: Manifest, conditions: Conditions) -> Status:
    return _assess([("", condition) for condition in conditions], "Accepted")


def attached(manifest: Manifest, _conditions: Conditions) -> Status:
    return _assess([*_reports(manifest, "parents"), *_reports(manifest, "ancestors")], "Accepted")


def _reports(manifest: Manifest, field: str) -> Iterator[Report]:
    generation = number(manifest, "metadata", "generation")
    for item in mappings(manifest, "status", field):
        parent = text(item, "parentRef", "name") or text(item, "ancestorRef", "name")
        about = f"Listener {text(item, 'name')}" if field == "listeners" else f"For {parent}"
        for entry in mappings(item, "conditions"):
            yield about if parent or field == "listeners" else "", read_condition(entry, generation)


def _assess(reports: list[Report], summary: str) -> Status:
    # The report of a former parent stays in the list, with an old generation.
    current = [(about, condition) for about, condition in reports if not condition.stale]
    if not current:
        return UPDATING if reports else NO_STATUS
    # Programmed says only that something is invalid. The other conditions give the reason.
    current.sort(key=lambda report: report[1].type in ("Programmed", "Ready"))
    for about, condition in current:
        waits = condition.reason in _WAITING or (condition.type, condition.reason) == _NO_REASON
        refused = condition.type in _MUST_BE_TRUE and condition.false and not waits
        if refused or (condition.type in _MUST_BE_FALSE and condition.true):
            return from_condition(condition, Health.FAILING, about)
    for about, condition in current:
        if condition.type in _MUST_BE_TRUE and not condition.true:
            return from_condition(condition, Health.PROGRESSING, about)
    return Status(Health.HEALTHY, summary)
