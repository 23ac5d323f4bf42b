"""Which of a tree's nodes are shown: the graph and the table both start from this."""

from collections import Counter
from dataclasses import dataclass, field

from xpviz.core.health import Health, worst
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.tree import Node, Tree

MIN_FOLD_SIZE = 3


@dataclass(frozen=True)
class Folding:
    only_problems: bool = False
    collapsed: frozenset[ResourceId] = frozenset()
    unfolded: frozenset[ResourceId] = frozenset()
    """Parents whose healthy children are all shown, however many."""
    selected: ResourceId | None = None
    fold_above: int | None = 24
    """A tree up to this size is shown whole. None shows any tree whole."""


@dataclass
class Item:
    """A node, or a fold: one box in place of healthy siblings and their descendants."""

    parent: int
    depth: int
    node: Node | None = None
    folded: list[Node] = field(default_factory=list)
    hidden: int = 0
    hidden_health: Health = Health.HEALTHY
    has_children: bool = False
    unassessed: int = 0
    """How many of the hidden nodes have a status that xpviz does not understand."""

    @property
    def count(self) -> str:
        parts = ((self.hidden - self.unassessed, "healthy"), (self.unassessed, "unassessed"))
        return ", ".join(f"{count} {what}" for count, what in parts if count)

    @property
    def kinds(self) -> str:
        counts = Counter(node.id.kind for node in self.folded).most_common()
        if len(counts) == 1 and counts[0][1] == self.hidden:
            # `count` already shows the number.
            return counts[0][0]
        return ", ".join(f"{count} {kind}" for kind, count in counts)


def outline(tree: Tree, folding: Folding) -> list[Item]:
    """Depth first. A node that two parents share is shown under the first."""
    children: dict[ResourceId, list[Node]] = {node.id: [] for node in tree.nodes}
    for node in tree.nodes[1:]:
        children[node.parents[0]].append(node)
    # These cover each node and everything under it.
    sizes = dict.fromkeys(children, 1)
    healths = {node.id: Health.HEALTHY if node.health.fine else node.health for node in tree.nodes}
    unassessed = {node.id: int(bool(node.unassessed)) for node in tree.nodes}
    for node in reversed(tree.nodes[1:]):
        parent = node.parents[0]
        sizes[parent] += sizes[node.id]
        unassessed[parent] += unassessed[node.id]
        if not healths[node.id].fine:
            healths[parent] = worst((healths[parent], healths[node.id]))
    opened = [id for id in (folding.selected, *folding.unfolded) if id in children]
    # A value that differs needs attention, although its node is healthy.
    opened += [node.id for node in tree.differing]
    pinned = {ancestor for id in opened if id for ancestor in tree.path_to(id)}
    crowded = folding.fold_above is not None and len(tree.nodes) > folding.fold_above
    items: list[Item] = []
    pending = [Item(-1, 0, tree.root)]
    while pending:
        items.append(item := pending.pop())
        if item.node is None:
            continue
        id, below = item.node.id, children[item.node.id]
        item.has_children = bool(below)
        if below and id in folding.collapsed:
            item.hidden = sizes[id] - 1
            item.hidden_health = worst(healths[child.id] for child in below)
            if item.hidden_health.fine and any(unassessed[child.id] for child in below):
                item.hidden_health = Health.UNKNOWN
            continue
        healthy = [child for child in below if healths[child.id].fine and child.id not in pinned]
        fold_size = sum(sizes[child.id] for child in healthy)
        # The root of a healthy tree keeps its children, if they are few enough to read.
        overview = not item.depth and len(below) <= 12 and len(healthy) == len(below)
        folds = folding.only_problems or (crowded and fold_size >= MIN_FOLD_SIZE and not overview)
        if folds and healthy and id not in folding.unfolded:
            fold = Item(len(items) - 1, item.depth + 1, folded=healthy, hidden=fold_size)
            fold.unassessed = sum(unassessed[child.id] for child in healthy)
            pending.append(fold)
            folded_ids = {child.id for child in healthy}
            below = [child for child in below if child.id not in folded_ids]
        pending += [Item(len(items) - 1, item.depth + 1, child) for child in reversed(below)]
    return items
