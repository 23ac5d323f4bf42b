"""Which kinds and Functions a Composition or an Operation names. Templates are read, never run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from xpviz.core.compositions.steps import ADDS_NOTHING
from xpviz.core.objects.fields import Manifest, mapping, mappings, text
from xpviz.core.objects.ids import GroupKind

_KIND = re.compile(r"\b[A-Z][A-Za-z0-9]*")
_DOTTED = re.compile(r"(?<![\w.-])([\w.-]++)(/v\d)?")
_NAMES_A_GROUP = re.compile(r"apiVersion|import|/v\d")
# A templated apiVersion or kind, except the XR's own, which a template uses to set the status.
_COMPUTED_TYPE = re.compile(
    r"""^[ \t]*+(?:apiVersion|kind): *+["']?\{\{(?!(?:(?!spec)[^}\n])*\.(?:apiVersion|kind)\b)""",
    re.MULTILINE,
)
# Inputs that have their code in the manifest, by the first label of their API group.
_INLINE_INPUTS = frozenset({"pt", "gotemplating", "krm", "python", "pythonic", "cue"})


@dataclass(frozen=True, slots=True)
class PipelineReferences:
    functions: frozenset[str]
    groups: frozenset[str]
    """The groups of every literal `apiVersion`."""
    labels: frozenset[str]
    """The parts of the dotted names in an import, or in an `apiVersion` built from parts."""
    kinds: frozenset[str]
    """Every word that could be a kind."""
    opaque: bool
    """It may compose any kind, because a step has external code or computes a kind."""

    def has_kind(self, kind: GroupKind) -> bool:
        return kind.kind in self.kinds and self.has_group(kind.group)

    def has_group(self, group: str) -> bool:
        return group in self.groups or group.partition(".")[0] in self.labels

    def may_use_config(self, group: str) -> bool:
        """A config in `aws.upbound.io` also serves subgroups such as `s3.aws.upbound.io`."""
        in_subgroup = any(each.endswith(f".{group}") for each in self.groups)
        return self.opaque or in_subgroup or self.has_group(group)


def read_references(manifest: Manifest) -> PipelineReferences:
    """`manifest` is a Composition, a revision, a CronOperation or a WatchOperation."""
    spec = mapping(manifest, "spec")
    steps = mappings(mapping(spec, "operationTemplate", "spec") or spec, "pipeline")
    parts = [spec.get("resources"), spec.get("watch")]
    parts += (step.get(key) for step in steps for key in ("input", "requirements"))
    source = "\n".join(_strings(parts))
    lines = filter(_NAMES_A_GROUP.search, source.splitlines())
    dotted = {found for line in lines for found in _DOTTED.findall(line) if "." in found[0]}
    return PipelineReferences(
        functions=frozenset(text(step, "functionRef", "name") for step in steps),
        groups=frozenset(name for name, versioned in dotted if versioned),
        labels=frozenset(
            label for name, versioned in dotted if not versioned for label in name.split(".")
        ),
        kinds=frozenset(_KIND.findall(source)),
        opaque=any(map(_is_opaque, steps)) or bool(_COMPUTED_TYPE.search(source)),
    )


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value


def _is_opaque(step: Manifest) -> bool:
    step_input = mapping(step, "input")
    language = text(step_input, "apiVersion").partition(".")[0]
    if language not in _INLINE_INPUTS:
        return not ADDS_NOTHING.search(f"{text(step, 'functionRef', 'name')} {language}")
    if language == "gotemplating":
        return text(step_input, "source") not in ("", "Inline")
    # KCL's source is either code or a single word: the address to fetch the code from.
    return language == "krm" and len(text(step_input, "spec", "source").split()) < 2
