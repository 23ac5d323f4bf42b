"""Pairs the nodes of two trees by their position, because their names are generated."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node, Tree

# Siblings are matched by each of these in turn.
_MATCH_KEYS: tuple[Callable[[Node], Hashable], ...] = (
    lambda node: node.resource_name,
    lambda node: (node.id.group_kind, node.id.name),
    lambda node: node.id.group_kind,
)


class Pair(NamedTuple):
    path: tuple[str, ...]
    """The composition resource names from the root. The kind is used for a node without one."""
    left: Node | None
    right: Node | None


def pairs(left: Tree, right: Tree) -> list[Pair]:
    """Each node is in exactly one pair. Parents come before their children."""
    found: list[Pair] = []
    visited: tuple[set[ResourceId], set[ResourceId]] = {left.root.id}, {right.root.id}

    def take_children(side: int, node: Node | None) -> list[Node]:
        tree = (left, right)[side]
        children = [c for c in tree.children[node.id] if c.id not in visited[side]] if node else []
        visited[side].update(child.id for child in children)
        # Hidden nodes have no names, so they are sorted by shape and health.
        return sorted(
            children,
            key=lambda c: (sorted(n.resource_name for n in tree.children[c.id]), c.health.rank),
        )

    stack = [Pair((), left.root, right.root)]
    # If only one root is a claim, its XR is compared with the other root.
    claims = [tree.root.role is Role.CLAIM and len(tree.nodes) > 1 for tree in (left, right)]
    if claims == [True, False]:
        found.append(Pair(("claim",), left.root, None))
        stack = [Pair((), take_children(0, left.root)[0], right.root)]
    elif claims == [False, True]:
        found.append(Pair(("claim",), None, right.root))
        stack = [Pair((), left.root, take_children(1, right.root)[0])]
    # A shared node goes to the first pair in this order. networkx cannot discover depth first.
    while stack:
        found.append(pair := stack.pop())
        children = _pair_siblings(
            pair.path, take_children(0, pair.left), take_children(1, pair.right)
        )
        stack += sorted(children, key=lambda child: child.path, reverse=True)
    return found


def _pair_siblings(path: tuple[str, ...], left: list[Node], right: list[Node]) -> Iterator[Pair]:
    def pair(a: Node | None, b: Node | None) -> Pair:
        nodes = list(filter(None, (a, b)))
        step = next((n.resource_name for n in nodes if n.resource_name), nodes[0].id.kind)
        return Pair((*path, step), a, b)

    for key in _MATCH_KEYS:
        candidates: dict[Hashable, deque[Node]] = defaultdict(deque)
        for node in right:
            candidates[key(node)].append(node)
        unmatched, matched = [], set()
        for a in left:
            others = candidates[key(a)] if key(a) else deque()
            if b := next((b for b in others if _may_match(a, b)), None):
                others.remove(b)
                matched.add(b.id)
                yield pair(a, b)
            else:
                unmatched.append(a)
        left, right = unmatched, [node for node in right if node.id not in matched]
    yield from (pair(node, None) for node in left)
    yield from (pair(None, node) for node in right)


def _may_match(a: Node, b: Node) -> bool:
    """Two different composition resource names mean two different resources."""
    return not (a.resource_name and b.resource_name) or a.resource_name == b.resource_name
