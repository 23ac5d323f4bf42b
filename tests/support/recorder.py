"""The real Watcher without its threads, on a clock that the test moves."""

import math

from tests.support.objects import NOW
from xpviz.core.graph.queries import Access, Failure, Query
from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind
from xpviz.core.redaction import Redactor
from xpviz.sources.changes import Discovered, Failed, Reachable, admit, emit_whole
from xpviz.sources.files.discovery import kinds_of
from xpviz.store import topics
from xpviz.watcher.limits import Limits
from xpviz.watcher.watcher import Watcher

# Long enough ago to be the past, whatever today is.
START = NOW - 400 * 86_400
ONE_TURN = Limits(batch=math.inf, built_nodes=math.inf, stored_nodes=math.inf, sweep=math.inf)


class ManualSource:
    """A source whose changes the test passes to `Watcher.receive` itself."""

    origin, kubectl_flags, namespaces = "cluster", "", ()

    def __init__(self, name="test", access=Access.NONE, time=NOW):
        self.name, self.access, self.time = name, access, time

    def now(self):
        return self.time


def _query(kind):
    return Query(kind, fields="type=Warning" if kind == names.EVENT else "")


class Recorder:
    """A new one on the same database is a restart."""

    def __init__(self, cluster="test", namespaces=()):
        self._source, self._kinds, self._touched = ManualSource(cluster), {}, set()
        self._source.namespaces = namespaces
        self.watcher = Watcher(self._source, Thresholds(absent=0), self._announce, ONE_TURN)
        self.cache = self.watcher.cache
        # The watcher would show the object or tree as unknown, and a test could miss the error.
        self.cache.apply_or_isolate = self.cache.apply
        self.watcher._committer._isolation.isolate = lambda trees, now: False

    def show(self, objects, at, first=None, forbidden=()):
        """Make `objects` the whole cluster, `at` seconds after START. Returns the topics.

        `first` is a change that comes before them. The `forbidden` kinds cannot be listed.
        """
        self._source.time, self._touched = START + at, set()
        emit, by_kind = self.watcher.receive, {}
        for manifest in objects:
            by_kind.setdefault(GroupKind.of(manifest), []).append(manifest)
        self._kinds |= kinds_of(by_kind)
        if first:
            emit(first)
        emit(Discovered(tuple(self._kinds.values())))
        for id, kind in self._kinds.items():
            if id.kind in forbidden:
                emit(Failed(_query(id), Failure(True, "forbidden")))
            else:
                emit_whole(emit, Redactor(b"test"), _query(id), kind.role, by_kind.get(id, ()))
        emit(Reachable())
        self.watcher.turn()
        return self._touched - {topics.PULSE}

    def change(self, objects, at):
        """Send only these objects, as a watch does. `show` must have listed their kinds."""
        self._source.time, redactor = START + at, Redactor(b"test")
        for manifest in objects:
            id = GroupKind.of(manifest)
            self.watcher.receive(admit(redactor, _query(id), manifest, self._kinds[id].role))
        self.watcher.receive(Reachable())
        self.watcher.turn()

    def _announce(self, cluster, touched):
        self._touched |= touched
