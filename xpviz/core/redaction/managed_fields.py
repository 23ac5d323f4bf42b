"""Reduces `metadata.managedFields` to who wrote each field that a person can set.

The result has the same form as the original, so a snapshot reads like a cluster.
"""

from contextlib import suppress
from typing import Any

import orjson

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, mappings, moment, text
from xpviz.core.redaction.readable import printable

# The API server's own limit for the name of a manager.
_MAX_NAME_LENGTH = 128
_MAX_DEPTH = 32


def digest(manifest: Manifest, redacted: Manifest) -> list[Manifest]:
    """`fieldsV1` repeats keys and list items, so keep only those that `redacted` shows too."""
    annotations = mapping(redacted, "metadata", "annotations")
    own = {key: None for key in annotations if names.is_crossplane_annotation(key)}
    shown = redacted | {"metadata": {"annotations": own}}
    shown.pop("status", None)
    entries = []
    for entry in mappings(manifest, "metadata", "managedFields"):
        subresource = entry.get("subresource")
        if subresource == "status" or not (manager := text(entry, "manager")):
            continue
        kept: Manifest = {"manager": printable(manager[:_MAX_NAME_LENGTH])}
        if subresource == "scale":
            kept["subresource"] = subresource
        if moment(entry, "time"):
            kept["time"] = entry["time"]
        kept["fieldsV1"] = _owned(mapping(entry, "fieldsV1"), shown, _MAX_DEPTH)
        entries.append(kept)
    return entries


def item_index(key: str, items: list[Any]) -> int | None:
    """The list item that a key such as `k:{"name":"web"}` selects."""
    with suppress(orjson.JSONDecodeError, AttributeError):
        wanted = orjson.loads(key[2:]).items()
        for index, item in enumerate(items):
            if isinstance(item, dict) and wanted <= item.items():
                return index
    return None


def _owned(fields: Manifest, value: Any, depth: int) -> Manifest:
    kept: Manifest = {}
    is_map = isinstance(value, dict)
    for key, below in fields.items():
        index: str | int | None = key[2:]
        if not is_map:
            index = item_index(key, value) if key[:2] == "k:" and isinstance(value, list) else None
        if index is None or (is_map and index not in value):
            continue
        if not (below and depth and isinstance(below, dict)):
            kept[key] = {}
        # An empty map means that the manager owns the whole field. That is true only for a list.
        elif (inner := _owned(below, value[index], depth - 1)) or isinstance(value[index], list):
            kept[key] = inner
    return kept
