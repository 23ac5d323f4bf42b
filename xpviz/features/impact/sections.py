"""An item of the JSON reply as sections of rows, for the terminal, Markdown and the page.

The input is JSON, so that a server's reply is shown in the same way as a local result.
"""

from collections.abc import Iterator
from typing import NamedTuple

from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted
from xpviz.render.diagrams import CLUSTER_SCOPED

_SIGNS = {"same": " ", "removed": "-", "added": "+"}
_TONES = {"destroyed": "failing", "orphaned": "paused", "deleted": "deleting", "kept": "present"}


class Row(NamedTuple):
    resource: str
    verdict: str = ""
    tone: str = ""
    reason: str = ""
    nested: bool = False

    @property
    def id(self) -> ResourceId:
        return ResourceId.parse(self.resource)


class Section(NamedTuple):
    title: str
    rows: list[Row]


def title(item: Manifest) -> str:
    return ResourceId.parse(item["resource"]).label


def sections(item: Manifest) -> Iterator[Section]:
    """The most harmful section comes first."""
    removals = sorted(item["removals"], key=lambda removal: not removal["destroys"])
    if removals:
        rows = [row for removal in removals for row in _removal_rows(removal)]
        yield Section(f"Removed: {counted(len(removals), 'composed resource')}", rows)
    if breakages := item["breakages"]:
        rows = [
            Row(b["resource"], "breaks" if b["certain"] else "may break", "failing", b["reason"])
            for b in breakages
        ]
        yield Section(f"Broken: {counted(len(item['broken']), 'object')}", rows)
    if item["change"] == "unchanged":
        return
    if xrs := sorted(item["xrs"], key=lambda xr: (xr["namespace"] or "", not xr["moves"])):
        counts = f"{len(item['moving']):,} moving, {len(item['staying']):,} staying"
        yield Section(f"XRs by namespace: {counts}", [*map(_xr_row, xrs)])
    if trees := item["trees"]:
        yield Section(f"Relied on by {counted(len(trees), 'tree')}", [*map(Row, trees)])


def namespace_counts(item: Manifest) -> list[str]:
    """Such as `3 of 4 in team-a`. These cover every namespace even if the XR list is truncated."""
    moves: dict[str, list[bool]] = {}
    for xr in item["xrs"] if item["change"] != "unchanged" else ():
        moves.setdefault(xr["namespace"] or CLUSTER_SCOPED, []).append(xr["moves"])
    return [f"{sum(each):,} of {len(each):,} in {name}" for name, each in sorted(moves.items())]


def _xr_row(xr: Manifest) -> Row:
    claim = f" Its claim is {xr['claim']}." if xr["claim"] else ""
    verdict = ("moves", "progressing") if xr["moves"] else ("stays", "present")
    return Row(xr["resource"], *verdict, xr["reason"] + claim)


def _removal_rows(removal: Manifest) -> Iterator[Row]:
    for outcome in (removal["outcome"], *removal["below"]):
        nested = outcome is not removal["outcome"]
        fate = outcome["possible_fate"] or outcome["fate"]
        certain = removal["certain"] and not (outcome["possible_fate"] or outcome["held"])
        verdict = fate if certain or fate in ("kept", "absent") else f"may be {fate}"
        name, own_name = outcome["external_name"], outcome["resource"].rpartition("/")[2]
        sentences = (
            "" if nested else removal["reason"],
            outcome["reason"],
            outcome["held"],
            *outcome["snags"],
            f"External name: {name}" if name and name != own_name else "",
        )
        yield Row(
            outcome["resource"],
            "may be destroyed" if fate == "unknown" else verdict,
            _TONES.get(fate, "unknown"),
            " ".join(filter(None, sentences)),
            nested,
        )


def diff_lines(changes: list[Manifest], prefix: str = "") -> Iterator[str]:
    """A unified diff: each line begins with `@`, `+`, `-` or a space."""
    for part in changes:
        name = f"{prefix}{part['kind']} {part['name']}"
        facts = list(_part_facts(part))
        if part["blocks"] or facts or not part["changes"]:
            yield f"@@ {' '.join(name.split())}: {', '.join([part['change'], *facts])}"
        for block in part["blocks"]:
            last = None
            for line in block["lines"]:
                if last and line["from_line"] and line["from_line"] > last + 1:
                    yield "  ⋯"
                last = line["from_line"] or last
                yield f"{_SIGNS[line['op']]} {line['text']}"
        yield from diff_lines(part["changes"], f"{name} / ")


def _part_facts(part: Manifest) -> Iterator[str]:
    """The changes to a part that the line diff does not show."""
    if part["moved"]:
        yield f"moved from position {part['from_position']} to {part['to_position']}"
    if any(block["secret_changed"] for block in part["blocks"]):
        yield "a redacted value changed"
