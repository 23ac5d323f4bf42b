"""Keeps the watcher from adding to another cluster's history, or to one that is in the future."""

from collections.abc import Set

from xpviz.core.graph.queries import Query
from xpviz.core.objects.words import duration
from xpviz.sources.cache import ClusterCache
from xpviz.sources.changes import Change, Identified, Listed, Observed, Source
from xpviz.store import rewinding, topics
from xpviz.store.database import damage
from xpviz.watcher.committer import Committer
from xpviz.watcher.recognition import Recognition


class Restart(Exception):
    """Nothing has failed, but the cache no longer fits the stored rows."""


class HistoryCheck:
    """Each method raises `Restart` if the watcher must not go on."""

    def __init__(self, source: Source, cache: ClusterCache, committer: Committer) -> None:
        self.unproven: Set[Query] = frozenset()
        """The lists that failed, and whose answer could show that this is another cluster."""
        self._source, self._cache, self._committer = source, cache, committer
        self._recognition: Recognition | None = None
        self._clock_checked = False

    def note(self, change: Change, received: float) -> None:
        """Call it before the cache applies an `Identified`, or any change while `unproven`."""
        if isinstance(change, Identified) and not self._recognition:
            self._recognition = Recognition(self._source.name, change, self._cache)
            self._committer.writer.recognised = False
            # The clock may have been corrected by the server's first reply.
            self._committer.now = round(received, 3)
            self._clock_checked = change.clock_checked
        elif isinstance(change, Identified) or (
            isinstance(change, Observed | Listed) and change.query in self.unproven
        ):
            raise Restart("it may be another cluster now")

    def recognise(self, listed: bool) -> bool:
        """Whether the stored rows are known to be this cluster's."""
        committer, writer = self._committer, self._committer.writer
        if writer.recognised or not self._recognition:
            return True
        damage.refuse_writes()
        if (is_own := self._recognition.decide(listed)) is None:
            return False
        if not is_own:
            committer.announce({topics.EVERYTHING})
            raise Restart("its history has been exchanged")
        committer.now = max(committer.now, writer.latest_time())
        writer.recognised, self.unproven = True, self._recognition.unproven
        self.rewind_to_clock()
        return True

    def rewind_to_clock(self) -> None:
        """If the history is far ahead of the cluster's clock, move the history back."""
        ahead = self._committer.now - self._source.now()
        if ahead > rewinding.SHORTEST_SECONDS and self._clock_checked:
            damage.refuse_writes()
            rewinding.rewind(self._source.name, ahead)
            self._committer.announce({topics.EVERYTHING})
            raise Restart(
                f"its latest history was {duration(ahead)} ahead, and has been moved back"
            )
