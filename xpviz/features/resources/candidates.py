"""The SQL of a query. It finds words exactly, and for other terms only narrows the rows."""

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
from xpviz.features.resources.logic.terms import Test, Word
from xpviz.features.resources.logic.values import Cell
from xpviz.store.bulk import chunks, with_keys
from xpviz.store.models import Cluster, CurrentTree, Event, NodeVersion, Resource, ResourceIndex
from xpviz.store.queries import integrations
from xpviz.store.visibility import has_rows, outside_unseen_trees, select, visible

NOT_FINE = [health.value for health in Health if not health.fine]
IN_SCOPE: dict[str, Callable[[str], Cell]] = {
    "kind": built_in.kind,
    "namespace": built_in.namespace,
}
"""`scope` applies the tests of these columns, and nothing tests them again."""
# The characters of stored fields, the commonest first.
_COMMONEST = f"{flat.START}{flat.VALUES}eaiontsrcp-ldm1u2v.f0gbk463598y7/hxzw"
_RARITY = {character: place for place, character in enumerate(_COMMONEST)}
_SHORTEST_PART = 4


class WarningEvent(NamedTuple):
    pk: int
    last: float
    text: str


Warned = dict[str, WarningEvent]
"""By the id of the object that each is about."""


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


def present(cluster: str, column: str) -> set[str]:
    """The kinds or the namespaces that have objects which the viewer may list."""
    return {value for value, _ in select(ResourceIndex, cluster, column, totals="COUNT(*)")}


def scope(cluster: Cluster, query: Query) -> QuerySet[ResourceIndex]:
    """The rows of the query's kinds and namespaces that the viewer may read.

    No other term takes part in the access check, whose duration would then tell of hidden values.
    """
    places = {}
    for column, cell_of in IN_SCOPE.items():
        if tests := [test for test in query.tests if test.column.built_in == column]:
            places[f"{column}__in"] = [
                value
                for value in present(cluster.name, column)
                if all(test.holds(cell_of(value)) for test in tests)
            ]
    rows = visible(ResourceIndex, cluster.name, **places)
    if cluster.namespaces:
        # The source can also give objects of the trees that -n leaves out.
        members = visible(NodeVersion, cluster.name, ended=None).values("rid")
        shared = Q(namespace="") & ~Q(role__in=ROOT_ROLES)
        rows = rows.filter(Q(namespace__in=cluster.namespaces) | shared | Q(rid__in=members))
    return outside_unseen_trees(cluster.name, rows)


def warned(cluster: str, word: Word) -> Warned:
    """The latest event of each object that has the word."""
    if not has_rows(Event, cluster):
        return {}
    having = Q(message__icontains=word.text) | Q(reason__icontains=word.text)
    rows = visible(Event, cluster, type="Warning").filter(having).order_by("last")
    events = list(rows.values_list("rid", "pk", "uid", "last", "reason", "message"))
    # An earlier object with the same name has left its events behind.
    uids: dict[str, str] = {}
    for some in chunks({rid for rid, *_ in events}, 50):
        uids.update(select(Resource, cluster, "rid, uid", rid=some))
    return {
        rid: WarningEvent(pk, last, said)
        for rid, pk, uid, last, reason, message in events
        for said in [flat.without_masks(f"{reason}: {message}")]
        if word.text in said.casefold() and (not (uid and uids.get(rid)) or uid == uids[rid])
    }


def narrowed(
    cluster: str, rows: QuerySet[ResourceIndex], query: Query, events: Mapping[Word, Warned]
) -> QuerySet[ResourceIndex]:
    # Each search of the fields reads them all, and the longest text leaves the fewest rows.
    tests = (test for test in query.tests if not test.column.built_in and len(test.pieces) == 1)
    test = max(tests, key=lambda test: len(test.pieces[0]), default=None)
    if test and connection.vendor == "postgresql":
        # On PostgreSQL, LIKE on the whole text is slower than finding the field first.
        values = _values_after(flat.heading(test.column.key))
        rows = rows.filter(Contains(values, test.pieces[0]))
    elif test and len(test.pieces[0]) > 2:
        rows = rows.filter(_in_fields(test.pieces[0]))
    elif connection.vendor == "sqlite" and (
        needed := next(filter(_needs_field, query.tests), None)
    ):
        rows = rows.filter(_in_fields(flat.heading(needed.column.key)))
    words = (_having(cluster, word, events.get(word, {})) for word in query.words)
    return rows.filter(*(_needed_for(cluster, test) for test in query.tests), *words)


def with_fields_in(rows: QuerySet[ResourceIndex], column: Column) -> QuerySet[ResourceIndex]:
    """The rows in which this field holds other fields, as `tags` does."""
    start = f"{flat.START}{column.key}."
    in_section = f"{re.escape(start)}[^{flat.START}]*[{column.sections}]"
    return rows.filter(fields__contains=start, fields__regex=in_section)


def observing(word: Word) -> Q:
    """True where the word is a value that only the provider reports, as an object's own id is."""
    return Q(fields__contains=f"{flat.AT_PROVIDER}{word.text}{flat.START}")


def _needs_field(test: Test) -> bool:
    return not (test.column.built_in or test.negated or test.is_presence)


def _in_fields(text: str) -> Q:
    """LIKE stops at each copy of its first character, so a rare one rules out rows sooner."""
    starts = range(max(len(text) - _SHORTEST_PART + 1, 1))
    start = max(starts, key=lambda at: _RARITY.get(text[at], len(_RARITY)))
    return Q(*(Q(fields__contains=part) for part in dict.fromkeys([text[start:], text])))


def _needed_for(cluster: str, test: Test) -> Q:
    match test.column.built_in, test.pieces:
        case "name", [piece]:
            return Q(search__contains=piece)
        case "is", ["root"]:
            return Q(rid__in=visible(CurrentTree, cluster).values("root"))
        case "is", [piece] if piece in MARKS:
            return Q(marks__contains=MARKS[piece])
    return Q()


def _having(cluster: str, word: Word, events: Warned) -> Q:
    named = Q(*(Q(search__contains=part) for part in word.parts))
    # A value is followed by the start of the next field before any field's name ends.
    in_value = f"{re.escape(word.text)}[^{flat.VALUES}]*{flat.START}"
    if word.everywhere:
        in_fields = _in_fields(word.text) & Q(fields__regex=in_value)
    else:
        in_error = f"(message|reason|error){flat.VALUES}[^{flat.START}]*{re.escape(word.text)}"
        in_fields = Q(Q(health__in=NOT_FINE), Q(fields__contains=word.text), fields__regex=in_error)
    if word.host:
        whole = f"[\1-\5]([a-z]+://)?{re.escape(word.host)}(:[0-9]+)?/?[\1-\5{flat.START}]"
        in_fields |= _in_fields(word.host) & Q(fields__regex=whole)
    if events:
        keys = with_keys(each.pk for each in events.values())
        about = visible(Event, cluster, keys).values("rid")
        in_fields |= Q(rid__in=about) & (Q() if word.everywhere else Q(health__in=NOT_FINE))
    found = named | in_fields | integrations.mentioning(cluster, word.text)
    return ~found if word.negated else found
