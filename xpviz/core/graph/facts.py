"""An object's size, version, address range and region, found by the usual names of fields."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from xpviz.core.objects.caching import RECENT, regex, shared
from xpviz.core.objects.fields import Manifest, mapping
from xpviz.core.objects.kinds import PARENT_ROLES, Role

Facts = tuple[tuple[str, str], ...]
"""Pairs of a name from `NAMES` and a value."""

NAMES = ("size", "version", "range", "region")

# The first pattern that matches a field wins, and so does the first field for each fact.
_FIELDS = [
    (name, regex(pattern, re.IGNORECASE))
    for name, pattern in (
        ("size", r".*(instance|machine|node|server|vm)(class|type|size)s?"),
        ("size", r"sku(name|tier)?|(account)?tier|size|plan|shape|flavor(name)?"),
        ("size", r".*(storage|disk|memory|size|capacity)(in)?[gm]i?b|allocatedstorage"),
        ("version", r"(engine|database|kubernetes|k8s|cluster|server)?version|runtime"),
        ("version", r"(minmaster|postgres(ql)?|mysql|redis|kafka)version|engine|package|image"),
        ("range", r"(ip(v4)?)?cidr(block|range)?|address(space|prefix(es)?)"),
        ("region", r"(availability)?zone"),
        ("region", r"region|location"),
    )
]
_NESTED = {
    "settings": ("size", ("tier",)),
    "sku": ("size", ("name",)),
    "nodeConfig": ("size", ("machineType",)),
    "defaultNodePool": ("size", ("vmSize",)),
    "resources": ("size", ("requests", "storage")),
    "chart": ("version", ("version",)),
    "template": ("version", ("spec", "containers", "image")),
}
# A redacted value has angle brackets, so it never matches.
_PLAIN = regex(r"\w[\w .+-]{0,31}(?:/\d{1,3})?")
_UNIT = regex(r"[GM]i?[Bb]$")
_TAG = regex(r"[^\s<@]{1,300}:(\w[\w.+-]*)(?:@sha256:\w+)?")
# A `zone` can also be a DNS zone, which is not a place.
_ZONE = regex(r"[a-z]+(?:-[a-z]+)+-?\d+-?[a-z]")


class _Field(NamedTuple):
    fact: str
    path: tuple[str, ...]


def read_facts(manifest: Manifest, spec: Manifest, role: Role) -> Facts:
    """Prefer a field that the spec sets, and use its observed value if there is one."""
    wanted, observed = spec, {}
    if role is Role.MANAGED:
        wanted, observed = mapping(spec, "forProvider"), mapping(manifest, "status", "atProvider")
    elif role in PARENT_ROLES:
        wanted = spec | mapping(spec, "parameters")
    found: dict[str, str] = {}
    for fact, path in _fact_fields(tuple(wanted)):
        if fact not in found and (value := _value_at(observed, path) or _value_at(wanted, path)):
            found[fact] = value
    for fact, path in _fact_fields(tuple(observed)):
        # A number that nobody set is a counter or a measurement, which changes all the time.
        if fact not in found and isinstance(observed[path[0]], str):
            value = _value_at(observed, path)
            found |= {fact: value} if value and not value.isdecimal() else {}
    # provider-helm reports the chart's version under another name.
    if "chart" in wanted and (value := _value_at(observed, ("version",))):
        found["version"] = value
    if found.get("version", "-")[0].isdecimal():
        engine = _value_at(observed, ("engine",)) or _value_at(wanted, ("engine",))
        found["version"] = f"{engine} {found['version']}".lstrip()
    return shared(tuple([(name, found[name]) for name in NAMES if name in found])) if found else ()


@lru_cache(maxsize=RECENT)
def _fact_fields(keys: tuple[str, ...]) -> list[_Field]:
    """Objects of one kind have the same keys, so the patterns are seldom tried."""
    ranked = sorted((rank, key) for key in keys if (rank := _rank(key)) is not None)
    nested = [(key, *_NESTED[key]) for key in keys if key in _NESTED]
    return [
        *(_Field(fact, (key, *path)) for key, fact, path in nested),
        *(_Field(_FIELDS[rank][0], (key,)) for rank, key in ranked),
    ]


@lru_cache(maxsize=16 * RECENT)
def _rank(key: str) -> int | None:
    matching = (rank for rank, (_, pattern) in enumerate(_FIELDS) if pattern.fullmatch(key))
    return next(matching, None) if len(key) < 64 else None


def _value_at(value: Any, path: tuple[str, ...]) -> str:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
        # Terraform's providers have a list of one where others have an object.
        if isinstance(value, list):
            value = value[0] if len(value) == 1 or (value and key == "containers") else None
    return _format_value(path[-1], value) if value and type(value) in (str, int, float) else ""


@lru_cache(maxsize=RECENT, typed=True)
def _format_value(key: str, value: str | float) -> str:
    text = str(value)
    if key in ("image", "package"):
        text = tagged[1] if (tagged := _TAG.fullmatch(text)) else ""
    elif key == "zone" and not _ZONE.fullmatch(text):
        return ""
    elif key == "allocatedStorage":
        text += " GB"
    elif text.isdecimal() and (unit := _UNIT.search(key)):
        text += f" {unit[0][:-1]}B"
    return text if _PLAIN.fullmatch(text) else ""
