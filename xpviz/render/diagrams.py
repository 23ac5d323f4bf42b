"""Trees as Mermaid and DOT source."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

import graphviz

from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted, shortened
from xpviz.core.tree.tree import Node, Tree
from xpviz.core.tree.walks import bfs_edges
from xpviz.render.dependencies import dependencies_of
from xpviz.render.labels import (
    COLOURS,
    MARKS,
    fact_texts,
    kind_label,
    mark_labels,
    role_label,
    shown_name,
    status_line,
    unassessed_counts,
    wrapped_badge,
)
from xpviz.render.outline import Item, outline
from xpviz.render.view import View, first_finding, listing

CLUSTER_SCOPED = "Cluster-scoped"
# Mermaid's `maxTextSize` and `maxEdges`. A diagram cannot raise them, and fails if it exceeds them.
MERMAID_MAX_TEXT, MERMAID_MAX_EDGES = 50_000, 500
_MERMAID_UNSAFE = re.compile(
    r"[^\w .,:/·…◐✓✕∅‖•≠?−-]|_(?=\W|$)|(?<!\w)_|(?<!\d):|:(?!\d)"  # noqa: RUF001
)

_Key = tuple[ResourceId, bool]
"""A node's id, and whether this is the fold under that node."""


class _Box(NamedTuple):
    lines: list[str]
    health: Health
    parent: _Key | None
    is_cause: bool = False


class _Edge(NamedTuple):
    source: _Key
    target: _Key
    label: str
    dashed: bool


@dataclass
class _Diagram:
    notes: list[str]
    boxes: dict[_Key, _Box] = field(default_factory=dict)
    edges: dict[_Edge, None] = field(default_factory=dict)

    def frames(self) -> dict[str, list[_Key]]:
        frames: dict[str, list[_Key]] = {}
        for key in self.boxes:
            frames.setdefault(key[0].namespace or CLUSTER_SCOPED, []).append(key)
        return frames

    def names(self) -> dict[_Key, str]:
        return {key: f"n{position}" for position, key in enumerate(self.boxes)}


def mermaid(trees: Sequence[Tree], view: View, captioned: bool = True) -> str:
    """If a diagram is too large for Mermaid, nodes are folded and then left out, with a note."""
    if _fits(diagram := _diagram(trees, view, captioned)):
        return _mermaid(diagram)
    folding = replace(view.folding, only_problems=True, unfolded=frozenset())
    diagram = _diagram(trees, replace(view, folding=folding), captioned)
    diagram.notes.append("Healthy nodes are folded to fit Mermaid's limits. SVG and DOT show them.")
    if _fits(diagram):
        return _mermaid(diagram)
    order = _worst_first(diagram)
    sizes = range(1, len(order))
    most = bisect_left(sizes, True, key=lambda size: not _fits(_subset(diagram, order[:size])))
    return _mermaid(_subset(diagram, order[:most]))


def _fits(diagram: _Diagram) -> bool:
    if len(diagram.edges) >= MERMAID_MAX_EDGES:
        return False
    # Mermaid counts UTF-16 units, after it has expanded each escape such as `#1;` by five.
    source = _mermaid(diagram)
    return len(source.encode("utf-16-le")) // 2 + 5 * source.count("#") < MERMAID_MAX_TEXT


def _worst_first(diagram: _Diagram) -> list[_Key]:
    """Causes first, then by health. Each box comes after its ancestors."""
    boxes, order = diagram.boxes, dict[_Key, None]()

    def unlisted_parent(key: _Key) -> list[_Key]:
        return [parent] if (parent := boxes[key].parent) and parent not in order else []

    for key in sorted(boxes, key=lambda key: (not boxes[key].is_cause, boxes[key].health.rank)):
        path = [key, *(parent for _, parent in bfs_edges([key], unlisted_parent))]
        order.update(dict.fromkeys(reversed(path)))
    return list(order)


def _subset(diagram: _Diagram, keys: list[_Key]) -> _Diagram:
    boxes = {key: diagram.boxes[key] for key in keys}
    left = [box for key, box in diagram.boxes.items() if key not in boxes]
    unhealthy = sum(not box.health.fine for box in left)
    return _Diagram(
        [*diagram.notes, f"Left out: {len(left):,} more, {unhealthy:,} of them not healthy."],
        boxes,
        {edge: None for edge in diagram.edges if edge.source in boxes and edge.target in boxes},
    )


def _mermaid(diagram: _Diagram) -> str:
    names, lines = diagram.names(), ["flowchart LR"]
    if diagram.notes:
        lines.append(f'  about["{_mermaid_text(*diagram.notes)}"]:::note')
        lines.append("  classDef note fill:#fff,stroke:#c9d0dc,color:#1b2230")
    for position, (namespace, keys) in enumerate(diagram.frames().items()):
        lines += [f'  subgraph ns{position}["{_mermaid_text(namespace)}"]', "    direction LR"]
        for key in keys:
            box = diagram.boxes[key]
            lines.append(f'    {names[key]}["{_mermaid_text(*box.lines)}"]:::{box.health}')
        lines.append("  end")
    for edge in diagram.edges:
        arrow = "-.->" if edge.dashed else "-->"
        label = f'|"{_mermaid_text(edge.label)}"|' if edge.label else ""
        lines.append(f"  {names[edge.source]} {arrow}{label} {names[edge.target]}")
    for health in sorted({box.health for box in diagram.boxes.values()}):
        fill, stroke = COLOURS[health]
        lines.append(f"  classDef {health} fill:{fill},stroke:{stroke},color:#1b2230")
    return "\n".join(lines) + "\n"


def dot(trees: Sequence[Tree], view: View) -> str:
    diagram = _diagram(trees, view, captioned=True)
    names, font = diagram.names(), {"fontname": "Helvetica", "fontsize": "11"}
    wrapped = (textwrap.wrap(note, 90, break_on_hyphens=False) for note in diagram.notes)
    caption = {"label": _dot_text(*chain(*wrapped)), "labelloc": "t"}
    graph = graphviz.Digraph(
        "xpviz",
        graph_attr={"rankdir": "LR", **caption, **font},
        node_attr={"shape": "box", "style": "rounded,filled", **font},
        edge_attr={"color": "#98a2b3", **font},
    )
    for position, (namespace, keys) in enumerate(diagram.frames().items()):
        frame = graphviz.Digraph(f"cluster_{position}")
        frame.attr(label=_dot_text(namespace), labeljust="l", style="rounded", color="#c9d0dc")
        for key in keys:
            box = diagram.boxes[key]
            fill, stroke = COLOURS[box.health]
            frame.node(names[key], _dot_text(*box.lines), fillcolor=fill, color=stroke)
        graph.subgraph(frame)
    for edge in diagram.edges:
        style = "dashed" if edge.dashed else "solid"
        graph.edge(names[edge.source], names[edge.target], _dot_text(edge.label), style=style)
    return str(graph.source)


def _diagram(trees: Sequence[Tree], view: View, captioned: bool) -> _Diagram:
    diagram, listed = _Diagram([]), list[Node]()
    for tree in trees:
        _add_members(diagram, tree, view)
    for tree in trees if view.dependencies else ():
        listed += _add_dependencies(diagram, tree)
    if captioned:
        findings = [first_finding(tree, view.now) for tree in trees[:1] if len(trees) == 1]
        not_drawn = [node for node in listed if (node.id, False) not in diagram.boxes]
        diagram.notes = [*view.caption(trees), *filter(None, [*findings, listing(not_drawn)])]
    return diagram


def _add_members(diagram: _Diagram, tree: Tree, view: View) -> None:
    items, causes = outline(tree, view.folding), {cause.seen_at for cause in tree.causes[:1]}
    shown = {item.node.id for item in items if item.node}
    for item in items:
        parent = (above.id, False) if item.depth and (above := items[item.parent].node) else None
        if node := item.node:
            key, lines = (node.id, False), [*_lines(tree, node), *_hidden_notes(tree, item)]
            diagram.boxes.setdefault(key, _Box(lines, node.health, parent, node.id in causes))
            dashed = node.health is Health.PROGRESSING
            for id in filter(shown.__contains__, node.parents):
                diagram.edges[_Edge((id, False), key, node.resource_name, dashed)] = None
        elif parent:
            key, health = (parent[0], True), Health.UNKNOWN if item.unassessed else Health.HEALTHY
            diagram.boxes[key] = _Box([item.count, shortened(item.kinds, 60)], health, parent)
            diagram.edges[_Edge(parent, key, "", False)] = None


def _add_dependencies(diagram: _Diagram, tree: Tree) -> list[Node]:
    """Returns the dependencies that are not drawn."""
    arrows, drawn, listed = dependencies_of(tree)
    causes = {cause.resource for cause in tree.causes}
    for node in drawn:
        box = _Box(_lines(tree, node), node.health, None, node.id in causes)
        diagram.boxes.setdefault((node.id, False), box)
    for arrow in arrows:
        source, target = (arrow.source, False), (arrow.link.target, False)
        if source in diagram.boxes and target in diagram.boxes:
            diagram.edges[_Edge(source, target, arrow.verb, True)] = None
    return listed


def _lines(tree: Tree, node: Node) -> list[str]:
    lines = [
        " · ".join(filter(None, (kind_label(tree, node.id), role_label(node)))),
        shown_name(node.id),
        status_line(node),
    ]
    if facts := fact_texts(node):
        lines.append(" · ".join(facts))
    if node.wraps:
        lines.append(f"{MARKS[wrapped_badge(node.wraps).tone]} wraps {node.wraps.id.label}")
    if labels := mark_labels(node):
        lines.append(" · ".join(label.text for label in labels))
    return lines


def _hidden_notes(tree: Tree, item: Item) -> Iterator[str]:
    if item.hidden:
        yield f"{counted(item.hidden, 'node')} collapsed, at worst {item.hidden_health}"
    if not item.depth and (counts := unassessed_counts(tree)):
        yield f"? In this tree, {' and '.join(counts)}"


def _mermaid_text(*lines: str) -> str:
    escaped = (_MERMAID_UNSAFE.sub(lambda found: f"#{ord(found[0])};", line) for line in lines)
    return "<br/>".join(escaped)


def _dot_text(*lines: str) -> str:
    escaped = (" ".join(line.split()).replace("\\", "\\\\").replace("&", "&amp;") for line in lines)
    return str(graphviz.nohtml("\\n".join(escaped)))
