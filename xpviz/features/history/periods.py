"""Reads the past health and manifests of many objects in one period."""

import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import orjson

from xpviz.core.objects.fields import Manifest
from xpviz.features.history.logic.outcomes import Span
from xpviz.store.bulk import chunks
from xpviz.store.models import PastManifest, Resource, Row, Verdict
from xpviz.store.visibility import Rows, select


def overlapping(
    table: type[Row], cluster: str, columns: str, start: float, end: float, **equal: Any
) -> Rows:
    """The rows that were valid in a period. A single query with `OR` makes SQLite scan old rows."""
    return [
        *select(table, cluster, columns, "ended IS NULL AND began <= %s", [end], **equal),
        *select(table, cluster, columns, "ended >= %s AND began <= %s", [start, end], **equal),
    ]


def tree_healths(
    cluster: str, roots: Iterable[str], start: float, end: float
) -> dict[str, list[Span]]:
    found: dict[str, list[Span]] = defaultdict(list)
    for part in chunks(roots):
        rows = overlapping(Verdict, cluster, "root, began, ended, health", start, end, root=part)
        for root, *span in rows:
            found[root].append(Span.of(*span))
    return found


class Manifests:
    """The manifests that objects had in a period. Each is parsed only when it is asked for."""

    def __init__(self, cluster: str, ids: Iterable[str], start: float, end: float) -> None:
        self._stored: dict[str, dict[float, Any]] = defaultdict(dict)
        # Repeated manifests are not stored, so the last one before `start` can be much older.
        last = (
            f"SELECT MAX(began) FROM {PastManifest._meta.db_table} p "
            "WHERE p.cluster = t.cluster AND p.rid = t.rid AND p.began < %s"
        )
        period = f"began <= %s AND (began >= %s OR (ended >= %s AND began = ({last})))"
        values = [end, start, start - 2 * 86_400, start]
        for part in chunks(ids):
            past = select(PastManifest, cluster, "rid, began, compressed", period, values, rid=part)
            present = select(
                Resource, cluster, "rid, changed, manifest", "changed <= %s", [end], rid=part
            )
            for id, began, source in (*past, *present):
                self._stored[id][began] = source

    def times(self, id: str) -> list[float]:
        return sorted(self._stored[id])

    def get(self, id: str, began: float) -> Manifest:
        source = self._stored[id][began]
        return dict(orjson.loads(source if isinstance(source, str) else zlib.decompress(source)))

    def around(self, id: str, at: float) -> tuple[Manifest, Manifest] | None:
        """The manifests before and after a write at `at`. None if either was not stored."""
        times = self.times(id)
        after = bisect_left(times, at)
        if not 0 < after < len(times):
            return None
        return self.get(id, times[after - 1]), self.get(id, times[after])
