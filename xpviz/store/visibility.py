"""The one place where access is enforced. Pages and the API get rows and trees only from here.

While a viewer with limited rights is served, each table's own `objects` manager raises an error.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from xpviz.core.building import masking
from xpviz.core.building.masking import Scope, scope_of
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.tree.tree import Tree
from xpviz.store import access_rules as rules
from xpviz.store import models
from xpviz.store.bulk import chunks, quoted, repeated
from xpviz.store.models.cluster import LeftOut, Unreadable
from xpviz.store.models.fields import decoder
from xpviz.store.models.incidents import Period
from xpviz.store.models.rows import kind_and_namespace
from xpviz.store.permissions import is_limited, permissions_in
from xpviz.store.probes import Sql

Table = TypeVar("Table", bound=models.Row)
Rows = list[tuple[Any, ...]]

FEW = 300
UNKNOWN_KIND = GroupKind("", "resource")
_BY_KEY = "t.id "
_CURRENT = "ended IS NULL AND length(root) > 0"
_LIST_FAILED = "the list fails"


def visible(table: type[Table], cluster: str, *conditions: Q, **filters: Any) -> QuerySet[Table]:
    """The matching rows that the viewer may see.

    Access is reviewed for each kind and namespace among the matching rows, so filter here if
    you can, and not on the result.
    """
    rows = _unchecked(table).filter(*conditions, cluster=cluster, **filters)
    return _filter_visible(cluster, rows)


def select(
    table: type[models.Row],
    cluster: str,
    columns: str,
    where: str = "",
    values: Sequence[Any] = (),
    *,
    totals: str = "",
    keys: Sql | list[int] | None = None,
    **equal: Any,
) -> Rows:
    """Like `visible(...).values_list(...)`, in SQL, for the small queries that every page makes.

    It is one query for any viewer, and several times faster than the ORM. The rows have no order.
    `columns`, `where` and `totals` are SQL, and must never contain a user's text: pass that in
    `values` or `equal`. A list in `equal` means `IN`. The table's alias is `t`.
    `keys` chooses the rows in place of `where`: it is one of the `probes`, or primary keys.

    `totals` are aggregates over rows grouped by `columns`. For a limited viewer, a group is split
    by kind and namespace, so add up the results.
    """
    if isinstance(keys, list):
        where, values = f"{_BY_KEY}IN ({repeated('%s', len(keys)) or 'NULL'})", keys
    elif keys:
        # With `IN`, PostgreSQL may run the probe again for each row of the table.
        among = "= ANY(ARRAY({}))" if connection.vendor == "postgresql" else "IN ({})"
        where, values = _BY_KEY + among.format(keys.text), keys.values
    permissions = permissions_in(cluster)
    if permissions is None:
        return _fetch(table, cluster, columns, where, values, totals, equal)
    if table is models.PolicyResult:
        raise NotImplementedError("Read policy results with `visible`, which checks their reports")
    checks = rules.checks_for(table, permissions)
    checked = rules.columns_read(checks)
    rows = _fetch(table, cluster, columns, where, values, totals, equal, checked)
    if not checked:
        return rows
    # Many rows have the same kind and namespace, so check each combination once.
    cut = -len(checked)
    present = _as_dicts(checked, {row[cut:] for row in rows})
    passed = {tuple(key.values()) for key in rules.passing(checks, present, permissions)}
    return [row[:cut] for row in rows if row[cut:] in passed]


def has_rows(table: type[models.Row], cluster: str) -> bool:
    """This counts hidden rows too, so use it only to skip a query that would find nothing."""
    with connection.cursor() as cursor:
        query = f"SELECT 1 FROM {table._meta.db_table} WHERE cluster = %s LIMIT 1"
        cursor.execute(query, [cluster])
        return cursor.fetchone() is not None


def select_problems(
    cluster: str, columns: str, **equal: Any
) -> list[tuple[Sequence[Any], GroupKind | None]]:
    """The visible `ProblemOccurrence` rows, each with the hidden kind if its cause is masked."""
    table, permissions = models.ProblemOccurrence, permissions_in(cluster)
    if permissions is None or permissions.whole_trees:
        return [(row, None) for row in select(table, cluster, columns, **equal)]
    groups = select(table, cluster, "kind, namespace", totals="COUNT(*)", **equal)
    roots = {(kind, namespace) for kind, namespace, _ in groups}
    joined = _fetch(
        table,
        cluster,
        f"t.id, kind, namespace, position, source_kind, source_namespace, {columns}",
        equal=equal | {"namespace": list({namespace for _, namespace in roots})},
        join=f"LEFT JOIN {models.ProblemSource._meta.db_table} ON occurrence_id = t.id",
    )
    rows: dict[int, list[Any]] = {}
    sources: dict[int, list[rules.Parts]] = defaultdict(list)
    for pk, kind, namespace, _, source_kind, source_namespace, *row in sorted(joined):
        if (kind, namespace) in roots:
            rows[pk] = row
            sources[pk] += [(source_kind, source_namespace)] if source_kind else []
    allowed = rules.listable(chain.from_iterable(sources.values()), permissions)

    def hidden_kind(needed: list[rules.Parts]) -> GroupKind | None:
        # A recovered database can have rows without sources. Their causes are always masked.
        hidden = (GroupKind.parse(parts[0]) for parts in needed if parts not in allowed)
        return next(hidden, None) if needed else UNKNOWN_KIND

    return [(row, hidden_kind(sources[pk])) for pk, row in rows.items()]


def select_unmasked(cluster: str, tree: ResourceId, query: Sql) -> Rows:
    """Run one of the `probes` for the history of a tree, if that tree is visible.

    The caller must pass the result through `masked` or `masked_ids`.
    """
    if not may_list(cluster, tree.group_kind, tree.namespace):
        return []
    with connection.cursor() as cursor:
        cursor.execute(*query)
        return list(cursor.fetchall())


def masked(cluster: str, tree: Tree) -> Tree:
    """Mask what the viewer may not list. The caller has checked that the root is visible."""
    permissions = permissions_in(cluster)
    if permissions is None:
        return tree
    scopes = masking.scopes_in(tree, permissions.whole_trees)
    allowed = permissions.allowed(scopes)
    if allowed == scopes:
        return tree
    if permissions.whole_trees:
        return masking.without_marks(tree, allowed)
    return masking.masked(tree, allowed, permissions.alias)


def masked_ids(cluster: str, ids: Iterable[ResourceId]) -> dict[ResourceId, ResourceId]:
    """For each member of a visible tree, the id to show: its own, or an alias."""
    permissions, ids = permissions_in(cluster), list(ids)
    if permissions is None or permissions.whole_trees:
        return {id: id for id in ids}
    allowed = permissions.allowed(map(scope_of, ids))
    return {id: id if scope_of(id) in allowed else permissions.alias(id) for id in ids}


def masked_state(cluster: models.Cluster) -> models.Cluster:
    """Keep the list of unreadable kinds, but drop the server's messages, which can name objects."""
    if is_limited():
        cluster.progress = replace(cluster.progress, objects=None)
        cluster.unreadable = _without_messages(cluster.unreadable)
        cluster.integrations = tuple(
            replace(each, message=_LIST_FAILED) if each.message else each
            for each in cluster.integrations
        )
        # A path in a backup names a namespace and an object.
        cluster.left_out = (LeftOut("Hidden", ""),) * len(cluster.left_out)
        cluster.upgrade_gaps = tuple(
            gap._replace(message=gap.message.partition(": ")[0]) for gap in cluster.upgrade_gaps
        )
    return cluster


@lru_cache(maxsize=8)
def _without_messages(entries: tuple[Unreadable, ...]) -> tuple[Unreadable, ...]:
    """Cached, because copying hundreds of entries would add a millisecond to every page."""
    return tuple(replace(e, message="forbidden" if e.forbidden else _LIST_FAILED) for e in entries)


def may_list(cluster: str, kind: GroupKind, namespace: str = "") -> bool:
    permissions = permissions_in(cluster)
    return permissions is None or bool(permissions.allowed([scope_of(kind.named("", namespace))]))


def first_unlistable(
    cluster: str, needs: Sequence[Sequence[Sequence[str]]]
) -> list[GroupKind | None]:
    """For each list of kinds with namespaces, the first kind that the viewer may not list."""
    permissions = permissions_in(cluster)
    if permissions is None:
        return [None] * len(needs)
    allowed = rules.listable(map(tuple, chain.from_iterable(needs)), permissions)
    return [
        next((GroupKind.parse(parts[0]) for parts in each if tuple(parts) not in allowed), None)
        for each in needs
    ]


def incident_gaps(cluster: str, incident: str) -> list[Period]:
    """The caller must have found a visible member, and must clip the gaps to its times."""
    rows = _unchecked(models.Incident).filter(cluster=cluster, uid=incident)
    return list(chain.from_iterable(rows.values_list("gaps", flat=True)))


def incident_actions(cluster: str, incident: str) -> list[models.IncidentAction]:
    """The actions that the viewer may see. The caller must have found a visible member.

    A viewer sees an action only if the viewer may see everything that its author saw.
    An administrator's acknowledgements and silences are always shown, but never with a name or
    text. If the name were shown only sometimes, a missing name would reveal hidden trees.
    """
    rows = _unchecked(models.IncidentAction).filter(cluster=cluster, incident=incident)
    found = list(rows.order_by("at", "pk"))
    if not is_limited():
        return found
    masks = masks_nodes(cluster)
    needs = [row.trees + row.sources if masks else row.trees for row in found]
    shown = []
    for row, hidden_kind in zip(found, first_unlistable(cluster, needs), strict=True):
        if row.unrestricted and row.type != "note":
            row.user = row.text = row.undone_by = ""
        elif hidden_kind:
            continue
        shown.append(row)
    return shown


def first_time_outside(
    cluster: str, incident: str, places: Iterable[Sequence[str]], since: float
) -> float | None:
    """The first time from `since` on at which an incident had a tree outside `places`.

    Each place is a kind and a namespace.
    """
    columns, own = "kind, namespace, began, noticed, recoveries", set(map(tuple, places))
    decode = decoder(models.IncidentMember, "recoveries")
    still_open = "ended IS NULL OR ended > %s"
    rows = _fetch(
        models.IncidentMember, cluster, columns, still_open, [since], equal={"incident": incident}
    )
    times = (
        next((end for start, end in decode(stored) if start <= since < end), noticed or began)
        for kind, namespace, began, noticed, stored in rows
        if (kind, namespace) not in own
    )
    return min((max(at, since) for at in times), default=None)


def root_permissions(cluster: str) -> dict[Scope, bool]:
    """For each kind and namespace that has trees, whether a limited viewer may see those trees."""
    permissions = permissions_in(cluster)
    if permissions is None:
        return {}
    scopes = list(map(rules.scope, _root_parts(cluster)))
    allowed = permissions.allowed(scopes)
    return {scope: scope in allowed for scope in scopes}


def sees_reports(cluster: str, namespace: str) -> bool:
    permissions = permissions_in(cluster)
    if permissions is None or permissions.whole_trees:
        return True
    return bool(permissions.allowed(masking.report_scopes(namespace)))


def masks_nodes(cluster: str) -> bool:
    permissions = permissions_in(cluster)
    return permissions is not None and not permissions.whole_trees


def outside_unseen_trees(cluster: str, rows: QuerySet[Table]) -> QuerySet[Table]:
    """Leave out the objects that belong only to trees that the viewer may not see."""
    permissions = permissions_in(cluster)
    if permissions is None:
        return rows
    versions = _unchecked(models.NodeVersion).filter(
        ~Q(root=""), cluster=cluster, rid=OuterRef("rid"), ended=None
    )
    roots = set(_root_parts(cluster))
    if (allowed := rules.listable(roots, permissions)) == roots:
        return rows
    in_visible_tree = rules.matching(models.NodeVersion.id_columns["root"], allowed, permissions)
    return rows.filter(Exists(versions.filter(in_visible_tree)) | ~Exists(versions))


def memberships(cluster: str, rids: list[str], healths: list[str] | None = None) -> Rows:
    """Rows of an object's id and a root, one for each visible tree that has the object now.

    With `healths`, only members with one of those are returned, and the health is a third column.
    The caller must have read `rids` from visible rows. For an unrestricted viewer, the result can
    include other objects.
    """
    table, columns = models.NodeVersion, "rid, root, health" if healths else "rid, root"
    equal = {"health": healths} if healths else {}
    if len(rids) <= FEW:
        rows = []
        for chunk in chunks(rids, 50):
            rows += _fetch(table, cluster, columns, _CURRENT, equal={"rid": chunk} | equal)
    else:
        # This condition selects the index `open_version_by_health`. SQLite needs the hint, or it
        # reads the whole index.
        indexed = "likelihood(health > '', 1.0)" if connection.vendor == "sqlite" else "health > ''"
        rows = _fetch(table, cluster, columns, f"{_CURRENT} AND {indexed}", equal=equal)
    if (permissions := permissions_in(cluster)) is None:
        return rows
    wanted = set(rids)
    roots = {row[1]: kind_and_namespace(row[1]) for row in rows if row[0] in wanted}
    allowed = rules.listable(roots.values(), permissions)
    return [row for row in rows if row[0] in wanted and roots[row[1]] in allowed]


def failing_in_unseen_trees(cluster: str, namespace: str | None = None) -> list[ResourceId]:
    """Failing objects that the viewer may list, in hidden trees whose root is elsewhere."""
    permissions = permissions_in(cluster)
    if permissions is None:
        return []
    failing = {"health": Health.FAILING.value}
    if namespace is not None:
        failing["namespace"] = namespace
    trees = _fetch(models.CrossNamespaceMember, cluster, "kind, root_namespace", equal=failing)
    hidden = set(trees).difference(rules.listable(trees, permissions))
    if not hidden:
        return []
    crossing = _unchecked(models.CrossNamespaceMember).filter(cluster=cluster, **failing)
    members = _unchecked(models.NodeVersion).filter(
        ~Q(namespace=""), cluster=cluster, ended=None, root__in=crossing.values("root"), **failing
    )
    found = members.values_list("rid", "kind", "namespace", "root_kind", "root_namespace")
    parts = {rid: (kind, place) for rid, kind, place, *root in found if tuple(root) in hidden}
    allowed = rules.listable(parts.values(), permissions)
    return sorted(ResourceId.parse(rid) for rid in parts if parts[rid] in allowed)


def _unchecked(table: type[Table]) -> QuerySet[Table]:
    return QuerySet(table)


def _filter_visible(cluster: str, rows: QuerySet[Any]) -> QuerySet[Any]:
    permissions = permissions_in(cluster)
    if permissions is None:
        return rows
    if rows.model is models.OperationRun:
        return rows if may_list(cluster, names.OPERATION) else rows.none()
    checks = rules.checks_for(rows.model, permissions)
    if not checks:
        return rows
    checked = rules.columns_read(checks)
    present = _as_dicts(checked, rows.values_list(*checked).distinct())
    passed = rules.passing(checks, present, permissions)
    if not passed:
        return rows.none()
    if rows.model is models.PolicyResult:
        namespaces = {row["namespace"] for row in passed}
        rows = rows.filter(namespace__in=[ns for ns in namespaces if sees_reports(cluster, ns)])
    if rows.model is models.ResourceIndex and len(passed) <= min(FEW, len(present) // 2):
        # The exact filter below cannot use an index, so a search would read every tenant's rows.
        rows = rows.filter(**{f"{name}__in": {row[name] for row in passed} for name in checked})
    # Filter even if every row passed, because the watcher can add rows before the query runs.
    return rows.filter(*(check.as_q(passed, permissions) for check in checks))


def _root_parts(cluster: str) -> list[rules.Parts]:
    groups = _fetch(models.CurrentTree, cluster, "namespace, kind", totals="COUNT(*)")
    return [(kind, namespace) for namespace, kind, _ in groups]


def _as_dicts(columns: list[str], rows: Iterable[tuple[Any, ...]]) -> list[rules.Fields]:
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _fetch(
    table: type[models.Row],
    cluster: str,
    columns: str,
    where: str = "",
    values: Sequence[Any] = (),
    totals: str = "",
    equal: dict[str, Any] | None = None,
    checked: Sequence[str] = (),
    join: str = "",
) -> Rows:
    """Run a query without any access check. The `checked` columns come last in each row."""
    # `|| ''` disables the indexes on `cluster`. SQLite would prefer them to the primary key.
    own = "t.cluster || '' = %s" if where.startswith(_BY_KEY) else "t.cluster = %s"
    tests, parameters = [own, f"({where or 'TRUE'})"], [cluster, *values]
    for name, value in (equal or {}).items():
        choices = value if isinstance(value, list) else [value]
        if not choices:
            return []
        tests.append(f'"{name}" IN ({repeated("%s", len(choices))})')
        parameters += choices
    selected = ", ".join(filter(None, (columns, totals, quoted(checked))))
    query = f"SELECT {selected} FROM {table._meta.db_table} t {join} WHERE {' AND '.join(tests)}"
    if totals:
        # A repeated column would stop SQLite from using an index for the grouping.
        extra = quoted(column for column in checked if column not in columns.split(", "))
        query += f" GROUP BY {', '.join(filter(None, (columns, extra)))}"
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return list(cursor.fetchall())
