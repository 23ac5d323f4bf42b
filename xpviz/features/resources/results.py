"""Sorts, counts and pages the matches of a query, from one cluster or from several."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import compress, islice, repeat
from typing import Any, NamedTuple

from xpviz.core.health import Health
from xpviz.features.resources import candidates, items, notes
from xpviz.features.resources.items import Item
from xpviz.features.resources.logic.columns import Column
from xpviz.features.resources.logic.query import ListOptions
from xpviz.features.resources.logic.terms import Word
from xpviz.features.resources.logic.values import Cell, measure_of, order_key
from xpviz.features.resources.matches import Matches
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster
from xpviz.web.clusters import each

MAX_COUNTED = 100
# Longer values, such as ARNs, are sorted as plain text, which is ten times as fast.
MAX_NATURAL_SORT_LENGTH = 40


class ValueCount(NamedTuple):
    value: str | None
    """None counts the objects that have no value."""
    count: int  # type: ignore[assignment]


class Results:
    def __init__(self, options: ListOptions, cluster: Cluster | None) -> None:
        """If `cluster` is None, the query runs on every cluster."""
        self.options = options
        self.asked = self._run(cluster)
        """Each cluster, with None if the viewer's access to it cannot be checked."""
        query = options.query
        if not self.count and any(map(self._can_search_wider, query.words)):
            # Retry in all fields and events, because some ids and error codes look like words.
            words = [
                word if word.negated else replace(word, everywhere=True, in_events=True)
                for word in query.words
            ]
            self.options = replace(options, query=replace(query, words=words))
            self.asked = self._run(cluster)

    @property
    def parts(self) -> list[Matches]:
        return [matches for _, matches in self.asked if matches]

    @property
    def count(self) -> int:
        return sum(len(part.rids) for part in self.parts)

    def items(self, window: slice) -> list[Item]:
        return list(self.each_item(window))

    def each_item(self, window: slice) -> Iterator[Item]:
        """Reads manifests in chunks, because an export includes every row."""
        by_cluster = zip(self.parts, *self._positions(), strict=True)
        best = (_first_keys(window.stop, part, *positions) for part, *positions in by_cluster)
        chosen = [key[-2:] for key in islice(heapq.merge(*best), window.start, window.stop)]
        readers = {}
        for part in self.parts:
            if rids := {rid for rid, cluster in chosen if cluster == part.cluster.name}:
                (shown := copy(part)).keep_only(rids)
                readers[part.cluster.name] = items.ItemReader(shown, self.options)
        for chunk in chunks(chosen):
            found = {
                name: reader.items([rid for rid, cluster in chunk if cluster == name])
                for name, reader in readers.items()
            }
            # An object can be deleted between the two reads.
            yield from (found[name][rid] for rid, name in chunk if rid in found[name])

    def counts(self, substring: str = "", most: int = MAX_COUNTED) -> tuple[list[ValueCount], int]:
        """The commonest values of `count_by`, and how many values there are.

        An object with a list counts once for each of its values.
        """
        if not (column := self.options.count_by):
            return [], 0
        totals: Counter[str | None] = Counter()
        examples: dict[str, tuple[Matches, str]] = {}
        for part in self.parts:
            raw, cell_of = part.values(column)
            raw = list(raw)
            example = dict(zip(raw, part.rids, strict=True))
            for each_raw, count in Counter(raw).items():
                for value in set(cell_of(each_raw).values) or [None]:
                    if not substring or (value and substring in value.casefold()):
                        totals[value] += count
                        examples[value or ""] = part, example[each_raw]
        best = heapq.nsmallest(most, totals, lambda v: (v is None, -totals[v], v))
        # The index is in lower case, so read the original case from an object that has the value.
        shown = {value: examples[value] for value in best if value}
        written = {} if column.built_in else _original_case(column, shown)
        return [ValueCount(v and written.get(v, v), totals[v]) for v in best], len(totals)

    def notes(self, shown: Sequence[Item]) -> list[str]:
        """Notes that may explain an empty result or an empty column."""
        empty = [
            column
            for column in self.options.fields
            if not any(item.cells.get(column.name, Cell()).values for item in shown)
        ]
        about_query = [] if self.count else notes.about_terms(self.parts, self.options.query)
        about_query += notes.about_likely_mistakes(self.options.query)
        return about_query + notes.about_fields(self.parts, empty)

    def _can_search_wider(self, word: Word) -> bool:
        if word.negated or (word.everywhere and word.in_events):
            return False
        clusters = (part.cluster.name for part in self.parts)
        return not word.everywhere or any(candidates.warning_events(c, word) for c in clusters)

    def _run(self, cluster: Cluster | None) -> list[tuple[Cluster, Matches | None]]:
        options = self.options
        # A field that is only shown is read from the manifests of the rows that are shown.
        shown = (column for column in options.columns if column.built_in)
        columns = [*shown, *filter(None, (options.sort, options.count_by))]

        def run(row: Cluster) -> Matches:
            return Matches(row, options.query, columns)

        return [(cluster, run(cluster))] if cluster else each(run)

    def _positions(self) -> list[list[Iterable[int]]]:
        """For each cluster, the sort position of each row. Empty if there is no sort column."""
        if not (column := self.options.sort):
            return []
        columns = [(list(raw), cell) for raw, cell in (p.values(column) for p in self.parts)]
        cells = [{each: cell_of(each) for each in set(raw)} for raw, cell_of in columns]
        filled = [cell for part in cells for cell in part.values() if cell.values]
        key = _sort_key(column, filled)
        ordered = sorted({cell.values for cell in filled}, key=key, reverse=self.options.descending)
        # An object with no value comes last in both directions.
        places = {values: place for place, values in enumerate([*ordered, ()])}
        by_raw = ({each: places[cell.values] for each, cell in part.items()} for part in cells)
        return [[map(by.__getitem__, raw) for by, (raw, _) in zip(by_raw, columns, strict=True)]]


def _first_keys(count: int, part: Matches, *positions: Iterable[int]) -> list[tuple[Any, ...]]:
    """The keys of a cluster's first rows, in order. Each ends with an id and the cluster's name."""
    if not (count and part.rids):
        return []
    leading, *others = *map(list, positions), list(part.ranks())
    # The first part of the key rules out most rows, and is much quicker to compare.
    last = heapq.nsmallest(count, leading)[-1]
    near = [each <= last for each in leading]
    columns = (compress(each, near) for each in (leading, *others, part.rids))
    return sorted(zip(*columns, repeat(part.cluster.name), strict=False))[:count]


def _sort_key(column: Column, cells: list[Cell]) -> Callable[[tuple[str, ...]], Any]:
    if column.built_in in ("health", "tree"):
        return lambda values: Health(values[0]).rank
    if column.built_in == "root":
        return lambda values: (order_key(values[0].rpartition("/")[2]), values)
    if any(len(cell.values[0]) > MAX_NATURAL_SORT_LENGTH for cell in cells):
        return lambda values: (values[0].casefold(), values)
    sample = (cell.values[0] for cell in cells if cell.values[0][:1] in "+-.0123456789")
    decimal = any(cell.decimal for cell in cells)
    measure = None if column.built_in else measure_of(column.key, *sample, decimal=decimal)
    return lambda values: (order_key(values[0].casefold(), measure), values)


def _original_case(column: Column, examples: dict[str, tuple[Matches, str]]) -> dict[str, str]:
    wanted: dict[str, set[str]] = defaultdict(set)
    for part, rid in examples.values():
        wanted[part.cluster.name].add(rid)

    def written() -> Iterator[str]:
        for cluster, rids in wanted.items():
            for _, _, manifest in items.manifests(cluster, rids):
                yield from column.cell(items.fields_of(manifest).get(column.key, "")).values

    return {value.casefold(): value for value in written()}
