"""Finding a Secret's keys from its metadata alone."""

from xpviz.core.graph.details import Data
from xpviz.core.objects.caching import regex, shared
from xpviz.core.objects.fields import Manifest, mapping, mappings

_KEY = regex(r"f:[\w.-]{1,253}")
_MOST = 50


def written_keys(secret: Manifest) -> Data | None:
    """Return the keys that the Secret's `managedFields` name."""
    keys = {
        key[2:]
        for entry in mappings(secret, "metadata", "managedFields")
        for field in ("f:data", "f:stringData")
        for key in mapping(entry, "fieldsV1", field)
        if _KEY.fullmatch(key)
    }
    return shared(Data(tuple(sorted(keys)))) if 0 < len(keys) <= _MOST else None
