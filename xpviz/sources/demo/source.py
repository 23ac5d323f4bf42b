"""The demo as a source of changes."""

import asyncio
from collections.abc import Iterable

from xpviz.core.graph.queries import Access, Query
from xpviz.core.redaction import Redactor
from xpviz.core.tree.kubectl import cluster_flags
from xpviz.sources.changes import Discovered, Emit, Reachable, Removed, admit, emit_whole
from xpviz.sources.clock import Clock
from xpviz.sources.demo.api_server import DemoApiServer
from xpviz.sources.demo.kinds import SERVED
from xpviz.sources.demo.script import HISTORY_START, Update, steps


class DemoSource:
    """Runs the script until it is cancelled. Each step ends with `Reachable`.

    With `with_history`, the first list is six hours old, and `now` is the time of each step until
    the steps reach the present. Without it, the first list shows the present.
    """

    name = origin = context = "demo"
    kubectl_flags = cluster_flags(context)
    access = Access.NONE

    def __init__(
        self, redactor: Redactor, namespaces: Iterable[str] = (), *, with_history: bool = False
    ) -> None:
        self.namespaces = tuple(namespaces)
        self._redactor = redactor
        self._with_history = with_history
        self._server = DemoApiServer()
        self._clock = Clock()
        self._start = self._clock.now()
        self._replay_time: float | None = self._start + HISTORY_START if with_history else None

    def now(self) -> float:
        return self._clock.now() if self._replay_time is None else self._replay_time

    def want(self, queries: frozenset[Query], synced: bool = True) -> None:
        """Every kind is sent whole from the start."""

    async def run(self, emit: Emit) -> None:
        script = steps()
        at, updates = next(script)
        while at < 0:
            self._replay_time = self._start + at
            self._play(updates, emit if self._with_history and at > HISTORY_START else None)
            if self._with_history:
                if at == HISTORY_START:
                    self._list(emit)
                await asyncio.sleep(0)
            at, updates = next(script)
        self._replay_time = None
        if self._with_history:
            emit(Reachable())
        else:
            self._list(emit)
        played = 0.0
        while True:
            # Relative, so that a laptop that wakes up does not run all missed steps at once.
            await asyncio.sleep(at - played)
            self._play(updates, emit)
            played, (at, updates) = at, next(script)

    def _list(self, emit: Emit) -> None:
        emit(Discovered(tuple(SERVED.values())))
        for kind in SERVED.values():
            objects = (
                each for id, each in self._server.objects.items() if id.group_kind == kind.id
            )
            emit_whole(emit, self._redactor, Query(kind.id), kind.role, objects)
        emit(self._step_done())

    def _play(self, updates: list[Update], emit: Emit | None) -> None:
        changed = [
            change for update in updates for change in self._server.apply(update, self.now())
        ]
        if emit is None:
            return
        for id, manifest in changed:
            query, role = Query(id.group_kind), SERVED[id.group_kind].role
            emit(admit(self._redactor, query, manifest, role) if manifest else Removed(query, id))
        emit(self._step_done())

    def _step_done(self) -> Reachable:
        return Reachable(replaying=self._replay_time is not None)
