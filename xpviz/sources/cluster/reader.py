"""Makes the list and watch requests of one query, and turns the replies into changes."""

import asyncio
import re
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, nullcontext
from urllib.parse import quote

import orjson

from xpviz.core.graph.queries import OTHER_EVENTS, Failure, Query
from xpviz.core.graph.rivals import is_rival
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, mappings, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Kind, Role
from xpviz.core.redaction import Redactor
from xpviz.sources.changes import Emit, Failed, Listed, Removed, held_id, try_admit
from xpviz.sources.cluster.client import (
    JSON,
    PART_BYTES,
    ApiError,
    Client,
    Silent,
    Unreachable,
    in_parts,
)
from xpviz.sources.cluster.tuning import Tuning

# The event loop runs after this many objects, so that other connections do not time out.
OBJECTS_PER_TURN = 25
# How many object names are kept for `drops_events`. It needs only one that still exists.
KEPT_NAMES = 16
CHECK_SECONDS = 2

# Any version will do, so the server reads its watch cache and not etcd, for a quarter of the work.
# With version 0 it would do the same, but would ignore the page size.
_FROM_CACHE = {"resourceVersion": "1", "resourceVersionMatch": "NotOlderThan"}
# There is no fallback to plain JSON, because a Secret's data must not reach this process.
_METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"

SetAside = Callable[[Kind, Query, Manifest], bool]
"""Sees each listed object before redaction. If it returns True, the object is not emitted."""


class Reader:
    def __init__(
        self,
        client: Client,
        redactor: Redactor,
        kind: Kind,
        query: Query,
        emit: Emit,
        tuning: Tuning | None = None,
    ) -> None:
        self.kind = kind
        self.query = query
        self.version = ""
        """The resourceVersion to watch from."""
        self.idle = False
        """It is a managed kind of which no object has been seen."""
        self.last_heard = time.monotonic()
        """When it was last certain that the server's events for this query arrive."""
        self.tuning = tuning or Tuning()
        self.is_read: Callable[[GroupKind], bool] = lambda kind: True
        self.set_aside: SetAside | None = None
        self._names: set[tuple[str, str]] = set()
        self._unread: dict[tuple[str, str], Manifest] = {}
        self._client = client
        self._redactor = redactor
        self._emit = emit

    async def list(self, to_watch: bool = False, cached: bool = False) -> None:
        """Emit what the query selects now, then `Listed`. A `cached` list may be a little old."""
        if self.query.name in (".", "..") or {"/", "%"} & set(self.query.name):
            # No object can have such a name, and as a path it would mean something else.
            self.last_heard = time.monotonic()
            return self._emit(Listed(self.query, frozenset()))
        if self.query.fields == OTHER_EVENTS:
            return await self._emit_all(self._version_only())
        if self.query.naming:
            return await self._list_rivals()
        if self.query.limit:
            return await self._emit_all(self._first_page())
        # Only a list gives a version to watch from, but a GET needs fewer rights.
        if to_watch or not self._gets_directly:
            try:
                return await self._emit_all(self._pages(cached))
            except ApiError as error:
                if error.status not in (403, 405) or not self._gets_directly:
                    raise
        return await self._emit_all(self._one())

    async def watch(self, seconds: int, until_change: bool = False) -> int:
        """Follow one watch request until the server ends it, and count the changes in it."""
        params = {**self._selectors, **_watching(self.version, seconds)}
        path, count = self._path(self.query.namespace), 0
        silence = seconds + self.tuning.slack
        async with self._client.watch(path, params, self._accept(""), silence) as events:
            async for event in events:
                manifest = mapping(event, "object")
                if event.get("type") == "ERROR":
                    raise ApiError.from_status(manifest)
                self.last_heard = time.monotonic()
                self._apply(text(event, "type"), manifest)
                self.version = text(manifest, "metadata", "resourceVersion") or self.version
                count += event.get("type") != "BOOKMARK"
                if count and until_change:
                    break
        if not self._names:
            # A kind with no objects may get no bookmark, so the end of the watch is the only proof.
            self.last_heard = time.monotonic()
        return count

    async def drops_events(self) -> bool:
        """Whether a proxy drops watch events. It keeps trying until it knows.

        A watch from version 0 must begin with an event for each object that it selects.
        """
        started = time.monotonic()
        while self._names and self.last_heard <= started:
            namespace, name = min(self._names)
            params = {"fieldSelector": _named(name), **_watching("0", CHECK_SECONDS)}
            request = (
                self._path(namespace),
                params,
                _METADATA.format(""),
                self.tuning.slack + CHECK_SECONDS,
            )
            asked = time.monotonic()
            try:
                async with self._client.watch(*request) as events:
                    async for _ in events:
                        self.last_heard = time.monotonic()
                # A watch that was cut short shows nothing.
                if self.last_heard <= started and time.monotonic() - asked >= CHECK_SECONDS:
                    return True
            except (Silent, Unreachable):
                pass
            except ApiError:
                # A refusal is an answer. If it matters, the real watch gets it too.
                self.last_heard = time.monotonic()
            if self.last_heard <= started:
                await asyncio.sleep(1)
        return False

    def retry_unread(self) -> None:
        """Try again the objects on which xpviz failed, since they may never change again."""
        for name, manifest in list(self._unread.items()):
            typed = self._typed(manifest)
            change, readable = try_admit(self._redactor, self.query, typed, self.kind.role)
            if readable:
                del self._unread[name]
                self._emit(change)

    def failure(self, error: ApiError) -> Failure:
        message = self._redactor.redact({"message": error.message})["message"]
        return Failure(error.status == 403, message)

    async def _emit_all(self, manifests: AsyncGenerator[Manifest | None, None]) -> None:
        ids: set[ResourceId] = set()
        self._names.clear()
        self._unread.clear()
        async with aclosing(manifests):
            async for manifest in manifests:
                if manifest is None:
                    ids.clear()
                elif self.set_aside and self.set_aside(
                    self.kind, self.query, self._typed(manifest)
                ):
                    continue
                elif id := self._admit(manifest):
                    ids.add(id)
        self.idle = not ids and self.kind.role is Role.MANAGED
        self.last_heard = time.monotonic()
        self._emit(Listed(self.query, frozenset(ids)))

    def _apply(self, type: str, manifest: Manifest) -> None:
        if self._unread:
            self._unread.pop(_name_of(manifest), None)
        if type in ("ADDED", "MODIFIED") and not self._is_irrelevant_event(manifest):
            self._admit(manifest)
        elif type == "DELETED" and self.query.kind != names.EVENT:
            self._names.discard(_name_of(manifest))
            self._emit(Removed(self.query, ResourceId.of(self._typed(manifest))))

    def _is_irrelevant_event(self, manifest: Manifest) -> bool:
        """Most Normal events are about kinds that no tree holds, and are not worth redacting."""
        if self.query.fields != OTHER_EVENTS:
            return False
        return not self.is_read(GroupKind.of(mapping(manifest, "involvedObject")))

    def _admit(self, manifest: Manifest) -> ResourceId | None:
        self.idle, self.last_heard = False, time.monotonic()
        if self.query.broad and len(self._names) < KEPT_NAMES:
            self._names.add(_name_of(manifest))
        change, readable = try_admit(
            self._redactor, self.query, self._typed(manifest), self.kind.role
        )
        if not readable:
            self._unread[_name_of(manifest)] = manifest
        self._emit(change)
        return held_id(change)

    def _typed(self, manifest: Manifest) -> Manifest:
        # Built-in list items have no type, and metadata-only replies have another.
        return {"apiVersion": "", "kind": "", **manifest} | {
            "apiVersion": self.kind.api_version,
            "kind": self.kind.id.kind,
        }

    async def _one(self) -> AsyncGenerator[Manifest | None, None]:
        self.version = ""
        path = f"{self._path(self.query.namespace)}/{quote(self.query.name, safe='')}"
        try:
            yield await self._client.get(path, accept=self._accept(""))
        except ApiError as error:
            if error.status != 404:
                raise

    async def _version_only(self) -> AsyncGenerator[Manifest | None, None]:
        path = self._path(self.query.namespace)
        page = await self._client.get(path, {**self._selectors, "limit": "1"}, JSON)
        self.version = text(page, "metadata", "resourceVersion")
        yield None

    async def _first_page(self) -> AsyncGenerator[Manifest | None, None]:
        params = {**self._selectors, "limit": str(self.query.limit), **_FROM_CACHE}
        path = self._path(self.query.namespace)
        for item in mappings(await self._client.get(path, params, self._accept("List")), "items"):
            yield item

    async def _list_rivals(self) -> None:
        """No selector can find them, and a command cannot wait for every page of a large kind."""
        most = self.tuning.page_size
        params = {"limit": str(most), **_FROM_CACHE}
        page = await self._client.get(self._path(self.query.namespace), params, JSON)
        ids = [self._admit(item) for item in mappings(page, "items") if is_rival(self.query, item)]
        self._emit(Listed(self.query, frozenset(filter(None, ids))))
        if text(page, "metadata", "continue"):
            self._emit(Failed(self.query, Failure(False, f"only the first {most} were read")))

    async def _pages(self, cached: bool) -> AsyncGenerator[Manifest | None, None]:
        """The items of every page. None means that the list starts again."""
        path, limit = self._path(self.query.namespace), str(self.tuning.page_size)
        token = version = ""
        while True:
            params = {**self._selectors, "limit": limit, "continue": token}
            params |= _FROM_CACHE if cached and not token else {}
            try:
                page = await self._client.get_unparsed(path, params, self._accept("List"))
            except ApiError as error:
                if cached and (newer := _token_in(error)) not in ("", token):
                    # A quiet kind's cache can be older than etcd's history. The other pages may
                    # then be newer than the first, but the watch starts from the first's version.
                    token = newer
                    continue
                if cached and (error.needs_relist or error.status in (400, 422)):
                    cached = False
                elif error.status == 410 and token:
                    # The snapshot expired between pages. One unpaged list cannot expire.
                    limit = ""
                else:
                    raise
                token = version = ""
                yield None
                continue
            async with self._client.reading_page if len(page) > PART_BYTES else nullcontext():
                for part in in_parts(page):
                    metadata, items = mapping(part, "metadata"), mappings(part, "items")[::-1]
                    while items:
                        yield items.pop()
                        if len(items) % OBJECTS_PER_TURN == 0:
                            await asyncio.sleep(0)
            token = text(metadata, "continue")
            version = version or text(metadata, "resourceVersion")
            if not token:
                self.version = version
                return

    @property
    def _gets_directly(self) -> bool:
        return bool(self.query.name) and self.kind.namespaced == bool(self.query.namespace)

    def _path(self, namespace: str) -> str:
        root = "/apis" if self.kind.id.group else "/api"
        scoped = namespace and self.kind.namespaced
        scope = f"/namespaces/{quote(namespace, safe='')}" if scoped else ""
        return f"{root}/{self.kind.api_version}{scope}/{self.kind.plural}"

    @property
    def _selectors(self) -> dict[str, str]:
        fields = self.query.fields or (self.query.name and _named(self.query.name))
        return {"labelSelector": self.query.labels, "fieldSelector": fields}

    def _accept(self, suffix: str) -> str:
        return _METADATA.format(suffix) if self.query.kind == names.SECRET else JSON


def _watching(version: str, seconds: int) -> dict[str, str]:
    return {
        "watch": "true",
        # No version means the latest, which the server's cache of a quiet kind may never reach.
        "resourceVersion": version or "0",
        # Without an exact version, bookmarks ask for a streaming list, which an older etcd refuses.
        "allowWatchBookmarks": "false" if version in ("", "0") else "true",
        "timeoutSeconds": str(seconds),
    }


def _token_in(error: ApiError) -> str:
    """A 410 for a page offers a token that continues the list at the latest version."""
    try:
        return text(orjson.loads(error.body), "metadata", "continue") if error.status == 410 else ""
    except orjson.JSONDecodeError:
        return ""


def _named(name: str) -> str:
    return "metadata.name=" + re.sub(r"([\\,=])", r"\\\1", name)


def _name_of(manifest: Manifest) -> tuple[str, str]:
    return text(manifest, "metadata", "namespace"), text(manifest, "metadata", "name")
