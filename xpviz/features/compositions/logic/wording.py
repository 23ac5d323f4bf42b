"""The text about revisions and diffs that the pages and the commands share."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from xpviz.core.objects.selectors import label_text
from xpviz.core.objects.words import counted, duration, listed
from xpviz.features.compositions.logic.board import RevisionRow, XRGroup
from xpviz.features.compositions.logic.diff import Block, Part, PartChange
from xpviz.features.compositions.logic.lines import Op
from xpviz.features.compositions.logic.selection import AUTOMATIC, ResolvedXR, Standing

STANDINGS = {
    Standing.GONE: "on a revision that is gone",
    Standing.UNMATCHED: "with no revision to select",
    Standing.MOVING: "still to move",
    Standing.UNKNOWN: "of unknown standing",
    Standing.HELD: "held by a selector",
    Standing.PINNED: "pinned (Manual)",
    Standing.CURRENT: "current",
}
SIGNS = {Op.SAME: " ", Op.REMOVED: "-", Op.ADDED: "+"}
SECRET_CHANGED = "A redacted value changed. xpviz holds neither value."


def standing_sentence(resolved: ResolvedXR) -> str:
    """Why an XR is on its revision."""
    xr, target = resolved.xr, resolved.target
    selector = label_text(xr.selector) if xr.policy == AUTOMATIC else ""
    match resolved.standing:
        case Standing.GONE if target:
            return f"Its revision is gone; it is to move to revision {target.number}"
        case Standing.GONE:
            return "Its revision is gone"
        case Standing.UNMATCHED:
            return f"No revision has {selector}" if selector else "No revision to select"
        case Standing.MOVING if target:
            return f"Still to move to revision {target.number}"
        case Standing.HELD:
            return f"Held by selector {selector}"
        case Standing.PINNED:
            return "Pinned (Manual)"
        case Standing.CURRENT:
            return f"Current, by selector {selector}" if selector else "Current"
    return "Unknown: revisions cannot be read"


def row_notes(row: RevisionRow, now: float | None = None) -> list[str]:
    notes = []
    if row.rollback:
        was = listed([str(number) for number in row.earlier_numbers], most=6)
        when = f" {duration(now - row.rolled_back)} ago" if now and row.rolled_back else ""
        notes.append(f"Rollback{when}: " + (f"was revision {was}" if was else "had a lower number"))
    if row.metadata_only:
        notes.append("Metadata only: same spec as the revision before")
    return notes


def previous_title(row: RevisionRow) -> str:
    """The number of the revision that this one replaced, such as `2` or `2 (now 4)`."""
    if row.previous is None:
        return ""
    now, then = row.previous.number, row.previous_number
    return str(now) if then in (None, now) else f"{then} (now {now})"


def unlisted_title(name: str, group: XRGroup) -> str:
    if not name:
        return "No revision yet"
    if Standing.GONE in group.standings:
        return "Gone"
    return "Not read" if Standing.UNKNOWN in group.standings else "Not listed here"


def part_title(part: Part) -> str:
    if part.kind == "step":
        return f"{part.new_position} · {part.name}" if part.new_position else part.name
    return f"{part.kind} {part.name}"


def part_facts(part: Part) -> list[str]:
    """The changes to a part that the line diff does not show."""
    facts = []
    if part.function_changed:
        facts.append(f"function changed: {part.old_function} → {part.new_function}")
    elif function := part.new_function or part.old_function:
        facts.append(function)
    if part.moved:
        facts.append(f"moved from position {part.old_position} to {part.new_position}")
    if part.kind == "step" and part.change is PartChange.REMOVED:
        facts.append(f"was step {part.old_position}")
    return facts


def block_title(block: Block) -> str:
    return " · ".join(filter(None, (block.path, block.language))) if block.path else ""


def collapse_unchanged(parts: Sequence[Part]) -> Iterator[Part | str]:
    """Each run of unchanged resources becomes one sentence. Steps are always listed."""
    runs = groupby(parts, lambda part: (part.kind, part.change is PartChange.UNCHANGED))
    for (kind, unchanged), group in runs:
        if unchanged and kind != "step":
            names = [part.name for part in group]
            yield f"{counted(len(names), f'unchanged {kind}')}: {listed(names, most=5)}"
        else:
            yield from group
