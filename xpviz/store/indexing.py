"""The `ResourceIndex` row of an object."""

import orjson

from xpviz.core.fields.flat import flatten, without_masks
from xpviz.core.fields.management import Mark
from xpviz.core.graph.details import Composite
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.fields import mapping, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.redaction.literals import MASK
from xpviz.store.bulk import Values


def index_row(record: Record, manifest: str | bytes) -> Values:
    composite = record.owner
    if record.role is Role.CLAIM and isinstance(record.detail, Composite):
        composite = next(iter(record.detail.refs), None)
    return {
        "rid": str(record.id),
        "role": record.role.value,
        "composite": str(composite or ""),
        **index_state(record),
        **index_texts(record.id, manifest),
    }


def index_state(record: Record) -> Values:
    """These columns depend on xpviz's rules, so a restart can change them for the same manifest."""
    marks = (Mark.DIFFERS, *record.policies) if record.differing else record.policies
    return {"health": record.status.health.value, "marks": " ".join(marks)}


def index_texts(id: ResourceId, source: str | bytes) -> Values:
    """These columns are built from the stored manifest, so they are redacted as it is."""
    manifest = orjson.loads(source)
    external_name = text(manifest, "metadata", "annotations", names.EXTERNAL_NAME)
    labels = {key: text(value) for key, value in mapping(manifest, "metadata", "labels").items()}
    unmasked = {k: v for k, v in labels.items() if not ("<" in v and MASK.search(v))}
    search = f"{id.name} {id.group_kind} {id.namespace} {without_masks(external_name)}"
    return {
        "search": search.casefold(),
        "labels": orjson.dumps(unmasked).decode(),
        "fields": flatten(manifest).casefold(),
    }
