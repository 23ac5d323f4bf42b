"""An answer as CSV."""

import zlib
from collections.abc import Iterable

import orjson
from django.http import HttpResponse

from xpviz.features.resources.items import Item
from xpviz.features.resources.results import Results
from xpviz.render.spreadsheets import to_csv
from xpviz.store.bulk import chunks

_ALWAYS = ("id", "kind", "namespace", "name", "health", "root", "owner")


def csv_response(results: Results, window: slice, with_cluster: bool) -> HttpResponse:
    """With `count_by`, the rows are the counts."""
    rows: Iterable[dict[str, str | None]]
    if by := results.question.count_by:
        counts, _ = results.counts(most=window.stop)
        rows = [{by.name: each.value, "count": str(each.count)} for each in counts[window.start :]]
        header = [by.name, "count"]
    else:
        # The header depends on every row, so the rows are compressed until it is known.
        waiting, filled = [], set[str]()
        for some in chunks(map(_row, results.each_item(window))):
            filled.update(*some)
            waiting.append(zlib.compress(orjson.dumps(some), 1))
        rows = (row for packed in waiting for row in orjson.loads(zlib.decompress(packed)))
        chosen = [_header(column.name) for column in results.question.columns]
        # Only a column in which wanted and observed values differ has a second one.
        wanted = [each for each in map(_wanted, chosen) if each in filled]
        header = list(dict.fromkeys([*["cluster"] * with_cluster, *_ALWAYS, *chosen, *wanted]))
    return HttpResponse(
        to_csv(header, rows),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="resources.csv"'},
    )


def _row(item: Item) -> dict[str, str | None]:
    id, stale = item.id, item.cluster.state == "stale"
    own = (str(id), str(id.group_kind), id.namespace, id.name)
    tree = ("was " * stale + item.health, str(item.root or ""), item.owner)
    return {
        "cluster": item.cluster.name,
        **{_header(name): value for name, value in item.fields.items()},
        **{_wanted(_header(name)): value for name, value in item.wanted.items()},
        **dict(zip(_ALWAYS, (*own, *tree), strict=True)),
    }


def _header(name: str) -> str:
    """A provider's `id` is not the object's."""
    return "id (field)" if name == "id" else name


def _wanted(name: str) -> str:
    return f"{name} (wanted)"
