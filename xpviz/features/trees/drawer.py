"""The panel that shows one node of a tree."""

from typing import Any, NamedTuple

from django.http import HttpRequest

from xpviz.core.building.masking import is_hidden
from xpviz.core.fields.managers import without_managers
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.tree import Link, Node, Tree
from xpviz.features.history import queries as history
from xpviz.features.integrations.context import node_context
from xpviz.features.trees.fields import fields_tab, stored_at
from xpviz.features.trees.highlighting import highlighted, highlighted_lines
from xpviz.features.trees.source import composer_of, renderable, source_of
from xpviz.render.manifests import to_yaml
from xpviz.store.models import Cluster
from xpviz.store.queries import resources
from xpviz.store.visibility import may_list

TABS = ("status", "fields", "source", "events", "yaml", "history")
MOST_CHANGES = 40
MOST_RELATIVES = 40

_NAMES = {
    Relation.REFERENCE: "Refers to",
    Relation.CONFIG: "Config",
    Relation.INPUT: "Reads",
    Relation.WRITER: "Written by",
    Relation.CONNECTION: "Writes",
    Relation.DEFINITION: "Defined by",
    Relation.PACKAGE: "Provider",
    Relation.COMPOSITION: "Composed by",
    Relation.FUNCTION: "Function",
    Relation.USAGE: "Usage",
    Relation.PROTECTS: "Protects",
    Relation.USER: "On behalf of",
    Relation.POD: "Pod",
}
# The dependencies of these are listed as the node's own, such as a Composition's Functions.
_PASSED_THROUGH = (Relation.DEFINITION, Relation.PACKAGE, Relation.COMPOSITION)
_YAML_RANKS = {"apiVersion": -3, "kind": -2, "forProvider": -1, "conditions": -1}
_YAML_RANKS |= dict.fromkeys(names.CROSSPLANE_FIELDS, 1) | {"status": 2, "metadata": 3}


class Relative(NamedTuple):
    relation: str
    node: Node
    link: Link


def drawer(
    request: HttpRequest, cluster: Cluster, tree: Tree, id: ResourceId, at: float | None
) -> dict[str, Any]:
    node = tree.by_id[id]
    tab = request.GET.get("tab", "")
    context: dict[str, Any] = {
        "node": node,
        "tab": tab if tab in TABS else TABS[0],
        "is_member": id in tree.children,
        "events": resources.events(cluster.name, id, node.uid, at),
    }
    if is_hidden(id):
        return context | {"hidden": True}
    if not may_list(cluster.name, id.group_kind, id.namespace):
        context["status_only"] = True
    if tab in ("yaml", "fields"):
        manifest, exact = stored_at(cluster, id, at, deleted_too=True)
        context |= {"manifest": manifest, "exact": exact}
        if manifest:
            context[tab] = (
                highlighted(to_yaml(_what_matters_first(without_managers(manifest))))
                if tab == "yaml"
                else fields_tab(request, manifest)
            )
    elif tab == "source":
        context |= _source_tab(cluster.name, tree, node, at)
    elif tab == "history":
        changes = history.of_object(cluster.name, id, MOST_CHANGES + 1)
        context |= {"changes": changes[:MOST_CHANGES], "more_changes": changes[MOST_CHANGES:]}
    else:
        users = _needed_by(tree, id)
        context |= {
            "around": node_context(cluster, node),
            "depends_on": _depends_on(tree, node),
            "needed_by": users[:MOST_RELATIVES],
            "more_users": max(len(users) - MOST_RELATIVES, 0),
            "says_more": node.message and all(node.message != c.words for c in node.conditions),
        }
    return context


def _what_matters_first(fields: Manifest, depth: int = 1) -> Manifest:
    """The API server's order would fill the drawer with metadata."""
    keys = sorted(fields, key=lambda key: _YAML_RANKS.get(key, 0))
    return {
        key: _what_matters_first(fields[key], depth - 1)
        if depth and key in ("spec", "status") and isinstance(fields[key], dict)
        else fields[key]
        for key in keys
    }


def _depends_on(tree: Tree, node: Node) -> list[Relative]:
    links = list(node.links)
    for link in links:
        if link.relation in _PASSED_THROUGH and link.target in tree.by_id:
            links += [onward for onward in tree.by_id[link.target].links if onward not in links]
    return [
        Relative(_NAMES[link.relation], tree.by_id[link.target], link)
        for link in links
        if link.target in tree.by_id
    ]


def _needed_by(tree: Tree, id: ResourceId) -> list[Relative]:
    return [
        Relative("", other, link)
        for other in tree.by_id.values()
        for link in other.links
        if link.target == id
    ]


def _source_tab(cluster: str, tree: Tree, node: Node, at: float | None) -> dict[str, Any]:
    xr = composer_of(tree, node)
    if not may_list(cluster, names.REVISION):
        return {"source_hidden": "CompositionRevisions"}
    if xr and is_hidden(xr.id):
        return {"source_hidden": f"the {xr.id.kind} that composes it"}
    source = source_of(cluster, tree, node, at)
    blocks = [
        (block, highlighted_lines(block.lines, block.step.language), block.entry.amends)
        for block in ((*source.blocks, *source.amendments) if source else ())
    ]
    renders = renderable(cluster, [xr or node])
    return {"source": source, "blocks": blocks, "renders": renders}
