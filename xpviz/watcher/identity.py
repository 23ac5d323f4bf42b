"""Checks that the stored history belongs to this cluster, and is not ahead of its clock."""

from collections.abc import Set

from xpviz.core.graph.queries import Query
from xpviz.core.objects.words import duration
from xpviz.sources.cache import ClusterCache
from xpviz.sources.changes import Change, Identified, Listed, Observed, Source
from xpviz.store import rewinding, topics
from xpviz.store.database import damage
from xpviz.watcher.committer import Committer
from xpviz.watcher.history_matcher import HistoryMatcher


class Restart(Exception):
    """Nothing has failed, but the cache no longer matches the stored rows."""


class HistoryCheck:
    """Each method raises `Restart` if the watcher must not go on."""

    def __init__(self, source: Source, cache: ClusterCache, committer: Committer) -> None:
        self.unverified_lists: Set[Query] = frozenset()
        """The lists that failed, and whose answer could show that this is another cluster."""
        self._source, self._cache, self._committer = source, cache, committer
        self._matcher: HistoryMatcher | None = None
        self._clock_checked = False

    def note(self, change: Change, received: float) -> None:
        """Call it before the cache applies `Identified`, or any change if a list is unverified."""
        if isinstance(change, Identified) and not self._matcher:
            self._matcher = HistoryMatcher(self._source.name, change, self._cache)
            self._committer.writer.identity_verified = False
            # The clock may have been corrected by the server's first reply.
            self._committer.now = round(received, 3)
            self._clock_checked = change.clock_checked
        elif isinstance(change, Identified) or (
            isinstance(change, Observed | Listed) and change.query in self.unverified_lists
        ):
            raise Restart("it may be another cluster now")

    def verify(self, listed: bool) -> bool:
        """Whether the stored rows are known to be this cluster's."""
        committer, writer = self._committer, self._committer.writer
        if writer.identity_verified or not self._matcher:
            return True
        damage.refuse_writes()
        if (is_own := self._matcher.decide(listed)) is None:
            return False
        if not is_own:
            committer.announce({topics.EVERYTHING})
            raise Restart("the stored history was another cluster's")
        committer.now = max(committer.now, writer.latest_time())
        writer.identity_verified, self.unverified_lists = True, self._matcher.unverified_lists
        self.rewind_to_clock()
        return True

    def rewind_to_clock(self) -> None:
        """If the history is far ahead of the cluster's clock, move the history back."""
        ahead = self._committer.now - self._source.now()
        if ahead > rewinding.MIN_SECONDS and self._clock_checked:
            damage.refuse_writes()
            rewinding.rewind(self._source.name, ahead)
            self._committer.announce({topics.EVERYTHING})
            raise Restart(
                f"its latest history was {duration(ahead)} ahead, and has been moved back"
            )
