"""Trees as tables for a terminal."""

from collections.abc import Iterable, Iterator

import networkx as nx

from xpviz.core.fields.management import Mark
from xpviz.core.health import Health
from xpviz.core.tree.tree import Node, Tree
from xpviz.render.labels import (
    health_badge,
    integration_notes,
    kind_label,
    mark_labels,
    role_label,
    unassessed_line,
    wrapped_badge,
)
from xpviz.render.printout import Line

STYLES = {
    Health.FAILING: "red",
    Health.MISSING: "red",
    Health.DELETING: "magenta",
    Health.UNKNOWN: "cyan",
    Health.PROGRESSING: "yellow",
    Health.PAUSED: "blue",
    Health.HEALTHY: "green",
    Health.PRESENT: "dim",
}


def table(tree: Tree, wide: bool) -> Iterator[Line]:
    """Each message is complete and on one line, for `grep` and `less -S`."""
    extra = ["RESOURCE", "ROLE", "EXTERNAL NAME"] if wide else []
    styles = ["bold"]
    rows = [["NAME", *extra, "SYNCED", "READY", "HEALTH", "STATUS"]]
    for branch, node, repeat in _walk(tree):
        elsewhere = node is tree.root or node.id.namespace != tree.root.id.namespace
        where = f" ({node.id.namespace})" if node.id.namespace and elsewhere else ""
        kind = node.id.group_kind if wide else kind_label(tree, node.id)
        name = f"{branch}{kind}/{node.id.name}{where}"
        details = [node.resource_name, role_label(node), node.external_name] if wide else []
        health = health_badge(node.health, node.unassessed)
        styles.append(STYLES[health.tone])
        status = "(shown above)" if repeat else _status(node)
        rows.append([name, *details, node.synced or "-", node.ready or "-", str(health), status])
    rows = [list(map(_one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, node_style in zip(rows, styles, strict=True):
        cells = [cell.ljust(width) + "  " for cell, width in zip(row[:-1], widths, strict=False)]
        parts = ("".join(cells[:-1]), ""), (cells[-1], node_style), (row[-1], "")
        yield Line.assemble(*parts, style="bold" if row is rows[0] else "")
    if tree.unassessed:
        yield Line(unassessed_line(tree), STYLES[Health.UNKNOWN])


def node_states(trees: Iterable[Tree]) -> dict[str, str]:
    """For each member's id, the part of its row that can change."""
    return {
        _one_line(str(node.id)): _one_line(
            f"{health_badge(node.health, node.unassessed)}  Synced={node.synced or '-'}  "
            f"Ready={node.ready or '-'}  {_status(node)}"
        )
        for tree in trees
        for node in tree.nodes
    }


def _one_line(cell: str) -> str:
    return " ".join(cell.splitlines()).replace("\t", " ")


def _status(node: Node) -> str:
    parts = [f"{node.summary}: {node.message}" if node.message else node.summary]
    if node.wraps:
        parts.append(f"Wraps {node.wraps.id.label}, {wrapped_badge(node.wraps).text}.")
    if node.stale:
        parts.append("Stale: it describes an earlier generation.")
    parts += [
        label.meaning if label.mark is Mark.DIFFERS else label.text for label in mark_labels(node)
    ]
    return " · ".join([*parts, *node.notes, *integration_notes(node)])


def _walk(tree: Tree) -> Iterator[tuple[str, Node, bool]]:
    """Each row's branch lines and node, and whether the node has a row above."""
    yield "", tree.root, False
    indents = {tree.root.id: ""}
    # The first edge leads from the root to itself.
    _, *edges = nx.dfs_labeled_edges(tree.graph, tree.root.id)
    for parent, id, direction in edges:
        if direction in ("forward", "nontree"):
            is_last = id == tree.children[parent][-1].id
            connector, guide = ("└─ ", "   ") if is_last else ("├─ ", "│  ")
            yield indents[parent] + connector, tree.by_id[id], direction == "nontree"
            indents.setdefault(id, indents[parent] + guide)
