"""Keeping every tree of a graph up to date, by rebuilding only the trees that a change affects."""

import math
from collections import Counter, OrderedDict
from collections.abc import Collection, Hashable, Iterator

from xpviz.core.building import isolation
from xpviz.core.building.builder import build_tree
from xpviz.core.graph import lineage
from xpviz.core.graph.graph import Graph
from xpviz.core.graph.memo import Memo
from xpviz.core.graph.queries import Query
from xpviz.core.graph.reader import GraphReader, Thresholds
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.multimap import MultiMap
from xpviz.core.tree.tree import Tree

# If a change affects more trees than this, as a provider's does, they are rebuilt last.
WIDE = 20


class Forest:
    """Records what each tree read when it was built, to find the trees that a change affects."""

    def __init__(self, graph: Graph, thresholds: Thresholds) -> None:
        self.graph = graph
        self.thresholds = thresholds
        self.wants: Counter[Query] = Counter()
        self.wants_changed = False
        """True if `wants` has changed. The caller resets it."""
        self.next_wake = math.inf
        """The earliest time at which a tree must be rebuilt because a time limit passes."""
        # Two queues of stale roots, each oldest first.
        self._urgent: OrderedDict[ResourceId, None] = OrderedDict()
        self._backlog: OrderedDict[ResourceId, None] = OrderedDict()
        self._readers: MultiMap[ResourceId] = MultiMap()
        self._lost_readers: set[Hashable] = set()
        """The keys that a tree has stopped reading since the last `sweep`."""
        self._memo = Memo()
        self._reads: dict[ResourceId, tuple[Hashable, ...]] = {}
        self._wanted: dict[ResourceId, tuple[Query, ...]] = {}
        self._wakes: dict[ResourceId, float] = {}

    def __contains__(self, root: ResourceId) -> bool:
        """Whether it was the root of a tree when last built."""
        return root in self._wanted

    @property
    def behind(self) -> bool:
        """Whether the last `refresh` left stale trees."""
        return bool(self._urgent or self._backlog)

    def awaits_answers(self, root: ResourceId) -> bool:
        """Whether the tree has an unanswered query that may change its health."""
        wanted = self._wanted.get(root, ())
        return any(query not in self.graph.query_status and not query.occasion for query in wanted)

    def refresh(
        self, now: float, nodes: float = math.inf
    ) -> Iterator[tuple[ResourceId, Tree | None]]:
        """Rebuild the stale trees. Stop each queue after about `nodes` nodes.

        A tree that no longer exists is yielded as None.
        """
        self._enqueue_stale(now)
        for queue in (self._urgent, self._backlog):
            built = 0
            while queue and built < nodes:
                root, _ = queue.popitem(last=False)
                self._backlog.pop(root, None)
                wanted = self._wanted.get(root, ())
                tree = self._rebuild(root, now)
                self.wants_changed |= set(wanted) != set(self._wanted.get(root, ()))
                built += len(tree.nodes) if tree else 1
                yield root, tree

    def rebuild_at(self, root: ResourceId, moment: float) -> None:
        """Rebuild a tree at that time, or sooner if something that it read changes."""
        self._wakes[root] = min(moment, self._wakes.get(root, math.inf))
        self.next_wake = min(self.next_wake, moment)

    def sweep(self) -> None:
        """Drop the shared results that no tree reads any more, and the room of deleted trees."""
        self._memo.keep_only(self._readers.get)
        while self._lost_readers:
            self._readers.compact(self._lost_readers.pop())

    def _enqueue_stale(self, now: float) -> None:
        graph = self.graph
        for key, id in graph.retried.items():
            # If many trees depend on the object, a retry rebuilds only the trees that contain it.
            if len(self._readers.get(key)) > WIDE:
                self._enqueue([root for root in graph.with_ancestors([id]) if root in self._reads])
            else:
                graph.touched.add(key)
        graph.retried.clear()
        graph.touched.update(graph.usual_times.moved())
        graph.touched |= self._memo.forget(graph.touched)
        for key in self._readers.keys_among(graph.touched):
            self._enqueue(self._readers.get(key))
        # A cycle that opens or closes anywhere above an object can change whether it is a root.
        moved = graph.with_descendants(graph.reshaped)
        roots = lineage.roots_among(graph, (id for id in moved if id not in self._reads))
        self._urgent |= dict.fromkeys(roots | (self._reads.keys() & moved))
        graph.touched, graph.reshaped = set(), set()
        if self.next_wake <= now:
            self._enqueue([root for root, wake in self._wakes.items() if wake <= now])
            self.next_wake = min((w for w in self._wakes.values() if w > now), default=math.inf)

    def _enqueue(self, roots: Collection[ResourceId]) -> None:
        queue = self._backlog if len(roots) > WIDE else self._urgent
        for root in roots:
            queue[root] = None

    def _rebuild(self, root: ResourceId, now: float) -> Tree | None:
        self._forget(root)
        if not lineage.roots_among(self.graph, [root]):
            self._set_reads(root, set())
            return None
        reader = GraphReader(self.graph, now, self.thresholds, self._memo)
        try:
            tree = build_tree(reader, root)
        except Exception as error:
            reason = isolation.report("build the tree of", root, error)
            tree = isolation.unknown_tree(self.graph, root, reason)
            reader.reads.update(node.id for node in tree.nodes)
            reader.wake = now + isolation.RETRY_SECONDS
        self._set_reads(root, reader.reads)
        namespaces = self.graph.namespaces
        if namespaces and not any(node.id.namespace in namespaces for node in tree.nodes):
            return None
        self._wanted[root] = tuple(reader.wants)
        self.wants.update(reader.wants)
        if reader.wake is not None:
            self.rebuild_at(root, reader.wake)
        return tree

    def _set_reads(self, root: ResourceId, reads: set[Hashable]) -> None:
        """Apply only the difference, because a dict grows when keys are removed and added again."""
        before = set(self._reads.get(root, ()))
        for key in before - reads:
            self._readers.discard(key, root)
            self._lost_readers.add(key)
        for key in reads - before:
            self._readers.add(key, root)
        if not reads:
            self._reads.pop(root, None)
        elif reads != before:
            self._reads[root] = tuple(reads)

    def _forget(self, root: ResourceId) -> None:
        for query in self._wanted.pop(root, ()):
            self.wants[query] -= 1
            if not self.wants[query]:
                del self.wants[query]
        self._wakes.pop(root, None)
