"""The tools that say what a change would do: impact and delete_preview."""

import secrets

from pydantic import ConfigDict, Field

from xpviz.cli.api import Api
from xpviz.cli.server import EVERY_ROW
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import listed
from xpviz.core.redaction import Redactor
from xpviz.features.deletion.logic.fates import Fate
from xpviz.features.impact.logic.inputs import select
from xpviz.features.impact.sections import Row, namespace_counts, sections, title
from xpviz.features.impact.texts import read_manifests
from xpviz.features.mcp.answers import Answer, commas, labelled, line, multiline
from xpviz.features.mcp.tools.base import NEXT_PAGE, Offset, Target, Text, Tool
from xpviz.features.mcp.tools.targets import get_for_target

_WORST_FIRST = (Fate.DESTROYED, Fate.UNKNOWN, Fate.DELETED, Fate.ORPHANED, Fate.KEPT, Fate.ABSENT)


class Impact(Tool):
    """Predicts what applying changed Compositions, XRDs or packages would do, and applies nothing:
    which XRs would move, and what would be removed, destroyed or broken."""

    # The first line of YAML may be indented.
    model_config = ConfigDict(str_strip_whitespace=False)
    name = "impact"

    manifests: str = Field(description="The whole new manifests, as YAML or JSON. Not a file name.")
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        given = read_manifests(self.manifests.encode(errors="replace"), "manifests")
        # Redact first, so that no secret is sent to a server.
        manifests, skipped = select(given, Redactor(secrets.token_bytes(32)))
        reply = api.post("impact", {"items": manifests})
        items = sorted(reply["items"], key=lambda item: (not item["harmful"], not item["gaps"]))
        if reply["harmful"]:
            answer.note("Caution: something would or may be destroyed or broken.")
        if any(item["gaps"] for item in items):
            answer.note("Caution: xpviz cannot tell everything, so this does not prove it safe.")
        answer.add(labelled("Skipped as other kinds", listed(skipped, 5)))
        rows = [row for item in items for section in sections(item) for row in section.rows]
        rows.sort(key=lambda row: ("destroyed" not in row.verdict, row.tone != "failing"))
        entries = [*map(_verdict, items), *map(_row, rows)]
        answer.section("finding", entries[self.offset :], len(entries), NEXT_PAGE, self.offset)


class DeletePreview(Tool):
    """Predicts what deleting an object would do, and deletes nothing: which cloud resources would
    be destroyed or left behind, what would block it, and what else relies on them."""

    name = "delete_preview"

    target: Target
    q: Text = Field("", description="List only the objects that have all of these words.")
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        found = get_for_target(api, "delete-preview", self.target, q=self.q, limit=EVERY_ROW)
        answer.add(
            f"If {found['resource']} is deleted:",
            found["summary"],
            labelled("It would be created again by", found["recreated_by"]),
            labelled("Cannot tell", " ".join(found["gaps"])),
            limit=700,
        )
        if found["partial"]:
            answer.note("Caution: more may be deleted than is listed.")
        lists = (("Usage", "usages", _usage), ("reference", "references", _reference))
        for noun, key, describe in lists:
            entries = map(describe, found[key]["items"])
            count = 0 if self.offset else found[key]["count"]
            answer.section(noun, entries, count, "Use `q` to filter them.", share=0.25)
        outcomes = sorted(found["resources"]["items"], key=_severity)
        entries = map(_outcome, outcomes[self.offset :])
        answer.section("object", entries, len(outcomes), NEXT_PAGE, self.offset)


def _verdict(item: Manifest) -> str:
    return multiline(
        f"- {title(item)} ({item['change']}): {item['summary']}",
        labelled("  XRs that move", listed(namespace_counts(item), 10)),
        labelled("  note", " ".join(item["notes"])),
        labelled("  cannot tell", " ".join(item["gaps"])),
        limit=700,
    )


def _row(row: Row) -> str:
    return line(f"- {row.resource}: {row.verdict or 'relies on it'}. {row.reason}", 600)


def _severity(outcome: Manifest) -> int:
    return min(_WORST_FIRST.index(f) for f in (outcome["fate"], outcome["possible_fate"]) if f)


def _outcome(each: Manifest) -> str:
    fate = commas(each["fate"], each["possible_fate"] and f"may be {each['possible_fate']}")
    return multiline(
        f"- {each['resource']}: {fate}. {each['reason']}",
        labelled("  external name", each["external_name"]),
        labelled("  held back", each["held"]),
        labelled("  may get stuck", " ".join(each["snags"])),
    )


def _usage(each: Manifest) -> str:
    details = commas(each["explanation"], each["reason"])
    return line(f"- {commas(each['usage'], each['effect'])}: {details}")


def _reference(each: Manifest) -> str:
    verb = "may rely" if each["guess"] else "relies"
    how = commas(each["relation"], each["field"])
    return line(f"- {each['resource']} stays, and {verb} on {each['target']} ({how})")
