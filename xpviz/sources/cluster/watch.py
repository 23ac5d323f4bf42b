"""The live source: discovery decides which informers run, and the trees ask for more."""

import asyncio
import contextlib
import time
from collections.abc import Iterable, Set

from xpviz.core.graph.queries import (
    Access,
    Query,
    mount_queries,
    other_event_queries,
    standing_queries,
)
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import PARENT_ROLES, Kind
from xpviz.core.redaction import Redactor
from xpviz.sources.changes import (
    PAUSED,
    Change,
    Discovered,
    Emit,
    Identified,
    Observed,
    Reachable,
    Removed,
    Started,
    Stopped,
)
from xpviz.sources.clock import Clock
from xpviz.sources.cluster.client import ApiError, Client, Unreachable
from xpviz.sources.cluster.credentials import CredentialSource
from xpviz.sources.cluster.discovery import discover, etags
from xpviz.sources.cluster.identity import IdentityCheck
from xpviz.sources.cluster.informer import SILENT, Informer, not_arriving
from xpviz.sources.cluster.limiter import RequestLimiter
from xpviz.sources.cluster.reader import Reader
from xpviz.sources.cluster.tuning import Tuning

CHECK_SECONDS = 1
# How long kinds that leave discovery are kept, if the server will not say whether it is starting.
STARTING_SECONDS = 60
# The server's own check of etcd fails now and then when etcd is only slow.
ETCD_FAILURES = 2

NO_ETCD = "the API server says that it cannot reach etcd, so it may miss changes"
THROTTLED = "the API server is too busy, and refuses requests (429)"
STARTING = "the API server is starting, and may not serve every kind yet"
LOGGING_IN = "the kubeconfig's exec plugin is still running, and may ask for a login in xpviz's log"
CATCHING_UP = "the API server is back, and watches are catching up"
_DEFINITIONS = (names.XRD, names.MRD, names.PROVIDER_REVISION)


class ClusterSource:
    """Runs an informer for each query, and emits `Reachable` when the cluster turns stale or live.

    Everything runs on one event loop. Only `stalled` and `paused` are for other threads.
    """

    origin = "cluster"
    kubectl_flags = ""
    endpoint: tuple[str, ...] = ()
    access = Access.WATCH

    def __init__(
        self,
        login: CredentialSource,
        namespaces: Iterable[str],
        redactor: Redactor,
        tuning: Tuning | None = None,
    ) -> None:
        self.name = login.cluster_name
        self.namespaces = tuple(namespaces)
        self.limiter = RequestLimiter()
        self.throttled = False
        self.cached_lists = False
        self._tuning = tuning or Tuning()
        self._login = login
        self._clock = Clock()
        self._redactor = redactor
        self._kinds: dict[GroupKind, Kind] = {}
        self._informers: dict[Query, tuple[Informer, asyncio.Task[None]]] = {}
        self._read_kinds: set[GroupKind] = set()
        self._etags: dict[str, str] = {}
        self._standing: set[Query] = set()
        self._narrow_watches: set[Query] = set()
        self._short_idle_watches: set[Query] = set()
        self._wanted: frozenset[Query] = frozenset()
        # A kind that a reference once named stays watched, so that its orphans stay visible.
        self._kept: set[Query] = set()
        self._behind: dict[Query | None, str] = {}
        """Why each informer may be missing changes. The key None stands for all of them."""
        self._etcd_failures = 0
        self._checked = time.time()
        self._overdue = ""
        """A reason to be stale that the periodic check found, and that no informer reports."""
        # If one watch was silent, the long watches may be too, and would be slow to show it.
        self._had_silence = False
        self._trouble: str | None = None
        self._catching_up = False
        self._kinds_missing_since: float | None = None
        self._discover_now = asyncio.Event()
        self._discovery_works = asyncio.Event()

    @property
    def stalled(self) -> bool:
        """The event loop has not run for a while: the process was stopped, or the loop is stuck."""
        # The wall clock, since the monotonic one stops while a laptop sleeps.
        return time.time() - self._checked > self._tuning.pause

    @property
    def paused(self) -> bool:
        """True from the end of a pause, even before the event loop has had time to report it.

        It stays true until the watches have caught up.
        """
        return self.stalled or self._catching_up

    def now(self) -> float:
        return self._clock.now()

    async def run(self, emit: Emit) -> None:
        self._client, self._emit = Client(self._login, self._clock), emit
        self._identity = IdentityCheck(self._client, self._reader, self._identified)
        self._checked = time.time()
        endless = (self._keep_discovering(), self._keep_checking(), self._keep_checking_etcd())
        jobs = [asyncio.create_task(job) for job in endless]
        try:
            await asyncio.gather(*jobs)
        finally:
            tasks = [*jobs, *(task for _, task in self._informers.values())]
            self._identity.close()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._client.close()

    def want(self, queries: frozenset[Query], synced: bool = True) -> None:
        if synced:
            self.limiter.synced.set()
            self.cached_lists = False
        changed, self._wanted = queries ^ self._wanted, queries
        self._kept.update(query for query in changed if query.broad)
        self._reconcile(changed)
        for query in changed & queries & self._informers.keys():
            informer, task = self._informers[query]
            if informer.watches_long:
                task.cancel()
                self._informers[query] = (informer, asyncio.create_task(informer.shorten()))

    def rediscover(self) -> None:
        self._discover_now.set()

    def set_behind(self, query: Query | None, reason: str) -> None:
        if reason:
            self._behind[query] = reason
            self._had_silence |= reason.endswith(SILENT)
        else:
            self._behind.pop(query, None)
        self._report()

    def may_watch_briefly(self, query: Query, idle: bool) -> bool:
        if not idle or query in self._wanted:
            self._short_idle_watches.discard(query)
            return True
        if len(self._short_idle_watches) < self._tuning.most_short_idle_watches:
            self._short_idle_watches.add(query)
        return query in self._short_idle_watches

    async def reachable(self) -> None:
        await self._discovery_works.wait()

    async def check_identity(self) -> None:
        await self._identity.check()

    def _identified(self, uid: str, created: float | None) -> None:
        self._emit(Identified(uid, created, self.endpoint, self._clock.checked))

    def _reader(self, query: Query, emit: Emit) -> Reader:
        kind = self._kinds[query.kind]
        return Reader(self._client, self._redactor, kind, query, emit, self._tuning)

    def _report(self) -> None:
        if self._had_silence and not self._behind and not self._overdue:
            self._restart([q for q, (each, _) in self._informers.items() if each.watches_long])
        trouble = self._behind.get(None) or next(iter(self._behind.values()), self._overdue)
        if trouble and self.throttled:
            trouble = THROTTLED
        self._catching_up = bool(trouble) and (
            self._catching_up or self._behind.get(None) == PAUSED
        )
        if trouble != self._trouble:
            if trouble and not self._trouble:
                # Discovery shows whether the whole server is failing, or only one kind.
                self.rediscover()
            self._trouble = trouble
            self._emit(Reachable(trouble))

    async def _keep_discovering(self) -> None:
        while True:
            await self._discover()
            works = self._discovery_works.is_set()
            interval = self._tuning.discovery if works else self._tuning.discovery_retry
            # Definitions arrive in bursts, and their kinds are served a moment later.
            await asyncio.sleep(0.5)
            with contextlib.suppress(TimeoutError):
                # Not `wait_for`, which in Python 3.11 can swallow a cancellation.
                async with asyncio.timeout(interval):
                    await self._discover_now.wait()

    async def _keep_checking(self) -> None:
        """Notice what no informer reports: a pause, a request that hangs, or a crashed task."""
        while True:
            worked = time.thread_time()
            await asyncio.sleep(CHECK_SECONDS)
            was_busy = time.thread_time() - worked > CHECK_SECONDS
            if self.stalled and not was_busy:
                self.set_behind(None, PAUSED)
            self._checked, now = time.time(), time.monotonic()
            overdue = NO_ETCD if self._etcd_failures >= ETCD_FAILURES else ""
            for query, (informer, task) in self._informers.items():
                if task.done():
                    task.result()
                elif informer.is_overdue(now):
                    overdue = overdue or not_arriving(
                        query, "the API server does not answer in time"
                    )
            self._had_silence |= bool(overdue)
            if now - self._client.loading_since > self._tuning.login:
                overdue = LOGGING_IN
            if overdue != self._overdue:
                self._overdue = overdue
                self._report()

    async def _keep_checking_etcd(self) -> None:
        """A server that has lost etcd still answers, and its watches are only quiet."""
        while True:
            await asyncio.sleep(self._tuning.etcd_check)
            # Discovery reports a server that does not answer.
            with contextlib.suppress(Unreachable):
                lost = await self._client.has_lost_etcd()
                self._etcd_failures = self._etcd_failures + 1 if lost else 0

    async def _discover(self) -> None:
        self._discover_now.clear()
        try:
            kinds = await self._served()
            lost_kinds = not self._kinds.keys() <= kinds.keys()
            await self._identity.check(lost_kinds or None in self._behind, lost_kinds)
        except (Unreachable, ApiError) as error:
            self.throttled = isinstance(error, ApiError) and error.status == 429
            # Being asked to slow down does not mean that the watches are behind.
            if self.throttled and self._kinds and None not in self._behind:
                self.set_behind(None, "")
            else:
                self._discovery_works.clear()
                self.set_behind(None, str(error))
            return
        self.throttled = False
        if None in self._behind:
            # Connections that were open through an outage may be dead without saying so.
            self._restart(list(self._informers))
        if kinds != self._kinds:
            self._kinds = kinds
            self._emit(Discovered(tuple(kinds.values())))
            self._standing = set(standing_queries(kinds.values(), self.namespaces))
            self._standing |= mount_queries(self.namespaces) | other_event_queries(self.namespaces)
            self._reconcile({*self._informers, *self._standing, *self._kept, *self._wanted})
        self._discovery_works.set()
        self.set_behind(None, "")

    async def _served(self) -> dict[GroupKind, Kind]:
        """A server that is starting leaves out custom kinds, which must not delete their trees."""
        tags = await etags(self._client, self._etags) if self._kinds else {}
        if tags and tags == self._etags:
            return self._kinds
        self._etags = {}
        # The first time, there are no known kinds to compare with.
        if not self._kinds and await self._client.is_starting():
            raise Unreachable(STARTING)
        kinds = await discover(self._client, self._kinds)
        if not self._kinds.keys() <= kinds.keys():
            self._kinds_missing_since = self._kinds_missing_since or time.monotonic()
            starting = await self._client.is_starting()
            recent = time.monotonic() - self._kinds_missing_since < STARTING_SECONDS
            if starting or (starting is None and recent):
                return self._kinds | kinds
            kinds = await discover(self._client, self._kinds)
        self._kinds_missing_since, self._etags = None, tags
        return kinds

    def _restart(self, queries: Iterable[Query]) -> None:
        self._had_silence = False
        for query in queries:
            informer, task = self._informers[query]
            if not task.done():
                task.cancel()
                self._behind[query] = CATCHING_UP
                self._informers[query] = (informer, asyncio.create_task(informer.resume()))

    def _reconcile(self, queries: Set[Query]) -> None:
        """Start, stop or replace the informers of these queries."""
        needed = {
            query
            for query in queries
            if query.kind in self._kinds
            and (query in self._standing or query in self._kept or query in self._wanted)
        }
        for query in [query for query in queries if query in self._informers]:
            informer, task = self._informers[query]
            if query not in needed or informer.reader.kind != self._kinds[query.kind]:
                task.cancel()
                del self._informers[query]
                self._narrow_watches.discard(query)
                self._short_idle_watches.discard(query)
                self.set_behind(query, "")
                self._identity.forget(query)
                if query not in needed:
                    self._emit(Stopped(query))
        for query in sorted((q for q in needed if q not in self._informers), key=self._list_order):
            self._start(query)

    def _start(self, query: Query) -> None:
        watches = query.broad or query.for_mounts or query.for_events
        if (
            not watches
            and not query.occasion
            and len(self._narrow_watches) < self._tuning.most_narrow_watches
        ):
            watches = True
            self._narrow_watches.add(query)
        reader = self._reader(query, self._relay)
        reader.is_read = self._read_kinds.__contains__
        if not query.for_mounts:
            self._read_kinds.add(query.kind)
        informer = Informer(reader, self, self._emit, watches)
        self._informers[query] = (informer, asyncio.create_task(informer.run()))
        self._emit(Started(query))

    def _relay(self, change: Change) -> None:
        self._emit(change)
        self._identity.note(change)
        if isinstance(change, Observed | Removed) and change.query.kind in _DEFINITIONS:
            self.rediscover()

    def _list_order(self, query: Query) -> tuple[bool, bool, Query]:
        """XRs come first: they give the first trees, and their refs name other kinds to list."""
        last = bool(query.occasion) or query.for_reports
        return last, self._kinds[query.kind].role not in PARENT_ROLES, query
