"""Rewrites the cluster's text in stored rows, when more of that text must be hidden."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import orjson
from django.db import connection, models, transaction
from django.db.models import Q

from xpviz.core.diagnosis.problems import title_of
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import without_volatile_parts
from xpviz.core.redaction import MASK
from xpviz.store import codec
from xpviz.store import models as tables
from xpviz.store.bulk import chunks
from xpviz.store.indexing import index_texts
from xpviz.store.queries.problems import problem_key

Value = TypeVar("Value")

BATCH_SIZE = 500
UNCOMPARABLE = ""
"""With this digest, the watcher writes the row again and does not record new masks as an edit."""

# The fields of stored JSON that quote the cluster, and the fields that xpviz builds from those.
_QUOTED = frozenset(("message", "evidence", "excerpt", "text", "wanted", "observed"))
_DERIVED = frozenset(
    (
        *("statement", "advice", "caution", "command", "limit", "notes", "summary", "title"),
        *("reason", "label", "external_name", "problem", "facts"),
    )
)


@dataclass(frozen=True)
class Redactors:
    """Each function takes a text, and the id of the object or tree that the row is about."""

    quoted: Callable[[str, str], str]
    derived: Callable[[str, str], str]


def rewrite(cluster: str, hiding: Redactors, ids: Collection[str] | None = None) -> None:
    """Rewrite every stored text except manifests and diffs.

    With `ids`, rewrite only the rows about those objects and trees, and every run and alert.
    """

    def rows(model: Any, *columns: str) -> Iterator[Any]:
        about = Q()
        if ids is not None:
            for column in columns:
                about |= Q(**{f"{column}__in": ids})
        return each_row(model.objects.filter(about, cluster=cluster))

    for model, columns in (
        (tables.NodeVersion, ("root", "rid")),
        (tables.Verdict, ("root",)),
        (tables.CurrentTree, ("root",)),
    ):
        for row in rows(model, *columns):
            if (data := _redact_json(row.data, hiding, row.root or row.rid)) != row.data:
                save(row, data=data, digest=UNCOMPARABLE)
    for table in (tables.DeliveryStatus, tables.PolicyResult):
        for row in rows(table, "rid"):
            save(row, data=_redact_json(row.data, hiding, row.rid))
    for row in rows(tables.ReferenceIndex, "holder"):
        save(row, data=_redact_json(row.data, hiding, row.holder))
    for row in rows(tables.Change, "root", "rid"):
        about = row.root or row.rid
        summary = hiding.derived(row.summary, about)
        save(row, data=_redact_typed(row.data, hiding, about), summary=summary)
    for row in rows(tables.Event, "rid"):
        _rewrite_event(row, hiding)
    for row in rows(tables.OperationRun):
        manifest = _redact_json(row.manifest, hiding, "")
        save(row, error=hiding.quoted(row.error, ""), manifest=manifest)
    for row in rows(tables.ProblemOccurrence, "root"):
        _rewrite_occurrence(row, hiding)
    for row in rows(tables.Alert):
        save(row, title=_redact_value(row.title, hiding, next(iter(row.roots), ""), "problem"))
    for row in rows(tables.QueuedMessage):
        alert = tables.Alert.objects.filter(key=row.message.key).first()
        about = next(iter(alert.roots), "") if alert else ""
        save(row, message=_redact_typed(row.message, hiding, about))
    roots = {}
    for row in rows(tables.IncidentMember, "root"):
        roots[row.incident] = row.root
        _rewrite_member(row, hiding)
    for linked_table, column in ((tables.IncidentAction, "text"), (tables.PastMessage, "title")):
        for uids in chunks(["", *roots]):
            for row in each_row(linked_table.objects.filter(cluster=cluster, incident__in=uids)):
                text = hiding.quoted(getattr(row, column), roots.get(row.incident, ""))
                save(row, **{column: text})


def each_row(rows: models.QuerySet[Any], order: str = "pk") -> Iterator[Any]:
    """Yield rows in chunks, each in a transaction, so that the caller may change them."""
    keys = list(rows.order_by(order).values_list("pk", flat=True))
    for part in chunks(keys, BATCH_SIZE):
        with transaction.atomic():
            yield from list(rows.model.objects.filter(pk__in=part).order_by(order))


def save(row: models.Model, **values: Any) -> None:
    if changed := {name: value for name, value in values.items() if getattr(row, name) != value}:
        type(row)._base_manager.filter(pk=row.pk).update(**changed)


def save_manifest(row: tables.Resource, manifest: str, digest: str) -> None:
    """Save a manifest, and update the copy of its values in `ResourceIndex`."""
    save(row, manifest=manifest, digest=digest)
    indexed = tables.ResourceIndex.objects.filter(cluster=row.cluster, rid=row.rid)
    indexed.update(**index_texts(ResourceId.parse(row.rid), manifest))


def empty_log() -> None:
    """Empty SQLite's write-ahead log, which keeps old text. It does nothing in a transaction."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _redact_json(data: str, hiding: Redactors, about: str) -> str:
    if not data:
        return data
    fields = orjson.loads(data)
    rewritten = _redact_value(fields, hiding, about)
    return data if rewritten == fields else codec.encode(rewritten)


def _redact_typed(value: Value, hiding: Redactors, about: str) -> Value:
    stored = codec.as_json(value)
    rewritten = _redact_value(stored, hiding, about)
    return value if rewritten == stored else codec.decode(type(value), codec.encode(rewritten))


def _redact_value(value: Any, hiding: Redactors, about: str, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _redact_value(inner, hiding, about, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_redact_value(inner, hiding, about, key) for inner in value]
    if not value or not isinstance(value, str):
        return value
    if key in _QUOTED:
        return hiding.quoted(value, about)
    hidden = hiding.derived(value, about) if key in _DERIVED else value
    # Problems that the watcher finds have no masks in their titles, and the keys must match.
    return MASK.sub("…", hidden) if key == "problem" and hidden != value else hidden


def _rewrite_event(row: Any, hiding: Redactors) -> None:
    message = hiding.quoted(row.message, row.rid)
    if message == row.message:
        return
    topic = codec.digest(codec.encode((row.uid, row.reason, without_volatile_parts(message))))
    others = tables.Event.objects.filter(cluster=row.cluster, rid=row.rid).exclude(pk=row.pk)
    if others.filter(topic=topic).exists():
        row.delete()
    else:
        save(row, message=message, topic=topic)


def _rewrite_occurrence(row: Any, hiding: Redactors) -> None:
    """Also update the problem's key and its alerts' titles, which are derived from the cause."""
    data = _redact_json(row.cause, hiding, row.root)
    if data == row.cause:
        return
    cause = codec.decode_cause(data)
    key, old_key = problem_key(cause), row.problem
    save(row, cause=data, title=cause.problem, problem=key)
    alerts = tables.Alert.objects.filter(cluster=row.cluster, problem=old_key)
    alerts.filter(title=title_of(codec.decode_cause(row.cause))).update(title=title_of(cause))
    if key != old_key:
        move_alerts(row.cluster, old_key, key)


def _rewrite_member(row: Any, hiding: Redactors) -> None:
    for column in ("change", "remedy"):
        if copy := getattr(row, column):
            copy = _redact_typed(copy, hiding, row.root)
            diff = copy.data.diff and [hiding.derived(line, row.root) for line in copy.data.diff]
            save(row, **{column: replace(copy, data=replace(copy.data, diff=diff))})
    save(row, labels={key: hiding.derived(value, row.root) for key, value in row.labels.items()})
    if (data := _redact_json(row.cause, hiding, row.root)) != row.cause:
        cause = codec.decode_cause(data)
        save(row, cause=data, title=title_of(cause), problem=problem_key(cause))
        incident = tables.Incident.objects.filter(cluster=row.cluster, uid=row.incident)
        incident.update(problem=problem_key(cause))


def move_alerts(cluster: str, old_key: str, key: str) -> None:
    """Give a problem's alerts its new key. Otherwise they would clear, and be sent again."""
    alerts = tables.Alert.objects.filter(cluster=cluster)
    taken = alerts.filter(problem=key).values("destination")
    alerts.filter(problem=old_key).exclude(destination__in=taken).update(problem=key)
