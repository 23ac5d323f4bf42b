"""Faults that a managed resource reports outside its Synced and Ready conditions.

Most fields of `status.atProvider` repeat the resource's settings, so this trusts fewer fields than
the generic rule does.
"""

from http import HTTPStatus

from xpviz.core.health.crossplane import WAITING, reconciled
from xpviz.core.health.keys import ERRORS, FieldType, read_key
from xpviz.core.health.scan import FieldSignal, StatusMap, scan
from xpviz.core.health.signals import Scope, read_signal
from xpviz.core.health.states import Health, Status
from xpviz.core.health.vocabulary import Level
from xpviz.core.objects.conditions import Conditions
from xpviz.core.objects.fields import Manifest, mapping, mappings, number, text
from xpviz.core.objects.words import shortened, word_set

REQUEST_FAILED = "Request failed"

_MAX_STATE_KEY_WORDS = 3
_MAX_BODY_LENGTH = 1000
_REPLY_FIELDS = word_set("response error errorMessage lastError")
_ERROR_LISTS = ERRORS | word_set("details list messages result")
# States that a resource normally has while it starts.
_STARTUP_STATES = word_set("down red unhealthy degraded impaired unreachable disconnected")


def managed(manifest: Manifest, conditions: Conditions) -> Status:
    own = reconciled(manifest, conditions)
    if own.health in (Health.FAILING, Health.PAUSED) or own.summary == WAITING:
        return own
    fault = _by_other_conditions(manifest, conditions) or _by_last_reply(manifest, own)
    return fault or _by_at_provider(manifest, own) or own


def _by_last_reply(manifest: Manifest, own: Status) -> Status | None:
    """Some providers keep the last reply or error in the status, and leave Synced true."""
    status = mapping(manifest, "status")
    if _REPLY_FIELDS.isdisjoint(status):
        return None
    has_failures = number(status, "failed") > 0
    if own.health.fine and not has_failures:
        return None
    code = number(status, "response", "statusCode")
    # Before a create, "not found" is the expected answer.
    if code >= HTTPStatus.BAD_REQUEST and (has_failures or code != HTTPStatus.NOT_FOUND):
        sent = mapping(status, "requestDetails")
        request = f"{text(sent, 'method')} {text(sent, 'url').partition('?')[0]}".strip()
        body = shortened(text(status, "response", "body"), _MAX_BODY_LENGTH)
        message = ": ".join(filter(None, (f"HTTP {code}", request, body)))
    else:
        message = text(status, "error") or text(status, "errorMessage") or text(status, "lastError")
    return Status(Health.FAILING, REQUEST_FAILED, message) if message else None


def _by_other_conditions(manifest: Manifest, conditions: Conditions) -> Status | None:
    if all(c.true and c.type in ("Ready", "Synced") for c in conditions):
        return None
    for entry in mappings(manifest, "status", "conditions")[:50]:
        signal = read_signal(entry)
        if signal and signal.level.fault and signal.scope < Scope.HINT:
            return signal.status(Health.FAILING)
    return None


def _by_at_provider(manifest: Manifest, own: Status) -> Status | None:
    observed, spec = mapping(manifest, "status", "atProvider"), mapping(manifest, "spec")
    if not observed:
        return None
    wanted = mapping(spec, "initProvider") | mapping(spec, "forProvider")
    top = StatusMap(observed, "status.atProvider", Scope.WHOLE, wanted=wanted)
    reports = [found for found in scan(top) if _is_observed(found)]
    for found in reports:
        if _is_fault(found, reports, own):
            return found.signal.status(Health.FAILING)
    waiting = next(filter(_is_not_ready, reports), None) if own.health.fine else None
    return waiting.signal.status(Health.PROGRESSING) if waiting else None


def _is_observed(found: FieldSignal) -> bool:
    """Whether it describes the present state, and is not a setting."""
    wanted = found.place.wanted
    setting = isinstance(wanted, dict) and found.name in wanted
    if setting and found.source is FieldType.STATE:
        # The spec may ask for `ENABLED` while the status reports `FAILED`.
        setting = text(wanted, found.name).lower() == text(found.place.values, found.name).lower()
    return not setting and found.signal.scope < Scope.HINT


def _is_fault(found: FieldSignal, reports: list[FieldSignal], own: Status) -> bool:
    level, place = found.signal.level, found.place
    if level > Level.WARNING:
        return False
    if found.source is FieldType.ERROR:
        return _is_current_error(found, reports)
    if found.source is FieldType.STATE and not _is_state_field(found.name):
        return False
    state = found.signal.summary.lower()
    if state in _STARTUP_STATES and own.summary == "Creating":
        return False
    if state == "down" and place.listed:
        # In a pair of tunnels or links, one is often a spare.
        return not any(o.name == found.name and o.signal.level is Level.GOOD for o in reports)
    if level is Level.ERROR or found.source is FieldType.CONDITIONS:
        return level.fault
    # A list often describes other things, such as the peers that the resource has rejected.
    return not place.listed and (level is Level.REFUSED or own.health.fine)


def _is_state_field(name: str) -> bool:
    """`insufficientDataHealthStatus`, `execErrState`, `severity` and `condition` are settings."""
    words = read_key(name).words
    named = words[-1] in ("state", "status", "phase", "health")
    return named and len(words) <= _MAX_STATE_KEY_WORDS and ERRORS.isdisjoint(words)


def _is_current_error(found: FieldSignal, reports: list[FieldSignal]) -> bool:
    value, last_word = found.place.values.get(found.name), read_key(found.name).last_word
    states = [o.signal for o in reports if o.place is found.place and o.source is FieldType.STATE]
    if last_word == "errors" and any(state.summary.lower() == "done" for state in states):
        # A finished job lists skipped items in `errors`. Its own failure is in another field.
        return False
    if isinstance(value, list | dict):
        # `unhealthyStateRouting` and `failedEventStore` are blocks of settings.
        return last_word in _ERROR_LISTS
    # A single word is probably a setting. A message may remain after the state has recovered.
    return " " in text(value) and not any(state.level is Level.GOOD for state in states)


def _is_not_ready(found: FieldSignal) -> bool:
    """Whether the external resource has a Ready condition of its own, which is False."""
    waits = found.signal.level in (Level.UNREADY, Level.IN_PROGRESS)
    if not waits or found.source is not FieldType.CONDITIONS or found.place.listed:
        return False
    return any(
        (text(entry, "type"), text(entry, "status")) in (("Ready", "False"), ("NotReady", "True"))
        for entry in mappings(found.place.values, found.name)[:50]
    )
