"""Follows a cluster or the demo in memory, for a command that keeps running."""

import asyncio
import gc
from collections.abc import AsyncGenerator, Iterable
from dataclasses import dataclass, field

from xpviz.core.graph.queries import Access, Query
from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.kubectl import tree_in_cluster
from xpviz.core.tree.tree import Tree
from xpviz.errors import UserError
from xpviz.sources.cache import ClusterCache
from xpviz.sources.changes import Change, Source
from xpviz.sources.one_shot import OneShot

TICK_SECONDS = 0.25
_SWEEP_SECONDS = 60


@dataclass
class Followed(OneShot):
    """A source at its latest moment. A kind that is asked for is watched from then on."""

    asked: set[Query] = field(default_factory=set)
    built: dict[ResourceId, Tree] = field(default_factory=dict)

    async def fetch(self, queries: Iterable[Query]) -> bool:
        # The forest asks for the single objects that trees need.
        if self.cache.graph.access is Access.WATCH:
            self.asked.update(query for query in queries if query.broad)
        return False

    async def trees(self) -> list[Tree]:
        return sorted(self.built.values(), key=lambda tree: (tree.health.rank, tree.root.id))

    @property
    def is_listed(self) -> bool:
        graph = self.cache.graph
        unanswered = self.asked - graph.query_status.keys() or self.cache.unanswered
        return self.cache.trouble == "" and bool(graph.kinds) and not unanswered

    def refresh(self) -> bool:
        """Whether any tree was built again."""
        changed = dict(self.cache.forest.refresh(self.now))
        for root, tree in changed.items():
            self.built.pop(root, None)
            self.built |= {root: tree_in_cluster(tree, self.kubectl_flags)} if tree else {}
        return bool(changed)


async def follow(
    source: Source, thresholds: Thresholds, waits: Iterable[str] = ()
) -> AsyncGenerator[Followed]:
    """Yields when everything is listed, and after each change. `cache.trouble` reports an outage.

    Until the source has answered, any trouble that is not in `waits` raises UserError.
    """
    cache = ClusterCache(source.access, source.namespaces, thresholds)
    state = Followed(source.name, cache, source.now(), source.namespaces)
    state.kubectl_flags, changed, synced, swept = source.kubectl_flags, False, False, state.now

    def apply(change: Change) -> None:
        nonlocal changed
        cache.apply_or_isolate(change, source.now())
        changed = True

    running = asyncio.create_task(source.run(apply))
    try:
        while True:
            await asyncio.wait([running], timeout=TICK_SECONDS)
            if running.done():
                running.result()
            if cache.trouble and not cache.graph.kinds and cache.trouble not in waits:
                raise UserError(cache.trouble)
            state.now = source.now()
            if synced or state.is_listed:
                changed |= state.refresh()
                source.want(frozenset(cache.forest.wants) | state.asked, synced)
                synced |= state.is_listed
            if changed and (synced or (cache.trouble and cache.graph.kinds)):
                changed = False
                yield state
            # Nothing stores these, so they would grow for ever.
            cache.mark_stored()
            cache.exposed.clear()
            if state.now - swept > _SWEEP_SECONDS:
                cache.sweep(before=swept)
                cache.manifests = {id: held for id, held in cache.manifests.items() if held}
                swept = state.now
                gc.collect()
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
