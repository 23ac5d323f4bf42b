"""Keeps the manifests that changes overwrite."""

import zlib

from xpviz.core.fields.paths import Path, value_at
from xpviz.core.graph.records import Record
from xpviz.core.graph.retries import RateLimit
from xpviz.core.objects.conditions import read_conditions
from xpviz.core.objects.fields import Manifest, moment
from xpviz.core.objects.words import DAY, HOUR
from xpviz.store.bulk import Values
from xpviz.watcher.writing.batch import Batch

_BOOKKEEPING = (("metadata", "resourceVersion"), ("metadata", "managedFields"))


def past_row(batch: Batch, old: Values) -> Values | None:
    """The `PastManifest` for a `Resource` row that is about to be overwritten, if it gets one."""
    ended = old["deleted"] or batch.now
    if old["changed"] is None or old["changed"] >= ended:
        return None
    # Keep one repeat each day, or pruning would leave a long failure with no manifest.
    if old["repeat"] and not old["deleted"] and old["changed"] // DAY == ended // DAY:
        return None
    return {
        "rid": old["rid"],
        "began": old["changed"],
        "ended": ended,
        "deleted": old["deleted"] is not None,
        "compressed": zlib.compress(old["manifest"].encode()),
    }


def is_bookkeeping(path: Path) -> bool:
    return path[:2] in _BOOKKEEPING


def is_repeat(
    batch: Batch, record: Record, old: Manifest, new: Manifest, paths: list[Path]
) -> bool:
    """Whether a change is not worth keeping: it is a retry, or one of very many."""
    retried = batch.recent.retries.repeats(record.id, since=batch.now)
    values = status = False
    for path in paths:
        before, after = value_at(old, path), value_at(new, path)
        if is_bookkeeping(path) or (moment(before) and moment(after) and path[0] != "spec"):
            continue
        if path[0] != "status" or (path[1:2] == ("atProvider",) and not _is_message(after)):
            values = True
        elif not retried:
            status = True
    if status and _condition_states(old) != _condition_states(new):
        return False
    if not (values or status):
        return True
    limit = RateLimit(60, 60) if values else RateLimit(20, 4 * HOUR)
    return not batch.recent.limits.setdefault((record.id, values), limit).allows(batch.now)


def _is_message(value: object) -> bool:
    return isinstance(value, str) and value.count(" ") > 3 and not value.lstrip().startswith("{")


def _condition_states(manifest: Manifest) -> list[tuple[str, ...]]:
    return [(c.type, c.status, c.reason, c.message) for c in read_conditions(manifest)]
