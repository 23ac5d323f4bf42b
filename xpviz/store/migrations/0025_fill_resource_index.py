"""Index the stored objects, so that queries are right even if the cluster cannot be reached."""

from contextlib import suppress
from typing import Any

import orjson
from django.db import migrations

from xpviz.core.graph.records import read_record
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.store.bulk import in_key_order
from xpviz.store.indexing import index_row
from xpviz.store.models.rows import kind_and_namespace


def fill(apps: Any, _schema_editor: Any) -> None:
    index = apps.get_model("store", "ResourceIndex")
    columns = {field.name for field in index._meta.fields}
    existing = apps.get_model("store", "Resource").objects.filter(deleted=None)
    for chunk in in_key_order(existing, "cluster", "rid", "role", "manifest"):
        rows = []
        for _, cluster, rid, role, manifest in chunk:
            kind, namespace = kind_and_namespace(rid)
            own = {"cluster": cluster, "rid": rid, "kind": kind, "namespace": namespace}
            values = _values(rid, role, manifest) | own
            rows.append(index(**{name: values[name] for name in values.keys() & columns}))
        index.objects.bulk_create(rows)


def _values(rid: str, role: str, manifest: str) -> dict[str, Any]:
    # One object that cannot be read must not stop the upgrade.
    with suppress(Exception):
        return index_row(read_record(orjson.loads(manifest), Role(role)), manifest)
    search = " ".join(ResourceId.parse(rid)).casefold()
    return {"role": role, "health": "unknown", "search": search, "labels": "{}"}


class Migration(migrations.Migration):
    dependencies = [("store", "0024_resource_index")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
