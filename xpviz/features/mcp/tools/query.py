"""The tool that finds resources."""

from pydantic import Field

from xpviz.cli.api import Api
from xpviz.core.objects.fields import Manifest
from xpviz.features.mcp.answers import Answer, commas, labelled, line, multiline
from xpviz.features.mcp.tools.base import NEXT_PAGE, FleetTool, Offset, Text

_MAX_ROWS = 100


class Query(FleetTool):
    """Finds and counts resources by kind, health, label or any field, or by a pasted name, ARN,
    cloud id, endpoint or error code. Gives each one's id, health, root and owner."""

    name = "query"

    q: Text = Field(
        "",
        description="Terms that must all match, such as `kind:Instance region=us-east-1 "
        "engineVersion=13*`. Qualifiers: kind:, namespace:, health: (failing, healthy, problems), "
        "label:team=a, composition:, provider:, is: (root, paused, drifted, observe-only, "
        "orphan-on-delete). A field takes =, !=, <, >, and * as a wildcard, and is looked for in "
        "spec and status.atProvider. A leading - negates a term. Any other word is searched for.",
    )
    columns: Text = Field("", description="Fields to show, such as region,instanceClass.")
    sort: Text = Field("", description="A field. With - before it, the largest comes first.")
    count_by: Text = Field("", description="Also count by this field, or kind, health or owner.")
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        self._list(api.get("resources", **self._params()), answer)

    def run_on_fleet(self, api: Api, answer: Answer) -> Manifest:
        self._list(reply := api.get_fleet("resources", **self._params()), answer)
        return reply

    def _params(self) -> dict[str, object]:
        return self.model_dump(exclude={"cluster"}) | {"limit": _MAX_ROWS}

    def _list(self, reply: Manifest, answer: Answer) -> None:
        answer.add("" if reply["count"] else "No resource matches.", *reply["notes"][:4])
        counts = (line(f"- {c['count']:,}: {c['value'] or '(none)'}") for c in reply["counts"])
        total = 0 if self.offset else reply["value_count"]
        answer.section("value", counts, total, "A narrower `q` has fewer.", share=0.7)
        entries = map(_resource, reply["items"])
        answer.section("resource", entries, reply["count"], NEXT_PAGE, self.offset)


def _resource(item: Manifest) -> str:
    wanted, found = item["wanted"], item["found_in"]
    is_root, tree = item["root"] == item["id"], item["tree_health"]
    about = commas(
        labelled("cluster", item.get("cluster")),
        labelled("root", not is_root and item["root"]),
        is_root and tree != item["health"] and labelled("its tree", tree),
        labelled("owner", item["owner"]),
        *item["marks"],
        item["unassessed"],
    )
    values = (
        f"{name}={'(none)' if value is None else value}"
        + (f" (wanted {wanted[name]})" if name in wanted else "")
        for name, value in item["fields"].items()
    )
    return multiline(
        f"- {item['health']} {item['id']}" + (about and f" ({about})"),
        labelled("  fields", commas(*values)),
        labelled("  found in", found and f"{found['field']}={found['value']}"),
        limit=700,
    )
