"""The contents of the Resources page, for one cluster or for all."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import quote

from django.http import HttpRequest
from django.urls import reverse

from xpviz.core.fields.management import Mark
from xpviz.core.health import Health, worst
from xpviz.core.objects.words import counted
from xpviz.core.tree.causes import Cause
from xpviz.features.resources.items import FoundIn, Item
from xpviz.features.resources.links import State
from xpviz.features.resources.logic.columns import BadColumn
from xpviz.features.resources.logic.query import BadQuery, ListOptions, as_words, parse, term_for
from xpviz.features.resources.results import Results
from xpviz.store.models import Cluster, CurrentTree
from xpviz.store.queries.trees import StoredTree
from xpviz.store.visibility import visible
from xpviz.web.links import cluster_url, resource_url
from xpviz.web.pages import paged, window_of

ROWS_PER_PAGE = 50
VALUES_SHOWN = 24
SHORTCUTS = {
    "is:root": "Roots",
    "is:managed": "Managed",
    "health:problems": "Not healthy",
    "is:drifted": "Drifted",
    "is:paused": "Paused",
    "is:observe-only": "Observe-only",
    "is:orphan-on-delete": "Orphan on delete",
}
_FIXED_COLUMNS = ("name", "kind", "health", "namespace", "root", "owner")


class Heading(NamedTuple):
    label: str
    url: str
    """Changes the sort on this column: ascending, then descending, then none."""
    order: str
    """The value for `aria-sort`. Empty if the rows are not sorted by this column."""
    remove_url: str = ""


@dataclass
class Row:
    item: Item
    url: str
    tree_health: Health | None = None
    """Set for a root whose tree is worse than the root."""
    cause: Cause | None = None

    @property
    def tone(self) -> Health:
        return worst(filter(None, (self.item.health, self.tree_health)))

    @property
    def marks(self) -> list[Mark]:
        """Omits the `paused` mark if the health is `paused` too."""
        return [mark for mark in self.item.marks if mark != self.item.health.value]

    @property
    def found_in(self) -> FoundIn | None:
        """None if the displayed message already contains the match."""
        found, shown = self.item.found_in, "" if self.cause else self.item.message
        return None if found and found.value.strip("… ") in shown else found

    @property
    def cells(self) -> list[tuple[str, str | None, str]]:
        """Each chosen column's name, its value, and the wanted value if that differs."""
        wanted = self.item.wanted
        return [(name, value, wanted.get(name, "")) for name, value in self.item.fields.items()]


def context(
    request: HttpRequest, state: State, cluster: Cluster | None, lenient: bool = False
) -> dict[str, Any]:
    """If `lenient`, a text with a mistake, such as a pasted error, is searched for as words."""
    found: dict[str, Any] = {
        "state": state,
        "fleet": cluster is None,
        "shortcuts": [
            (label, state.toggling(t), t in state.terms) for t, label in SHORTCUTS.items()
        ],
    }
    try:
        query = parse(state.q)
    except BadQuery as mistake:
        if lenient:
            words = context(request, replace(state, q=as_words(state.q)), cluster)
            if words.get("rows"):
                return words
        return found | {"mistake": mistake}
    try:
        options = ListOptions.of(query, state.columns, state.sort, state.count_by)
    except BadColumn as error:
        return found | {"bad_column": str(error), "reset_url": State(state.path, state.q).url()}
    results = Results(_without_fixed_columns(options, cluster), cluster)
    shown = paged(request, range(results.count), ROWS_PER_PAGE)
    items = results.items(window_of(shown))
    names = [column.name for column in results.options.columns]
    route = f"clusters/{quote(cluster.name)}/resources" if cluster else "resources"
    csv = state.url(path=f"{reverse('home')}api/v1/{route}", count_by="")
    return found | {
        "row_page": shown,
        "rows": rows_of(items),
        "total": counted(results.count, "result" if query.words else "resource"),
        "notes": results.notes(items),
        "headings": {
            name: _heading(state, name) for name in (*_FIXED_COLUMNS, "cluster", "created")
        },
        "chosen": [
            _heading(state, name, state.with_columns([n for n in names if n != name]))
            for name in names
        ],
        "clusters_found": [
            (part.cluster.name, len(part.rids), f"{cluster_url(part.cluster.name)}resources")
            for part in results.parts
            if part.rids and not cluster
        ],
        "query_string": state.url(path=""),
        "csv_url": f"{csv}{'&' if '?' in csv else '?'}format=csv",
        **_counts(state, results),
    }


def rows_of(items: list[Item]) -> list[Row]:
    rows = [Row(item, resource_url(item.cluster, item.id, item.root)) for item in items]
    roots: dict[str, dict[str, Row]] = {}
    for row in rows:
        item = row.item
        if item.id == item.root and item.tree_health and not item.tree_health.fine:
            roots.setdefault(item.cluster.name, {})[str(item.id)] = row
            row.tree_health = item.tree_health if item.tree_health != item.health else None
    for cluster, by_root in roots.items():
        for stored in visible(CurrentTree, cluster, root__in=by_root):
            by_root[stored.root].cause = next(iter(StoredTree.of(stored).tree.causes), None)
    return rows


def _without_fixed_columns(options: ListOptions, cluster: Cluster | None) -> ListOptions:
    fixed = (*_FIXED_COLUMNS, *([] if cluster else ["cluster"]))
    return replace(options, columns=[c for c in options.columns if c.built_in not in fixed])


def _heading(state: State, name: str, remove_url: str = "") -> Heading:
    order = {name: "ascending", f"-{name}": "descending"}.get(state.sort, "")
    next_sort = {"": name, "ascending": f"-{name}", "descending": ""}[order]
    label = name if remove_url else name.capitalize()
    return Heading(label, state.url(sort=next_sort), order, remove_url)


def _counts(state: State, results: Results) -> dict[str, Any]:
    if not (column := results.options.count_by):
        return {}
    counts, distinct = results.counts(most=VALUES_SHOWN)
    most = max((each.count for each in counts), default=1)
    return {
        "counts": [
            (*each, f"{100 * each.count / most:.1f}", state.toggling(term_for(column, each.value)))
            for each in counts
        ],
        "more_values": distinct - len(counts),
        "uncounted_url": state.url(count_by=""),
    }
