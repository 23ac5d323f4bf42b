"""cert-manager."""

from xpviz.core.health.generic import by_convention
from xpviz.core.health.states import NO_STATUS, READY, Health, Status, from_condition
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.fields import Manifest, moment, text

# An Order that is `ready` has yet to be finalised.
_ACME_STATES = {
    "valid": Health.HEALTHY,
    **dict.fromkeys(("invalid", "expired", "errored"), Health.FAILING),
}


def certificate(manifest: Manifest, conditions: Conditions) -> Status:
    """A Certificate stays Ready while its renewal fails, until it expires."""
    ready, issuing = find(conditions, "Ready"), find(conditions, "Issuing")
    failed = moment(manifest, "status", "lastFailureTime")
    if issuing.false and (failed or issuing.reason in ("Failed", "Denied")):
        return from_condition(issuing, Health.FAILING)
    if ready.false and ready.reason == "Expired":
        return from_condition(ready, Health.FAILING)
    if issuing.true and failed:
        message = f"The last attempt to issue it failed. {issuing.message}".strip()
        return Status(Health.FAILING, "Retrying", message, since=failed)
    if ready.true:
        return READY
    if issuing.true:
        # The reason says why it is being issued, as in `InvalidKeyPair`. That is no fault.
        return Status(Health.PROGRESSING, "Issuing", issuing.words, since=issuing.changed)
    return by_convention(manifest, conditions) if conditions else NO_STATUS


def issuer(_manifest: Manifest, conditions: Conditions) -> Status:
    ready = find(conditions, "Ready")
    if ready.false:
        return from_condition(ready, Health.FAILING)
    return READY if ready.true else NO_STATUS


def acme(manifest: Manifest, _conditions: Conditions) -> Status:
    """An Order or a Challenge."""
    state = text(manifest, "status", "state")
    health = _ACME_STATES.get(state, Health.PROGRESSING)
    message = "" if health.fine else text(manifest, "status", "reason")
    return Status(health, state.capitalize() or NO_STATUS.summary, message)
