"""The panel that shows one node of a tree."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.utils.html import escape
from django.utils.safestring import mark_safe
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from xpviz.core.building.masking import is_hidden
from xpviz.core.compositions.entries import Language
from xpviz.core.compositions.excerpts import CodeLine
from xpviz.core.fields.managers import without_managers
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.tree import Link, Node, Tree
from xpviz.features.history import queries as history
from xpviz.features.integrations.context import node_context
from xpviz.features.trees.fields import fields_tab, stored_at
from xpviz.features.trees.source import parent_xr, renderable_xr, source_of
from xpviz.render.manifests import to_yaml
from xpviz.store.models import Cluster
from xpviz.store.queries import resources
from xpviz.store.visibility import may_list

TABS = ("status", "fields", "source", "events", "yaml", "history")
MAX_CHANGES = 40
MAX_RELATIVES = 40
# Highlighting takes about a second for each 200 KB.
MAX_HIGHLIGHTED_LENGTH = 60_000

# Pygments has no lexer for Go templates or KCL, so use similar ones.
_LEXERS: dict[Language | None, str] = {
    Language.GO: "yaml+jinja",
    Language.KCL: "python",
    Language.PYTHON: "python",
}
_RELATION_LABELS = {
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
# Links are followed through these relations, so a node lists its Composition's Functions too.
_TRANSITIVE = (Relation.DEFINITION, Relation.PACKAGE, Relation.COMPOSITION)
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
                _highlight(to_yaml(_spec_first(without_managers(manifest))))
                if tab == "yaml"
                else fields_tab(request, manifest)
            )
    elif tab == "source":
        context |= _source_tab(cluster.name, tree, node, at)
    elif tab == "history":
        changes = history.of_object(cluster.name, id, MAX_CHANGES + 1)
        context |= {"changes": changes[:MAX_CHANGES], "more_changes": changes[MAX_CHANGES:]}
    else:
        users = [
            Relative("", other, link)
            for other in tree.by_id.values()
            for link in other.links
            if link.target == id
        ]
        context |= {
            "around": node_context(cluster, node),
            "depends_on": _depends_on(tree, node),
            "needed_by": users[:MAX_RELATIVES],
            "more_users": max(len(users) - MAX_RELATIVES, 0),
            "show_message": node.message and all(node.message != c.words for c in node.conditions),
        }
    return context


def _spec_first(fields: Manifest, depth: int = 1) -> Manifest:
    """Reorder the keys, because in the API server's order the metadata would fill the drawer."""
    keys = sorted(fields, key=lambda key: _YAML_RANKS.get(key, 0))
    return {
        key: _spec_first(fields[key], depth - 1)
        if depth and key in ("spec", "status") and isinstance(fields[key], dict)
        else fields[key]
        for key in keys
    }


def _depends_on(tree: Tree, node: Node) -> list[Relative]:
    links = list(node.links)
    for link in links:
        if link.relation in _TRANSITIVE and link.target in tree.by_id:
            links += [onward for onward in tree.by_id[link.target].links if onward not in links]
    return [
        Relative(_RELATION_LABELS[link.relation], tree.by_id[link.target], link)
        for link in links
        if link.target in tree.by_id
    ]


def _source_tab(cluster: str, tree: Tree, node: Node, at: float | None) -> dict[str, Any]:
    xr = parent_xr(tree, node)
    if not may_list(cluster, names.REVISION):
        return {"source_hidden": "CompositionRevisions"}
    if xr and is_hidden(xr.id):
        return {"source_hidden": f"the {xr.id.kind} that composes it"}
    source = source_of(cluster, tree, node, at)
    blocks = [
        (block, _highlight_lines(block.lines, block.step.language), block.entry.amends)
        for block in ((*source.blocks, *source.amendments) if source else ())
    ]
    return {"source": source, "blocks": blocks, "render_xr": renderable_xr(cluster, [xr or node])}


def _highlight(source: str, language: Language | None = None) -> str:
    if len(source) > MAX_HIGHLIGHTED_LENGTH:
        return escape(source)
    lexer = get_lexer_by_name(_LEXERS.get(language, "yaml"), stripnl=False)
    return mark_safe(highlight(source, lexer, HtmlFormatter(nowrap=True, classprefix="y-")))


def _highlight_lines(lines: list[CodeLine], language: Language | None) -> list[CodeLine]:
    source = "\n".join(line.text.replace("\r", "") for line in lines)
    parts = _highlight(f"{source}\n", language).split("\n")
    return [
        CodeLine(line.number, mark_safe(part), line.marked)
        for line, part in zip(lines, parts, strict=False)
    ]
