"""The latest announcements, which show whether a page has changed since it was rendered.

`Cluster.version` cannot show that on a busy cluster, because every write raises it.
"""

import uuid
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

from django.http import HttpRequest, HttpResponse

Topic = tuple[str, str]
"""A cluster's name, and one of its `store.topics`."""
Handler = Callable[[HttpRequest], HttpResponse]

MAX_ENTRIES = 500


class Journal:
    def __init__(self) -> None:
        self._id = ""
        self._count = 0
        self._latest: deque[tuple[str, list[str]]] = deque(maxlen=MAX_ENTRIES)

    @property
    def position(self) -> str:
        """Empty until this process listens for announcements."""
        return self._id and f"{self._id}-{self._count}"

    def start(self) -> None:
        self._id = uuid.uuid4().hex

    def append(self, cluster: str, touched: list[str]) -> None:
        self._latest.append((cluster, touched))
        self._count += 1

    def since(self, position: str, among: Iterable[Topic]) -> set[Topic] | None:
        """The topics announced after `position`. None if it is too old or from another process."""
        id, _, count = position.partition("-")
        if id != self._id or not count.isdecimal():
            return None
        if not 0 <= (missed := self._count - int(count)) <= len(self._latest):
            return None
        entries = list(islice(reversed(self._latest), missed))
        return {
            (cluster, topic)
            for cluster, topic in among
            if any(cluster == name and topic in touched for name, touched in entries)
        }


journal = Journal()


def note_position(get_response: Handler) -> Handler:
    """Middleware. The position must be taken before the view reads anything."""

    def middleware(request: HttpRequest) -> HttpResponse:
        vars(request)["position"] = journal.position
        return get_response(request)

    return middleware
