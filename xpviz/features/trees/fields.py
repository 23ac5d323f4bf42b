"""An object's manifest at one moment, and its fields with their values and writers."""

import re
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
from django.http import HttpRequest

from xpviz.core.fields import documents
from xpviz.core.fields.compare import Field, State, compared, reports_values
from xpviz.core.fields.managers import Writer, writer_of
from xpviz.core.objects.fields import Manifest, mapping
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import shortened
from xpviz.features.history import queries as history
from xpviz.store.models import Cluster
from xpviz.store.queries import resources
from xpviz.web.pages import paged

PAGE_SIZE = 150
_MAX_INLINE_LENGTH, _MAX_LENGTH = 120, 20_000
# A JSON string, with the comma after it if another string follows.
_JSON_STRING = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"(,(?="))?')
_HEADINGS = {
    State.DIFFERS: "Differs from what is wanted",
    State.NOT_ENFORCED: "Differs, and is not enforced",
    State.SAME: "As wanted",
    State.NOT_REPORTED: "Not reported by the provider",
    State.NOT_COMPARED: "Not compared",
}


class Value(NamedTuple):
    """A value as a page shows it."""

    text: str
    lines: list[tuple[str, bool]]
    """For a long value: each line, and whether it is missing from the value it is compared with."""


class Row(NamedTuple):
    field: Field
    writer: Writer | None
    name: list[str]
    """The path without `spec.forProvider`, split where a line may break."""
    wanted: Value
    observed: Value | None


def stored_at(
    cluster: Cluster, id: ResourceId, at: float | None, deleted_too: bool
) -> tuple[Manifest | None, bool]:
    """The manifest at a time, and False if the object may have changed since it was stored."""
    if at is None:
        return resources.manifest(cluster.name, id, deleted_too), True
    past = resources.manifest_at(cluster.name, id, at)
    if past is None:
        return None, False
    namespaces = {id.namespace} if id.namespace else None
    return past.manifest, past.exact and history.was_watching(cluster, at, namespaces)


def fields_tab(request: HttpRequest, manifest: Manifest) -> dict[str, Any]:
    fields = compared(manifest)
    page = paged(request, fields, PAGE_SIZE, "fields")
    sections = [
        {
            "state": state,
            "heading": _HEADINGS[state],
            "count": sum(field.state is state for field in fields),
            "groups": _by_writer([_row(manifest, field) for field in group]),
        }
        for state, group in groupby(page, attrgetter("state"))
    ]
    return {
        "page": page,
        "sections": sections,
        "reports_values": reports_values(manifest),
        "has_writers": "managedFields" in mapping(manifest, "metadata"),
    }


def _by_writer(rows: list[Row]) -> list[tuple[Writer | None, list[Row]]]:
    groups: dict[Writer | None, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.writer, []).append(row)
    return sorted(groups.items(), key=lambda group: group[0] is None)


def _row(manifest: Manifest, field: Field) -> Row:
    unequal = field.state in (State.DIFFERS, State.NOT_ENFORCED)
    observed = None
    if unequal or field.observed not in (None, field.wanted):
        observed = _value(field.observed, field.wanted if unequal else None)
    return Row(
        field,
        writer_of(manifest, field.steps),
        re.split(r"(?=[.\[])", field.path.removeprefix("spec.forProvider.")),
        _value(field.wanted, field.observed if unequal else None),
        observed,
    )


def _value(value: Any, other: Any) -> Value:
    text = value if value and isinstance(value, str) else _inline_json(value)
    if len(text) <= _MAX_INLINE_LENGTH and "\n" not in text:
        return Value(text, [])
    others = {line.strip(" ,") for line in _lines(other)}
    lines = [(line, other is not None and line.strip(" ,") not in others) for line in _lines(value)]
    return Value(shortened(" ".join(text.split()), _MAX_INLINE_LENGTH // 2), lines)


def _lines(value: Any) -> list[str]:
    """Format JSON in the same way on both sides, so that the lines can be compared."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "[", "%"):
        value = documents.parsed(value) or value
    text = value if isinstance(value, str) else _json(value, orjson.OPT_INDENT_2)
    lines = text[:_MAX_LENGTH].splitlines()
    return [*lines, "… The YAML tab has the rest."] if len(text) > _MAX_LENGTH else lines


def _inline_json(value: Any) -> str:
    """JSON on one line, with a space between strings so that the line can wrap."""
    return _JSON_STRING.sub(lambda match: f"{match[0]} " if match[1] else match[0], _json(value))


def _json(value: Any, option: int = 0) -> str:
    try:
        return orjson.dumps(value, option=option | orjson.OPT_SORT_KEYS).decode()
    except orjson.JSONEncodeError:
        return "Nested too deeply to show."
