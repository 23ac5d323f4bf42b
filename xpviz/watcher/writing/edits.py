"""Timeline entries for edits: what changed in an object's spec, and who changed it."""

import difflib
from collections.abc import Iterator
from typing import Any

from xpviz.core.fields.managers import Controller, Writer, is_crossplane_field, writer_of_edit
from xpviz.core.fields.paths import Path, changed_paths, dotted, value_at, with_value
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, text
from xpviz.core.objects.kinds import PARENT_ROLES
from xpviz.core.objects.words import shortened
from xpviz.core.redaction import MASK
from xpviz.core.redaction.known_secrets import equal_ignoring_masks
from xpviz.core.tree.changes import MAX_MESSAGE_LENGTH, ChangeData, ChangeType, Entry
from xpviz.render.manifests import to_yaml

MAX_DIFF_LINES = 400
MAX_PATHS = 20
# difflib takes seconds to match more lines than this if they all differ.
_MAX_MATCHED = 1500
_CONTEXT = 3

_ANNOTATIONS = ("metadata", "annotations")
_EXTERNAL_NAME, _PAUSED, _CREATE_PENDING = (
    (*_ANNOTATIONS, key) for key in (names.EXTERNAL_NAME, names.PAUSED, names.CREATE_PENDING)
)
_PACKAGE, _DESIRED_STATE = ("spec", "package"), ("spec", "desiredState")


def edits(
    record: Record, old: Manifest, new: Manifest, before: Manifest, after: Manifest
) -> Iterator[Entry]:
    """One entry for each writer. `before` and `after` are the `authored` parts of the manifests."""
    # Removing this annotation is how a person lets a provider try again.
    if (pending := value_at(old, _CREATE_PENDING)) and not value_at(new, _CREATE_PENDING):
        before = with_value(before, _CREATE_PENDING, pending)
    by_writer: dict[str, tuple[Writer | None, list[Path]]] = {}
    for path in changed_paths(before, after):
        writer = writer_of_edit(old, new, path)
        if not (record.role in PARENT_ROLES and _is_default(before, path, writer)):
            by_writer.setdefault(writer.manager if writer else "", (writer, []))[1].append(path)
    # A removed field has no owner. It was probably removed by the same write as the other changes.
    if len(by_writer) == 2 and "" in by_writer:
        writer, paths = next(each for manager, each in by_writer.items() if manager)
        if writer and not writer.fills_in:
            paths += by_writer.pop("")[1]
    for writer, paths in by_writer.values():
        yield _entry(record, before, after, paths, writer)


def _by(writer: Writer | None) -> str:
    return f" by {writer.name}" if writer else ""


def diff_of(before: Manifest, after: Manifest, paths: list[Path]) -> list[str]:
    """A diff of these fields alone, under their parents' keys."""
    old, new = (_lines(_only(each, paths)) for each in (before, after))
    lines = [shortened(line, MAX_MESSAGE_LENGTH) for line in _diff(old, new)]
    if len(lines) > MAX_DIFF_LINES:
        lines[MAX_DIFF_LINES:] = [f"⋯ {len(lines) - MAX_DIFF_LINES} more lines"]
    return lines


def _is_default(before: Manifest, path: Path, writer: Writer | None) -> bool:
    """Whether it is Crossplane filling in a new XR or claim."""
    if not is_crossplane_field(path) or value_at(before, path) is not None:
        return False
    if writer:
        return writer.controller is Controller.CROSSPLANE
    spec = mapping(before, "spec")
    return "compositionRef" not in (mapping(spec, "crossplane") or spec)


def _entry(
    record: Record, before: Manifest, after: Manifest, paths: list[Path], writer: Writer | None
) -> Entry:
    manager = writer.manager if writer else ""
    name = writer.name if writer else None
    images = text(before, *_PACKAGE), text(after, *_PACKAGE)
    if _PACKAGE in paths and all(images) and record.id.group == names.PACKAGE_GROUP:
        same_source = images[0].rpartition(":")[0] == images[1].rpartition(":")[0]
        shown = [image.rpartition(":")[2] if same_source else image for image in images]
        summary = f"moved from {shown[0]} to {shown[1]}"
        data = ChangeData(from_=images[0], to=images[1], writer=name)
        return Entry(ChangeType.PACKAGE, record.id, summary, data=data, manager=manager)
    routine = _routine(record, before, paths, writer)
    data = ChangeData(
        writer=name,
        paths=list(map(dotted, paths[:MAX_PATHS])),
        diff=diff_of(before, after, paths),
        routine=bool(routine) or None,
    )
    summary = routine or _action(after, paths) + _by(writer)
    return Entry(ChangeType.SPEC, record.id, summary, data=data, manager=manager)


def _routine(record: Record, before: Manifest, paths: list[Path], writer: Writer | None) -> str:
    """The summary of a write that is part of every creation or upgrade, or an empty string."""
    controller = writer and writer.controller
    if record.id.group_kind in names.PACKAGE_REVISIONS and paths == [_DESIRED_STATE]:
        return (
            "was deactivated" if value_at(before, _DESIRED_STATE) == "Active" else "was activated"
        )
    if any(value_at(before, path) is not None for path in paths):
        return ""
    if controller is Controller.RESOLVER:
        return "had its references resolved by the provider"
    if paths == [_EXTERNAL_NAME] and controller in (Controller.PROVIDER, Controller.CROSSPLANE):
        return "was given its external name" + _by(writer)
    if controller is Controller.PROVIDER:
        # An older provider resolves references under its own name.
        resolved = any(str(key).endswith(("Ref", "Refs")) for path in paths for key in path[2:])
        if resolved:
            return "had its references resolved by the provider"
        return "had fields filled in by the provider's late initialisation"
    if record.id.group_kind == names.SECRET and not before.get("data"):
        return "was given its data" + _by(writer)
    return ""


def _action(after: Manifest, paths: list[Path]) -> str:
    if paths == [_PAUSED]:
        return "was paused" if value_at(after, _PAUSED) == "true" else "was resumed"
    if paths == [_EXTERNAL_NAME]:
        return "had its external name changed"
    sections = {"annotations" if path[:2] == _ANNOTATIONS else str(path[0]) for path in paths}
    return f"had its {' and '.join(sorted(sections, reverse=True))} edited"


def _only(value: Any, paths: list[Path]) -> Any:
    if () in paths or not isinstance(value, dict | list):
        return value
    below: dict[str | int, list[Path]] = {}
    for path in paths:
        below.setdefault(path[0], []).append(path[1:])
    if isinstance(value, list):
        # Keep each item's name, so that a reader can identify it.
        name_paths: list[Path] = [("name",), ("step",)]
        return [_only(item, below[n] + name_paths) for n, item in enumerate(value) if n in below]
    return {key: _only(item, below[key]) for key, item in value.items() if key in below}


def _lines(part: Manifest) -> list[str]:
    """An empty map is left as its key, so that a first field reads as one added line."""
    return [line.removesuffix(" {}") for line in to_yaml(part).splitlines()] if part else []


def _diff(old: list[str], new: list[str]) -> Iterator[str]:
    start = max(_common_prefix(old, new) - 2 * _CONTEXT, 0)
    old, new = old[start:], new[start:]
    if end := max(_common_prefix(old[::-1], new[::-1]) - _CONTEXT, 0):
        old, new = old[:-end], new[:-end]
    if min(len(old), len(new)) > _MAX_MATCHED:
        kept = set(old) & set(new)
        yield from (f"-{line}" for line in old if line not in kept)
        yield from (f"+{line}" for line in new if line not in kept)
        return
    lines = list(difflib.unified_diff(old, new, lineterm="", n=2 * _CONTEXT))
    yield from ("⋯" if line.startswith("@@") else line for line in lines[3:])


def _common_prefix(old: list[str], new: list[str]) -> int:
    """How many lines at the start are the same."""
    differing = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def as_redacted_now(old: Manifest, new: Manifest) -> Manifest:
    """Give `old` the masks of `new`, so that new rules or a new key do not look like an edit."""
    before, after = mapping(old, "metadata"), mapping(new, "metadata")
    counter = "generation" if "generation" in before else "resourceVersion"
    return mapping(_with_masks_of(new, old, before.get(counter) == after.get(counter)))


def _with_masks_of(new: Any, old: Any, unchanged: bool) -> Any:
    """If the object may have changed, a different digest in the same place is an edit."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _with_masks_of(new.get(key), value, unchanged) for key, value in old.items()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [_with_masks_of(*pair, unchanged) for pair in zip(new, old, strict=True)]
    if new is None or not MASK.search(f"{old}{new}"):
        return old
    masked_differently = MASK.sub("", str(old)) != MASK.sub("", str(new)) and equal_ignoring_masks(
        str(old), str(new)
    )
    return new if unchanged or masked_differently else old
