"""The changes in the demo, and their times. A negative time is before the demo's start."""

import heapq
from collections.abc import Callable, Iterator
from itertools import chain, count, groupby
from operator import attrgetter
from typing import NamedTuple

from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import HOUR, MINUTE
from xpviz.sources.demo import creations, integrations, operations, packages, trees, upgrades
from xpviz.sources.demo.builders import Manifests
from xpviz.sources.demo.compositions import (
    DATABASE_BAD,
    DATABASE_FIRST,
    DATABASE_GOOD,
    published,
)
from xpviz.sources.demo.deletion import usages, with_deletion_fields
from xpviz.sources.demo.installation import aws_config, installation, legacy_objects

HISTORY_START = -6 * HOUR


class Update(NamedTuple):
    """From the time `at`, `objects` replace those of the last update with the same `key`."""

    at: float
    key: ResourceId
    objects: Manifests


Scenario = Iterator[Update]


def steps() -> Iterator[tuple[float, list[Update]]]:
    """The updates of all scenarios, grouped by time and in order. It never ends."""
    scenarios = (
        _background(),
        _rollout(),
        _deleted_config(),
        _mistyped_image(),
        _removed_field(),
        _flapping(),
        _previews(),
        _review_apps(),
        _scaling(),
        _switchovers(),
        _console_changes(),
        _update_loop(),
        (Update(*each) for each in creations.scenario()),
        *((_apply(*each) for each in scenario) for scenario in operations.scenarios(HISTORY_START)),
        (_apply(*each) for each in packages.scenario(HISTORY_START)),
        (_apply(*each) for each in upgrades.scenario(HISTORY_START)),
        (_apply(*each) for each in integrations.scenario(HISTORY_START)),
    )
    updates = heapq.merge(*scenarios, key=attrgetter("at"))
    return ((at, list(together)) for at, together in groupby(updates, attrgetter("at")))


def _apply(at: float, objects: Manifests) -> Update:
    return Update(
        at,
        ResourceId.of(objects[0]),
        integrations.with_gitops_metadata(with_deletion_fields(objects)),
    )


def _delete(at: float, objects: Manifests) -> Update:
    return Update(at, ResourceId.of(objects[0]), [])


def _background() -> Scenario:
    for objects in (
        list(installation()),
        legacy_objects(),
        _ledger(),
        _reports(),
        trees.app("team-a", "storefront"),
        trees.app("payments", "gateway", replicas=4),
        trees.with_shared_dead_letter_queue(trees.queue("team-a", "orders")),
        trees.queue("team-b", "emails"),
        trees.queue("payments", "settlements"),
        trees.claimed_cluster("platform", "staging"),
        trees.network("shared"),
        usages(),
        trees.tenant("retail", "team-a", "team-b", "search"),
        trees.observed_bucket("platform", "terraform-state"),
        trees.paused_queue("audit-archive"),
    ):
        yield _apply(HISTORY_START, objects)
    yield _apply(-4 * HOUR, trees.claimed_cluster("platform", "staging", 5, nodes_ready=False))
    yield _apply(-4 * HOUR + 6 * MINUTE, trees.claimed_cluster("platform", "staging", 5))
    yield _apply(-3 * HOUR, trees.queue("search", "reindex", ready=False))
    yield _apply(-3 * HOUR + 50, trees.queue("search", "reindex"))
    yield _apply(-65 * MINUTE, trees.with_shared_dead_letter_queue(trees.queue("team-b", "emails")))


def _ledger(**observed: int) -> Manifests:
    pinned = trees.database("payments", "ledger", DATABASE_FIRST, compositionUpdatePolicy="Manual")
    return trees.with_drift(pinned, updates=False, **observed)


def _reports(**observed: str) -> Manifests:
    pinned = trees.database("team-b", "reports", DATABASE_FIRST, compositionUpdatePolicy="Manual")
    return trees.with_drift(pinned, updates=True, **observed)


def _console_changes() -> Scenario:
    """Somebody enlarges two databases in the AWS console. The provider may revert only one."""
    yield _apply(-200 * MINUTE, _ledger(allocatedStorage=200))
    for at in chain([-80 * MINUTE], count(90, 20 * MINUTE)):
        yield _apply(at, _reports(instanceClass="db.r6g.2xlarge"))
        yield _apply(at + 3 * MINUTE, _reports())


def _update_loop() -> Scenario:
    """The provider finds the same difference at each poll."""
    for at in count(-175 * MINUTE, 10 * MINUTE):
        yield _apply(at, trees.with_update_loop(trees.queue("payments", "settlements")))


_AUTOMATIC: tuple[Callable[[Manifest, str], Manifests], ...] = (
    lambda revision, stage: trees.app_on_rds("team-a", "checkout", revision, stage),
    lambda revision, stage: trees.app_on_rds("payments", "billing", revision, stage),
    lambda revision, stage: trees.database("team-b", "analytics", revision, stage),
)


def _rollout() -> Scenario:
    """A good edit of `database-aws`, then a bad one that is rolled back and applied again."""
    history = [DATABASE_FIRST]

    def edit(at: float, revision: Manifest, *stages: tuple[float, str]) -> list[Update]:
        history.append(revision)
        updates = [
            _apply(at + delay + 2 * position, tree(revision, stage))
            for delay, stage in stages
            for position, tree in enumerate(_AUTOMATIC)
        ]
        return [_apply(at, published(*history)), *updates]

    def on_stable_channel(revision: Manifest) -> Manifests:
        selector = {"matchLabels": {"channel": "stable"}}
        return trees.database("payments", "fraud", revision, compositionRevisionSelector=selector)

    yield _apply(HISTORY_START, published(*history))
    yield from (_apply(HISTORY_START, tree(DATABASE_FIRST, "ready")) for tree in _AUTOMATIC)
    yield _apply(HISTORY_START, on_stable_channel(DATABASE_FIRST))
    yield from edit(-5 * HOUR, DATABASE_GOOD, (2, "ready"))
    yield _apply(-5 * HOUR + 8, on_stable_channel(DATABASE_GOOD))
    yield from edit(-15 * MINUTE, DATABASE_BAD, (2, "ready"), (42, "refused"))
    for at in count(4 * MINUTE, 6 * MINUTE):
        yield from edit(at, DATABASE_GOOD, (2, "refused"), (12, "creating"), (30, "ready"))
        yield from edit(at + 2 * MINUTE, DATABASE_BAD, (2, "ready"), (22, "refused"))


def _deleted_config() -> Scenario:
    """Somebody deletes a provider config that three teams use, and sometimes restores it."""
    users = (("team-a", "clickstream"), ("team-b", "exports"), ("search", "snapshots"))
    config = [aws_config("data-lake")]

    def reconcile(at: float, connected: bool, interval: float) -> Scenario:
        for position, (namespace, name) in enumerate(users):
            yield _apply(
                at + interval * position, trees.storage(namespace, name, "data-lake", connected)
            )

    yield _apply(HISTORY_START, config)
    yield from reconcile(HISTORY_START, True, 0)
    yield _delete(-95 * MINUTE, config)
    yield from reconcile(-94 * MINUTE, False, 20)
    for at in count(7 * MINUTE, 10 * MINUTE):
        yield _apply(at, config)
        yield from reconcile(at + 3, True, 3)
        yield _delete(at + 90, config)
        yield from reconcile(at + 100, False, 3)


def _mistyped_image() -> Scenario:
    def indexer(tag: str, available: int = 2, pull: str = "") -> Manifests:
        return trees.app("search", "indexer", tag=tag, replicas=2, available=available, pull=pull)

    yield _apply(HISTORY_START, indexer("2.3.0"))
    yield _apply(-48 * MINUTE, indexer("2.4.O", 0, "failing"))
    yield _apply(-38 * MINUTE, indexer("2.4.O", 0, "overdue"))
    for at in count(5 * MINUTE, 8 * MINUTE):
        yield _apply(at, indexer("2.4.0", 1))
        yield _apply(at + 8, indexer("2.4.0"))
        yield _apply(at + 100, indexer("2.4.O", 0, "failing"))
        yield _apply(at + 130, indexer("2.4.O", 0, "overdue"))


def _removed_field() -> Scenario:
    """Somebody removes a field from an XR whose template needs it."""
    yield _apply(HISTORY_START, trees.app_with_cache("search", "autocomplete", ttl=300))
    yield _apply(-110 * MINUTE, trees.app_with_cache("search", "autocomplete"))
    yield _apply(-110 * MINUTE + 2, trees.app_with_cache("search", "autocomplete", fails=True))


def _flapping() -> Scenario:
    def flap(at: float, seconds: float) -> Scenario:
        yield _apply(at, trees.queue("team-b", "webhooks", throttled=True))
        yield _apply(at + seconds, trees.queue("team-b", "webhooks"))

    yield _apply(HISTORY_START, trees.queue("team-b", "webhooks"))
    for at in range(-52 * MINUTE, 0, 7 * MINUTE):
        yield from flap(at, 2 * MINUTE)
    for at in count(11, 45):
        yield from flap(at, 15)


def _previews() -> Scenario:
    """A queue for each test run: created, used and deleted."""

    def lifecycle(at: float, interval: float) -> Scenario:
        yield _apply(at, trees.queue("team-a", "preview", ready=False))
        yield _apply(at + interval, trees.queue("team-a", "preview"))
        yield _apply(at + 4 * interval, trees.being_deleted(trees.queue("team-a", "preview")))
        yield _delete(at + 5 * interval, trees.queue("team-a", "preview"))

    for minutes, interval in ((-335, 40), (-280, 55), (-215, 35), (-150, 180), (-70, 45)):
        yield from lifecycle(minutes * MINUTE, interval)
    for at in count(2, 42):
        yield from lifecycle(at, 7)


def _review_apps() -> Scenario:
    """An app for each of a few past pull requests, so that the report has times to Ready."""
    for minutes, seconds in ((-310, 70), (-230, 95), (-130, 260)):
        at, ready = minutes * MINUTE, trees.app("payments", "review", replicas=1, available=1)
        yield _apply(at, trees.app("payments", "review", replicas=1, available=0))
        yield _apply(at + seconds, ready)
        yield _delete(at + 25 * MINUTE, ready)


def _scaling() -> Scenario:
    yield _apply(HISTORY_START, trees.app("search", "query-api", replicas=2))
    for at in count(4, 24):
        for delay, replicas, available in ((0, 4, 2), (3, 4, 3), (6, 4, 4), (12, 3, 3), (18, 2, 2)):
            scaled = trees.app("search", "query-api", replicas=replicas, available=available)
            yield _apply(at + delay, scaled)


def _switchovers() -> Scenario:
    yield _apply(HISTORY_START, trees.app_on_cnpg("team-b", "catalog"))
    yield _apply(-2 * HOUR, trees.app_on_cnpg("team-b", "catalog", instances_up=2))
    yield _apply(-2 * HOUR + 4 * MINUTE, trees.app_on_cnpg("team-b", "catalog"))
    for at in count(75, 200):
        yield _apply(at, trees.app_on_cnpg("team-b", "catalog", instances_up=2))
        yield _apply(at + 20, trees.app_on_cnpg("team-b", "catalog"))
