"""Asks which cluster answers, because another one can take over an address or a context."""

import asyncio
from collections.abc import Callable

from xpviz.core.graph.queries import Query
from xpviz.core.objects.fields import Manifest, moment, text
from xpviz.core.objects.ids import ResourceId
from xpviz.sources.changes import Change, Emit, Observed, Removed
from xpviz.sources.cluster.client import ApiError, Client
from xpviz.sources.cluster.discovery import SILENCE
from xpviz.sources.cluster.reader import Reader

KUBE_SYSTEM = "/api/v1/namespaces/kube-system"
# Without that Namespace, up to this many known objects are looked up.
MAX_LOOKUPS = 5

_TEMPORARY = (429, 502, 503, 504)


class IdentityCheck:
    """Calls `found` with the kube-system Namespace, which is empty if it cannot be read.

    It does so after the first check, and again whenever the cluster may be another one.
    """

    def __init__(
        self,
        client: Client,
        reader: Callable[[Query, Emit], Reader],
        found: Callable[[str, float | None], None],
    ) -> None:
        self._client, self._reader, self._found = client, reader, found
        self._uid: str | None = None
        self._forbidden = False
        self._known: dict[Query, tuple[ResourceId, str]] = {}
        """For each kind, one object and its uid."""
        self._running: asyncio.Task[bool] | None = None

    def note(self, change: Change) -> None:
        if isinstance(change, Observed):
            known, record = self._known.get(change.query), change.record
            if known[0] == record.id if known else change.query.broad:
                self._known[change.query] = record.id, record.uid
        elif isinstance(change, Removed) and change.id in self._known.get(change.query, ()):
            del self._known[change.query]

    def forget(self, query: Query) -> None:
        self._known.pop(query, None)

    async def check(self, suspect: bool = True, lost_kinds: bool = False) -> None:
        """Await it before using a new connection's replies. Callers share one request."""
        if not (suspect or self._uid or self._uid is None):
            return
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._is_verified())
            # Every caller may have been cancelled, and asyncio logs an error that nobody took.
            self._running.add_done_callback(lambda task: task.cancelled() or task.exception())
        # A new cluster serves few kinds, and has granted no rights yet.
        if not await asyncio.shield(self._running) and lost_kinds and self._known:
            self._report({})

    def close(self) -> None:
        if self._running:
            self._running.cancel()

    async def _is_verified(self) -> bool:
        # Do not fill the audit log with refusals while known objects can identify the cluster.
        namespace = {} if self._forbidden and self._known else await self._read_namespace()
        uid = text(namespace, "metadata", "uid")
        if self._uid is None or uid not in ("", self._uid):
            self._report(namespace)
        if uid:
            return True
        answered = False
        by_scope = sorted(self._known.values(), key=lambda known: bool(known[0].namespace))
        for id, known_uid in by_scope[:MAX_LOOKUPS]:
            if (id, known_uid) not in self._known.values():
                continue
            if (present := await self._uid_of(id)) == known_uid:
                return True
            answered |= present is not None
        if answered:
            self._report({})
        return answered

    def _report(self, namespace: Manifest) -> None:
        self._uid = text(namespace, "metadata", "uid")
        self._known.clear()
        self._found(self._uid, moment(namespace, "metadata", "creationTimestamp"))

    async def _read_namespace(self) -> Manifest:
        try:
            # Version 0 reads the server's cache, which answers without etcd.
            found = await self._client.get(KUBE_SYSTEM, {"resourceVersion": "0"}, silence=SILENCE)
        except ApiError as error:
            if error.status in _TEMPORARY:
                raise
            self._forbidden = error.status == 403 and not self._uid
            return {}
        return found

    async def _uid_of(self, id: ResourceId) -> str | None:
        """Empty if the object does not exist. None if the server will not say."""
        changes: list[Change] = []
        try:
            await self._reader(Query.for_object(id), changes.append).list(True, cached=True)
        except ApiError as error:
            if error.status in _TEMPORARY:
                raise
            return "" if error.status == 404 else None
        return next((each.record.uid for each in changes if isinstance(each, Observed)), "")
