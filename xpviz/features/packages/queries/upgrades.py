"""Queries for a package's upgrades, and the health of its trees after each."""

import math
from collections.abc import Iterable
from itertools import zip_longest

from xpviz.core.graph.records import read_record
from xpviz.core.health import Health, Status
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history import periods
from xpviz.features.history import queries as history
from xpviz.features.history.logic import outcomes
from xpviz.features.history.logic.outcomes import Span
from xpviz.features.packages.logic import upgrades as logic
from xpviz.features.packages.logic.packages import InstalledPackage
from xpviz.features.packages.logic.upgrades import Upgrade, UpgradeResult
from xpviz.features.packages.queries.packages import Inventory
from xpviz.store.models import Change, Cluster
from xpviz.store.visibility import visible

_UNWATCHED = "It happened while xpviz was not watching, so its effects are not known."
_GAP = "xpviz was not watching for part of the time after it."


def upgrades(cluster: Cluster, package: InstalledPackage) -> list[Upgrade]:
    """Newest first."""
    entries = visible(Change, cluster.name, rid=str(package.id), type=ChangeType.PACKAGE)
    rows = list(entries.order_by("at", "pk"))
    found, earlier_images = [], set()
    for row, following in zip_longest(rows, rows[1:]):
        old, new = row.data.from_ or "", row.data.to or ""
        writer = row.data.writer or ""
        until = following.at if following else None
        found.append(
            Upgrade(
                row.at, until, old, new, writer, row.manager, row.unwatched, new in earlier_images
            )
        )
        earlier_images.add(old)
    return found[::-1]


def results(
    installed: Inventory, package: InstalledPackage, shown: list[Upgrade]
) -> list[UpgradeResult]:
    roots = list(installed.trees(package).values_list("root", flat=True)) if shown else []
    return [_result(installed.cluster, package, upgrade, roots) for upgrade in shown]


def _result(
    cluster: Cluster, package: InstalledPackage, upgrade: Upgrade, roots: Iterable[str]
) -> UpgradeResult:
    at, until = upgrade.at, upgrade.until or math.inf
    statuses = _statuses(cluster, package, at, upgrade.until)
    end = logic.observation_end(list(statuses), at, until)
    # If the package never became healthy, the examined period ends now.
    end = max(cluster.now, at) + 1 if end == math.inf else end
    status_before, status = (
        next((status for span, status in statuses.items() if span.began < time <= span.ended), None)
        for time in (at, end)
    )
    down = [logic.is_down(package.id, each) for each in (status_before, status)]
    # History that was recorded by 0.2.0 has no past manifests.
    status = status or Status(Health.UNKNOWN, "", "Its health at that time was not kept.")
    if upgrade.unwatched:
        return UpgradeResult(upgrade, status.health, status.message, incomplete=[_UNWATCHED])
    healths = periods.tree_healths(cluster.name, roots, at, logic.latest_end(end, until))
    found = (
        (root, logic.tree_outcome(each, at, end, until, *down)) for root, each in healths.items()
    )
    elapsed_end = min(end, cluster.now)
    return UpgradeResult(
        upgrade,
        status.health,
        status.message,
        logic.unhealthy_seconds(list(statuses), at, elapsed_end),
        outcomes.grouped({root: outcome for root, outcome in found if outcome}),
        [_GAP] if history.gaps(cluster, at, elapsed_end) else [],
        ongoing=end > cluster.now,
    )


def _statuses(
    cluster: Cluster, package: InstalledPackage, start: float, until: float | None
) -> dict[Span, Status]:
    id = str(package.id)
    manifests = periods.Manifests(cluster.name, [id], start, until or cluster.now + 1)
    times, found = manifests.times(id), {}
    for began, ended in zip(times, [*times[1:], math.inf], strict=False):
        if ended == math.inf and until is None:
            status = package.status
        else:
            status = read_record(manifests.get(id, began), Role.PACKAGE).status
        found[Span(began, ended, status.health)] = status
    return found
