"""The patches of a patch-and-transform entry, with its patch sets expanded."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import yaml

from xpviz.core.compositions.entries import Entry, Step
from xpviz.core.objects.fields import Manifest, mapping, mappings, text
from xpviz.core.objects.words import shortened

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_MAX_TRANSFORM_LENGTH = 160


class Side(StrEnum):
    XR = "XR"
    ENVIRONMENT = "environment"
    RESOURCE = "resource"


@dataclass(frozen=True, slots=True)
class Patch:
    type: str
    path: str
    """Where it is written, such as `resources[2].patches[0]`."""
    patch_set: str
    fields: Manifest

    @property
    def outward(self) -> bool:
        """Whether it reads the composed resource, and writes to the XR or the environment."""
        return self.type.startswith(("To", "CombineTo"))

    @property
    def reads(self) -> Side:
        return Side.RESOURCE if self.outward else self._other

    @property
    def writes(self) -> Side:
        return self._other if self.outward else Side.RESOURCE

    @property
    def _other(self) -> Side:
        return Side.ENVIRONMENT if "Environment" in self.type else Side.XR

    @property
    def from_fields(self) -> list[str]:
        combines = self.type.startswith("Combine")
        holders = mappings(self.fields, "combine", "variables") if combines else [self.fields]
        return [path for holder in holders if (path := text(holder, "fromFieldPath"))]

    @property
    def to_field(self) -> str:
        return text(self.fields, "toFieldPath") or text(self.fields, "fromFieldPath")

    @property
    def required(self) -> bool:
        return text(self.fields, "policy", "fromFieldPath") == "Required"

    @property
    def transforms(self) -> list[str]:
        form = text(self.fields, "combine", "string", "fmt")
        combined = [f"combine {_json(form)}"] if form else []
        return [*combined, *map(_transform, mappings(self.fields, "transforms"))]


def patches_of(step: Step, entry: Entry) -> list[Patch]:
    """Return the patches in the order of application, which is how errors number them."""
    sets = {
        text(each, "name"): (index, mappings(each, "patches"))
        for index, each in enumerate(mappings(step.input, "patchSets"))
    }
    patches = []
    for position, fields in enumerate(mappings(entry.fields, "patches")):
        name = text(fields, "patchSetName")
        if text(fields, "type") == "PatchSet" and name in sets:
            index, members = sets[name]
            path = f"patchSets[{index}].patches"
            patches += [read_patch(each, f"{path}[{n}]", name) for n, each in enumerate(members)]
        else:
            patches.append(read_patch(fields, f"resources[{entry.index}].patches[{position}]"))
    return patches


def read_patch(fields: Manifest, path: str, patch_set: str = "") -> Patch:
    return Patch(text(fields, "type") or "FromCompositeFieldPath", path, patch_set, fields)


def yaml_lines(value: Any) -> list[str]:
    dumped = yaml.dump(value, Dumper=_DUMPER, sort_keys=False, allow_unicode=True, width=10**6)
    return str(dumped).removesuffix("\n").split("\n")


def _transform(transform: Manifest) -> str:
    kind = text(transform, "type")
    given = mapping(transform, kind)
    if kind == "map":
        details = ", ".join(f"{key} → {_json(value)}" for key, value in given.items())
    elif kind == "match":
        details = ", ".join(
            f"{text(each, 'literal') or text(each, 'regexp')} → {_json(each.get('result'))}"
            for each in mappings(given, "patterns")
        )
        if "fallbackValue" in given:
            details += f", otherwise {_json(given['fallbackValue'])}"
    else:
        # The type of a string or math transform says more than the name of its one option.
        options = {key: value for key, value in given.items() if key != "type"}
        named = len(options) > 1 or "type" not in given
        words = (
            f"{key} {_json(value)}" if named else _json(value) for key, value in options.items()
        )
        details = " ".join([text(given, "type"), *words]).strip()
    return shortened(f"{kind} {details}".strip(), _MAX_TRANSFORM_LENGTH)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
