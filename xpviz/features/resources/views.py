"""The Resources page, and what its query box, its menus and the search box fetch."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from xpviz.features.resources import suggestions, table
from xpviz.features.resources.links import State
from xpviz.features.resources.logic import columns
from xpviz.features.resources.logic.query import NOTHING, BadQuery, ListOptions, Query, parse
from xpviz.features.resources.results import Results
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.web.clusters import get_cluster
from xpviz.web.links import cluster_url
from xpviz.web.pages import page

HITS_SUGGESTED = 8
COLUMNS_OFFERED = 40

Frame = Callable[[dict[str, Any]], HttpResponse]


def resources(request: HttpRequest, cluster: str, is_search: bool = False) -> HttpResponse:
    row = get_cluster(cluster)
    return respond(request, row, _frame(request, row), is_search)


def trees(request: HttpRequest, cluster: str) -> HttpResponse:
    row = get_cluster(cluster)
    state = State.of_trees(_path(row), request.GET)
    return _frame(request, row)(table.context(request, state, row))


def respond(
    request: HttpRequest, cluster: Cluster | None, frame: Frame, is_search: bool
) -> HttpResponse:
    """If `cluster` is None, all clusters are queried. `frame` renders the whole page."""
    state, wanted = State.of(_path(cluster), request.GET), request.GET.get("suggest")
    if wanted is None:
        return frame(table.context(request, state, cluster, lenient=is_search))
    if wanted == "query":
        found = suggestions.for_query(
            request.GET.get("q", ""), request.GET.get("after", ""), cluster
        )
        return render(request, "resources/terms.html", {"suggestions": found})
    if wanted in ("columns", "count_by"):
        choices = _column_choices(state, wanted, request.GET.get("typed", "").strip(), cluster)
        return render(request, "resources/columns.html", {"choices": choices})
    return _hits(request, state, cluster)


def status_of(context: dict[str, Any]) -> int:
    return 200 if "rows" in context else 400


def _frame(request: HttpRequest, cluster: Cluster) -> Frame:
    return lambda context: page(
        request,
        cluster,
        "resources/resources.html",
        context,
        section="resources",
        follow=[topics.TREES, topics.MANIFESTS],
        status=status_of(context),
    )


def _path(cluster: Cluster | None) -> str:
    return f"{cluster_url(cluster.name)}resources" if cluster else reverse("fleet-resources")


def _hits(request: HttpRequest, state: State, cluster: Cluster | None) -> HttpResponse:
    try:
        query = parse(state.q) if state.q else NOTHING
    except BadQuery:
        query = Query.of_words(state.q)
    results = Results(ListOptions(query), cluster)
    hits = results.items(slice(0, HITS_SUGGESTED))
    context = {"hits": hits, "count": results.count, "text": state.q, "here": cluster}
    return render(request, "resources/hits.html", context)


def _column_choices(
    state: State, purpose: str, typed: str, cluster: Cluster | None
) -> list[tuple[str, str, bool]]:
    """Each column's name, the URL that chooses it or takes it away, and whether it is chosen."""
    query, shown = suggestions.parsed_or_empty(state.q), []
    with suppress(columns.BadColumn):
        shown = [each.name for each in ListOptions.of(query, state.columns, "", "").columns]
    if purpose == "columns":
        first = [*shown, "composition", "provider", "tree", "external-name"]
    else:
        first = [*shown, *(name for name in columns.BUILT_IN if name != "name")]
    names = [name for name in first if typed.lower() in name.lower()]
    if typed.startswith("label:") and typed != "label:":
        names.append(typed)
    names = list(dict.fromkeys(names + suggestions.fields(typed, query, cluster)))[:COLUMNS_OFFERED]
    if purpose == "count_by":
        return [(name, state.url(count_by=name), name == state.count_by) for name in names]

    def toggled(name: str) -> list[str]:
        return [each for each in shown if each != name] if name in shown else [*shown, name]

    return [(name, state.with_columns(toggled(name)), name in shown) for name in names]
