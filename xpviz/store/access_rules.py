"""The rule for each table that says who may see a row. Only `visibility` uses this module."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import or_
from typing import Any

from django.db.models import BooleanField, Func, Q
from django.db.models.expressions import RawSQL

from xpviz.core.building.masking import Scope, scope_of
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.tree.changes import ChangeType
from xpviz.store import models
from xpviz.store.bulk import repeated
from xpviz.store.permissions import Permissions

Parts = tuple[str, ...]
"""A `Kind.group` and a namespace. For a `Resource`: a group, a kind and a namespace."""
Fields = Mapping[str, Any]

# These entries quote the manifest or an event, which is more than a status.
_PRIVATE_CHANGES = tuple(
    type.value
    for type in (ChangeType.SPEC, ChangeType.DRIFT, ChangeType.REPLACED, ChangeType.WARNING)
)


@dataclass(frozen=True)
class Condition:
    column: str
    values: tuple[str, ...]
    negated: bool = False

    def holds(self, row: Fields) -> bool:
        return (row[self.column] in self.values) != self.negated

    def as_q(self) -> Q:
        inside = Q(**{f"{self.column}__in": self.values})
        return ~inside if self.negated else inside


@dataclass(frozen=True)
class Check:
    """The viewer must be allowed to list an object that the row names."""

    columns: tuple[str, ...]
    """The columns that hold the object's `Parts`."""
    exemption: tuple[Condition, ...] = ()
    """A row that meets all of these conditions needs no check."""

    def exempts(self, row: Fields) -> bool:
        return bool(self.exemption) and all(each.holds(row) for each in self.exemption)

    def parts(self, row: Fields) -> Parts:
        return tuple(map(row.__getitem__, self.columns))

    def as_q(self, passed: Iterable[Fields], permissions: Permissions) -> Q:
        """A filter that accepts only the kinds and namespaces of the `passed` rows."""
        allowed = {self.parts(row) for row in passed if not self.exempts(row)}
        exempt = Q(*(each.as_q() for each in self.exemption))
        return exempt | matching(self.columns, allowed, permissions)


def checks_for(table: type[models.Row], permissions: Permissions) -> list[Check]:
    """A row is visible if it passes all of these checks."""

    def check(id_column: str, *exemption: Condition) -> Check:
        return Check(table.id_columns[id_column], exemption)

    match table:
        case models.CurrentTree | models.ProblemOccurrence | models.TreeDependency | models.Verdict:
            return [check("root")]
        case models.IncidentMember | models.TreePeriod:
            return [check("root")]
        case models.Resource:
            return [Check(("group", "kind", "namespace"))]
        case models.Event | models.Applied | models.PolicyResult | models.PastManifest:
            return [check("rid")]
        case models.ResourceIndex | models.FirstReady:
            return [check("rid")]
        case models.UsualTime | models.Trend:
            return [Check(("kind", "namespace"))]
        case models.ReferenceIndex | models.Mount:
            return [check("holder")]
        case models.DeliveryStatus:
            return [check("rid"), *([] if permissions.whole_trees else [check("deliverer")])]
        case models.Placement | models.NodeVersion | models.CrossNamespaceMember | models.Change:
            root_kind = table.id_columns["root"][0]
            status_in_tree = [Condition(root_kind, ("",), negated=True)]
            if table is models.Change:
                status_in_tree.append(Condition("type", _PRIVATE_CHANGES, negated=True))
            return [
                check("root", Condition(root_kind, ("",))),
                check("rid", *(status_in_tree if permissions.whole_trees else ())),
            ]
        case models.Discovery | models.WatchPeriod:
            return []
    raise NotImplementedError(f"No rule says who may see {table.__name__}")


def columns_read(checks: Iterable[Check]) -> list[str]:
    columns = (
        column
        for check in checks
        for column in (*check.columns, *(each.column for each in check.exemption))
    )
    return list(dict.fromkeys(columns))


def passing(checks: Iterable[Check], rows: list[Fields], permissions: Permissions) -> list[Fields]:
    """Return the rows that pass every check. Rows that have failed cause no more access reviews."""
    for check in checks:
        required = [None if check.exempts(row) else check.parts(row) for row in rows]
        allowed = {None, *listable(filter(None, required), permissions)}
        rows = [row for row, parts in zip(rows, required, strict=True) if parts in allowed]
    return rows


def listable(wanted: Iterable[Parts], permissions: Permissions) -> set[Parts]:
    scopes = {parts: scope(parts) for parts in set(wanted)}
    allowed = permissions.allowed(scopes.values()) if scopes else ()
    return {parts for parts in scopes if scopes[parts] in allowed}


@lru_cache(maxsize=1024)
def scope(parts: Parts) -> Scope:
    group, kind = parts[:2] if len(parts) == 3 else GroupKind.parse(parts[0])
    return scope_of(ResourceId(group, kind, parts[-1], ""))


def matching(columns: tuple[str, ...], allowed: Collection[Parts], permissions: Permissions) -> Q:
    """A filter for rows whose `columns` hold one of `allowed`."""
    # A query has a limit on parameters, so omit the namespaces of kinds allowed cluster-wide.
    everywhere = listable(((*parts[:-1], "") for parts in allowed), permissions)
    kinds = {parts[:-1] for parts in everywhere}
    others = [parts for parts in allowed if parts[:-1] not in kinds]
    terms = [_is_in(*each) for each in ((columns[:-1], kinds), (columns, others)) if each[1]]
    return reduce(or_, map(Q, terms)) if terms else Q(pk__in=[])


def _is_in(columns: tuple[str, ...], rows: Collection[Parts]) -> Func:
    """`(a, b) IN (VALUES …)`. SQLite refuses the equivalent `OR` if it has over 1,000 terms."""
    placeholders = repeated(f"({repeated('%s', len(columns))})", len(rows))
    values = RawSQL(f"VALUES {placeholders}", [value for row in rows for value in row])
    row = Func(*columns, function="", output_field=BooleanField())
    return Func(row, values, function="", arg_joiner=" IN ", output_field=BooleanField())
