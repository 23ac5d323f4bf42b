"""A tree's geometry: boxes and the curves between them."""

from dataclasses import dataclass
from typing import NamedTuple

from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.causes import Category
from xpviz.core.tree.tree import Node, Tree
from xpviz.render.dependencies import Arrow, awaited_references, dependencies_of
from xpviz.render.layout import COLUMN_GAP, NODE_WIDTH, ROW_GAP, positions
from xpviz.render.outline import Folding, Item, outline

NODE_HEIGHT, WRAPPER_HEIGHT, FOLD_HEIGHT = 70, 90, 50
MARGIN = 18
# How far an edge between two boxes in the same column bends outwards.
_LOOP = 34
# With more boxes than this, a browser would spend most of its time on text that is out of view.
_MANY_BOXES = 60
_NO_FAULT = (Category.IN_PROGRESS, Category.UNREADABLE)


class Box(NamedTuple):
    item: Item
    x: int
    y: int
    height: int
    owner: ResourceId
    """The node, or for a fold the parent of the hidden nodes."""
    outside: bool = False
    rail: int | None = None
    """For a node in a grid, the y of the line that runs above the grid."""

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


class Curve(NamedTuple):
    path: str
    health: Health
    style: str = ""
    """`cause` leads to the first cause, `link` is a dependency, `near` touches the selection."""
    title: str = ""
    head: str = ""
    """The path of a dependency's arrowhead."""


@dataclass(frozen=True)
class Scene:
    tree: Tree
    boxes: list[Box]
    curves: list[Curve]
    width: int
    height: int
    culprit: ResourceId | None

    @property
    def crowded(self) -> bool:
        return len(self.boxes) > _MANY_BOXES

    @property
    def listed(self) -> list[Node]:
        """The dependencies that have no box, including those of folded nodes."""
        drawn = {box.owner for box in self.boxes if box.outside}
        return [node for node in self.tree.dependencies if node.id not in drawn]


def scene(tree: Tree, folding: Folding, dependencies: bool = False) -> Scene:
    items = outline(tree, folding)
    shape = tuple((item.parent, _height(item)) for item in items)
    boxes = [
        Box(
            item,
            x + MARGIN,
            y + MARGIN,
            height,
            (item.node or items[item.parent].node or tree.root).id,
            rail=None if rail is None else rail + MARGIN,
        )
        for item, (x, y, rail), (_, height) in zip(items, positions(shape), shape, strict=True)
    ]
    arrows = dependencies_of(tree).arrows if dependencies else awaited_references(tree)
    if dependencies:
        boxes += _dependency_boxes(tree, boxes, arrows)
    shown = {box.owner: box for box in boxes if box.item.node}
    cause = next((cause for cause in tree.causes[:1] if cause.category not in _NO_FAULT), None)
    path_to_cause = set(tree.path_to(cause.seen_at)) if cause and cause.seen_at else set()
    curves = []
    last: dict[tuple[ResourceId, int], Box] = {}
    for box in boxes:
        node = box.item.node
        for parent in (
            [shown[id] for id in node.parents if id in shown] if node else [shown[box.owner]]
        ):
            health = node.health if node else Health.HEALTHY
            style = "cause" if node and {node.id, parent.owner} <= path_to_cause else ""
            if box.rail is None or box.x <= parent.x:
                path = _edge_path(parent, box)
            else:
                # Healthy siblings share one line, because hundreds would be slow to paint.
                sibling = last.get((parent.owner, box.rail)) if health.fine and not style else None
                path = _grid_edge_path(parent, box, sibling)
                last[parent.owner, box.rail] = box
            curves.append(Curve(path, health, style))
    for arrow in arrows:
        if arrow.source in shown and arrow.link.target in shown:
            near = dependencies and folding.selected in (arrow.source, arrow.link.target)
            curves.append(_link_curve(shown[arrow.source], shown[arrow.link.target], arrow, near))
    return Scene(
        tree,
        boxes,
        sorted(curves, key=lambda curve: (curve.style == "cause", -curve.health.rank)),
        width=max(box.x for box in boxes) + NODE_WIDTH + _LOOP,
        height=max(box.y + box.height for box in boxes) + MARGIN,
        culprit=(cause.resource if cause.resource in shown else cause.seen_at) if cause else None,
    )


def _height(item: Item) -> int:
    if item.node is None:
        return FOLD_HEIGHT
    return WRAPPER_HEIGHT if item.node.wraps else NODE_HEIGHT


def _dependency_boxes(tree: Tree, members: list[Box], arrows: list[Arrow]) -> list[Box]:
    """Places the dependencies in columns to the right of the tree, so that it does not move."""
    unplaced = {node.id: node for node in tree.dependencies}
    pairs = [(arrow.source, arrow.link.target) for arrow in arrows]
    pairs += [(target, source) for source, target in pairs]
    added: list[Box] = []
    column, x = members, max(box.x for box in members) + COLUMN_GAP // 2
    while column:
        tops = {box.owner: box.y for box in column if box.item.node}
        beside: dict[ResourceId, list[int]] = {}
        for placed, other in pairs:
            if placed in tops and other in unplaced:
                beside.setdefault(other, []).append(tops[placed])
        column, bottom = [], MARGIN
        x += NODE_WIDTH + COLUMN_GAP
        for top, id in sorted((sum(each) // len(each), id) for id, each in beside.items()):
            item = Item(-1, 0, unplaced.pop(id))
            column.append(Box(item, x, max(top, bottom), _height(item), id, outside=True))
            bottom = column[-1].y + column[-1].height + ROW_GAP
        added += column
    return added


def _link_curve(source: Box, target: Box, arrow: Arrow, near: bool) -> Curve:
    # Offset from the middle of each box, where the line to its parent is attached.
    start, end = source.middle + 14, target.middle - 14
    right, end_x, head_dx = source.x + NODE_WIDTH, target.x + NODE_WIDTH, 7
    if target.x > source.x:
        path, end_x, head_dx = _bezier(right, start, target.x, end), target.x, -7
    elif target.x < source.x:
        path = _bezier(source.x, start, end_x, end)
    else:
        path = f"M{right} {start}C{right + _LOOP} {start} {right + _LOOP} {end} {right} {end}"
    return Curve(
        path,
        target.item.node.health if target.item.node else Health.HEALTHY,
        "link" + " guess" * arrow.link.guess + " near" * near,
        f"{source.owner.label} {arrow.verb} {target.owner.label}",
        f"M{end_x} {end}l{head_dx} -3.5v7z",
    )


def _edge_path(parent: Box, child: Box) -> str:
    right, start, end = parent.x + NODE_WIDTH, parent.middle, child.middle
    if child.x <= parent.x:
        # A second parent can be in any column.
        end_x = child.x + NODE_WIDTH
        return f"M{right} {start}C{right + _LOOP} {start} {end_x + _LOOP} {end} {end_x} {end}"
    return _bezier(right, start, child.x, end)


def _grid_edge_path(parent: Box, child: Box, sibling: Box | None) -> str:
    """The line to a node in a grid. It continues the line to `sibling`, if one is given."""
    gap, right = COLUMN_GAP // 2, parent.x + NODE_WIDTH
    if sibling and sibling.x == child.x:
        start = f"M{child.x - gap} {sibling.middle}"
    elif child.x - right > COLUMN_GAP:
        start = f"M{right} {parent.middle}h{gap}V{child.rail}H{child.x - gap}"
    else:
        start = f"M{right} {parent.middle}h{gap}"
    return f"{start}V{child.middle}h{gap}"


def _bezier(left: float, start: float, right: float, end: float) -> str:
    bend = (left + right) / 2
    return f"M{left} {start}C{bend} {start} {bend} {end} {right} {end}"
