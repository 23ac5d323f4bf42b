"""The tool that lists changes."""

from pydantic import Field

from xpviz.cli.api import Api
from xpviz.core.objects.fields import Manifest, sequence, strings, text
from xpviz.core.tree.changes import ChangeType
from xpviz.errors import UserError
from xpviz.features.mcp.answers import Answer, as_json, commas, labelled, multiline
from xpviz.features.mcp.tools.base import NEXT_PAGE, TARGET, Offset, Text, Tool
from xpviz.features.mcp.tools.targets import ID, id_of

_MAX_DIFF_LINES = 6


class Timeline(Tool):
    """Lists what changed, newest first: edits and who made them, new revisions, package upgrades,
    drift and changes of health. Changes with one cause are one row, unless `type` or `q` is given.
    """

    name = "timeline"

    target: Text = Field("", description=f"Only this tree or object. {TARGET}")
    namespace: Text = Field("", description="Only this namespace.")
    since: Text = Field("", description="1h, 6h, 24h, 7d, 30d, or such as 2026-01-31T09:30:00Z.")
    until: Text = Field("", description="A time such as 2026-01-31T10:00:00Z.")
    type: ChangeType | None = Field(None, description="Only this type of change. `spec` is edits.")
    q: Text = Field("", description="Only changes that have all of these words.")
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        filters = self.model_dump(mode="json", exclude={"cluster", "target"}) | self._scope(api)
        folded = not (self.type or self.q or "resource" in filters)
        reply = api.get("timeline", **filters, folded=folded, limit=60)
        answer.add("" if reply["count"] else "Found no changes.", reply["left_out"])
        gaps = (f"- from {gap['start']} to {gap['end']}" for gap in reversed(reply["gaps"]))
        count = 0 if self.offset else len(reply["gaps"])
        answer.section("unwatched period", gaps, count, "Use `since` to filter them.", share=0.15)
        entries = map(_change, reply["items"])
        answer.section("change", entries, reply["count"], NEXT_PAGE, self.offset)
        answer.note("xpviz knows only the changes that it saw while it ran. A file has none.")

    def _scope(self, api: Api) -> dict[str, str]:
        if not self.target:
            return {}
        try:
            id = id_of(api, self.target)
        except UserError:
            # A missing object that was never created can also have a history.
            if scope := self._with_changes(api, self.target):
                return scope
            raise
        return self._with_changes(api, id) or {"resource": id}

    def _with_changes(self, api: Api, id: str) -> dict[str, str]:
        for name in ("tree", "resource") if ID.fullmatch(id) else ():
            if api.get("timeline", **{name: id}, limit=0)["count"]:
                return {name: id}
        return {}


def _change(change: Manifest) -> str:
    details = change["details"]
    about = commas(
        change["type"],
        change["count"] > 1 and f"{change['count']:,} times until {change['last']}",
        change["unwatched"] and "at some time before, while xpviz was not watching",
    )
    edits = [each.strip() for each in strings(details, "diff") if each.startswith(("+", "-"))]
    more = len(edits) - _MAX_DIFF_LINES
    return multiline(
        f"- {change['at']} ({about}) {change['resource']}",
        f"  {change['summary']}",
        labelled("  message", text(details, "message")),
        labelled("  fields", commas(*strings(details, "paths"))),
        labelled("  diff", " | ".join(edits[:_MAX_DIFF_LINES] + [f"{more} more"] * (more > 0))),
        labelled("  values", commas(*map(as_json, sequence(details, "fields")))),
    )
