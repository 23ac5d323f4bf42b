"""Checks a value against a structural schema, with the API server's defaults and pruning."""

import operator
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from xpviz.core.objects.fields import Manifest, mapping, mappings, sequence, strings, text
from xpviz.core.objects.words import listed, shortened
from xpviz.core.redaction import MASK
from xpviz.features.compositions.logic.revision import canonical

_TYPES: dict[type, tuple[str, ...]] = {
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    list: ("array",),
    dict: ("object",),
}
_SIZES: dict[type, str] = {str: "Length", list: "Items", dict: "Properties"}
_EMBEDDED = ("apiVersion", "kind", "metadata")
_UNCHECKED = {"x-kubernetes-validations": "CEL rules", "format": "formats"}


def validate(value: Any, schema: Manifest, path: str, prunes: bool = True) -> Iterator[str]:
    """Yields one sentence for each validation error."""
    # Neither the type nor the text of a redacted value is known.
    if value is None or (isinstance(value, str) and MASK.search(value)):
        return
    is_whole = isinstance(value, float) and value.is_integer()
    types = _TYPES.get(int if is_whole else type(value), ("string",))
    wanted = [name] if (name := text(schema, "type")) else []
    if schema.get("x-kubernetes-int-or-string"):
        wanted = ["integer", "string"]
    if wanted and set(wanted).isdisjoint(types):
        yield f"{path} must be of type {' or '.join(wanted)}, not {types[0]}."
        return
    yield from (f"{path} {error}." for error in _validate_constraints(value, schema))
    if isinstance(value, list):
        items, prunes = mapping(schema, "items"), prunes and "items" in schema
        for index, item in enumerate(value):
            yield from validate(item, items, f"{path}[{index}]", prunes)
    elif isinstance(value, dict):
        yield from _validate_fields(value, schema, path, prunes)
    yield from _validate_subschemas(value, schema, path)


def _validate_fields(value: Manifest, schema: Manifest, path: str, prunes: bool) -> Iterator[str]:
    properties, additional = mapping(schema, "properties"), schema.get("additionalProperties")
    value = {
        k: v for k, v in value.items() if v is not None or mapping(properties, k).get("nullable")
    }
    defaults = {k: mapping(p)["default"] for k, p in properties.items() if "default" in mapping(p)}
    value = defaults | value
    for key in strings(schema, "required"):
        if key not in value:
            yield f"{path}.{key} is required, and has no default."
    keeps_unknown = not prunes or additional or schema.get("x-kubernetes-preserve-unknown-fields")
    embedded = _EMBEDDED if schema.get("x-kubernetes-embedded-resource") else ()
    for key, item in value.items():
        if key in properties or mapping(additional):
            field = mapping(properties.get(key, additional))
            yield from validate(item, field, f"{path}.{key}", prunes)
        elif not keeps_unknown and key not in embedded:
            yield f"{path}.{key} is not in the schema, so its value is pruned."


def _validate_subschemas(value: Any, schema: Manifest, path: str) -> Iterator[str]:
    for part in mappings(schema, "allOf"):
        yield from validate(value, part, path, prunes=False)
    for key in ("anyOf", "oneOf"):
        if parts := mappings(schema, key):
            passed = sum(not any(validate(value, part, path, prunes=False)) for part in parts)
            if not passed or (key == "oneOf" and passed > 1):
                yield f"{path} does not satisfy {key}."
    if (part := mapping(schema, "not")) and not any(validate(value, part, path, prunes=False)):
        yield f"{path} matches what `not` forbids."


def _validate_constraints(value: Any, schema: Manifest) -> Iterator[str]:
    choices = sequence(schema, "enum")
    if choices and value not in choices and not MASK.search(canonical(choices).decode()):
        yield f"is {_as_text(value)}, which is not one of {listed([*map(_as_text, choices)], 8)}"
    pattern = text(schema, "pattern")
    checkable = isinstance(value, str) and pattern and not MASK.search(pattern)
    if checkable and pattern_matches(pattern, value) is False:
        yield f"is {_as_text(value)}, which does not match {shortened(pattern, 80)}"
    for end, beyond in (("min", operator.lt), ("max", operator.gt)):
        size = _SIZES.get(type(value))
        key = f"{end}{size or 'imum'}"
        measure = len(value) if size else value
        limit: Any = schema.get(key)
        if not (_is_number(limit) and _is_number(measure)):
            continue
        exclusive = schema.get(f"exclusive{key.capitalize()}") is True
        if beyond(measure, limit) or (exclusive and measure == limit):
            found = f"has a size of {measure}" if size else f"is {measure}"
            yield f"{found}, and the {'exclusive ' * exclusive}{key} is {limit}"
    step = schema.get("multipleOf")
    if type(value) is int and type(step) is int and step and value % step:
        yield f"is {value}, which is not a multiple of {step}"
    if isinstance(value, list) and text(schema, "x-kubernetes-list-type") in ("set", "map"):
        keys = strings(schema, "x-kubernetes-list-map-keys")
        items = [canonical([mapping(v).get(k) for k in keys] if keys else v) for v in value]
        if len(set(items)) < len(items):
            yield "has the same item twice"


def may_be_stricter(old: Manifest, new: Manifest) -> bool:
    """False only if `new` certainly accepts, and does not prune, every value that `old` accepts."""
    for key in (old.keys() | new.keys()) - {"description", "default"}:
        was, now = old.get(key), new.get(key)
        if key == "properties":
            fields = mapping(was).items()
            narrower = any(
                name not in mapping(now) or may_be_stricter(mapping(field), mapping(now, name))
                for name, field in fields
            )
        elif key in ("items", "additionalProperties") and mapping(was) and mapping(now):
            narrower = may_be_stricter(mapping(was), mapping(now))
        elif key == "required":
            added = set(strings(new, key)) - set(strings(old, key))
            narrower = any("default" not in mapping(new, "properties", name) for name in added)
        elif key == "enum" and was:
            narrower = bool(now) and any(each not in sequence(now) for each in sequence(was))
        else:
            narrower = was != now
        if narrower:
            return True
    return False


def unchecked_rules(schema: Manifest) -> set[str]:
    """The kinds of rule in a schema that `validate` does not check."""
    found = {words for key, words in _UNCHECKED.items() if schema.get(key)}
    if (pattern := text(schema, "pattern")) and pattern_matches(pattern, "") is None:
        found.add(f"the pattern {shortened(pattern, 80)}")
    inner = [*mapping(schema, "properties").values(), schema.get("items")]
    inner.append(schema.get("additionalProperties"))
    return found.union(*(unchecked_rules(part) for part in inner if isinstance(part, dict)))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _as_text(value: Any) -> str:
    return shortened(canonical(value).decode(), 60)


def pattern_matches(pattern: str, value: str) -> bool | None:
    """None if the pattern is not supported. It uses Rust's engine, which is linear like Go's."""
    validator = _compiled(pattern)
    return validator.isinstance_python(value) if validator else None


@lru_cache(maxsize=64)
def _compiled(pattern: str) -> SchemaValidator | None:
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError:
        return None
