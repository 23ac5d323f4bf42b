"""Strimzi lists only conditions that are True. Its Warning is about the spec, not health."""

from xpviz.core.health.builtin_kinds import is_behind
from xpviz.core.health.states import (
    NO_STATUS,
    PRESENT,
    READY,
    UPDATING,
    Health,
    Status,
    from_condition,
)
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.fields import Manifest, dig, mapping, mappings, text
from xpviz.core.objects.words import shortened

_REBALANCES = {
    "PendingProposal": Status(Health.PROGRESSING, "Preparing a proposal"),
    "ProposalReady": Status(Health.PAUSED, "Awaiting approval", "Nobody has approved it yet."),
    "Rebalancing": Status(Health.PROGRESSING, "Rebalancing"),
    "Stopped": Status(Health.PAUSED, "Stopped", "The rebalance was stopped."),
}


def reconciled(manifest: Manifest, conditions: Conditions) -> Status:
    if find(conditions, "ReconciliationPaused").true:
        return Status(Health.PAUSED, "Paused", "strimzi.io/pause-reconciliation is set.")
    if connector := _connector(mapping(manifest, "status", "connectorStatus")):
        return connector
    ready, unready = find(conditions, "Ready"), find(conditions, "NotReady")
    if unready.true or ready.false:
        condition = unready if unready.true else ready
        return from_condition(
            condition, Health.PROGRESSING if condition.reason == "Creating" else Health.FAILING
        )
    if is_behind(manifest):
        return UPDATING
    return READY if ready.true or find(conditions, "Unmanaged").true else NO_STATUS


def node_pool(manifest: Manifest, conditions: Conditions) -> Status:
    """A node pool need not report readiness, because its Kafka reports on its nodes."""
    status = reconciled(manifest, conditions)
    return PRESENT if status is NO_STATUS and dig(manifest, "status", "clusterId") else status


def rebalance(manifest: Manifest, conditions: Conditions) -> Status:
    if dig(manifest, "metadata", "annotations", "strimzi.io/rebalance-template") == "true":
        return PRESENT
    states = (_REBALANCES.get(condition.type) for condition in conditions if condition.true)
    return next(filter(None, states), None) or reconciled(manifest, conditions)


def _connector(report: Manifest) -> Status | None:
    """Kafka Connect's own report, which some versions leave out of the conditions."""
    parts = [("The connector", mapping(report, "connector"))]
    parts += [(f"Task {text(task, 'id')}", task) for task in mappings(report, "tasks")]
    for name, part in parts:
        if text(part, "state") == "FAILED":
            error = shortened(text(part, "trace").partition("\n")[0], 1000)
            return Status(Health.FAILING, "Failed", f"{name} has failed. {error}".strip())
    state = text(report, "connector", "state").lower()
    if state in ("paused", "stopped"):
        return Status(Health.PAUSED, state.capitalize(), f"The connector is {state}.")
    return None
