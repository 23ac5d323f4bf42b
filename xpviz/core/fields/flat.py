"""A manifest's fields as one text, in which a database can find a field without parsing JSON.

Each field is written as START, its name, VALUES, and then each value after its section's marker.
The items of a list share one name. The markers are control characters, which redaction has
already replaced in every manifest.
"""

from collections.abc import Iterator
from functools import partial

from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, mapping, mappings, text
from xpviz.core.redaction.literals import MASK

START, VALUES = "\x1e", "\x1f"
FOR_PROVIDER, AT_PROVIDER, BOTH, SPEC, ELSEWHERE = SECTIONS = ("\1", "\2", "\3", "\4", "\5")
"""In the first four, a field's name is relative to the section. In ELSEWHERE, it is a full path."""
DECIMAL = "\6"
"""Follows a number with a fraction, which is ordered differently from a version."""
REDACTED = "\x1a"
"""Stands for a mask, so that no query can match the mask's digest."""
MAX_VALUE_LENGTH = 4096

_VALUE = regex("([\1-\5])([^\1-\5]*)")
_TOO_LONG = regex(f"([\1-\5][^\1-\5{START}]{{{MAX_VALUE_LENGTH}}})([^\1-\5{START}]+)")
# These only repeat the tree, or hold templates and schemas, which would make every query slow.
_LINKS = frozenset({"resourceRefs", "objectRefs"})
_TEMPLATES = _LINKS | {"input", "schema", "resources", "patchSets"}
_WITH_TEMPLATES = (names.COMPOSITION.group, names.OPERATIONS_GROUP)
_HANDLED_SEPARATELY = frozenset({"kind", "metadata", "spec", "status"})
_METADATA = ("creationTimestamp", "deletionTimestamp", "annotations")


def flatten(manifest: Manifest) -> str:
    spec, status = dict(mapping(manifest, "spec")), dict(mapping(manifest, "status"))
    left_out = _TEMPLATES if text(manifest, "apiVersion").startswith(_WITH_TEMPLATES) else _LINKS
    fields: dict[str, str] = {}
    add = partial(_add, fields, left_out)
    wanted, observed = mapping(spec.pop("forProvider", None)), status.pop("atProvider", None)
    if observed := mapping(observed):
        # Most wanted values are also observed. Reading them once halves the time and the text.
        same = wanted
        if not wanted.items() <= observed.items():
            same = {k: value for k, value in wanted.items() if observed.get(k) == value}
            add({k: value for k, value in wanted.items() if k not in same}, "", FOR_PROVIDER)
        add(same, "", BOTH)
        add({k: value for k, value in observed.items() if k not in same}, "", AT_PROVIDER)
    else:
        add(wanted, "", FOR_PROVIDER)
    add(spec, "", SPEC)
    for condition in mappings(status.pop("conditions", None)):
        name, state = f"conditions.{text(condition, 'type')}", text(condition, "status")
        fields[name] = f"{START}{name}{VALUES}{ELSEWHERE}{state}"
        if state != "True" or "message" in condition:
            add({key: condition.get(key) for key in ("reason", "message")}, f"{name}.", ELSEWHERE)
    add(status, "status.", ELSEWHERE)
    metadata = mapping(manifest, "metadata")
    add({key: metadata[key] for key in _METADATA if key in metadata}, "metadata.", ELSEWHERE)
    add({k: value for k, value in manifest.items() if k not in _HANDLED_SEPARATELY}, "", ELSEWHERE)
    flat = without_masks("".join(fields.values())).replace("\0", "") + START
    if len(flat) > MAX_VALUE_LENGTH:
        flat = _TOO_LONG.sub(lambda long: long[1] + REDACTED * (REDACTED in long[2]), flat)
    return flat


def _add(
    fields: dict[str, str], left_out: frozenset[str], values: Manifest, prefix: str, section: str
) -> None:
    for key, value in values.items():
        form = type(value)
        if form is bool:
            value = "true" if value else "false"
        elif form is float:
            value = f"{value}{DECIMAL}"
        elif form is not str and form is not int:
            if value and key not in left_out:
                if form is dict:
                    _add(fields, left_out, value, f"{prefix}{key}.", section)
                else:
                    for item in value:
                        _add(fields, left_out, {key: item}, prefix, section)
            continue
        if (name := prefix + key) in fields:
            fields[name] += f"{section}{value}"
        else:
            fields[name] = f"{START}{name}{VALUES}{section}{value}"


def without_masks(value: str) -> str:
    return MASK.sub(REDACTED, value) if "<redacted:" in value else value


def heading(name: str) -> str:
    """The text that comes before the values of a field."""
    return f"{START}{name}{VALUES}"


def fields_in(flat: str) -> Iterator[tuple[str, str]]:
    """Each field's name, and the text of its values."""
    for field in flat.split(START)[1:-1]:
        name, _, values = field.partition(VALUES)
        yield name, values


def values_in(values: str) -> list[tuple[str, str]]:
    """The section and the text of each value."""
    return _VALUE.findall(values)
