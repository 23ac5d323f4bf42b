"""Separates the source code in a manifest from the other fields."""

from typing import Any, NamedTuple

import yaml

from xpviz.core.objects.fields import Manifest, text


class SourceCode(NamedTuple):
    language: str
    code: str


# A function's language and the paths of its source code, by the first label of its API group.
_FUNCTIONS = {
    "gotemplating": ("Go template", ("inline.template", "inline.templates[")),
    "krm": ("KCL", ("spec.source",)),
    "python": ("Python", ("script",)),
    "pythonic": ("Python", ("composite",)),
    "cue": ("CUE", ("script", "export.value")),
}
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def split_sources(fields: Manifest) -> tuple[Manifest, dict[str, SourceCode]]:
    """Returns a step or template without its code and multi-line texts, and those texts by path."""
    group = text(fields, "input", "apiVersion").partition(".")[0]
    language, source_paths = _FUNCTIONS.get(group, ("", ()))
    sources: dict[str, SourceCode] = {}

    def strip(value: Any, path: str) -> Any:
        if isinstance(value, dict):
            prefix = f"{path}." if path else ""
            return {key: strip(item, prefix + key) for key, item in value.items()}
        if isinstance(value, list):
            return [strip(item, f"{path}[{index}]") for index, item in enumerate(value)]
        if not isinstance(value, str):
            return value
        inner = path.removeprefix("input.")
        known = any(inner == p or (p.endswith("[") and inner.startswith(p)) for p in source_paths)
        if not known and "\n" not in value.rstrip("\n"):
            return value
        # A key with a dot in it can have the same path as another field.
        while path in sources:
            path += "'"
        sources[path] = SourceCode(language if known else "", value)
        return "(shown separately)"

    return strip(fields, ""), sources


def as_yaml(value: Any) -> str:
    """With sorted keys, so that their order is never a difference."""
    if value == {}:
        return ""
    return str(yaml.dump(value, Dumper=_DUMPER, sort_keys=True, allow_unicode=True, width=10**6))
