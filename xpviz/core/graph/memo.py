"""Results that many trees share. Each is kept until a key that it read is touched."""

from collections.abc import Callable, Hashable, Set
from typing import Any, NamedTuple

from xpviz.core.graph.queries import Query
from xpviz.core.objects.multimap import MultiMap


class Answer(NamedTuple):
    key: Hashable
    value: Any
    reads: tuple[Hashable, ...]
    wants: tuple[Query, ...]


class Memo:
    def __init__(self) -> None:
        self.answers: dict[Hashable, Answer] = {}
        self._readers: MultiMap[Hashable] = MultiMap()

    def add(self, answer: Answer) -> None:
        self.answers[answer.key] = answer
        for read in answer.reads:
            self._readers.add(read, answer.key)

    def forget(self, touched: Set[Hashable]) -> set[Hashable]:
        """Drop the results that read any of these keys, and return the keys of those results."""
        reads = self._readers.keys_among(touched)
        stale = {key for read in reads for key in self._readers.get(read)}
        for key in stale:
            self._drop(key)
        return stale | self.forget(stale) if stale else stale

    def keep_only(self, is_read: Callable[[Hashable], object]) -> None:
        # Newest first, because a result is added after the results that it read.
        for key in list(reversed(self.answers)):
            if not (is_read(key) or self._readers.get(key)):
                self._drop(key)

    def _drop(self, key: Hashable) -> None:
        for read in self.answers.pop(key).reads:
            self._readers.discard(read, key)
