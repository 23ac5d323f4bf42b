"""A CronOperation's schedule in words, and its next run.

Crossplane reads schedules with Go's robfig/cron. cronsim follows Debian's cron, so an expression
is first rewritten so that both read it in the same way.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

import durationpy
from cronsim import CronSim, CronSimError

from xpviz.core.health import Health
from xpviz.core.objects.words import counted
from xpviz.features.operations.logic.triggers import Trigger

# Crossplane needs some time to create a run and to report it in the status.
LATE_SECONDS = 60
_DESCRIPTORS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_ZONE = re.compile(r"(?:CRON_)?TZ=(\S*)\s+(.*)", re.DOTALL)
_GO_DURATION = re.compile(r"(\d{1,9}(\.\d+)?(ns|us|ms|s|m|h)){1,6}")
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))

NextRun = Callable[[float], float | None]


@dataclass(frozen=True)
class Timing:
    words: str = ""
    next_run: float | None = None
    overdue: bool = False
    """Crossplane should have started the next run by now."""
    error: str = ""


def timing(trigger: Trigger | None, now: float) -> Timing:
    if trigger is None:
        return Timing()
    if trigger.watch:
        return Timing(trigger.watch.words)
    try:
        words, next_after = read_schedule(trigger.schedule)
    except ValueError as error:
        return Timing(error=f"Cannot read the schedule: {error}.")
    if trigger.deleted or trigger.status.health in (Health.PAUSED, Health.DELETING):
        return Timing(words)
    due = next_after(trigger.last_scheduled or trigger.created or now)
    if due is None or due > now:
        return Timing(words, due)
    missed = trigger.deadline is not None and due + trigger.deadline < now
    if missed or (trigger.concurrency == "Forbid" and trigger.running):
        return Timing(words, next_after(now))
    return Timing(words, due, overdue=now - due > LATE_SECONDS)


def read_schedule(schedule: str) -> tuple[str, NextRun]:
    """Returns the schedule in words, and a function that gives the first run after a time."""
    zoned = _ZONE.fullmatch(schedule.strip())
    name, expression = zoned.groups() if zoned else ("UTC", schedule.strip())
    try:
        zone = ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError(f"there is no time zone {name}") from error
    if expression.startswith("@every "):
        return _read_interval(expression.removeprefix("@every "))
    fields = _to_debian_cron(_DESCRIPTORS.get(expression, expression))
    try:
        words = CronSim(fields, datetime.fromtimestamp(0, zone)).explain()
    except CronSimError as error:
        raise ValueError(str(error).lower()) from error

    def next_after(after: float) -> float | None:
        # A seconds field turns off cronsim's Debian-style handling of daylight saving time.
        found = next(CronSim(f"0 {fields}", datetime.fromtimestamp(after, zone)), None)
        return found.timestamp() if found else None

    depends_on_zone = zoned or fields.split()[1:] != ["*"] * 4
    return f"{words} ({name})" if depends_on_zone else words, next_after


def _read_interval(duration: str) -> tuple[str, NextRun]:
    if not _GO_DURATION.fullmatch(duration):
        raise ValueError(f"{duration} is not a duration such as 1h30m")
    seconds = max(int(durationpy.from_str(duration).total_seconds()), 1)
    parts, remaining = [], seconds
    for unit, size in _UNITS:
        count, remaining = divmod(remaining, size)
        parts += [counted(count, unit)] if count else []
    words = parts[0].removeprefix("1 ") if len(parts) == 1 else " ".join(parts)
    return f"Every {words}", lambda after: min(int(after) + seconds, 2.0**37)


def _to_debian_cron(expression: str) -> str:
    fields = [re.sub(r"^\*/1$", "*", field) for field in expression.replace("?", "*").split()]
    if len(fields) != 5:
        raise ValueError(f"it needs 5 fields and has {len(fields)}")
    minute, hour, day, month, weekday = fields
    if "L" in day.upper() or re.search(r"[L#]|(?<!/)7", weekday.upper()):
        raise ValueError("Crossplane takes no L or #, and its weekdays are 0 to 6")
    # In robfig/cron the week ends at 6, and a day field is ignored only if it is a bare star.
    weekday = re.sub(r"(^|,)(\w+)/", r"\1\2-6/", weekday)
    if "*" not in (day, weekday):
        day, weekday = day.replace("*", "1-31"), weekday.replace("*", "0-6")
    return " ".join((minute, hour, day, month, weekday))
