"""The tool that tells what changed."""

from pydantic import Field

from xpviz.cli.api import Api
from xpviz.core.objects.fields import Manifest, sequence, strings, text
from xpviz.core.tree.changes import ChangeType
from xpviz.errors import UserError
from xpviz.features.mcp.answers import Answer, as_json, facts, joined, labelled
from xpviz.features.mcp.tools.base import NEXT_PAGE, TARGET, Offset, Tool, Words
from xpviz.features.mcp.tools.targets import ID, id_of

_MOST_DIFF_LINES = 6


class Timeline(Tool):
    """Lists what changed, newest first: edits and who made them, new revisions, package upgrades,
    drift and changes of health. Changes with one cause are one row, unless `type` or `q` is given.
    """

    name = "timeline"

    target: Words = Field("", description=f"Only this tree or object. {TARGET}")
    namespace: Words = Field("", description="Only this namespace.")
    since: Words = Field("", description="1h, 6h, 24h, 7d, 30d, or such as 2026-01-31T09:30:00Z.")
    until: Words = Field("", description="A time such as 2026-01-31T10:00:00Z.")
    type: ChangeType | None = Field(None, description="Only this type of change. `spec` is edits.")
    q: Words = Field("", description="Only changes that have all of these words.")
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        filters = self.model_dump(mode="json", exclude={"cluster", "target"}) | self._scope(api)
        folded = not (self.type or self.q or "resource" in filters)
        reply = api.get("timeline", **filters, folded=folded, limit=60)
        answer.say("" if reply["count"] else "Found no changes.", reply["left_out"])
        gaps = (f"- from {gap['start']} to {gap['end']}" for gap in reversed(reply["gaps"]))
        count = 0 if self.offset else len(reply["gaps"])
        answer.section("unwatched period", gaps, count, "`since` picks some.", share=0.15)
        entries = map(_change, reply["items"])
        answer.section("change", entries, reply["count"], NEXT_PAGE, self.offset)
        answer.note("xpviz knows only the changes that it saw while it ran. A file has none.")

    def _scope(self, api: Api) -> dict[str, str]:
        if not self.target:
            return {}
        try:
            id = id_of(api, self.target)
        except UserError:
            # An object that should exist and never did can also have a history.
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
    about = facts(
        change["type"],
        change["count"] > 1 and f"{change['count']:,} times until {change['last']}",
        change["unwatched"] and "at some time before, while xpviz was not watching",
    )
    edits = [each.strip() for each in strings(details, "diff") if each.startswith(("+", "-"))]
    more = len(edits) - _MOST_DIFF_LINES
    return joined(
        f"- {change['at']} ({about}) {change['resource']}",
        f"  {change['summary']}",
        labelled("  message", text(details, "message")),
        labelled("  fields", facts(*strings(details, "paths"))),
        labelled("  diff", " | ".join(edits[:_MOST_DIFF_LINES] + [f"{more} more"] * (more > 0))),
        labelled("  values", facts(*map(as_json, sequence(details, "fields")))),
    )
