"""The template context for deliveries, policy results and links, on the tree page and drawer."""

from typing import Any

from xpviz.config import configuration
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.names import REPORTS
from xpviz.core.tree.links import ExternalLink, external_links
from xpviz.core.tree.tree import Node, Tree
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited
from xpviz.store.queries import resources
from xpviz.store.visibility import sees_reports

MAX_FLAGGED_NODES = 30
MAX_VIOLATIONS = 50

# If the report kinds are in different states, the first state in this order is shown.
_STATE_MESSAGES = {
    "forbidden": "You may not list reports",
    "not-readable": "Reports cannot be read",
    "partly-read": "Some reports cannot be read",
    "reading": "Still reading reports",
    "read": "No failing results",
    "not-in-file": "No reports in the file",
}


def links_of(cluster: str, id: ResourceId) -> list[ExternalLink]:
    rules = [rule for rule in configuration.current().links if rule.covers(id)]
    manifest = resources.manifest(cluster, id) if rules else None
    return external_links(rules, cluster, id, manifest or {})


def tree_context(cluster: Cluster, root: Node, shown: Tree) -> dict[str, Any]:
    """`shown` is the tree of `root`, or one of its subtrees."""
    flagged = [node for node in shown.nodes if node.violations]
    flagged.sort(key=lambda node: node.violations[0].rank)
    return {
        "deliveries": [(found, found.url(cluster.name)) for found in root.deliveries],
        "links": links_of(cluster.name, shown.root.id),
        "flagged": flagged[:MAX_FLAGGED_NODES],
        "more_flagged": len(flagged[MAX_FLAGGED_NODES:]),
        "violation_count": sum(len(node.violations) for node in flagged),
        "flagged_count": len(flagged),
    }


def why_results_incomplete(cluster: Cluster) -> str:
    """Why the list of policy results may be incomplete. Empty if it is complete."""
    state = _reports_state(cluster)
    if state in ("not-readable", "partly-read", "reading", "not-in-file"):
        return f"{_STATE_MESSAGES[state]}."
    return "Only results that you may see are listed." if is_limited() else ""


def _reports_state(cluster: Cluster) -> str:
    reports = set(map(str, REPORTS))
    states = {entry.state for entry in cluster.integrations if entry.kind in reports}
    return next((state for state in _STATE_MESSAGES if state in states), "")


def node_context(cluster: Cluster, node: Node) -> dict[str, Any]:
    state = _reports_state(cluster)
    if state in ("read", "partly-read") and not sees_reports(cluster.name, node.id.namespace):
        state = "forbidden"
    return {
        "deliveries": [(found, found.url(cluster.name)) for found in node.deliveries],
        "links": links_of(cluster.name, node.id),
        "violations": node.violations[:MAX_VIOLATIONS],
        "more_violations": len(node.violations[MAX_VIOLATIONS:]),
        "policy_state": _STATE_MESSAGES.get(state, ""),
    }
