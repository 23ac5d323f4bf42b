"""The tool that shows one object."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from xpviz.cli.api import Api
from xpviz.core.fields.paths import Path, dotted
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import listed
from xpviz.errors import UserError
from xpviz.features.mcp.answers import Answer, as_json, code_lines, commas, labelled, line
from xpviz.features.mcp.tools.base import NEXT_PAGE, Offset, Target, Text, Timestamp, Tool
from xpviz.features.mcp.tools.targets import get_for_target
from xpviz.render.manifests import to_yaml

_SECTION_SHARE = 0.2


class Resource(Tool):
    """Shows one Kubernetes object: its conditions, its events, the fields whose value in the
    cloud differs from the spec, and its manifest as YAML. Secret values are redacted."""

    name = "resource"

    target: Target
    path: Text = Field(
        "",
        description="Show only this part of the manifest, such as spec.forProvider or "
        "status.conditions[0].message.",
    )
    at: Timestamp = ""
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        found = get_for_target(api, "resources", self.target, at=self.at)
        answer.add(f"{found['id']} is {found['health']}: {found['summary']}")
        if not found["watched"]:
            answer.note("Caution: xpviz was not watching. This is the last state it saw.")
        if not (self.path or self.offset):
            _describe(found, answer)
        if (manifest := found["manifest"]) is None:
            answer.add("No manifest: it is absent, hidden from you, or was not kept.")
            return
        if found["manifest_exact"] is False:
            answer.note("Caution: the manifest is the last one kept before that time.")
        path = self.path.removeprefix(".")
        shown = {path: _value_at(manifest, path)} if path else manifest
        lines = list(code_lines(to_yaml(shown).splitlines()))
        hint = f"{NEXT_PAGE} Use `path` to select one part."
        answer.section("YAML line", lines[self.offset :], len(lines), hint, self.offset)


def _describe(found: Manifest, answer: Answer) -> None:
    about = commas(
        labelled("root", found["root"] != found["id"] and found["root"]),
        labelled("external name", found["external_name"]),
        labelled("Composition", found["composition"]),
        labelled("revision", found["revision_number"]),
        *found["marks"],
        found["unassessed"],
    )
    messages = [condition["message"] for condition in found["conditions"]]
    answer.add(about, " ".join(found["notes"]))
    answer.add(labelled("message", found["message"] not in messages and found["message"]))
    conditions = sorted(found["conditions"], key=lambda each: each["status"] == "True")
    events = sorted(found["events"], key=lambda each: each["type"] != "Warning")
    differing = [field for field in found["fields"] if field["differs"]]
    for noun, items, describe, hint in (
        ("condition", conditions, _condition, "path='status.conditions' lists all."),
        ("differing field", differing, _field, "Compare spec.forProvider with status.atProvider."),
        ("event", events, _event, "`timeline` has the warnings."),
        ("GitOps object", found["deliveries"], _delivery, ""),
        ("policy result", found["policy_results"], _policy_result, ""),
    ):
        entries = (line(f"- {describe(item)}", 600) for item in items)
        answer.section(noun, entries, len(items), hint, share=_SECTION_SHARE)


def _condition(each: Manifest) -> str:
    about = commas(each["reason"], each["last_transition"], each["stale"] and "out of date")
    return f"{each['type']}={each['status']} ({about}) {each['message']}"


def _field(each: Manifest) -> str:
    values = f"wanted {as_json(each['wanted'])}, observed {as_json(each['observed'])}"
    return commas(f"{each['path']}: {values}", labelled("set by", each["writer"]))


def _event(each: Manifest) -> str:
    return f"{each['last']} {each['type']} {each['reason']} (x{each['count']}): {each['message']}"


def _delivery(each: Manifest) -> str:
    status = commas(each["status"], each["message"])
    return f"{each['tool']} {each['kind']} {each['name']}: {status}"


def _policy_result(each: Manifest) -> str:
    return f"{each['result']} {each['policy']}/{each['rule']}: {each['message']}"


def _value_at(value: Any, wanted: str, above: Path = ()) -> Any:
    """Matches the path against existing keys, so a key may contain dots or be in brackets."""
    if not wanted:
        return value
    for key, inner in sorted(_children(value), key=lambda pair: -len(str(pair[0]))):
        for form in (f"[{key}]", f"['{key}']", f'["{key}"]', str(key)):
            rest = wanted.removeprefix(form)
            if rest != wanted and rest[:1] in ("", ".", "["):
                return _value_at(inner, rest.removeprefix("."), (*above, key))
    keys = listed([str(key) for key, _ in _children(value)], 30) or "no fields"
    raise UserError(f"{dotted(above) or 'The manifest'} has no {wanted}. It has {keys}.")


def _children(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict | list):
        yield from value.items() if isinstance(value, dict) else enumerate(value)
