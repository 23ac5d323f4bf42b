"""The objects of one cluster that match a query.

One scan of `ResourceIndex` gives the candidates, with only the columns that are needed. A column is
then a list of raw values, and each distinct value is parsed and checked only once.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import cache, cached_property
from itertools import compress, filterfalse, repeat
from typing import Any, NamedTuple

import orjson
from django.db.models import BooleanField, ExpressionWrapper, Q

from xpviz.core.fields import flat
from xpviz.core.graph.records import read_record
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.features.resources import candidates
from xpviz.features.resources.logic import built_in
from xpviz.features.resources.logic.columns import Column
from xpviz.features.resources.logic.query import Query
from xpviz.features.resources.logic.values import Cell
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster, CurrentTree, IncidentMember, Placement, ResourceIndex
from xpviz.store.models.rows import kind_and_namespace
from xpviz.store.queries import own_kinds, trees
from xpviz.store.queries.owners import owner_in
from xpviz.store.visibility import FEW, memberships, select

HEALTH, TREE, ROOT, OWNER = (Column(name, name) for name in ("health", "tree", "root", "owner"))

_INDEX_COLUMNS = {
    "kind": ("kind",),
    "namespace": ("namespace",),
    "is": ("role", "marks"),
    "label": ("labels",),
    "composition": ("composite",),
    "provider": ("kind", "role"),
}
# These need another table, so they are tested last, on the fewest rows.
_JOINED = ("is", "health", "composition", "tree", "root", "owner")
_WITH_RUNS = (str(names.CRON_OPERATION), str(names.WATCH_OPERATION))
_RANKS = {health.value: 2 * health.rank for health in Health}
_HEALTHS = {rank: health for health, rank in _RANKS.items()} | {trees.WARNED_RANK: "healthy"}


class ColumnValues(NamedTuple):
    """A raw value for each row, and the function that converts a raw value to a cell."""

    raw: Iterable[Any]
    cell: Callable[[Any], Cell]


class Matches:
    def __init__(self, cluster: Cluster, query: Query, columns: Iterable[Column] = ()) -> None:
        """`columns` are those that `values` will be called for, in addition to the query's."""
        self.cluster, self._query = cluster, query
        self.scope = candidates.scope(cluster, query)
        applied = candidates.SCOPE_COLUMNS
        predicates = [each for each in query.predicates if each.column.built_in not in applied]
        columns = [*(predicate.column for predicate in predicates), *columns]
        self.events = {
            w: candidates.warning_events(cluster.name, w) for w in query.words if w.in_events
        }
        self._stored = candidates.fetch(
            candidates.prefilter(cluster.name, self.scope, query, self.events),
            self._selected(columns),
            (column.key for column in columns if not column.built_in),
        )
        for selector, negated in query.selectors:
            self._keep(self._stored["labels"], cache(_label_filter(selector.matches, negated)))
        for predicate in sorted(predicates, key=lambda each: each.column.built_in in _JOINED):
            raw, cell = self.values(predicate.column)
            matches = cache(lambda value: predicate.matches(cell(value)))  # noqa: B023
            if predicate.is_presence:
                nested = candidates.with_nested_fields(self.scope, predicate.column)
                rids = candidates.fetch(nested, {"rid": "rid"}, ())["rid"]
                known = dict.fromkeys(rids, not predicate.negated)
                self._keep(map(known.get, self.rids, map(matches, raw)), bool)
            else:
                self._keep(raw, matches)
        for word in query.members:
            with_member = trees.matching(cluster.name, trees.TreeFilter(text=word.text))
            roots = set(with_member.values_list("root", flat=True))
            self._keep(self.values(ROOT).raw, lambda root: (root in roots) != word.negated)  # noqa: B023

    @property
    def rids(self) -> list[str]:
        return self._stored["rid"]

    def keep_only(self, rids: set[str]) -> None:
        self._keep(self._stored["rid"], rids.__contains__)

    def values(self, column: Column) -> ColumnValues:
        match column.built_in:
            case "":
                return ColumnValues(self._stored[flat.heading(column.key)], column.cell)
            case "kind" | "namespace" as name:
                return ColumnValues(self._stored[name], candidates.SCOPE_COLUMNS[name])
            case "name":
                return ColumnValues([rid.rpartition("/")[2] for rid in self.rids], built_in.text)
            case "cluster":
                return ColumnValues(repeat(self.cluster.name, len(self.rids)), built_in.text)
            case "label":
                value = cache(lambda labels: orjson.loads(labels).get(column.key))
                return ColumnValues(map(value, self._stored["labels"]), _label)
            case "health":
                healths = map(self._unhealthy.get, self.rids, self._manifest_healths())
                return ColumnValues(healths, built_in.health)
            case "is":
                is_root = map(self._tree_ranks.__contains__, self.rids)
                raw = zip(self._stored["role"], self._stored["marks"], is_root, strict=True)
                return ColumnValues(raw, lambda each: built_in.attributes(*each))
            case "provider":
                served = zip(self._stored["kind"], self._stored["role"], strict=True)
                return ColumnValues(served, self._provider)
            case "composition":
                return ColumnValues(self._compositions(), lambda two: _composition(*two))
            case "tree":
                return ColumnValues(self._ranks_of_trees(), _tree)
            case "owner":
                roots = self._root_of_each()
                return ColumnValues(map(self._owners(set(roots)).get, roots), built_in.text)
        return ColumnValues(self._root_of_each(), _root)

    def ranks(self) -> Iterable[Any]:
        """A sort key for each row. The best match of the words, or the worst health, is first."""
        if words := [word for word in self._query.words if not word.negated]:
            return self._relevance({part for word in words for part in word.parts})
        own = map(_RANKS.__getitem__, self.values(HEALTH).raw)
        # A root is ranked by its tree's health, and before other objects of the same health.
        first = {root: rank - 0.5 for root, rank in self._tree_ranks.items()}
        return map(first.get, self.rids, own)

    def _relevance(self, parts: set[str]) -> Iterable[Hashable]:
        for rid, role, search, observed in zip(
            *map(self._stored.__getitem__, ("rid", "role", "search", "observed")), strict=True
        ):
            name = search.partition(" ")[0]
            named = name in parts or all(part in search for part in parts)
            rank = 0 if name in parts else 1 if named else 2 if observed else 3
            yield rank, role not in PARENT_ROLES, len(rid) - rid.rfind("/")

    def _selected(self, columns: list[Column]) -> dict[str, Any]:
        stored = ["rid", "health", *["labels"] * bool(self._query.selectors)]
        stored += (name for column in columns for name in _INDEX_COLUMNS.get(column.built_in, ()))
        selected: dict[str, Any] = {name: name for name in stored}
        if words := [word for word in self._query.words if not word.negated]:
            own_id = Q(*(candidates.observed_as(word) for word in words), _connector=Q.OR)
            observed = ExpressionWrapper(own_id, BooleanField())
            selected |= {"role": "role", "search": "search", "observed": observed}
        return selected

    def _keep(self, values: Iterable[Any], accepts: Callable[[Any], bool]) -> None:
        if not all(kept := list(map(accepts, values))):
            self._stored = {name: list(compress(each, kept)) for name, each in self._stored.items()}

    def _manifest_healths(self) -> Iterable[str]:
        """Each object's health by its manifest, which is out of date if its kind is unreadable."""
        unread = {(each.kind, each.namespace or "") for each in self.cluster.unreadable}
        if not unread:
            return self._stored["health"]
        keys = map(kind_and_namespace, self.rids)
        return [
            health if unread.isdisjoint((key, (key[0], ""))) else Health.UNKNOWN.value
            for key, health in zip(keys, self._stored["health"], strict=True)
        ]

    @cached_property
    def _unhealthy(self) -> dict[str, str]:
        """A member's health in its tree can be worse than its manifest shows, as when stuck."""
        found = memberships(self.cluster.name, self.rids, candidates.NOT_FINE)
        return self._with_failed_runs() | {rid: health for rid, _, health in found}

    def _with_failed_runs(self) -> dict[str, str]:
        """The manifest of a CronOperation or a WatchOperation does not show that its runs fail."""
        cluster, is_open = self.cluster.name, "ended IS NULL AND last_seen IS NULL"
        kinds = [kind for kind in _WITH_RUNS if kind in self.cluster.own_kinds]
        parents = (rid for (rid,) in select(ResourceIndex, cluster, "rid", kind=kinds))
        return {
            rid: Health.FAILING.value
            for chunk in chunks(parents, 50)
            for (rid,) in select(IncidentMember, cluster, "root", is_open, root=chunk)
        }

    @cached_property
    def _tree_ranks(self) -> dict[str, int]:
        """The tree's rank, for each row that is a root."""
        return dict(self._tree_column("rank", self.rids))

    @cached_property
    def _roots(self) -> dict[str, str]:
        """A root is its own root, even if another tree lists it."""
        own = self._tree_ranks
        members = list(filterfalse(own.__contains__, self.rids))
        found: dict[str, str] = dict(sorted(memberships(self.cluster.name, members)))
        return found | {root: root for root in own}

    def _root_of_each(self) -> list[str]:
        """Empty for an object that is in no tree."""
        return list(map(self._roots.get, self.rids, repeat("")))

    def _ranks_of_trees(self) -> Iterable[int | None]:
        roots = self._root_of_each()
        return map(dict(self._tree_column("rank", set(roots))).get, roots)

    def _owners(self, roots: set[str]) -> dict[str, str]:
        found = self._tree_column("labels", roots)
        return {root: owner_in(orjson.loads(labels)) for root, labels in found}

    def _tree_column(self, column: str, roots: list[str] | set[str]) -> list[Any]:
        only: dict[str, Any] = {"root": list(roots)} if len(roots) <= FEW else {}
        return select(CurrentTree, self.cluster.name, f"root, {column}", **only)

    def _compositions(self) -> Iterable[tuple[str | None, str | None]]:
        """Each object's own Composition, and that of the XR that composes it."""
        used: dict[str, str] = dict(select(Placement, self.cluster.name, "rid, composition"))

        @cache
        def of_composite(rid: str) -> str | None:
            # An owner reference does not say that the owner is cluster-scoped.
            return used.get(rid) or used.get(f"{rid.partition('/')[0]}/{rid.rpartition('/')[2]}")

        composites = map(of_composite, self._stored["composite"])
        return zip(map(used.get, self.rids), composites, strict=True)

    def _provider(self, kind_and_role: tuple[str, str]) -> Cell:
        kind, role = kind_and_role
        served = role in (Role.MANAGED, Role.CONFIG)
        return built_in.provider(kind.partition(".")[2], self._packages) if served else Cell()

    @cached_property
    def _packages(self) -> list[Any]:
        manifests = own_kinds.live(self.cluster, names.PROVIDER, names.PROVIDER_REVISION)
        return [read_record(manifest, Role.PACKAGE) for manifest in manifests]


def _label_filter(matches: Callable[[Any], bool], negated: bool) -> Callable[[str], bool]:
    return lambda labels: matches(orjson.loads(labels)) != negated


def _label(value: str | None) -> Cell:
    return Cell(() if value is None else (value,))


def _composition(own: str | None, composing: str | None) -> Cell:
    both = tuple(filter(None, (own, composing)))
    return Cell(both[:1], both[1:])


def _tree(rank: int | None) -> Cell:
    return Cell() if rank is None else built_in.health(_HEALTHS[rank], rank == trees.WARNED_RANK)


def _root(rid: str) -> Cell:
    kind, _, rest = rid.partition("/")
    name = rest.rpartition("/")[2]
    return Cell((rid,), (name, rest, f"{kind.partition('.')[0]}/{name}")) if rid else Cell()
