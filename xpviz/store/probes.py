"""SQL that skip-scans the history's indexes, so that its cost does not grow with the history.

A series is the versions of one node in one tree that have the same health. They never overlap, so
only the first version that ends after a time can be valid at that time.
Only `visibility` runs these queries.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xpviz.core.health import Health
from xpviz.core.tree.changes import ChangeType
from xpviz.store.bulk import repeated
from xpviz.store.models import Change, NodeVersion, Verdict

_TABLE = NodeVersion._meta.db_table
_IN_TREE = f"FROM {_TABLE} v WHERE v.cluster = %s AND v.root = %s AND v.ended IS NOT NULL"
_IN_SERIES = f"{_IN_TREE} AND v.rid = s.rid AND v.health = s.health"
_FIRST_AFTER = f"{_IN_SERIES} AND v.ended > {{}} ORDER BY v.ended LIMIT 1"
_TIME = "CAST(%s AS DOUBLE PRECISION)"
# An object's versions in all of its trees end at about the same times, so a short scan finds them.
_MAX_VERSIONS_SCANNED = 100


class Sql(NamedTuple):
    text: str
    values: Sequence[Any]


def _series(cluster: str, root: str, most: int = 2**30) -> Sql:
    """Define the common table expression `s`, with a row for each series of a tree."""
    order = "ORDER BY v.rid, v.health, v.ended LIMIT 1"
    # With a single row comparison on `(rid, health)`, SQLite would scan the node's versions.
    following = ", ".join(
        f"(SELECT v.id {_IN_TREE} AND {test} {order})"
        for test in ("v.rid = s.rid AND v.health > s.health", "v.rid > s.rid")
    )
    return Sql(
        f"s(rid, health, n) AS (SELECT rid, health, 1 FROM {_TABLE} "
        f"WHERE id = (SELECT v.id {_IN_TREE} {order}) UNION ALL "
        f"SELECT n.rid, n.health, s.n + 1 FROM s JOIN {_TABLE} n "
        f"ON n.id = COALESCE({following}) WHERE s.n < %s)",
        (*(cluster, root) * 3, most),
    )


def _series_of(rids: Sequence[str]) -> Sql:
    """Like `_series`, but with a row for each of these nodes and each possible health."""
    healths = ", ".join(f"('{health}')" for health in Health)
    return Sql(
        "s(rid, health) AS (SELECT r.column1, h.column1 "
        f"FROM (VALUES {repeated('(%s)', len(rids))}) r CROSS JOIN (VALUES {healths}) h)",
        rids,
    )


def versions_at(cluster: str, root: str, at: float, rids: Sequence[str] | None = None) -> Sql:
    """The data of the versions that were valid at a time. A dependency's `root` is empty."""
    series = _series(cluster, root) if rids is None else _series_of(rids)
    # `|| ''` stops SQLite from using the index on `root`, where all dependencies share one key.
    chosen = "root = %s" if rids is None else "root || '' = %s AND rid IN (SELECT rid FROM s)"
    return Sql(
        f"WITH RECURSIVE {series.text} SELECT data FROM {_TABLE} WHERE began <= %s "
        f"AND id IN (SELECT (SELECT v.id {_FIRST_AFTER.format('%s')}) FROM s) UNION ALL "
        f"SELECT data FROM {_TABLE} WHERE cluster = %s AND {chosen} AND ended IS NULL "
        "AND began <= %s",
        (*series.values, at, cluster, root, at, cluster, root, at),
    )


def valid_at(table: type[NodeVersion | Verdict], cluster: str, id: str, at: float) -> Sql:
    """The primary keys of a tree's verdict at a time, or of an object's versions in its trees."""
    key, most = ("root", 1) if table is Verdict else ("rid", _MAX_VERSIONS_SCANNED)
    own = f"SELECT id, began FROM {table._meta.db_table} WHERE cluster = %s AND {key} = %s"
    return Sql(
        f"SELECT id FROM ({own} AND ended IS NULL UNION ALL SELECT * FROM "
        f"({own} AND ended > %s ORDER BY ended LIMIT {most}) AS next) AS near WHERE began <= %s",
        (cluster, id, cluster, id, at, at),
    )


def series_since(
    cluster: str, root: str, start: float, many: int, which: int | Sequence[str]
) -> Sql:
    """For each series: `rid`, `health`, and when its first and `many`th versions after `start` end.

    `which` is either a limit on the number of series, or the ids of the nodes to read.
    """
    series = _series(cluster, root, which) if isinstance(which, int) else _series_of(which)
    first = f"SELECT v.ended {_FIRST_AFTER.format('%s')}"
    return Sql(
        f"WITH RECURSIVE {series.text} "
        f"SELECT rid, health, ({first}), ({first} OFFSET {many - 1}) FROM s",
        (*series.values, *(cluster, root, start) * 2),
    )


def runs_since(
    cluster: str, root: str, start: float, steps: Sequence[tuple[str, str, float]]
) -> Sql:
    """Find the runs of each series in `steps`, which holds `rid`, `health` and a step in seconds.

    The query reads one version for each step. Versions less than two steps apart form one run.
    Each row has `rid`, `health`, a sort key, the end of the previous run and the start of the next.
    """
    seeds = repeated(f"(%s, %s, {_TIME})", len(steps))
    return Sql(
        "WITH RECURSIVE s(rid, health, step, earlier, ended) AS ("
        f"SELECT rid, health, step, CAST(NULL AS DOUBLE PRECISION), "
        f"(SELECT v.ended {_FIRST_AFTER.format('%s')}) FROM (SELECT column1 AS rid, "
        f"column2 AS health, column3 AS step FROM (VALUES {seeds}) AS seeds) AS s UNION ALL "
        "SELECT rid, health, step, ended, "
        f"(SELECT v.ended {_FIRST_AFTER.format('s.ended + s.step')}) "
        "FROM s WHERE ended IS NOT NULL) "
        "SELECT rid, health, COALESCE(earlier, 0), "
        f"(SELECT MAX(v.ended) {_IN_SERIES} AND v.ended <= s.earlier + s.step), "
        f"(SELECT MIN(v.began) {_IN_SERIES} AND v.ended = s.ended) "
        "FROM s WHERE earlier IS NULL OR ended IS NULL OR ended - earlier > 2 * step",
        (cluster, root, start, *(value for row in steps for value in row), *(cluster, root) * 3),
    )


def current_members(cluster: str, root: str) -> Sql:
    current = "cluster = %s AND root = %s AND ended IS NULL"
    return Sql(f"SELECT rid, health, began FROM {_TABLE} WHERE {current}", (cluster, root))


def one_version_of_each(cluster: str, root: str) -> Sql:
    """The primary keys of at least one version of each object that has ever been in a tree."""
    series = _series(cluster, root)
    return Sql(
        f"WITH RECURSIVE {series.text} SELECT (SELECT v.id {_IN_SERIES} LIMIT 1) FROM s UNION ALL "
        f"SELECT id FROM {_TABLE} WHERE cluster = %s AND root = %s AND ended IS NULL",
        (*series.values, *(cluster, root) * 2),
    )


def current_versions(cluster: str, rids: Sequence[str]) -> Sql:
    """The primary keys of the open versions. With a long `IN`, SQLite would scan the cluster."""
    return Sql(
        f"SELECT id FROM (VALUES {repeated('(%s)', len(rids))}) AS asked CROSS JOIN {_TABLE} "
        "WHERE rid = asked.column1 AND cluster = %s AND ended IS NULL",
        (*rids, cluster),
    )


def last_changes(cluster: str, rid: str, most: int) -> Sql:
    """The primary keys of an object's last changes of each type."""
    own = f"SELECT id FROM {Change._meta.db_table} WHERE cluster = %s AND rid = %s"
    parts = [
        f"SELECT id FROM ({own} AND type = '{type}' ORDER BY at DESC LIMIT {most}) AS last"
        for type in ChangeType
    ]
    return Sql(" UNION ALL ".join(parts), (cluster, rid) * len(parts))


def newest_changes(
    cluster: str, of_types: Mapping[ChangeType, int], in_namespaces: Mapping[str, int]
) -> Sql:
    """The primary keys of the last few changes of each type, and in each root's namespace."""
    wanted = [("type", type.value, most) for type, most in of_types.items()]
    wanted += [("namespace", name, most) for name, most in in_namespaces.items()]
    own = f"SELECT id FROM {Change._meta.db_table} WHERE cluster = %s"
    parts = (
        f"SELECT id FROM ({own} AND {column} = %s ORDER BY at DESC LIMIT {most}) AS last"
        for column, _, most in wanted
    )
    return Sql(" UNION ALL ".join(parts), [v for _, value, _ in wanted for v in (cluster, value)])


def last_change_by_namespace(cluster: str, of_object: bool) -> Sql:
    """The primary key of the last change in each root's namespace.

    With `of_object`, it is the last in each namespace of an object whose root is elsewhere.
    The deletion of that change's tree is included, for a viewer who may see only the root.
    """
    table, column = Change._meta.db_table, "object_namespace" if of_object else "namespace"
    # SQLite uses a partial index only if its condition is written in the same way.
    partial = "NOT (namespace = object_namespace)" if of_object else "TRUE"
    last = f"SELECT id FROM {table} WHERE cluster = %s AND {partial}"
    order = f"ORDER BY {column} DESC, at DESC LIMIT 1"
    return Sql(
        f"WITH RECURSIVE walk(pk) AS (SELECT ({last} {order}) UNION ALL "
        f"SELECT ({last} AND {column} < (SELECT {column} FROM {table} WHERE id = pk) {order}) "
        "FROM walk WHERE pk IS NOT NULL) SELECT pk FROM walk UNION ALL "
        f"SELECT (SELECT MAX(id) FROM {table} WHERE cluster = %s AND type = '{ChangeType.LEFT}' "
        f"AND rid = (SELECT root FROM {table} WHERE id = pk)) FROM walk",
        (cluster,) * 3,
    )
