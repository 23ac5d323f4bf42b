"""Positions from Graphviz, cached by shape, so that a change of status moves nothing."""

import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import graphviz
import pygraphviz

NODE_WIDTH = 252
COLUMN_GAP, ROW_GAP = 48, 20
# Graphviz holds the GIL, so a larger layout would delay every other page.
MAX_BRANCH_NODES = 40
GRID_HEIGHT = 1800

_POINTS_PER_INCH = 72
# Graphviz is not thread-safe.
_graphviz_lock = threading.Lock()

Shape = tuple[tuple[int, int], ...]
"""For each node, depth first, the index of its parent (-1 for the root) and its height."""
Positions = tuple[tuple[int, int, int | None], ...]
"""For each node, the x and y of its top left corner, and the y of the line above its grid."""


class _Branch(NamedTuple):
    nodes: range
    tops: tuple[int, ...]
    height: int


@lru_cache(maxsize=256)
def positions(shape: Shape) -> Positions:
    """Stacks the small branches of a large tree. Many sibling branches are put in a grid."""
    sizes, columns = [1] * len(shape), [0] * len(shape)
    for index in range(1, len(shape)):
        columns[index] = columns[shape[index][0]] + 1
    for index in range(len(shape) - 1, 0, -1):
        sizes[shape[index][0]] += sizes[index]
    tops: list[int] = []
    large_parents: list[int] = []
    rails: dict[int, int] = {}
    bottom = 0
    while (start := len(tops)) < len(shape):
        if sizes[start] > MAX_BRANCH_NODES:
            large_parents.append(start)
            tops.append(0)
            continue
        branches = list(_small_siblings(shape, sizes, start))
        in_grid = len(branches) > 1 and sum(each.height for each in branches) > 2 * GRID_HEIGHT
        rail, depth = bottom, columns[start]
        first_top = top = bottom + ROW_GAP * in_grid
        shift = width = 0
        for nodes, placed, height in branches:
            if in_grid:
                rails[nodes.start] = rail
                if top > first_top and top + height > first_top + GRID_HEIGHT:
                    top, shift, width = first_top, shift + width, 0
            for index in nodes:
                width = max(width, columns[index] - depth + 1)
                columns[index] += shift
            tops += [top + each for each in placed]
            top += height
            bottom = max(bottom, top)
    # A parent is level with its first child. In the middle of a long stack it would be out of view.
    for index in reversed(large_parents):
        tops[index] = tops[index + 1] + (shape[index + 1][1] - shape[index][1]) // 2
    highest = min([*tops, *rails.values()])
    rails = {index: rail - highest for index, rail in rails.items()}
    return tuple(
        (columns[index] * (NODE_WIDTH + COLUMN_GAP), top - highest, rails.get(index))
        for index, top in enumerate(tops)
    )


def _small_siblings(shape: Shape, sizes: list[int], start: int) -> Iterator[_Branch]:
    """The branch at `start` and those of its next siblings, up to the first large one."""
    parent = shape[start][0]
    while start < len(shape) and shape[start][0] == parent and sizes[start] <= MAX_BRANCH_NODES:
        part = shape[start : start + sizes[start]]
        tops = _tops(tuple((max(above - start, -1), height) for above, height in part))
        bottom = max(top + height for top, (_, height) in zip(tops, part, strict=True))
        yield _Branch(range(start, start + len(part)), tops, bottom + ROW_GAP)
        start += len(part)


@lru_cache(maxsize=2048)
def _tops(shape: Shape) -> tuple[int, ...]:
    with _graphviz_lock:
        centres = _centres(shape)
    # Graphviz may stack siblings in either direction. Flip them so that the first is on top.
    first_child: dict[int, int] = {}
    flip = 1
    for index, (parent, _) in enumerate(shape):
        if first_child.setdefault(parent, index) != index:
            flip = -1 if centres[first_child[parent]] > centres[index] else 1
            break
    tops = [flip * y - height / 2 for y, (_, height) in zip(centres, shape, strict=True)]
    return tuple(round(top - min(tops)) for top in tops)


def _centres(shape: Shape) -> list[float]:
    source = graphviz.Digraph(
        graph_attr={
            "rankdir": "LR",
            "ordering": "out",
            "splines": "none",
            "nodesep": _inches(ROW_GAP),
            "ranksep": _inches(COLUMN_GAP),
        },
        node_attr={"shape": "box", "fixedsize": "true", "label": "", "width": _inches(NODE_WIDTH)},
    )
    for index, (parent, height) in enumerate(shape):
        source.node(str(index), height=_inches(height))
        if parent >= 0:
            source.edge(str(parent), str(index))
    graph = pygraphviz.AGraph(string=source.source)
    graph.layout("dot")
    centres = [float(graph.get_node(str(i)).attr["pos"].split(",")[1]) for i in range(len(shape))]
    graph.close()
    return centres


def _inches(points: int) -> str:
    return f"{points / _POINTS_PER_INCH:.4f}"
