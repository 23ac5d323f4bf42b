"""Pairs the nodes of two trees. Names are generated, so it goes by their place in each tree."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node, Tree


class Pair(NamedTuple):
    path: tuple[str, ...]
    """The composition resource names from the top. A node that has none gives its kind."""
    left: Node | None
    right: Node | None

    @property
    def either(self) -> Node:
        return next(filter(None, (self.left, self.right)))


def pairs(left: Tree, right: Tree) -> list[Pair]:
    """Each node is in exactly one pair. Parents come before their children."""
    found: list[Pair] = []
    seen: tuple[set[ResourceId], set[ResourceId]] = {left.root.id}, {right.root.id}

    def below(side: int, node: Node | None) -> list[Node]:
        tree = (left, right)[side]
        children = [c for c in tree.children[node.id] if c.id not in seen[side]] if node else []
        seen[side].update(child.id for child in children)
        # Hidden nodes have no names, so they are sorted by shape and health.
        return sorted(
            children,
            key=lambda c: (sorted(n.resource_name for n in tree.children[c.id]), c.health.rank),
        )

    pending = [Pair((), left.root, right.root)]
    # A claim stands for its XR, so it can be compared with an XR that has no claim.
    claims = [tree.root.role is Role.CLAIM and len(tree.nodes) > 1 for tree in (left, right)]
    if claims == [True, False]:
        found.append(Pair(("claim",), left.root, None))
        pending = [Pair((), below(0, left.root)[0], right.root)]
    elif claims == [False, True]:
        found.append(Pair(("claim",), None, right.root))
        pending = [Pair((), left.root, below(1, right.root)[0])]
    while pending:
        found.append(pair := pending.pop())
        children = _siblings(pair.path, below(0, pair.left), below(1, pair.right))
        pending += sorted(children, key=lambda child: child.path, reverse=True)
    return found


def _siblings(above: tuple[str, ...], left: list[Node], right: list[Node]) -> Iterator[Pair]:
    def pair(a: Node | None, b: Node | None) -> Pair:
        nodes = list(filter(None, (a, b)))
        step = next((n.resource_name for n in nodes if n.resource_name), nodes[0].id.kind)
        return Pair((*above, step), a, b)

    def by(key: Callable[[Node], Hashable], unnamed: bool = False) -> Iterator[Pair]:
        waiting: dict[Hashable, deque[Node]] = defaultdict(deque)
        for node in right:
            waiting[key(node)].append(node)
        matched: tuple[set[ResourceId], set[ResourceId]] = set(), set()
        for a in left:
            others = waiting[key(a)] if key(a) else deque()
            # Two different composition resource names are two different resources.
            b = next(
                (b for b in others if not (unnamed and a.resource_name and b.resource_name)), None
            )
            if b:
                others.remove(b)
                matched[0].add(a.id)
                matched[1].add(b.id)
                yield pair(a, b)
        for nodes, ids in zip((left, right), matched, strict=True):
            nodes[:] = [node for node in nodes if node.id not in ids]

    yield from by(lambda node: node.resource_name)
    yield from by(lambda node: (node.id.group_kind, node.id.name), unnamed=True)
    yield from by(lambda node: node.id.group_kind, unnamed=True)
    yield from (pair(node, None) for node in left)
    yield from (pair(None, node) for node in right)
