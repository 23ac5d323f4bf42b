"""The short values in a spec. They are used to compare two objects of the same kind."""

from typing import Any

from xpviz.core.objects import names
from xpviz.core.objects.caching import intern, shared
from xpviz.core.objects.fields import Manifest, mapping

Settings = tuple[Any, ...]
"""A tuple of paths, and then their values. Many objects share one, or at least its paths."""

PLACES = ("region", "location", "zone", "project")
_MAX_VALUE_LENGTH = 40
_MAX_SETTINGS = 24


def read_settings(spec: Manifest, managed: bool) -> Settings:
    """The paths are under `spec.forProvider` for a managed resource, and under `spec` for an XR."""
    found = _scalars(mapping(spec, "forProvider"), 0) if managed else _scalars(spec, 2)
    if len(found) > _MAX_SETTINGS:
        kept = sorted(found, key=lambda path: (path not in PLACES, path))[:_MAX_SETTINGS]
        found = {"": None} | {path: found[path] for path in kept}
    return shared((shared(tuple(found)), *found.values()))


def settings_of(settings: Settings) -> dict[str, Any]:
    """A long or redacted value is None. The key "" is present if some fields were left out."""
    return dict(zip(settings[0], settings[1:], strict=True)) if settings else {}


def _scalars(values: Manifest, depth: int, prefix: str = "") -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for key, value in values.items():
        value_type = type(value)
        if value_type is str:
            if depth < 2 or key not in names.CROSSPLANE_FIELDS:
                is_short = len(value) <= _MAX_VALUE_LENGTH and "<" not in value
                found[prefix + key] = intern(value) if is_short else None
        elif value_type is bool:
            # As text, since True and 1 would be shared as one value.
            found[prefix + key] = "true" if value else "false"
        elif value_type is int or value_type is float:
            found[prefix + key] = intern(str(value))
        elif depth and value_type is dict and key not in names.CROSSPLANE_FIELDS:
            found |= _scalars(value, depth - 1, f"{prefix}{key}.")
    return found
