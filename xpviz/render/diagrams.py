"""Trees as Mermaid and DOT source."""

import re
from collections.abc import Iterable, Sequence

import graphviz

from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.tree import Edge, Node, Tree
from xpviz.render.labels import (
    COLOURS,
    MARKS,
    kind_label,
    mark_labels,
    role_label,
    status_line,
    unassessed_counts,
    wrapped_badge,
)

CLUSTER_SCOPED = "Cluster-scoped"
_MERMAID_UNSAFE = re.compile(r"[^\w .,/·…◐✓✕∅‖•≠?−-]|_(?=\W|$)|(?<!\w)_")  # noqa: RUF001


def mermaid(trees: Sequence[Tree]) -> str:
    keys, lines, labels = _keys(trees), ["flowchart LR"], _labels(trees)
    for position, (namespace, nodes) in enumerate(_by_namespace(trees).items()):
        lines += [f'  subgraph ns{position}["{_mermaid_text(namespace)}"]', "    direction LR"]
        for node in nodes:
            label = "<br/>".join(map(_mermaid_text, labels[node.id]))
            lines.append(f'    {keys[node.id]}["{label}"]:::{node.health}')
        lines.append("  end")
    for edge, child in _edges(trees):
        arrow = "-.->" if child.health is Health.PROGRESSING else "-->"
        label = f'|"{_mermaid_text(child.resource_name)}"|' if child.resource_name else ""
        lines.append(f"  {keys[edge.parent]} {arrow}{label} {keys[edge.child]}")
    for health in sorted({node.health for tree in trees for node in tree.nodes}):
        fill, stroke = COLOURS[health]
        lines.append(f"  classDef {health} fill:{fill},stroke:{stroke},color:#1b2230")
    return "\n".join(lines) + "\n"


def dot(trees: Sequence[Tree]) -> str:
    keys, labels = _keys(trees), _labels(trees)
    font = {"fontname": "Helvetica", "fontsize": "11"}
    graph = graphviz.Digraph(
        "xpviz",
        graph_attr={"rankdir": "LR", **font},
        node_attr={"shape": "box", "style": "rounded,filled", **font},
        edge_attr={"color": "#98a2b3", **font},
    )
    for position, (namespace, nodes) in enumerate(_by_namespace(trees).items()):
        frame = graphviz.Digraph(f"cluster_{position}")
        frame.attr(label=_dot_text([namespace]), labeljust="l", style="rounded", color="#c9d0dc")
        for node in nodes:
            fill, stroke = COLOURS[node.health]
            frame.node(keys[node.id], _dot_text(labels[node.id]), fillcolor=fill, color=stroke)
        graph.subgraph(frame)
    for edge, child in _edges(trees):
        style = "dashed" if child.health is Health.PROGRESSING else "solid"
        graph.edge(
            keys[edge.parent], keys[edge.child], _dot_text([child.resource_name]), style=style
        )
    return str(graph.source)


def _lines(tree: Tree, node: Node) -> list[str]:
    lines = [
        " · ".join(filter(None, (kind_label(tree, node.id), role_label(node)))),
        node.id.name,
        status_line(node),
    ]
    if node.wraps:
        lines.append(f"{MARKS[wrapped_badge(node.wraps).tone]} wraps {node.wraps.id.label}")
    if labels := mark_labels(node):
        lines.append(" · ".join(label.text for label in labels))
    return lines


def _labels(trees: Sequence[Tree]) -> dict[ResourceId, list[str]]:
    labels = {node.id: _lines(tree, node) for tree in trees for node in tree.nodes}
    for tree in trees:
        if counts := unassessed_counts(tree):
            labels[tree.root.id].append(f"? In this tree, {' and '.join(counts)}")
    return labels


def _keys(trees: Sequence[Tree]) -> dict[ResourceId, str]:
    ids = dict.fromkeys(node.id for tree in trees for node in tree.nodes)
    return {id: f"n{position}" for position, id in enumerate(ids)}


def _by_namespace(trees: Sequence[Tree]) -> dict[str, list[Node]]:
    frames: dict[str, list[Node]] = {}
    for node in {node.id: node for tree in trees for node in tree.nodes}.values():
        frames.setdefault(node.id.namespace or CLUSTER_SCOPED, []).append(node)
    return frames


def _edges(trees: Sequence[Tree]) -> Iterable[tuple[Edge, Node]]:
    return {edge: tree.by_id[edge.child] for tree in trees for edge in tree.edges}.items()


def _mermaid_text(value: str) -> str:
    return _MERMAID_UNSAFE.sub(lambda found: f"#{ord(found[0])};", value)


def _dot_text(lines: list[str]) -> str:
    escaped = (" ".join(line.split()).replace("\\", "\\\\").replace("&", "&amp;") for line in lines)
    return str(graphviz.nohtml("\\n".join(escaped)))
