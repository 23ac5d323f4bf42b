"""The tools about Compositions: revisions and diff."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, Field

from xpviz.cli.api import Api
from xpviz.cli.server import EVERY_ROW
from xpviz.core.health import Health
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import counted
from xpviz.errors import UserError
from xpviz.features.compositions.logic.selection import Standing
from xpviz.features.impact.sections import diff_lines
from xpviz.features.mcp.answers import Answer, code_lines, commas, labelled, line, multiline
from xpviz.features.mcp.tools.base import NEXT_PAGE, PAGE_SIZE, Offset, Text, Tool
from xpviz.features.mcp.tools.targets import suggesting_names

Name = Annotated[Text, AfterValidator(lambda given: given.rpartition("/")[2])]


class Revisions(Tool):
    """Shows how a Composition (the template from which an XR's resources are made) is rolled out:
    its revisions, how many XRs use each, and their health. Use it to find a bad revision. With no
    `composition`, it lists the Compositions. Those with failing XRs come first."""

    name = "revisions"

    composition: Name = Field("", description="The Composition's name.")
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        if not self.composition:
            reply = api.get("compositions", offset=self.offset, limit=PAGE_SIZE)
            answer.add("" if reply["count"] else "Found no Compositions.")
            entries = map(_composition, reply["items"])
            answer.section("Composition", entries, reply["count"], NEXT_PAGE, self.offset)
            return
        # The API sorts revisions by number, so get all of them to show the worst first.
        board = _rollout(api, self.composition, EVERY_ROW)
        finding = board["finding"]
        answer.add(
            f"Composition {board['composition']}. Latest revision: {board['latest'] or 'none'}.",
            labelled("XRs may be left out", board["incomplete"]),
            finding and finding["summary"],
            finding and f"To compare: old={finding['baseline']} new={finding['revision']}",
        )
        if not self.offset:
            xrs = [xr for row in board["items"] for xr in row["xrs"]] + board["elsewhere"]
            xrs = [x for x in xrs if x["health"] != "healthy" or Standing(x["standing"]).behind]
            xrs.sort(key=lambda xr: Health(xr["health"]).rank)
            hint = "`query` with q='composition:NAME' lists every XR."
            answer.section("unhealthy or lagging XR", map(_xr, xrs), len(xrs), hint, share=0.3)
        rows = sorted(
            board["items"], key=lambda r: (-r["failing_count"], not r["latest"], not r["xr_count"])
        )
        entries = map(_revision, rows[self.offset :])
        answer.section("revision", entries, len(rows), NEXT_PAGE, self.offset)


class Diff(Tool):
    """Shows what changed between two revisions of a Composition, and what happened to the XRs
    that moved from one to the other. `revisions` gives their names and numbers."""

    name = "diff"

    composition: Name = Field(min_length=1, description="The Composition's name.")
    old: Name = Field("", description="A revision's name or number. By default, the one before.")
    new: Name = Field("", description="A revision's name or number. By default, the latest.")
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        latest = _rollout(api, self.composition, 0)["latest"]
        if not (new := self.new or latest):
            raise UserError(f"Found no revision of Composition {self.composition}.")
        pair = {"from": self.old, "to": new}
        diff = api.get(f"compositions/{self.composition}/diff", **pair)
        sides = (f"{diff[end]['name']} (revision {diff[end]['number']})" for end in pair)
        answer.add(f"From {' to '.join(sides)}.", diff["summary"], diff["note"])
        if not self.offset:
            effects = api.get(f"compositions/{self.composition}/effects", **pair)
            answer.add(
                labelled("On the XRs that moved", effects["summary"]),
                labelled("Not known", " ".join(effects["incomplete"])),
                limit=900,
            )
        lines = list(code_lines(diff_lines(diff["changes"])))
        answer.section("diff line", lines[self.offset :], len(lines), NEXT_PAGE, self.offset)


def _rollout(api: Api, name: str, limit: int) -> Manifest:
    def names(part: str) -> list[str]:
        return [each["name"] for each in api.get("compositions", q=part, limit=PAGE_SIZE)["items"]]

    with suggesting_names(name, names):
        return api.get(f"compositions/{name}/revisions", limit=limit)


def _counts(counts: Mapping[str, int]) -> str:
    return commas(*(f"{count:,} {name}" for name, count in counts.items()))


def _xr_counts(row: Manifest) -> str:
    if not row["xr_count"]:
        return "no XRs"
    both = f"{_counts(row['health_counts'])}; {_counts(row['standing_counts'])}"
    return f"{counted(row['xr_count'], 'XR')} ({both})"


def _composition(row: Manifest) -> str:
    about = commas(row["composes"], counted(row["revision_count"], "revision"), _xr_counts(row))
    notes = (row["finding"] and row["finding"]["summary"], row["absence"], row["incomplete"])
    return multiline(f"- {row['name']}: {about}", *(f"  {note}" for note in notes if note))


def _revision(row: Manifest) -> str:
    about = commas(
        _xr_counts(row),
        row["latest"] and "latest",
        row["rollback"] and "a rollback",
        row["metadata_only"] and "same spec as the one before",
        labelled("created", row["created"]),
        labelled("deleted", row["deleted"]),
        *(
            f"{each['type']}={each['status']} {each['message']}"
            for each in row["conditions"]
            if each["status"] != "True"
        ),
    )
    return line(f"- {row['number']} {row['name']}: {about}")


def _xr(xr: Manifest) -> str:
    about = commas(xr["health"], labelled("revision", xr["revision"]), xr["standing"])
    return line(f"- {xr['id']}: {about}")
