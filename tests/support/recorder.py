"""The watcher's pipeline without its threads, on a clock that the test moves."""

from types import SimpleNamespace

from tests.support.objects import NOW
from xpviz.core import names
from xpviz.core.ids import GroupKind
from xpviz.core.queries import Access, Query
from xpviz.core.redaction import Redactor
from xpviz.core.view import Patience
from xpviz.sources.changes import Discovered, Reachable, emit_whole
from xpviz.sources.files.shapes import kinds_of
from xpviz.sync.ledger import Ledger
from xpviz.sync.mirror import Mirror

# Long enough ago to be the past, whatever today is.
START = NOW - 400 * 86_400


class Recorder:
    """A new one on the same database is a restart."""

    def __init__(self):
        source = SimpleNamespace(name="test", origin="cluster", namespaces=())
        self.mirror = Mirror(Access.NONE, (), Patience(absent=0))
        self._ledger = Ledger(source, self.mirror)
        self._kinds = {}
        self._synced = False

    def show(self, objects, at):
        """Make `objects` the whole cluster, `at` seconds after START. Returns the topics."""
        now, by_kind = START + at, {}
        for manifest in objects:
            by_kind.setdefault(GroupKind.of(manifest), []).append(manifest)
        self._kinds |= kinds_of(by_kind)

        def emit(change):
            self.mirror.apply(change, now)

        emit(Discovered(tuple(self._kinds.values())))
        for id, kind in self._kinds.items():
            query = Query(id, fields="type=Warning" if id == names.EVENT else "")
            emit_whole(emit, Redactor(b"test"), query, kind.role, by_kind.get(id, ()))
        emit(Reachable())
        trees = {} if self._synced else self._ledger.vanished()
        self._synced = True
        return self._ledger.write(trees | dict(self.mirror.forest.refresh(now)), now, synced=True)
