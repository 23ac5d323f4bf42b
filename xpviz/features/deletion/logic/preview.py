"""The preview: everything that deleting one object would do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from xpviz.core.graph.details import Package
from xpviz.core.objects import names
from xpviz.core.objects.filtering import matches
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.mounts import MOUNTABLE
from xpviz.core.objects.words import listed
from xpviz.core.tree.drafts import Relation
from xpviz.features.deletion.logic import definitions, wrappers
from xpviz.features.deletion.logic.cascade import Cascade, Via
from xpviz.features.deletion.logic.fates import Fate, recreates
from xpviz.features.deletion.logic.index import NAMESPACE
from xpviz.features.deletion.logic.objects import ClusterLookup, ItemCache
from xpviz.features.deletion.logic.outcomes import Outcome, outcomes
from xpviz.features.deletion.logic.protections import Effect, Protection, protections
from xpviz.features.deletion.logic.referrers import MOUNTS, WRAPS, Referrer, referrers
from xpviz.features.deletion.logic.simulation import Simulation

LARGE_PREVIEW_ROWS = 500
_BROAD_KINDS = {NAMESPACE, *definitions.KINDS, *names.PACKAGES, *names.PACKAGE_REVISIONS}


@dataclass(frozen=True)
class Preview:
    top: ResourceId
    outcomes: list[Outcome]
    protections: list[Protection]
    referrers: list[Referrer]
    refused: bool
    recreated_by: ResourceId | None
    hold_causes: list[str]
    """What blocks any part of the deletion, as clauses for the summary."""
    reaches_outside_trees: bool
    """It reaches objects outside the trees, so it is complete only if all kinds were read."""
    deletes_mountable: bool
    """It deletes an object that a Pod can mount."""
    already_deleting: bool
    unread: set[ResourceId]
    """The objects that are known only by name, and so have no page."""
    gaps: list[str]
    partial: bool
    """More may be deleted than is listed."""

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = Counter(outcome.fate for outcome in self.outcomes)
        return {fate.value: counts[fate] for fate in Fate}

    @property
    def is_large(self) -> bool:
        """Whether it is slow to compute."""
        return len(self.outcomes) + len(self.referrers) >= LARGE_PREVIEW_ROWS

    @cached_property
    def held_count(self) -> int:
        return sum(bool(outcome.held) for outcome in self.outcomes)

    @property
    def may_be_refused(self) -> bool:
        maybe_blocked = (found.of for found in self.protections if found.effect is Effect.MAY_BLOCK)
        return not self.refused and self.top in maybe_blocked

    @property
    def blocking_count(self) -> int:
        return len({found.of for found in self.protections if found.effect is Effect.BLOCKS})

    @property
    def may_destroy(self) -> bool:
        """Whether an external resource could be destroyed, given what is blocked now."""
        return any(
            found.possible is Fate.DESTROYED or (found.fate is Fate.DESTROYED and not found.held)
            for found in self.outcomes
        )

    @cached_property
    def other_trees(self) -> list[ResourceId]:
        reached = (found for found in self.outcomes if found.fate not in (Fate.KEPT, Fate.ABSENT))
        return sorted({found.root for found in reached if found.root} - {self.outcomes[0].root})

    def matching(self, query: str) -> "Preview":
        if not query:
            return self
        return replace(
            self,
            outcomes=[o for o in self.outcomes if matches(query, o.id, o.external_name)],
            protections=[p for p in self.protections if matches(query, p.of, p.usage, p.by)],
            referrers=[r for r in self.referrers if matches(query, r.source, r.target)],
        )


def preview_deletion(lookup: ClusterLookup, top: ResourceId) -> Preview:
    objects = ItemCache(lookup)
    cascade = Cascade(objects, objects[top].id)
    simulation = Simulation(cascade)
    rows, references = list(outcomes(cascade, simulation)), referrers(cascade, simulation)
    gaps = list(_gaps(cascade))
    named = {*cascade.paths, *cascade.kept, *(r.source for r in references if r.relation == MOUNTS)}
    objects.read(named)
    kinds = {id.group_kind for id in cascade.paths}
    return Preview(
        top=cascade.top,
        outcomes=rows,
        protections=protections(cascade, simulation),
        referrers=references,
        refused=simulation.is_refused(cascade.top),
        recreated_by=_recreated_by(cascade, references),
        hold_causes=simulation.causes(),
        reaches_outside_trees=not _BROAD_KINDS.isdisjoint(kinds),
        deletes_mountable=not kinds.isdisjoint(MOUNTABLE),
        already_deleting=objects[top].deleting,
        unread={id for id in named if not (objects[id].record or objects[id].node)},
        gaps=gaps,
        partial=bool(gaps) or any(row.fate is Fate.UNKNOWN and not row.possible for row in rows),
    )


def _recreated_by(cascade: Cascade, references: list[Referrer]) -> ResourceId | None:
    top = cascade.objects[cascade.top]
    owners = list(top.node.parents if top.node else ())
    if top.record and (owner := top.record.owner) and owner.group == names.PACKAGE_GROUP:
        creator = cascade.objects[owner._replace(namespace="")]
        active = (each.detail.active for each in (top, creator) if isinstance(each.detail, Package))
        owners += [creator.id] if all(active) else []
    owners += (
        each.source
        for each in references
        if each.target == top.id and not each.guess
        if each.relation == WRAPS
        or (each.relation == Relation.PACKAGE and each.source.group_kind in names.PACKAGES)
    )
    staying = (cascade.objects[id] for id in owners if id not in cascade.paths)
    return next((creator.id for creator in staying if recreates(creator)), None)


def _gaps(cascade: Cascade) -> Iterator[str]:
    """Says where the deletion reaches objects that xpviz does not read."""
    objects = cascade.objects
    namespaces, unlisted = [], []
    remote: list[str] = []
    for id, paths in cascade.paths.items():
        item = objects[id]
        if id.group_kind == NAMESPACE and id in cascade.certain and not item.absent:
            namespaces.append(item.label)
        installs = id.group_kind in names.PACKAGES and id.group_kind != names.FUNCTION
        if installs and item.record and not definitions.lists_installed(objects, item):
            unlisted.append(item.label)
        sources = (
            objects[path.sources[0]] for path in paths if path.via is Via.WRAPPER and path.uncertain
        )
        remote += (wrapper.label for wrapper in sources if wrappers.deletes_others(wrapper))
    if namespaces:
        yield (
            f"Everything else in {listed(namespaces)} is deleted too. "
            "xpviz reads only what Crossplane manages."
        )
    if remote:
        yield f"{listed(remote)} may wrap an object in another cluster, where more may be deleted."
    if unlisted:
        yield f"What {listed(unlisted)} installed is deleted too, but no revision lists it."
