"""Trees as an SVG file, arranged in columns so that it has the shape of a screen."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from typing import NamedTuple

from xpviz.config import variables
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import shortened
from xpviz.core.tree.tree import Tree, reachable
from xpviz.render.diagrams import CLUSTER_SCOPED
from xpviz.render.labels import unassessed_counts
from xpviz.render.outline import outline
from xpviz.render.scene import Scene, scene
from xpviz.render.svg import draw
from xpviz.render.view import View, first_finding, listing

GAP, LINE_HEIGHT = 16, 19
MIN_PANEL_WIDTH = 620
MAX_ERROR_LENGTH = 300
MAX_SINGLE_COLUMN_HEIGHT = 2000
WIDTH_TO_HEIGHT = 1.5
# For captions, in a wide font.
_LETTER_WIDTH = 7.6
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Panel(NamedTuple):
    """One tree, or a part of a large one, in a frame."""

    scene: Scene
    title: list[str]
    lines: list[str]

    @property
    def width(self) -> int:
        return max(self.scene.width, MIN_PANEL_WIDTH)

    @property
    def head(self) -> int:
        return 8 + LINE_HEIGHT * (len(self.title) + len(self.lines))

    @property
    def height(self) -> int:
        return self.head + self.scene.height


def svg_file(trees: Sequence[Tree], view: View) -> str:
    panels = [panel for tree in trees for panel in _panels(tree, view, alone=len(trees) == 1)]
    columns = _columns(panels)
    widths = [max(panel.width for panel in column) for column in columns]
    width = max(sum(widths), MIN_PANEL_WIDTH) + GAP * (max(len(columns), 1) + 1)
    title, *notes = view.caption(trees)
    room = min(width - 2 * GAP, 2 * MIN_PANEL_WIDTH)
    heading, lines = _wrapped([title], room / 1.1), _wrapped(notes, room)
    parts = [_caption(heading, lines, GAP, 8)]
    top = height = 8 + GAP + LINE_HEIGHT * (len(heading) + len(lines))
    x = GAP
    for column, column_width in zip(columns, widths, strict=True):
        y = top
        for panel in column:
            parts.append(
                f'<g transform="translate({x} {y})">'
                f'<rect class="frame" width="{column_width}" height="{panel.height}" rx="12"/>'
                f"{_caption(panel.title, panel.lines, GAP, 4)}"
                f'<g transform="translate(0 {panel.head})">'
                f"{draw(panel.scene, f'part{len(parts)}')}</g></g>"
            )
            y += panel.height + GAP
        x, height = x + column_width + GAP, max(height, y)
    folder = variables.assets() / "static/css"
    style = "".join((folder / name).read_text("utf-8") for name in ("colours.css", "graph.css"))
    return _NOT_XML.sub(
        "\ufffd",
        f'<svg xmlns="http://www.w3.org/2000/svg" class="graph" data-theme="light" width="{width}" '
        f'height="{height}" viewBox="0 0 {width} {height}">'
        f"<style>{escape(style, quote=False)}</style>"
        f'<rect class="paper" width="{width}" height="{height}"/>{"".join(parts)}</svg>\n',
    )


def _panels(tree: Tree, view: View, alone: bool) -> Iterator[Panel]:
    whole = scene(tree, view.folding, view.dependencies)
    scenes = [whole]
    shape = whole.width / whole.height / WIDTH_TO_HEIGHT
    count = round(math.sqrt(max(shape, 1 / shape)))
    if count > 1 and whole.crowded:
        scenes = [
            scene(part, view.folding, view.dependencies) for part in _split(tree, view, count)
        ]
    title = tree.root.id.namespace or CLUSTER_SCOPED
    if view.title or not alone:
        title += f" · {tree.root.id.label} {view.state(tree)}"
    counts = " and ".join(unassessed_counts(tree))
    error = next((cause.excerpt or cause.evidence for cause in tree.causes), "")
    lines = [
        first_finding(tree, view.now),
        shortened(error, MAX_ERROR_LENGTH),
        counts and f"? In this tree, {counts}.",
        listing(whole.listed) if view.dependencies else "",
    ]
    for number, each in enumerate(scenes, 1):
        part = f", part {number} of {len(scenes)}" if len(scenes) > 1 else ""
        room = max(each.width, MIN_PANEL_WIDTH) - 2 * GAP
        own = lines if number == 1 else []
        yield Panel(each, _wrapped([title + part], room / 1.1), _wrapped(own, room))


def _split(tree: Tree, view: View, count: int) -> Iterator[Tree]:
    """Splits a tree into about `count` equal parts. Each part includes its nodes' ancestors."""
    items = outline(tree, view.folding)
    parents = {item.parent for item in items}
    leaves = [item for index, item in enumerate(items) if index not in parents]
    size = math.ceil(len(leaves) / count)
    for start in range(0, len(leaves), size):
        ids: set[ResourceId] = set()
        for item in leaves[start : start + size]:
            for top in [item.node] if item.node else item.folded:
                ids.update(tree.path_to(top.id))
                for node in tree.below(top.id) if item.hidden else ():
                    ids.update(tree.path_to(node.id))
        nodes = tuple(
            replace(node, parents=tuple(id for id in node.parents if id in ids))
            for node in tree.nodes
            if node.id in ids
        )
        causes = tuple(cause for cause in tree.causes[:1] if cause.seen_at in ids)
        yield Tree(nodes, reachable(nodes, tree.by_id), causes)


def _columns(panels: list[Panel]) -> list[list[Panel]]:
    total = sum(panel.height for panel in panels)
    area = sum(panel.width * panel.height for panel in panels)
    count = (
        max(round(total / math.sqrt(area / WIDTH_TO_HEIGHT)), 1)
        if total > MAX_SINGLE_COLUMN_HEIGHT
        else 1
    )
    columns: dict[int, list[Panel]] = {}
    filled = 0
    for panel in panels:
        columns.setdefault((filled + panel.height // 2) * count // total, []).append(panel)
        filled += panel.height
    return list(columns.values())


def _wrapped(sentences: list[str], room: float) -> list[str]:
    letters = int(room / _LETTER_WIDTH)
    return [
        line for each in sentences for line in textwrap.wrap(each, letters, break_on_hyphens=False)
    ]


def _caption(title: list[str], lines: list[str], x: int, y: int) -> str:
    styled = [*(("frame-name", line) for line in title), *(("caption", line) for line in lines)]
    return "".join(
        f'<text class="{style}" x="{x}" y="{y + LINE_HEIGHT * number}">{escape(line)} </text>'
        for number, (style, line) in enumerate(styled, 1)
    )
