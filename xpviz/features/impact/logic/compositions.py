"""Which XRs a Composition would move, and what they would lose."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache

from xpviz.core.compositions.entries import Listing
from xpviz.core.compositions.steps import read_steps
from xpviz.core.graph.details import Composite
from xpviz.core.graph.records import Record, read_record
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.selectors import label_text
from xpviz.core.objects.words import counted
from xpviz.features.compositions.logic.revision import CompositionRevision, read_revision
from xpviz.features.compositions.logic.selection import AUTOMATIC, MANUAL, XR, RevisionResolver
from xpviz.features.deletion.logic.cascade import Cascade
from xpviz.features.deletion.logic.fates import Fate
from xpviz.features.deletion.logic.objects import Item, ItemCache
from xpviz.features.deletion.logic.outcomes import Outcome, outcomes
from xpviz.features.deletion.logic.simulation import Simulation
from xpviz.features.impact.logic.control_plane import ControlPlane
from xpviz.features.impact.logic.entries import StepChange, unreadable
from xpviz.features.impact.logic.proposal import Proposal
from xpviz.features.impact.logic.results import Breakage, Impact, ManifestChange, Removal, XRMove

_DATA_KINDS = ("Namespace", "PersistentVolume", "PersistentVolumeClaim", "StatefulSet")


def predict(plane: ControlPlane, proposal: Proposal, given: Collection[Manifest]) -> Impact:
    impact, name = proposal.impact(), proposal.id.name
    kind = GroupKind.of(mapping(proposal.live or proposal.manifest, "spec", "compositeTypeRef"))
    xrs = list(_xrs_of(plane, kind, proposal))
    if gap := plane.kind_gap(kind):
        impact.gaps.append(gap)
    if impact.change is ManifestChange.UNCHANGED:
        impact.xrs = [XRMove(r.id, xr.claim, False, "Nothing changes.") for r, xr in xrs]
        return impact
    revisions = {text(m, "metadata", "name"): m for m in plane.revisions(name)}
    target, resolver = _next_revision(proposal, revisions)
    if target.name in revisions:
        impact.change = ManifestChange.ROLLBACK
        was = read_revision(revisions[target.name]).number
        impact.notes.append(f"It returns to revision {was}, which becomes {target.number}.")
    functions = {
        text(m, "metadata", "name"): text(m, "spec", "package")
        for m in (*plane.manifests(names.FUNCTION), *given)
        if GroupKind.of(m) == names.FUNCTION
    }
    steps = read_steps(proposal.new, functions)

    @cache
    def change_from(revision: str) -> StepChange:
        # If no revision can be read, the live Composition is the best guess at what an XR runs.
        old = revisions.get(revision) or ({} if revisions and revision else proposal.live)
        return StepChange(read_steps(proposal.comparable(old), functions) if old else (), steps)

    moving, paused = {}, {}
    for record, xr in xrs:
        reason = _why_it_stays(record, xr, resolver, target)
        if not reason and record.paused:
            paused[record.id] = change_from(xr.revision)
        elif not reason:
            moving[record.id] = change_from(xr.revision)
        impact.xrs.append(XRMove(record.id, xr.claim, not reason, reason or _why_it_moves(xr)))
    objects = ItemCache(plane.lookup())
    impact.removals = sorted(_removals(objects, moving), key=lambda r: r.outcome.id)
    deferred = Counter(removal.xr for removal in _removals(objects, paused))
    impact.xrs = [_as_paused(xr, deferred[xr.id]) if xr.id in paused else xr for xr in impact.xrs]
    if deferred:
        lost = counted(deferred.total(), "resource")
        impact.notes.append(f"Paused XRs may lose {lost} when they are resumed.")
    impact.gaps += (
        f"{unreadable(step)} xpviz cannot tell what it creates or removes."
        for step in steps
        if step.listing is Listing.UNKNOWN
    )
    impact.gaps += plane.tree_gaps() if impact.removals else ()
    impact.unread_at_risk = (
        bool(gap) and impact.change is not ManifestChange.NEW and change_from("").may_remove
    )
    if functions and not plane.kind_gap(names.FUNCTION):
        absent = sorted({step.function for step in steps} - {"", *functions})
        impact.notes += (f"Function {each} is not installed, so its step fails." for each in absent)
    old_type, new_type = (
        mapping(m, "spec", "compositeTypeRef") for m in (proposal.old, proposal.new)
    )
    if proposal.live and old_type != new_type:
        reason = "compositeTypeRef cannot be changed, so the API server refuses this manifest."
        impact.breakages.append(Breakage(proposal.id, reason))
    return impact


def _xrs_of(
    plane: ControlPlane, kind: GroupKind, proposal: Proposal
) -> Iterator[tuple[Record, Composite]]:
    """The XRs that use the Composition, and those that have none yet and could select it."""
    labels = proposal.new["metadata"]["labels"]
    for manifest in sorted(plane.manifests(kind), key=ResourceId.of):
        record = read_record(manifest, Role.XR)
        if isinstance(xr := record.detail, Composite):
            selects = not xr.composition and xr.composition_selector.items() <= labels.items()
            if selects or xr.composition == proposal.id.name:
                yield record, xr


def _next_revision(
    proposal: Proposal, revisions: dict[str, Manifest]
) -> tuple[CompositionRevision, RevisionResolver]:
    """The revision that becomes the latest. Crossplane reuses one that has the same content."""
    known = [read_revision(manifest) for manifest in revisions.values()]
    uid = text(proposal.live, "metadata", "uid")
    known = [r for r in known if proposal.live and (not uid or r.owner_uid in ("", uid))]
    known.sort(key=lambda revision: revision.number, reverse=True)
    # This name matches no XR's revision: it is not empty, and real names have no spaces.
    target = replace(read_revision(proposal.new), name="new revision")
    # Before 2.3, Crossplane does not copy annotations to a revision.
    annotated = any(mapping(each, "metadata", "annotations") for each in revisions.values())
    for revision in known[1:]:
        old, new = proposal.comparable(revisions[revision.name]), proposal.new
        if annotated and old["metadata"]["annotations"] != new["metadata"]["annotations"]:
            continue
        if old["spec"] == new["spec"] and revision.own_labels == target.labels:
            target = revision
            break
    labels = target.labels | {names.COMPOSITION_LABEL: proposal.id.name}
    target = replace(target, number=1 + (known[0].number if known else 0), labels=labels)
    return target, RevisionResolver([*known, target])


def _why_it_stays(
    record: Record, xr: Composite, resolver: RevisionResolver, target: CompositionRevision
) -> str:
    if record.deleted:
        return "It is being deleted."
    if xr.revision == target.name:
        return "It is on that revision already."
    if xr.update_policy == MANUAL and xr.revision:
        return f"Its update policy is Manual, so it is pinned to {xr.revision}."
    health, selector = record.status.health, xr.revision_selector
    current = XR(record.id, record.id, health, xr.revision, xr.update_policy, selector)
    if resolver.resolve(current).target is not target:
        return f"Its revision selector ({label_text(selector)}) does not match the new labels."
    return ""


def _why_it_moves(xr: Composite) -> str:
    if not xr.composition:
        return "It has no Composition yet, and may select this one."
    if not xr.revision:
        return "It has no revision yet."
    if xr.revision_selector and xr.update_policy == AUTOMATIC:
        return f"Its revision selector ({label_text(xr.revision_selector)}) matches."
    return "It follows the latest revision."


def _as_paused(xr: XRMove, losses: int) -> XRMove:
    then = f", and may then lose {counted(losses, 'resource')}" if losses else ""
    return replace(xr, moves=False, reason=f"It is paused. It moves when it is resumed{then}.")


def _removals(objects: ItemCache, xrs: Mapping[ResourceId, StepChange]) -> Iterator[Removal]:
    """The resources that the XRs would lose, each with the outcome of a delete preview."""
    objects.open(xrs)
    for xr, change in xrs.items():
        for item in (objects[id] for id in objects.children(objects[xr])):
            known = item.record or item.node
            name = known.resource_name if known else ""
            if item.absent or not (loss := change.loss(name, item.id.group_kind)):
                continue
            cascade = Cascade(objects, item.id)
            affected = list(outcomes(cascade, Simulation(cascade)))
            destroys = any(_destroys(each, objects[each.id]) for each in affected)
            yield Removal(xr, name, *loss, affected[0], affected[1:], destroys)


def _destroys(outcome: Outcome, item: Item) -> bool:
    """A blocked deletion counts too: Crossplane keeps trying, and the block may end."""
    fate = outcome.possible or outcome.fate
    if fate is not Fate.DELETED:
        return fate in (Fate.DESTROYED, Fate.UNKNOWN)
    id = item.id
    if id.kind in _DATA_KINDS or id.group_kind in (names.CRD, names.XRD, *names.PACKAGES):
        return True
    # xpviz does not know what an operator does when one of its objects is deleted.
    built_in = "." not in id.group or id.group.endswith(".k8s.io")
    return item.role is Role.RESOURCE and not (built_in or id.group in names.CROSSPLANE_GROUPS)
