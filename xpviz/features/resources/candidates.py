"""The SQL for a query. It matches words exactly, but only prefilters rows for the other terms."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Func, Q, QuerySet, TextField, Value
from django.db.models.lookups import Contains

from xpviz.core.fields import flat
from xpviz.core.health import Health
from xpviz.core.objects.kinds import ROOT_ROLES
from xpviz.features.resources.logic import built_in
from xpviz.features.resources.logic.columns import Column
from xpviz.features.resources.logic.query import MARKS, Query
from xpviz.features.resources.logic.terms import Predicate, Word
from xpviz.features.resources.logic.values import Cell
from xpviz.store.bulk import chunks, with_keys
from xpviz.store.models import Cluster, CurrentTree, Event, NodeVersion, Resource, ResourceIndex
from xpviz.store.queries import integrations
from xpviz.store.visibility import has_rows, outside_unseen_trees, select, visible

NOT_FINE = [health.value for health in Health if not health.fine]
SCOPE_COLUMNS: dict[str, Callable[[str], Cell]] = {
    "kind": built_in.kind,
    "namespace": built_in.namespace,
}
"""`scope` applies the predicates on these columns exactly, so they are not checked again."""
# The characters of stored fields, the commonest first.
_COMMONEST = f"{flat.START}{flat.VALUES}eaiontsrcp-ldm1u2v.f0gbk463598y7/hxzw"
_RARITY = {character: place for place, character in enumerate(_COMMONEST)}
_MIN_PART_LENGTH = 4


class WarningEvent(NamedTuple):
    pk: int
    last: float
    text: str


WarningEvents = dict[str, WarningEvent]
"""By the id of the involved object."""


def fetch(
    rows: QuerySet[ResourceIndex], selected: Mapping[str, Any], fields: Iterable[str]
) -> dict[str, list[Any]]:
    """A list for each selected column, and for each field under its `flat.heading`.

    A field's list has the text of its values, which is empty if the object has no such field.
    """
    headings = list(set(map(flat.heading, fields)))
    if connection.vendor == "postgresql":
        selected = {**selected, **{each: _values_after(each) for each in headings}}
        headings = []
    elif headings:
        # Python finds a field faster than SQLite does.
        selected = {**selected, "fields": "fields"}
    found: dict[str, list[Any]] = {name: [] for name in (*selected, *headings)}
    with suppress(EmptyResultSet), connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*selected.values()).query.sql_with_params())
        while chunk := cursor.fetchmany(500):
            columns = dict(zip(selected, zip(*chunk, strict=True), strict=True))
            texts = columns.pop("fields", ())
            for each in headings:
                found[each] += [t.partition(each)[2].partition(flat.START)[0] for t in texts]
            for name, values in columns.items():
                found[name] += values
    found.pop("fields", None)
    return found


def _values_after(heading: str) -> Func:
    rest = Func("fields", Value(heading), 2, function="split_part", output_field=TextField())
    return Func(rest, Value(flat.START), 1, function="split_part", output_field=TextField())


def distinct_values(cluster: str, column: str) -> set[str]:
    """The kinds or the namespaces that have objects which the viewer may list."""
    return {value for value, _ in select(ResourceIndex, cluster, column, totals="COUNT(*)")}


def scope(cluster: Cluster, query: Query) -> QuerySet[ResourceIndex]:
    """The rows of the query's kinds and namespaces that the viewer may read.

    The access check ignores all other terms. Otherwise its duration could reveal hidden values.
    """
    filters = {}
    for column, cell_of in SCOPE_COLUMNS.items():
        if predicates := [each for each in query.predicates if each.column.built_in == column]:
            filters[f"{column}__in"] = [
                value
                for value in distinct_values(cluster.name, column)
                if all(predicate.matches(cell_of(value)) for predicate in predicates)
            ]
    rows = visible(ResourceIndex, cluster.name, **filters)
    if cluster.namespaces:
        # The source can also return objects of trees that -n leaves out.
        members = visible(NodeVersion, cluster.name, ended=None).values("rid")
        shared = Q(namespace="") & ~Q(role__in=ROOT_ROLES)
        rows = rows.filter(Q(namespace__in=cluster.namespaces) | shared | Q(rid__in=members))
    return outside_unseen_trees(cluster.name, rows)


def warning_events(cluster: str, word: Word) -> WarningEvents:
    """For each object, the latest Warning event that contains the word."""
    if not has_rows(Event, cluster):
        return {}
    having = Q(message__icontains=word.text) | Q(reason__icontains=word.text)
    rows = visible(Event, cluster, type="Warning").filter(having).order_by("last")
    events = list(rows.values_list("rid", "pk", "uid", "last", "reason", "message"))
    # Compare uids, to ignore the events of an earlier object with the same name.
    uids: dict[str, str] = {}
    for some in chunks({rid for rid, *_ in events}, 50):
        uids.update(select(Resource, cluster, "rid, uid", rid=some))
    return {
        rid: WarningEvent(pk, last, text)
        for rid, pk, uid, last, reason, message in events
        for text in [flat.without_masks(f"{reason}: {message}")]
        if word.text in text.casefold() and (not (uid and uids.get(rid)) or uid == uids[rid])
    }


def prefilter(
    cluster: str, rows: QuerySet[ResourceIndex], query: Query, events: Mapping[Word, WarningEvents]
) -> QuerySet[ResourceIndex]:
    # Each search scans all fields, so do only one, for the longest and most selective text.
    usable = (p for p in query.predicates if not p.column.built_in and len(p.substrings) == 1)
    predicate = max(usable, key=lambda each: len(each.substrings[0]), default=None)
    if predicate and connection.vendor == "postgresql":
        # On PostgreSQL, LIKE on the whole text is slower than finding the field first.
        values = _values_after(flat.heading(predicate.column.key))
        rows = rows.filter(Contains(values, predicate.substrings[0]))
    elif predicate and len(predicate.substrings[0]) > 2:
        rows = rows.filter(_fields_contain(predicate.substrings[0]))
    elif connection.vendor == "sqlite" and (
        needed := next(filter(_needs_field, query.predicates), None)
    ):
        rows = rows.filter(_fields_contain(flat.heading(needed.column.key)))
    words = (_word_condition(cluster, word, events.get(word, {})) for word in query.words)
    return rows.filter(*(_precondition(cluster, each) for each in query.predicates), *words)


def with_nested_fields(rows: QuerySet[ResourceIndex], column: Column) -> QuerySet[ResourceIndex]:
    """The rows in which this field has nested fields, as `tags` does."""
    start = f"{flat.START}{column.key}."
    in_section = f"{re.escape(start)}[^{flat.START}]*[{column.sections}]"
    return rows.filter(fields__contains=start, fields__regex=in_section)


def observed_as(word: Word) -> Q:
    """Match rows where the word is a value found only in `atProvider`, such as the object's id."""
    return Q(fields__contains=f"{flat.AT_PROVIDER}{word.text}{flat.START}")


def _needs_field(predicate: Predicate) -> bool:
    return not (predicate.column.built_in or predicate.negated or predicate.is_presence)


def _fields_contain(text: str) -> Q:
    """LIKE tries a match at each occurrence of its first character, so start with a rare one."""
    starts = range(max(len(text) - _MIN_PART_LENGTH + 1, 1))
    start = max(starts, key=lambda at: _RARITY.get(text[at], len(_RARITY)))
    return Q(*(Q(fields__contains=part) for part in dict.fromkeys([text[start:], text])))


def _precondition(cluster: str, predicate: Predicate) -> Q:
    match predicate.column.built_in, predicate.substrings:
        case "name", [substring]:
            return Q(search__contains=substring)
        case "is", ["root"]:
            return Q(rid__in=visible(CurrentTree, cluster).values("root"))
        case "is", [substring] if substring in MARKS:
            return Q(marks__contains=MARKS[substring])
    return Q()


def _word_condition(cluster: str, word: Word, events: WarningEvents) -> Q:
    named = Q(*(Q(search__contains=part) for part in word.parts))
    # Match only in values: after a value, the next delimiter is the start of another field.
    in_value = f"{re.escape(word.text)}[^{flat.VALUES}]*{flat.START}"
    if word.everywhere:
        in_fields = _fields_contain(word.text) & Q(fields__regex=in_value)
    else:
        in_error = f"(message|reason|error){flat.VALUES}[^{flat.START}]*{re.escape(word.text)}"
        in_fields = Q(Q(health__in=NOT_FINE), Q(fields__contains=word.text), fields__regex=in_error)
    if word.host:
        whole = f"[\1-\5]([a-z]+://)?{re.escape(word.host)}(:[0-9]+)?/?[\1-\5{flat.START}]"
        in_fields |= _fields_contain(word.host) & Q(fields__regex=whole)
    if events:
        keys = with_keys(each.pk for each in events.values())
        about = visible(Event, cluster, keys).values("rid")
        in_fields |= Q(rid__in=about) & (Q() if word.everywhere else Q(health__in=NOT_FINE))
    found = named | in_fields | integrations.mentioning(cluster, word.text)
    return ~found if word.negated else found
