"""Autocompletion for the query box."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import orjson
from django.db.models import QuerySet

from xpviz.core.objects.words import shortened
from xpviz.features.resources import candidates
from xpviz.features.resources.field_names import field_names
from xpviz.features.resources.logic import columns
from xpviz.features.resources.logic import query as language
from xpviz.features.resources.logic.columns import BadColumn, Column
from xpviz.features.resources.logic.query import (
    CHOICES,
    QUALIFIERS,
    BadQuery,
    ListOptions,
    Query,
    quoted,
)
from xpviz.features.resources.results import Results
from xpviz.store.models import Cluster, ResourceIndex
from xpviz.web.clusters import each

MAX_SUGGESTIONS = 12
_LABEL_SETS = 2000


class Suggestion(NamedTuple):
    label: str
    hint: str
    before: str
    """The query up to the cursor after this suggestion is accepted."""


def for_query(before: str, after: str, cluster: Cluster | None) -> list[Suggestion]:
    """`before` and `after` are the query on each side of the cursor. Its other terms apply."""
    token = next((each[0] for each in language.tokens(before) if each.end() == len(before)), "")
    term = token[token.startswith(("-", "!")) :]
    others = parsed_or_empty(f"{before.removesuffix(token)} {after}")
    qualified, compared = language.QUALIFIED.fullmatch(term), language.COMPARISON.fullmatch(term)
    typed, found = term, list[tuple[str, str]]()
    with suppress(BadColumn):
        if qualified and (name := qualified[1].lower()) in QUALIFIERS:
            typed = qualified[2].rpartition(",")[2]
            typed = typed.rpartition("=")[2] if name == "label" else typed
            found = list(_qualifier_values(name, qualified[2], typed, others, cluster))
        elif compared:
            typed = compared[3].rpartition(",")[2]
            found = _values(columns.field(compared[1]), typed, others, cluster)
        elif not qualified:
            found = [
                (f"{q}:", hint) for q, hint in QUALIFIERS.items() if q.startswith(term.lower())
            ]
            found = found[: MAX_SUGGESTIONS - 4] + [
                (f"{n}=", "") for n in fields(term, others, cluster)
            ]
    start = before.removesuffix(typed)
    return [
        Suggestion(shortened(text.strip(), 80), hint, start + text)
        for text, hint in found[:MAX_SUGGESTIONS]
    ]


def fields(typed: str, query: Query, cluster: Cluster | None) -> list[str]:
    """The names of the fields in the query's kinds and namespaces that contain `typed`."""
    return field_names(_scopes(query, cluster), typed.casefold()) if typed.isprintable() else []


def parsed_or_empty(text: str) -> Query:
    try:
        return language.parse(text)
    except BadQuery:
        return Query()


def _qualifier_values(
    name: str, value: str, typed: str, others: Query, cluster: Cluster | None
) -> Iterator[tuple[str, str]]:
    if name in CHOICES:
        yield from ((f"{each} ", "") for each in CHOICES[name] if each.startswith(typed.lower()))
    elif name == "label" and "=" in (requirement := value.rpartition(",")[2]):
        key = requirement.partition("=")[0].rstrip("!")
        yield from _values(Column(key, "label", key), typed, others, cluster)
    elif name == "label":
        keys = Counter[str]()
        for _, rows in _scopes(others, cluster):
            having = rows.filter(labels__icontains=typed).values_list("labels", flat=True)
            keys.update(key for labels in having[:_LABEL_SETS] for key in orjson.loads(labels))
        yield from (
            (f"{key}=", "") for key, _ in keys.most_common() if typed.lower() in key.lower()
        )
    elif name != "member":
        yield from _values(Column(name, name), typed, others, cluster)


def _values(
    column: Column, typed: str, others: Query, cluster: Cluster | None
) -> list[tuple[str, str]]:
    results = Results(ListOptions(others, count_by=column), cluster)
    counts, _ = results.counts(typed.strip("\"'*").casefold(), 10 * MAX_SUGGESTIONS)
    totals = Counter[str]()
    for value, count in counts:
        if value and len(value) < 300:
            # A kind's short name stands for it in every group.
            short = column.built_in == "kind" and "." not in typed
            totals[value.partition(".")[0] if short else value] += count
    likeliest = sorted(totals, key=lambda v: (not v.lower().startswith(typed.lower()), -totals[v]))
    return [(f"{quoted(value)} ", f"{totals[value]:,}") for value in likeliest]


def _scopes(query: Query, cluster: Cluster | None) -> list[tuple[str, QuerySet[ResourceIndex]]]:
    scope = partial(candidates.scope, query=query)
    scopes = [(cluster, scope(cluster))] if cluster else each(scope)
    return [(row.name, rows) for row, rows in scopes if rows is not None]
