"""Query results as CSV."""

import zlib
from collections.abc import Iterable

import orjson
from django.http import HttpResponse

from xpviz.features.resources.items import Item
from xpviz.features.resources.results import Results
from xpviz.render.spreadsheets import to_csv
from xpviz.store.bulk import chunks
from xpviz.web.downloads import download

_COLUMNS = ("id", "kind", "namespace", "name", "health", "root", "owner")


def csv_response(results: Results, window: slice, with_cluster: bool) -> HttpResponse:
    """With `count_by`, the rows are the counts."""
    rows: Iterable[dict[str, str | None]]
    if by := results.options.count_by:
        counts, _ = results.counts(most=window.stop)
        name = "count (field)" if by.name == "count" else by.name
        rows = [{name: each.value, "count": str(each.count)} for each in counts[window.start :]]
        header = [name, "count"]
    else:
        # The header depends on every row, so the rows are compressed until it is known.
        compressed, filled = [], set[str]()
        for chunk in chunks(map(_row, results.each_item(window))):
            filled.update(*chunk)
            compressed.append(zlib.compress(orjson.dumps(chunk), 1))
        rows = (row for packed in compressed for row in orjson.loads(zlib.decompress(packed)))
        chosen = [_header(column.name) for column in results.options.columns]
        # A column gets a "(wanted)" column only if its wanted and observed values differ somewhere.
        wanted = [each for each in map(_wanted, chosen) if each in filled]
        header = list(dict.fromkeys([*["cluster"] * with_cluster, *_COLUMNS, *chosen, *wanted]))
    return download(to_csv(header, rows), "resources", "csv")


def _row(item: Item) -> dict[str, str | None]:
    id, stale = item.id, item.cluster.state == "stale"
    own = (str(id), str(id.group_kind), id.namespace, id.name)
    tree = ("was " * stale + item.health, str(item.root or ""), item.owner)
    return {
        "cluster": item.cluster.name,
        **{_header(name): value for name, value in item.fields.items()},
        **{_wanted(_header(name)): value for name, value in item.wanted.items()},
        **dict(zip(_COLUMNS, (*own, *tree), strict=True)),
    }


def _header(name: str) -> str:
    """A provider's `id` field must not overwrite the column with the object's id."""
    return "id (field)" if name == "id" else name


def _wanted(name: str) -> str:
    return f"{name} (wanted)"
