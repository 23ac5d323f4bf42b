"""Resources that are created, updated or edited again and again, with no error."""

from collections.abc import Iterator

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import a
from xpviz.core.fields.managers import Controller, Writer
from xpviz.core.fields.paths import Path, dotted
from xpviz.core.graph.details import Managed
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import MANY_GENERATIONS, Record
from xpviz.core.graph.repeats import (
    EDIT_LOOP,
    MAX_EVENT_PAUSE,
    MIN_REPEATS,
    Activity,
    Series,
    Writes,
)
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.events import CREATED, UPDATED
from xpviz.core.objects.words import duration, listed
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode

# A normal creation needs one create, or two after a write conflict.
MIN_LOOP_WRITES = 5
# Writes within a few seconds are normal for a new resource, and rare ones may correct real drift.
# Both need a higher count to be a loop.
_BURST_SECONDS, _MAX_LOOP_INTERVAL, _MIN_IRREGULAR_WRITES = 45, 20 * 60, 10
# Some providers repeat an update at each poll until it has finished.
_MAX_UPDATE_SECONDS = 2 * 3600
_UPDATING = regex(r"(?i)modifying|updating|upgrading|pending|progress|maintenance|scaling|resiz")
# A tool that is not part of Crossplane may have good reasons for many edits.
_MIN_TOOL_EDITS = 20
_SCALING_FIELD = regex(r"(?i)(?:replicas|(?:desired|target)(?:size|capacity|count)|nodecount)\Z")
_GENERATION_SECONDS = 10 * 60

_UNSTABLE_OUTPUT = (
    "Make its output the same each time. Look for a random value, the time, or a list whose order "
    "changes. To keep a generated value, read it back from the observed resource."
)


def loops_of(node: DraftNode, record: Record, reader: GraphReader) -> Iterator[Cause]:
    activity = reader.repeats(record)
    if record.recomposed and (cause := _many_generations(node, record, reader)):
        yield cause
    if activity is None:
        return
    yield from _edit_loop(node, activity, reader)
    yield from _recreate_loops(node, activity, reader)
    # An error is reported as its own cause, and already explains the retries.
    if node.error or record.paused:
        return
    creates, updates = activity.writes.get(CREATED), activity.writes.get(UPDATED)
    if creates and _is_loop(creates.series, creates.series.count, reader):
        yield create_loop_cause(node, creates)
    elif updates and _is_update_loop(record, updates, reader):
        yield _update_loop(node, record, updates, reader)


def is_manual(writer: Writer) -> bool:
    return writer.manager.lower().startswith(("kubectl", "mozilla", "k9s"))


def is_ongoing(series: Series, reader: GraphReader) -> bool:
    return not reader.elapsed(series.last, series.timeout)


def frequency_text(series: Series) -> str:
    if series.last <= series.first:
        return f"{series.count:,} times"
    often = series.interval < 1
    rate = "more than once a second" if often else f"about every {_rounded(series.interval)}"
    return f"{series.count:,} times in {_rounded(series.last - series.first)}, {rate}"


def _rounded(seconds: float) -> str:
    """Round to the nearest unit. `duration` rounds down, so count times rate would not add up."""
    if seconds < 120:
        return f"{max(round(seconds), 1)} s"
    return f"{round(seconds / 60)} min" if seconds < 7200 else duration(seconds + 1800)


def create_loop_cause(node: DraftNode, creates: Writes) -> Cause:
    series = creates.series
    return Cause(
        node.id,
        Category.NOT_CONVERGING,
        f"{node.id.label} has been created {frequency_text(series)}",
        evidence=f"{creates.event.message} ({series.count:,} times)",
        advice="The provider cannot find the resource after creating it. Compare the spec and "
        f"the {names.EXTERNAL_NAME} annotation with the external system, and look there for "
        "duplicates.",
        command=commands.describe(node.id),
        since=series.first,
        problem=f"{a(node.id.kind)} is created again and again",
    )


def _is_loop(series: Series, unexplained: int, reader: GraphReader) -> bool:
    regular = series.last - series.first >= _BURST_SECONDS and series.interval <= _MAX_LOOP_INTERVAL
    enough = unexplained >= (MIN_LOOP_WRITES if regular else _MIN_IRREGULAR_WRITES)
    return enough and series.interval <= MAX_EVENT_PAUSE and is_ongoing(series, reader)


def _is_update_loop(record: Record, updates: Writes, reader: GraphReader) -> bool:
    series, edits = updates.series, max(record.generation - (updates.generation or 1), 0)
    if record.written and record.written <= series.first:
        edits = 0
    # An edit explains one update, and sometimes two.
    if series.count < 3 * edits or not _is_loop(series, series.count - edits, reader):
        return False
    operation = record.condition("AsyncOperation")
    # If one operation has run for most of the series, all these events are about it.
    if operation.reason == "Ongoing" and (operation.changed or 0) < series.last - 2 * series.pause:
        return False
    state = record.detail.state if isinstance(record.detail, Managed) else ""
    updating = _UPDATING.search(state) or not record.status.health.fine
    return not updating or series.last - series.first > _MAX_UPDATE_SECONDS


def _update_loop(node: DraftNode, record: Record, updates: Writes, reader: GraphReader) -> Cause:
    statement = f"{node.id.label} has been updated {frequency_text(updates.series)}"
    if record.differing:
        fields = listed(record.differing)
        statement += f", and {fields} never {'settle' if record.differing[1:] else 'settles'}"
        finding = f"The observed value still differs at {fields}."
        advice = (
            "Write the value as the external system reports it, or leave the field out. If "
            "something else keeps changing it, stop that, or move the field to spec.initProvider."
        )
    else:
        finding = "The provider reports no values, so xpviz cannot tell which field never settles."
        if record.reports_values:
            finding = "The reported values match the spec, so the difference is in another field."
        advice = (
            "The provider finds a difference at each poll. Its debug log may name the field. If "
            f"every {node.id.kind} does this, it is a bug in the provider."
        )
    return Cause(
        node.id,
        Category.NOT_CONVERGING,
        statement,
        evidence=f"{finding} No edit explains these events: {updates.event.message} "
        f"({frequency_text(updates.series)})",
        advice=advice,
        command=commands.describe(node.id),
        since=updates.series.first,
        problem=f"{node.id.group_kind} is updated again and again",
        minor=True,
    )


def _edit_loop(node: DraftNode, activity: Activity, reader: GraphReader) -> Iterator[Cause]:
    looping = {
        path: edits
        for path, edits in activity.edits.items()
        if edits.streak >= _edit_limit(path, edits.writer) and is_ongoing(edits.series, reader)
    }
    if not looping:
        return
    # A controller often notes each new spec in an annotation.
    paths = [path for path in looping if path[0] != "metadata"] or list(looping)
    edits = max(map(looping.__getitem__, paths), key=lambda each: each.series.count)
    fields, writer = listed(sorted(map(dotted, paths))), edits.writer
    by = f" by {writer.name}" if writer else ""
    parent = next(iter(node.parents), None)
    composed = parent and (writer is None or writer.controller is Controller.COMPOSITION)
    suspect = "the Composition" if composed else "the controller that writes it"
    yield Cause(
        node.id,
        Category.NOT_CONVERGING,
        f"{node.id.label} has been edited {frequency_text(edits.series)}, and {fields} never "
        f"{'settle' if paths[1:] else 'settles'}",
        evidence=f"{fields} has been rewritten{by} {frequency_text(edits.series)}.",
        advice=f"Check {suspect}. {_UNSTABLE_OUTPUT}",
        command=commands.show_composition(parent)
        if parent and composed
        else commands.show_managers(node.id),
        since=edits.series.first,
        problem=_edit_loop_problem(node),
    )


def _edit_loop_problem(node: DraftNode) -> str:
    of = f" of {a(node.parents[0].id.kind, start=False)}" if node.parents else ""
    return f"{a(node.id.kind)}{of} is edited again and again"


def _edit_limit(path: Path, writer: Writer | None) -> float:
    """Return how many edits in a row are a loop. People and autoscalers have no limit."""
    if _SCALING_FIELD.search(str(path[-1])) or (writer and is_manual(writer)):
        return float("inf")
    if writer and writer.controller:
        return EDIT_LOOP
    # Other controllers keep heartbeats in annotations.
    return float("inf") if path[0] == "metadata" else _MIN_TOOL_EDITS if writer else EDIT_LOOP


def _many_generations(node: DraftNode, record: Record, reader: GraphReader) -> Cause | None:
    """Detect an edit loop from `generation`, for edits that xpviz did not watch."""
    parent, seen = next(iter(node.parents), None), reader.graph.repeats.of(record.id, record.uid)
    if seen and (seen.settled or any(e.series.count >= EDIT_LOOP for e in seen.edits.values())):
        return None
    if not (parent and parent.record and record.created and record.recomposed):
        return None
    series = Series(record.generation - 1, record.created, record.recomposed)
    if (
        series.count < max(MANY_GENERATIONS, 3 * parent.record.generation)
        or series.interval > _GENERATION_SECONDS
        or reader.elapsed(series.last, _GENERATION_SECONDS)
    ):
        return None
    return Cause(
        node.id,
        Category.NOT_CONVERGING,
        f"{node.id.label} has been edited {frequency_text(series)}",
        evidence=f"It is at generation {record.generation:,}, and {parent.id.label} is at "
        f"{parent.record.generation:,}. xpviz has not seen these edits, so the field is unknown.",
        advice=f"Check the Composition. {_UNSTABLE_OUTPUT}",
        command=commands.show_composition(parent),
        confidence=Confidence.MEDIUM,
        since=record.created,
        problem=_edit_loop_problem(node),
    )


def _recreate_loops(node: DraftNode, activity: Activity, reader: GraphReader) -> Iterator[Cause]:
    for kind, deletions in activity.deletions.items():
        series = deletions.series
        if series.count < MIN_REPEATS or not is_ongoing(series, reader):
            continue
        what = f"{a(kind.kind)} of {node.id.label}" if deletions.renamed else deletions.latest.label
        yield Cause(
            node.id if deletions.renamed else deletions.latest,
            Category.NOT_CONVERGING,
            f"{what} has been deleted and created again {frequency_text(series)}",
            evidence=f"No edit of {node.id.label} explains these {series.count:,} deletions."
            + " Its name changes." * deletions.renamed,
            advice="Check that the Composition returns it at every reconcile, under the same "
            "name, and that nothing else deletes it. Each deletion can destroy data.",
            command=commands.show_composition(node),
            since=series.first,
            problem=f"{a(node.id.kind)} deletes and creates its {kind.kind} again and again",
        )
