"""Health of a kind that has no rule of its own, by the conventions that most controllers follow."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from xpviz.core.health.builtin_kinds import is_behind
from xpviz.core.health.crossplane import is_paused
from xpviz.core.health.keys import FieldType, read_key
from xpviz.core.health.managed_resources import managed
from xpviz.core.health.scan import FieldSignal, StatusMap, scan
from xpviz.core.health.signals import Scope, Signal
from xpviz.core.health.states import NO_STATUS, NOT_UNDERSTOOD, PRESENT, UPDATING, Health, Status
from xpviz.core.health.vocabulary import FINISHED, Level
from xpviz.core.objects.caching import regex
from xpviz.core.objects.conditions import Conditions, find
from xpviz.core.objects.fields import Manifest, dig, mapping, number

_MAX_FIELDS = 100
_COUNTS_READY = regex(r"ready|replicas", re.IGNORECASE)
_RATIO = regex(r"(\d{1,9}) ?/ ?(\d{1,9})")
_UNKNOWN_MESSAGE = "It reports no condition or state that xpviz knows."
# Each pair is tried in order: a waiting signal within the first scope, and then a good signal
# within the second.
_PRECEDENCE = (
    (Scope.READY, Scope.READY),
    (Scope.PART, Scope.WHOLE),
    (Scope.DETAIL, Scope.DETAIL),
    (Scope.HINT, Scope.DETAIL),
)


def by_convention(manifest: Manifest, conditions: Conditions) -> Status:
    suspended = any(dig(manifest, "spec", switch) is True for switch in ("suspend", "paused"))
    # Only Crossplane's controllers, which all report Synced, obey its annotation.
    annotated = is_paused(manifest) and find(conditions, "Synced").type
    if suspended or annotated or find(conditions, "Paused").true:
        return Status(Health.PAUSED, "Paused")
    status = _by_status(manifest, conditions)
    # Many controllers record a generation only when they succeed with it.
    if is_behind(manifest) and status.health is not Health.FAILING:
        status = UPDATING
    if status.health is Health.PROGRESSING and not status.since:
        # Fields have no timestamps, so use the time of the newest condition.
        changes = [condition.changed for condition in conditions if condition.changed]
        return replace(status, since=max(changes, default=None))
    return status


def provider_config(manifest: Manifest, conditions: Conditions) -> Status:
    """Assess a provider config. Most report nothing, but a few providers check theirs."""
    status = _by_status(manifest, conditions)
    return status if status.health is Health.FAILING else PRESENT


def _by_status(manifest: Manifest, conditions: Conditions) -> Status:
    status = manifest.get("status")
    values = status if isinstance(status, dict) else {"state": status}
    if not _has_content(values):
        # Flux sets observedGeneration to -1 on a new object.
        return NO_STATUS if number(values, "observedGeneration") < 0 else PRESENT
    if "atProvider" in values and find(conditions, "Synced").type:
        return managed(manifest, conditions)
    found = list(scan(StatusMap(values, "status", Scope.READY)))
    return _combine([*_current_signals(found, manifest, conditions), *_replica_signals(manifest)])


def _has_content(values: Manifest) -> bool:
    return any(
        name != "observedGeneration" and value not in (None, "", [], {})
        for name, value in values.items()
    )


def _current_signals(
    found: list[FieldSignal], manifest: Manifest, conditions: Conditions
) -> Iterator[Signal]:
    """Yield the signals, except those that the phase or replica count shows to be harmless."""
    states = (each.signal for each in found if each.source is FieldType.STATE)
    phases = [signal for signal in states if signal.scope is Scope.WHOLE]
    settled = _history_cutoff(conditions) if {p.level for p in phases} == {Level.GOOD} else 0
    scaled_to_zero = dig(manifest, "spec", "replicas") == 0
    for signal, place, _, _ in found:
        if not place.depth and (signal.since or settled) < settled:
            continue
        if signal.level is Level.UNREADY and scaled_to_zero:
            continue
        if signal.level is Level.UNREADY and signal in phases:
            # A phase such as `BackendNotFound` counts even if Ready is True.
            yield signal._replace(scope=Scope.READY)
        elif place.depth and signal.summary.lower() == "down":
            # An unused port or a spare link is also `down`, so this is only a hint.
            yield signal._replace(scope=Scope.HINT)
        else:
            yield signal


def _history_cutoff(conditions: Conditions) -> float:
    """Some controllers add a True condition for each state that they pass, and never clear one."""
    if not conditions or not all(condition.true for condition in conditions):
        return 0
    last = conditions[-1]
    return (last.changed or 0) if last.type.lower() in ("ready", *FINISHED) else 0


def _replica_signals(manifest: Manifest) -> Iterator[Signal]:
    """Replicas, as a Deployment counts them or as in `tasksReady: 2/3`."""
    status = mapping(manifest, "status")
    wanted = number(status, "desiredReplicas", default=number(status, "replicas", default=-1))
    wanted = number(manifest, "spec", "replicas", default=wanted)
    for name in ("readyReplicas", "availableReplicas"):
        if wanted >= 0 and type(status.get(name)) is int:
            yield _replica_signal(status[name], wanted)
    if wanted > 0 and number(status, "unavailableReplicas") >= wanted:
        yield _replica_signal(0, wanted)
    for part in _parts(status):
        ready, replicas = part.get("readyReplicas"), part.get("replicas")
        if part is not status and type(ready) is type(replicas) is int and ready < replicas:
            yield _replica_signal(ready, replicas)
        for name, value in islice(part.items(), _MAX_FIELDS):
            ratio = isinstance(value, str) and _RATIO.fullmatch(value)
            if ratio and _COUNTS_READY.search(str(name)):
                yield _replica_signal(int(ratio[1]), int(ratio[2]))


def _parts(status: Manifest) -> Iterator[Manifest]:
    """The status, and the maps one level below it."""
    yield status
    for name, value in islice(status.items(), _MAX_FIELDS):
        items = value[:_MAX_FIELDS] if isinstance(value, list) else [value]
        yield from (item for item in items if isinstance(item, dict) and read_key(name).current)


def _replica_signal(ready: int, wanted: int) -> Signal:
    level = Level.GOOD if ready >= wanted else Level.UNREADY
    return Signal(level, Scope.PART, f"{ready}/{wanted} ready")


def _combine(signals: list[Signal]) -> Status:
    # The widest scope first, and within it one that has a message.
    signals.sort(key=lambda signal: (signal.scope, not signal.message))
    first = partial(_first, signals)
    if fault := first(Scope.DETAIL, Level.ERROR, Level.REFUSED):
        return fault.status(Health.FAILING)
    # If there is no other signal for the object, a suspended part explains why it is not running.
    if paused := first(Scope.WHOLE if first(Scope.PART, *Level) else Scope.DETAIL, Level.PAUSED):
        return paused.status(Health.PAUSED)
    if not first(Scope.PART, Level.IN_PROGRESS) and (minor := _minor_fault(signals)):
        return minor.status(Health.FAILING)
    # A phase that xpviz does not know may be the important one.
    unknown_phase = first(Scope.WHOLE, Level.NONE)
    for waiting_scope, good_scope in _PRECEDENCE:
        if waiting := first(waiting_scope, Level.IN_PROGRESS, Level.UNREADY):
            return waiting.status(Health.PROGRESSING)
        good = first(good_scope, Level.GOOD)
        if good and not (unknown_phase and good_scope > Scope.WHOLE):
            return good.status(Health.HEALTHY)
    unknown = unknown_phase or first(Scope.DETAIL, Level.NONE)
    return replace(NOT_UNDERSTOOD, message=unknown.message if unknown else _UNKNOWN_MESSAGE)


def _minor_fault(signals: list[Signal]) -> Signal | None:
    """Return a warning, or a possibly old error if no signal shows that it has cleared."""
    first = partial(_first, signals)
    if warning := first(Scope.DETAIL, Level.WARNING):
        return warning
    unready = first(Scope.WHOLE, Level.UNREADY)
    if first(Scope.WHOLE if unready else Scope.DETAIL, Level.GOOD):
        return None
    return first(Scope.HINT, Level.ERROR, Level.REFUSED, Level.WARNING)


def _first(signals: list[Signal], narrowest: Scope, *levels: Level) -> Signal | None:
    """Return the first signal that has one of the levels, and a scope of `narrowest` or wider."""
    return next((s for s in signals if s.level in levels and s.scope <= narrowest), None)
