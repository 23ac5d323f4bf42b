"""Indexes references, so that the delete preview and the upgrade check scan no manifests."""

import re
from collections.abc import Iterator, Mapping

import orjson

from xpviz.core.graph.details import Config, Usage
from xpviz.core.graph.records import Record
from xpviz.core.graph.usages import is_labelled_in_use
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.mounts import MOUNTABLE
from xpviz.features.deletion.logic.index import is_release, reference_keys
from xpviz.features.upgrade.logic.blockers import find_blockers
from xpviz.features.upgrade.logic.checks import BLOCKS_V2
from xpviz.store import topics
from xpviz.store.bulk import Values, chunks
from xpviz.store.codec import encode
from xpviz.store.models import ReferenceIndex
from xpviz.store.models.rows import kind_and_namespace
from xpviz.watcher.writing.batch import Batch

_DELETION_STATE = "deletion state"
_MOUNTABLE = frozenset(map(str, MOUNTABLE))
_OTHER_OWNER = re.compile(rb'"ownerReferences":(?!\[\{[^{}]*"controller":true[^{}]*\}\])')
# Each pattern begins with fixed text, which is found many times faster than one of several.
_LIKE_EXTERNAL_ID = [
    re.compile(pattern)
    for pattern in (
        rb'I[dD]s?":',
        rb'A(?:rn|RN)s?":',
        rb'SelfLinks?":',
        rb"arn:",
        rb"/subscriptions/",
        rb"projects/",
        rb'-[0-9a-f]{8,}"',
    )
]


def write_references(
    batch: Batch,
    manifests: Mapping[ResourceId, bytes | None],
    records: Mapping[ResourceId, Record],
) -> None:
    table = batch.table(ReferenceIndex)
    for ids in chunks(manifests):
        wanted = {
            (str(id), *entry)
            for id in ids
            if (source := manifests[id]) and id in records
            for entry in _entries(records[id], source)
        }
        stored = table.find("holder", ids, "subject", "data")
        known = {(row["holder"], row["subject"], row["data"]): row for row in stored}
        table.delete(known[entry] for entry in known.keys() - wanted)
        table.insert([_row(*entry) for entry in wanted - known.keys()])
        if wanted != known.keys():
            batch.topics.add(topics.SPECS)


def may_refer(record: Record, source: bytes) -> bool:
    """If this is false, `reference_keys` finds nothing, so the manifest need not be parsed."""
    return bool(
        record.wraps
        or isinstance(record.detail, Usage | Config)
        or is_release(record.id)
        or record.id.group_kind == names.POD
        or (record.role is Role.RESOURCE and b'"template":' in source)
        or (record.role is Role.MANAGED and _may_have_external_id(source))
        or b"meta.helm.sh/release-name" in source
        or (_OTHER_OWNER.search(source) if record.composed else b'"ownerReferences":' in source)
    )


def _may_have_external_id(source: bytes) -> bool:
    """Only the spec matters. The status almost always has the resource's own id."""
    start, status = source.find(b'"forProvider":'), source.rfind(b'},"status":{"atProvider":')
    end = status if status > start else len(source)
    return start >= 0 and any(each.search(source, start, end) for each in _LIKE_EXTERNAL_ID)


def _entries(record: Record, source: bytes) -> Iterator[tuple[str, str]]:
    """Each subject of an object, with its data."""
    if may_refer(record, source):
        yield from ((key, "") for key in reference_keys(record, orjson.loads(source)))
    # These are not in the spec, but open previews must be refreshed when they change.
    states = (is_labelled_in_use(record), record.deletion_refused, record.paused, record.deleted)
    if any(states):
        yield _DELETION_STATE, encode(list(map(bool, states)))
    for blocker in find_blockers(record.id, record.role, source):
        yield BLOCKS_V2, encode(blocker)


def _row(holder: str, subject: str, data: str) -> Values:
    kind, namespace = kind_and_namespace(subject)
    namespace = namespace if kind in _MOUNTABLE else ""
    return {"holder": holder, "subject": subject, "subject_namespace": namespace, "data": data}
