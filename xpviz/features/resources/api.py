from typing import Any, Literal

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router

from xpviz.features.resources import schemas
from xpviz.features.resources.exports import csv_response
from xpviz.features.resources.logic import query
from xpviz.features.resources.logic.columns import BadColumn
from xpviz.features.resources.logic.query import ListOptions
from xpviz.features.resources.results import Results
from xpviz.store.models import Cluster
from xpviz.web.caveats import caveats
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Window
from xpviz.web.serving.notices import Error

router = Router()

BAD_QUERY = {400: schemas.QueryError | Error}


class ListParams(Window):
    q: str = Field("", description="Such as `kind:Instance region=us-east-1 engineVersion=13*`.")
    columns: str = Field("", description="Such as `region,tags.team`. The default is those in `q`.")
    sort: str = Field("", description="A column. With `-` before it, the largest comes first.")
    count_by: str = Field("", description="A column whose values are counted.")
    format: Literal["json", "csv"] = Field("json", description="CSV has no default `limit`.")


def respond(
    request: HttpRequest, asked: ListParams, cluster: Cluster | None
) -> HttpResponse | Results:
    """Return an error or CSV response. For JSON, return the results for the caller to wrap."""
    try:
        options = ListOptions.of(query.parse(asked.q), asked.columns, asked.sort, asked.count_by)
    except query.BadQuery as error:
        return schemas.QueryError.of(error, detail=error.with_carets).response(400)
    except BadColumn as error:
        raise BadRequest(str(error)) from error
    results = Results(options, cluster)
    if asked.format == "json":
        return results
    window = asked.rows if "limit" in request.GET else slice(asked.offset, 2**31)
    return csv_response(results, window, with_cluster=cluster is None)


def answer(results: Results, asked: ListParams) -> dict[str, Any]:
    items = results.items(asked.rows)
    counts, value_count = results.counts()
    return {
        "count": results.count,
        "items": items,
        "columns": [column.name for column in results.options.columns],
        "counts": counts,
        "value_count": value_count,
        "notes": results.notes(items),
    }


def search_results(text: str, cluster: Cluster | None) -> Results:
    words = query.Query.of_words(text)
    return Results(ListOptions(words if words.words else query.NOTHING), cluster)


@router.get("/clusters/{cluster}/resources", response={200: schemas.Resources, **BAD_QUERY})
def list_resources(request: HttpRequest, cluster: str, asked: Query[ListParams]) -> Any:
    """The objects that match a query. The worst health, or the best match of a word, is first.

    A mistake in `q` gives status 400, with its place in `start` and `end`.
    """
    row = get_cluster(cluster)
    if not isinstance(results := respond(request, asked, row), Results):
        return results
    return schemas.Resources.of(caveats=caveats(row), **answer(results, asked))


@router.get("/clusters/{cluster}/search", response=schemas.Hits)
def search(request: HttpRequest, cluster: str, q: str, window: Query[Window]) -> schemas.Hits:
    """Objects that have every word of `q` in a name, an id, an address or an error."""
    results = search_results(q, get_cluster(cluster))
    return schemas.Hits.of(count=results.count, items=results.items(window.rows))
