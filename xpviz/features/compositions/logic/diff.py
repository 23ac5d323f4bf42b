"""The differences between two revisions. Steps and resources are matched by name, not position."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum
from typing import Any, NamedTuple

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, string_map, text, without
from xpviz.core.objects.words import counted
from xpviz.core.redaction import MASK
from xpviz.features.compositions.logic.lines import Line, Op, compare_lines
from xpviz.features.compositions.logic.revision import (
    CompositionRevision,
    canonical,
    own_labels,
    read_revision,
    spec_of,
)
from xpviz.features.compositions.logic.sources import as_yaml, split_sources

# Lists whose entries have names, both in Resources mode and in a function's input.
_NAMED_LISTS = {"resources": "resource", "patchSets": "patch set"}


class PartChange(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    MOVED = "moved"
    """Only its position changed."""
    UNCHANGED = "unchanged"


@dataclass(frozen=True, slots=True)
class Block:
    """The line diff of one text: source code, or a part's other fields as YAML."""

    path: str
    language: str
    lines: tuple[Line, ...]
    secret_changed: bool


class _HasParts:
    parts: tuple["Part", ...]

    @property
    def changes(self) -> list["Part"]:
        return [part for part in self.parts if part.change is not PartChange.UNCHANGED]

    @property
    def unchanged(self) -> list["Part"]:
        return [part for part in self.parts if part.change is PartChange.UNCHANGED]


@dataclass(frozen=True)
class Part(_HasParts):
    kind: str
    """A step, a resource, a patch set, a label, an annotation or a field of the spec."""
    name: str
    change: PartChange
    old_position: int | None = None
    new_position: int | None = None
    moved: bool = False
    old_function: str = ""
    new_function: str = ""
    blocks: tuple[Block, ...] = ()
    parts: tuple["Part", ...] = ()
    """The resources and patch sets in a step's input."""

    @property
    def function_changed(self) -> bool:
        both = self.old_position and self.new_position
        return bool(both) and self.old_function != self.new_function


@dataclass(frozen=True)
class Diff(_HasParts):
    old: CompositionRevision
    new: CompositionRevision
    parts: tuple[Part, ...]

    @property
    def same_spec(self) -> bool:
        return self.old.spec_digest == self.new.spec_digest

    @property
    def summary(self) -> str:
        counts = Counter((part.kind, part.change) for part in self.changes)
        phrases = (f"{counted(count, kind)} {change}" for (kind, change), count in counts.items())
        return ", ".join(phrases) or "No differences"

    @property
    def note(self) -> str:
        if not self.same_spec or self.old.name == self.new.name:
            return ""
        if self.changes:
            return "Only metadata differs: both revisions compose the same resources."
        return (
            "Both have the same spec and labels. Probably an annotation changed: "
            "before 2.3, Crossplane does not copy those to revisions."
        )


class _ListItem(NamedTuple):
    position: int
    fields: Manifest


def compare(before: Manifest, after: Manifest) -> Diff:
    """Compare two revisions' redacted manifests."""
    old, new = spec_of(before), spec_of(after)
    old, new, steps = _diff_named_list(old, new, "pipeline", "step")
    old, new, templates = _diff_templates(old, new)
    parts = (
        *steps,
        *templates,
        *_diff_keys("field", old, new),
        *_diff_keys("label", _labels(before), _labels(after)),
        *_diff_keys("annotation", _annotations(before), _annotations(after)),
    )
    return Diff(read_revision(before), read_revision(after), parts)


def _labels(manifest: Manifest) -> Manifest:
    return own_labels(string_map(manifest, "metadata", "labels"))


def _annotations(manifest: Manifest) -> Manifest:
    # kubectl's copy of the whole object changes with every edit, and only repeats the diff.
    return without(mapping(manifest, "metadata", "annotations"), names.LAST_APPLIED)


def _diff_keys(kind: str, old: Manifest, new: Manifest) -> Iterator[Part]:
    for key in sorted(old.keys() | new.keys()):
        was, now = ({key: side[key]} if key in side else None for side in (old, new))
        if canonical(was) != canonical(now):
            yield Part(kind, key, _change(was, now), blocks=tuple(_diff_blocks(was, now)))


def _diff_templates(old: Manifest, new: Manifest) -> tuple[Manifest, Manifest, list[Part]]:
    parts: list[Part] = []
    for field, kind in _NAMED_LISTS.items():
        old, new, found = _diff_named_list(old, new, field, kind)
        parts += found
    return old, new, parts


def _diff_named_list(
    old: Manifest, new: Manifest, field: str, kind: str
) -> tuple[Manifest, Manifest, list[Part]]:
    """Match one list's entries by name. Returns both sides without the list, and its parts."""
    lists = [side.get(field) or [] for side in (old, new)]
    if not all(isinstance(v, list) and all(isinstance(e, dict) for e in v) for v in lists):
        return old, new, []
    was, now = (_by_name(entries, "step" if kind == "step" else "name") for entries in lists)
    kept = [[name for name in one if name in other] for one, other in ((was, now), (now, was))]
    matches = SequenceMatcher(None, kept[0], kept[1], autojunk=False).get_matching_blocks()
    in_place = {name for start, _, size in matches for name in kept[0][start : start + size]}
    # A removed entry is shown at its old place: after the nearest earlier entry that did not move.
    order = {name: (entry.position, 0) for name, entry in now.items()}
    anchor = 0
    for name, entry in was.items():
        if name in in_place:
            anchor = now[name].position
        order.setdefault(name, (anchor, entry.position))
    parts = [
        _diff_entry(kind, name, was.get(name), now.get(name), name in in_place)
        for name in sorted(order, key=order.__getitem__)
    ]
    return without(old, field), without(new, field), parts


def _by_name(entries: list[Manifest], key: str) -> dict[str, _ListItem]:
    """An unnamed template is keyed by its position, which is how Crossplane 1.x matches it."""
    named: dict[str, _ListItem] = {}
    for position, fields in enumerate(entries, 1):
        name = text(fields, key) or f"#{position}"
        while name in named:
            name += " (again)"
        named[name] = _ListItem(position, without(fields, key))
    return named


def _diff_entry(
    kind: str, name: str, old: _ListItem | None, new: _ListItem | None, in_place: bool
) -> Part:
    was, now = (None if entry is None else entry.fields for entry in (old, new))
    moved = old is not None and new is not None and not in_place
    part = Part(
        kind,
        name,
        _change(was, now),
        old_position=old.position if old else None,
        new_position=new.position if new else None,
        moved=moved,
        old_function=text(was, "functionRef", "name"),
        new_function=text(now, "functionRef", "name"),
    )
    if canonical(was) == canonical(now):
        return replace(part, change=PartChange.MOVED if moved else PartChange.UNCHANGED)
    inner: list[Part] = []
    if kind == "step":
        old_input, new_input, inner = _diff_templates(mapping(was, "input"), mapping(now, "input"))
        was, now = _with_input(was, old_input), _with_input(now, new_input)
    return replace(part, blocks=tuple(_diff_blocks(was, now)), parts=tuple(inner))


def _with_input(step: Manifest | None, rest: Manifest) -> Manifest | None:
    return {**step, "input": rest} if step and mapping(step, "input") else step


def _change(old: Any, new: Any) -> PartChange:
    if old is None:
        return PartChange.ADDED
    return PartChange.REMOVED if new is None else PartChange.CHANGED


def _diff_blocks(old: Manifest | None, new: Manifest | None) -> Iterator[Block]:
    (old_fields, old_code), (new_fields, new_code) = (split_sources(s or {}) for s in (old, new))
    if canonical(old_fields) != canonical(new_fields):
        yield _block("", "YAML", as_yaml(old_fields), as_yaml(new_fields))
    for path, source in (old_code | new_code).items():
        was, now = (code[path].code if path in code else None for code in (old_code, new_code))
        if was != now:
            yield _block(path, source.language, was, now)


def _block(path: str, language: str, old: str | None, new: str | None) -> Block:
    lines = compare_lines(old or None, new or None)
    was, now = (set(MASK.findall(side or "")) for side in (old, new))
    edited = any(line.op is not Op.SAME for line in lines)
    return Block(path, language, lines, edited and bool(was - now and now - was))
