"""The tools about what is wrong: problems, why and tree."""

from collections import Counter
from collections.abc import Iterator

from pydantic import Field

from xpviz.cli.api import Api
from xpviz.core.health import Health
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted, listed
from xpviz.core.tree.causes import Category
from xpviz.features.mcp.answers import Answer, commas, labelled, line, multiline
from xpviz.features.mcp.tools.base import NEXT_PAGE, FleetTool, Offset, Target, Timestamp, Tool
from xpviz.features.mcp.tools.targets import get_for_target

_MAX_EXAMPLES = 3
_MAX_EVIDENCE = 600


class Problems(FleetTool):
    """Start here to learn what is broken on a Crossplane control plane. Lists each root cause
    once, with the trees that share it, the worst first. Then ask `why` about one tree."""

    name = "problems"

    category: Category | None = Field(None, description="Only this kind of cause.")
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        reply = api.get("problems", category=self.category, offset=self.offset, limit=30)
        self._list(reply, answer)
        if reply["count"] or self.category:
            return
        if trees := api.get("trees", health="problems", limit=0)["count"]:
            answer.add(f"Not healthy, with no fault found: {counted(trees, 'tree')}.")
            answer.note("`query` with q='is:root tree:problems' lists them.")

    def run_on_fleet(self, api: Api, answer: Answer) -> Manifest:
        reply = api.get_fleet("problems", category=self.category, offset=self.offset, limit=30)
        self._list(reply, answer)
        return reply

    def _list(self, reply: Manifest, answer: Answer) -> None:
        answer.add("" if reply["count"] else "Found no problems.")
        entries = map(_problem, reply["items"])
        answer.section("problem", entries, reply["count"], NEXT_PAGE, self.offset)


class Why(Tool):
    """Explains why a claim, composite resource (XR), managed resource or package is not healthy:
    the object at fault, its error, since when, the change just before, and what to do next."""

    name = "why"
    max_bytes = 3700

    target: Target
    at: Timestamp = ""
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        tree = get_for_target(api, "trees", self.target, at=self.at)
        _verdict(tree, answer)
        if change := tree["preceded_by"]:
            what = f"{change['at']} {_label(change['resource'])} {change['summary']}"
            answer.add(f"Just before, perhaps unrelated: {what}", limit=250)
        causes, top = tree["causes"], tree["nodes"][0]
        if not (causes or _is_fine(top)):
            answer.add(f"It reports: {commas(top['summary'], top['message'])}")
        found = [(cause, False) for cause in causes]
        found += [(warning, True) for warning in tree["warnings"]]
        entries = (_cause(*each) for each in found[self.offset :])
        noun = "finding" if tree["warnings"] else "cause"
        answer.section(noun, entries, len(found), NEXT_PAGE, self.offset)
        if found:
            answer.note("`resource` gives an object's messages in full, and `tree` every object.")


class Tree(Tool):
    """Lists the objects that a claim or XR is composed of, with the health of each, the worst
    first. Unhealthy objects that they depend on, such as a provider, are listed too."""

    name = "tree"

    target: Target
    dependencies: bool = Field(False, description="Also list the healthy dependencies.")
    at: Timestamp = ""
    offset: Offset = 0

    def run(self, api: Api, answer: Answer) -> None:
        tree = get_for_target(api, "trees", self.target, at=self.at)
        _verdict(tree, answer)
        parents = {edge["to"]: edge["from"] for edge in tree["edges"]}
        nodes = [(node, parents.get(node["id"], "")) for node in tree["nodes"]]
        shown = [n for n in tree["dependencies"] if self.dependencies or not _is_fine(n)]
        nodes += [(node, None) for node in shown]
        if len(shown) < len(tree["dependencies"]):
            answer.note("Healthy dependencies are left out. dependencies=true lists them.")
        nodes.sort(key=lambda each: _order(each[0], is_member=each[1] is not None))
        entries = (_node(*each) for each in nodes[self.offset :])
        answer.section("object", entries, len(nodes), NEXT_PAGE, self.offset)


def _verdict(tree: Manifest, answer: Answer) -> None:
    since = tree["since"] and f" since {'' if tree['since_exact'] else 'at least '}{tree['since']}"
    counts = Counter(Health(node["health"]) for node in tree["nodes"])
    healths = (f"{counts[health]:,} {health}" for health in Health if counts[health])
    hidden = sum(node["hidden"] for node in tree["nodes"])
    unassessed = commas(
        labelled("status not understood", tree["not_understood_count"]),
        labelled("Secrets not read", tree["not_read_count"]),
        labelled("hidden from you", hidden),
    )
    answer.add(
        f"{tree['root']} is {tree['health']}{since or ''}. Its tree has {commas(*healths)}.",
        labelled("Of these", unassessed),
        labelled("Flapping", listed([_label(id) for id in tree["flapping"]], 2)),
    )
    if not tree["watched"]:
        answer.note("Caution: xpviz was not watching at that time. This is the last state it saw.")


def _problem(problem: Manifest) -> str:
    shares = problem.get("clusters") or [problem]
    named = [
        id + (f" (cluster {share['cluster']})" if "cluster" in share else "")
        for share in shares[:_MAX_EXAMPLES]
        for id in (*share["trees"], *share["resources"])[: 1 if shares[1:] else _MAX_EXAMPLES]
    ]
    counts = commas(
        problem["tree_count"] and counted(problem["tree_count"], "tree"),
        problem["warning_count"] and f"a warning for {problem['warning_count']:,}",
        shares[1:] and counted(len(shares), "cluster"),
        f"since {problem['first_seen']}",
    )
    return multiline(
        f"- [{problem['category']}] {problem['summary']}",
        f"  {counts}",
        labelled("  for example", commas(*named)),
    )


def _cause(cause: Manifest, is_warning: bool) -> str:
    evidence, source = cause["evidence"], cause["source"]
    if len(evidence) > _MAX_EVIDENCE:
        evidence = cause["excerpt"]
    about = commas(cause["category"], f"{cause['confidence']} confidence")
    # The command and its caution have their own lines, so that shortening keeps both.
    advice = cause["next"].removesuffix(f"Run: {cause['command']}").rstrip()
    advice = advice.removesuffix(f"Warning: {cause['caution']}")
    command = line(labelled("  command", cause["command"]), 10**4)
    lines = (
        line(f"- {'Warning: ' * is_warning}{cause['summary']} ({about})", 350),
        line(f"  object: {cause['resource']}"),
        line(labelled("  evidence", evidence), _MAX_EVIDENCE + 100),
        line(labelled("  source", source and commas(*_source(source))), 250),
        line(labelled("  next", advice), 600),
        line(labelled("  not known", cause["limit"]), 200),
        line(labelled("  caution", cause["caution"]), 250),
        command if len(command) < 350 else "",
    )
    return "\n".join(filter(None, lines))


def _source(source: Manifest) -> Iterator[object]:
    yield f"{'' if source['certain'] else 'perhaps '}Composition {source['composition']}"
    yield source["revision_number"] and f"revision {source['revision_number']}"
    yield source["step"] and f"step {source['step']}"
    marked = next((each["text"] for each in source["lines"] if each["marked"]), "")
    yield ": ".join(filter(None, (source["place"], marked)))


def _is_fine(node: Manifest) -> bool:
    return Health(node["health"]).fine


def _order(node: Manifest, is_member: bool) -> tuple[bool, bool, int]:
    health = Health(node["health"])
    return health.fine, not is_member, 0 if health.fine else health.rank


def _node(node: Manifest, parent: str | None) -> str:
    place = "a dependency" if parent is None else parent and f"under {_label(parent)}"
    revision = node["revision_number"] and f"revision {node['revision_number']}"
    about = commas(place or "the top", revision, *node["marks"], node["unassessed"])
    head = f"- {node['health']} {node['id']} ({about})"
    if _is_fine(node):
        return line(head)
    return multiline(
        f"{head}: {node['summary']}", labelled("  message", node["message"]), limit=500
    )


def _label(id: str) -> str:
    return ResourceId.parse(id).label
