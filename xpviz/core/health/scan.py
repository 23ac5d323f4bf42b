"""Finds the signals in a status of any shape, from the names and values of its fields."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from xpviz.core.health.keys import FieldType, Key, is_irrelevant, read_key
from xpviz.core.health.messages import errors_in, message_in
from xpviz.core.health.signals import Scope, Signal, read_signal
from xpviz.core.health.vocabulary import FINISHED, Level, level_of
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.words import shortened, word_set

_MAX_VALUES = 2000
_MAX_DEPTH = 6
# Values that describe health in a field of any name.
_HEALTH_WORDS = word_set("healthy unhealthy degraded faulted failed errored")


class StatusMap(NamedTuple):
    """A map within a status."""

    values: Manifest
    path: str
    scope: Scope
    """The widest scope that a signal from here can have. Only the status itself has READY."""
    listed: bool = False
    """True if it is an item of a list, or is inside one."""
    wanted: Any = None
    """What the spec has at the same path, where the status repeats the spec."""
    depth: int = 0


class FieldSignal(NamedTuple):
    signal: Signal
    place: StatusMap
    name: str
    """The name of the field in `place` that gave the signal."""
    source: FieldType
    """CONDITIONS, STATE, FLAG or ERROR."""


def scan(top: StatusMap) -> Iterator[FieldSignal]:
    """Yield signals breadth first, so that the top of a huge status is always read."""
    pending, budget = deque([top]), _MAX_VALUES
    while pending and budget > 0:
        place = pending.popleft()
        fields = list(islice(place.values.items(), budget))
        budget -= len(fields)
        is_status = place.scope is Scope.READY
        for name, value in fields:
            nested = type(value) is dict or type(value) is list
            if not nested and is_irrelevant(name) and not (is_status and _is_health_word(value)):
                continue
            key = read_key(name)
            if key.type is FieldType.IGNORED:
                continue
            if not nested or key.type is FieldType.ERROR:
                if found := _from_field(place, str(name), key, value):
                    yield found
            elif place.depth < _MAX_DEPTH and budget > 0:
                for inner in _nested_maps(place, name, key, value, budget):
                    budget -= 1
                    if key.type is not FieldType.CONDITIONS or not _is_condition(inner.values):
                        pending.append(inner)
                    elif signal := _from_condition(place, inner):
                        yield FieldSignal(signal, place, name, FieldType.CONDITIONS)


def _is_health_word(value: Any) -> bool:
    return isinstance(value, str) and value[:20].lower() in _HEALTH_WORDS


def _nested_maps(place: StatusMap, name: str, key: Key, value: Any, most: int) -> list[StatusMap]:
    wanted = place.wanted.get(name) if isinstance(place.wanted, dict) else None
    path, depth = f"{place.path}.{name}", place.depth + 1
    scope = max(place.scope, key.scope)
    if key.type is FieldType.CONDITIONS and isinstance(value, dict):
        value = _listed_conditions(value)
    elif key.type is not FieldType.CONDITIONS and _holds_past_steps(place, value):
        scope = Scope.HINT
    # `status.health.status` describes the whole object, as `status.health` would.
    if key.type is not FieldType.STATE or isinstance(value, list):
        scope = max(scope, Scope.DETAIL)
    if isinstance(value, dict):
        return [StatusMap(value, path, scope, place.listed, wanted, depth)]
    asked = dict(enumerate(wanted[:most])) if isinstance(wanted, list) else {}
    # Where conditions are appended and never replaced, the newest are at the end.
    start = max(len(value) - most, 0) if key.type is FieldType.CONDITIONS else 0
    items = [
        StatusMap(item, f"{path}[{index}]", scope, True, asked.get(index) or asked.get(0), depth)
        for index, item in enumerate(value[start : start + most], start)
        if isinstance(item, dict)
    ]
    return _current_conditions(items) if key.type is FieldType.CONDITIONS else items


def _holds_past_steps(place: StatusMap, value: Any) -> bool:
    """A run can succeed although some of its steps or attempts failed."""
    if place.path == "status.atProvider" and isinstance(value, dict):
        # Here, `Succeeded` often means only that the resource was created.
        return False
    states = (place.values.get(name) for name in ("phase", "state", "status"))
    return any(isinstance(state, str) and state[:20].lower() in FINISHED for state in states)


def _listed_conditions(by_type: Manifest) -> list[Manifest]:
    """Make a list from one condition, a map that holds a list, or a map from type to condition."""
    if not {"type", "status", "state", "conditions"}.isdisjoint(by_type):
        return [by_type]
    return [
        {"type": name} | (entry if isinstance(entry, dict) else {"status": entry})
        for name, entry in islice(by_type.items(), 100)
        if isinstance(entry, dict) or text(entry).lower() in ("true", "false")
    ]


def _current_conditions(conditions: list[StatusMap]) -> list[StatusMap]:
    """Keep the last condition of each type. An entry with a phase is history, and is dropped."""
    last = {text(each.values, "type"): each for each in conditions if "phase" not in each.values}
    return [
        each._replace(scope=Scope.HINT) if text(each.values, "severity") == "INFO" else each
        for each in last.values()
    ]


def _is_condition(entry: Manifest) -> bool:
    """An entry that has `state` in place of `status` is read like any other map."""
    return bool(text(entry, "type")) and ("status" in entry or "state" not in entry)


def _from_condition(holder: StatusMap, entry: StatusMap) -> Signal | None:
    if holder.scope is Scope.READY:
        return read_signal(entry.values)
    signal = read_signal(entry.values, entry.scope)
    if signal is None:
        return None
    name = text(holder.values, "name")
    where = f"{holder.path} ({name})" if name else holder.path
    return signal._replace(message=f"{where}: {signal.message or signal.summary}")


def _from_field(place: StatusMap, name: str, key: Key, value: Any) -> FieldSignal | None:
    scope, path = max(place.scope, key.scope), f"{place.path}.{name}"
    if key.type is FieldType.ERROR:
        signal, source = _from_error(path, scope, key, value), FieldType.ERROR
    elif isinstance(value, bool) or value in ("True", "False", "true", "false"):
        signal, source = _from_flag(place, path, key, str(value).lower()), FieldType.FLAG
    elif not isinstance(value, str) or not value:
        return None
    elif key.type is FieldType.MESSAGE:
        signal, source = None if place.depth else _from_message(path, value), FieldType.ERROR
    else:
        signal, source = _from_state(place, path, key, value), FieldType.STATE
    return signal and FieldSignal(signal, place, name, source)


def _from_error(path: str, scope: Scope, key: Key, value: Any) -> Signal | None:
    if value is True:
        # `hasErrors: true` is a report, and `suppressFailures: true` is a setting.
        report = len(key.words) == 1 or key.words[0] in ("has", "is", "in")
        return Signal(Level.ERROR, scope, "Failed", f"{path} is true.") if report else None
    if type(value) in (int, float) and value > 0:
        # A count may include all errors since the object was created.
        return Signal(Level.ERROR, Scope.HINT, "Reports errors", f"{path} is {value}.")
    errors = errors_in(value)
    return Signal(Level.ERROR, scope, "Reports an error", f"{path}: {errors}") if errors else None


def _from_flag(place: StatusMap, path: str, key: Key, value: str) -> Signal | None:
    # `health: true` is a report, and `evaluateTargetHealth: true` is a setting.
    if key.type is not FieldType.FLAG and (key.last_word, key.scope) != ("health", Scope.WHOLE):
        return None
    word = key.words[0] if key.last_word == "use" else key.last_word
    scope, message = max(place.scope, key.scope), _with_message(place, f"{path} is {value}")
    if value == "true":
        return Signal(Level.GOOD, scope, word.capitalize(), message)
    level = Level.ERROR if word in ("health", "healthy", "valid") else Level.UNREADY
    return Signal(level, scope, f"Not {word}", message)


def _from_message(path: str, message: str) -> Signal | None:
    level = level_of(message)
    if level > Level.WARNING:
        return None
    return Signal(level, Scope.HINT, "Reports a problem", f"{path}: {message}")


def _from_state(place: StatusMap, path: str, key: Key, state: str) -> Signal | None:
    level = level_of(state)
    if key.type is FieldType.SEVERITY and level is not Level.ERROR:
        return None
    message = (
        "" if level is Level.GOOD else _with_message(place, f"{path} is {shortened(state, 200)}")
    )
    return Signal(level, max(place.scope, key.scope), state, message)


def _with_message(place: StatusMap, fact: str) -> str:
    # Where the status repeats the spec, a description is the user's own text.
    external = place.path.startswith("status.atProvider")
    message = message_in(place.values, without="description" if external else "")
    return f"{fact}: {message}" if message else f"{fact}."
