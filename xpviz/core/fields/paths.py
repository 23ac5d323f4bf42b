"""Paths to the fields of a manifest."""

from typing import Any

Path = tuple[str | int, ...]


def dotted(path: Path) -> str:
    """Crossplane's notation: `spec.rules[0].port`, and `tags[example.org/team]`."""
    parts = (
        f".{key}" if isinstance(key, str) and key and "." not in key else f"[{key}]" for key in path
    )
    return "".join(parts).removeprefix(".")


def value_at(value: Any, path: Path) -> Any:
    for key in path:
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) and key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def changed_paths(old: Any, new: Any, above: Path = ()) -> list[Path]:
    """Return the deepest paths that differ. Lists of maps of one length are compared by item."""
    if old == new:
        return []
    if isinstance(old, dict | None) and isinstance(new, dict | None):
        old, new = old or {}, new or {}
        keys = dict.fromkeys((*old, *new))
        pairs: Any = ((key, old.get(key), new.get(key)) for key in keys)
    elif is_list_of_maps(old) and is_list_of_maps(new) and len(old) == len(new):
        pairs = zip(range(len(old)), old, new, strict=True)
    else:
        return [above]
    return [path for key, a, b in pairs for path in changed_paths(a, b, (*above, key))]


def with_value(value: Any, path: Path, inner: Any) -> Any:
    """A copy in which one field is `inner`. None removes the field."""
    if not path:
        return inner
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        return [*value[:key], with_value(value[key], rest, inner), *value[key + 1 :]]
    copy = dict(value or {})
    copy[key] = with_value(copy.get(key), rest, inner)
    if copy[key] is None or (inner is None and copy[key] == {}):
        del copy[key]
    return copy


def is_list_of_maps(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
