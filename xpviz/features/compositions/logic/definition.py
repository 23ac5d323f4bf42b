"""An XRD: the API that Compositions implement."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from xpviz.core.objects.conditions import Conditions, read_conditions
from xpviz.core.objects.fields import (
    Manifest,
    mapping,
    mappings,
    sequence,
    string_map,
    strings,
    text,
)
from xpviz.core.objects.ids import GroupKind

_LIMITS = (
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
    *("pattern", "format"),
)


@dataclass(frozen=True, slots=True)
class XrdVersion:
    name: str
    served: bool
    referenceable: bool
    deprecated: bool
    schema: Manifest


@dataclass(frozen=True, slots=True)
class Xrd:
    name: str
    kind: GroupKind
    claim_kind: str
    scope: str
    versions: tuple[XrdVersion, ...]
    default_composition: str
    enforced_composition: str
    default_policy: str
    default_selector: dict[str, str]
    conditions: Conditions


@dataclass(frozen=True, slots=True)
class SchemaField:
    path: tuple[str, ...]
    type: str
    required: bool
    description: str
    rules: tuple[str, ...]


def read_xrd(manifest: Manifest) -> Xrd:
    spec = mapping(manifest, "spec")
    versions = (
        XrdVersion(
            name=text(entry, "name"),
            served=entry.get("served") is True,
            referenceable=entry.get("referenceable") is True,
            deprecated=entry.get("deprecated") is True,
            schema=mapping(entry, "schema", "openAPIV3Schema"),
        )
        for entry in mappings(spec, "versions")
    )
    # The API server defaults the scope. In a file, the default depends on the apiVersion.
    default_scope = (
        "Namespaced" if text(manifest, "apiVersion").endswith("/v2") else "LegacyCluster"
    )
    return Xrd(
        name=text(manifest, "metadata", "name"),
        kind=GroupKind(text(spec, "group"), text(spec, "names", "kind")),
        claim_kind=text(spec, "claimNames", "kind"),
        scope=text(spec, "scope") or default_scope,
        versions=tuple(versions),
        default_composition=text(spec, "defaultCompositionRef", "name"),
        enforced_composition=text(spec, "enforcedCompositionRef", "name"),
        default_policy=text(spec, "defaultCompositionUpdatePolicy") or "Automatic",
        default_selector=string_map(spec, "defaultCompositionRevisionSelector", "matchLabels"),
        conditions=read_conditions(manifest),
    )


def schema_fields(schema: Manifest, path: tuple[str, ...] = ()) -> Iterator[SchemaField]:
    """Depth first. A list or a map is followed by the fields of its items or values."""
    required = strings(schema, "required")
    for name, value in sorted(mapping(schema, "properties").items()):
        field = mapping(value)
        description = text(field, "description").strip()
        yield SchemaField((*path, name), _type(field), name in required, description, _rules(field))
        while inner := mapping(field, "items") or mapping(field, "additionalProperties"):
            field = inner
        yield from schema_fields(field if mapping(field, "properties") else value, (*path, name))


def _type(field: Manifest) -> str:
    if items := mapping(field, "items"):
        return f"list of {_type(items)}"
    if values := mapping(field, "additionalProperties"):
        return f"map of {_type(values)}"
    if field.get("x-kubernetes-int-or-string"):
        return "integer or string"
    return text(field, "type") or "any"


def _rules(field: Manifest) -> tuple[str, ...]:
    rules = [f"default {_as_text(field['default'])}"] if "default" in field else []
    if choices := sequence(field, "enum") or sequence(field, "items", "enum"):
        rules.append(f"one of {', '.join(map(_as_text, choices))}")
    rules += (f"{limit} {_as_text(field[limit])}" for limit in _LIMITS if limit in field)
    checks = mappings(field, "x-kubernetes-validations")
    return (*rules, *(f"rule {text(check, 'rule')}" for check in checks))


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
