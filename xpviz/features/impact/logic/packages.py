"""The trees that rely on a package, and the dependency constraints that a new version breaks."""

from collections.abc import Collection, Iterator

from xpviz.core.graph.packages import split_image
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mappings, text
from xpviz.core.objects.ids import ResourceId
from xpviz.features.impact.logic.control_plane import ControlPlane, find
from xpviz.features.impact.logic.proposal import Proposal
from xpviz.features.impact.logic.results import Breakage, Impact, ManifestChange
from xpviz.features.impact.logic.versions import satisfies
from xpviz.features.packages.logic.lock import LOCK_ID, Lock, read_lock
from xpviz.features.packages.logic.packages import InstalledPackage, read_packages, read_revision

_DEPENDENCY_KEYS = ("package", "provider", "function", "configuration")


def predict(plane: ControlPlane, proposal: Proposal, given: Collection[Manifest]) -> Impact:
    impact, installed = proposal.impact(), _installed(plane)
    lock = read_lock(find(plane, LOCK_ID), installed)
    live = next((package for package in installed if package.id == proposal.id), None)
    if live:
        # A family's base provider serves the ProviderConfigs of all providers that depend on it.
        dependents = (each.of.id for each in lock.needed_by(live.id))
        family = [id for id in dependents if id.group_kind == live.id.group_kind == names.PROVIDER]
        impact.trees = plane.roots_relying_on({live.id, *live.definitions, *family})
    image = text(proposal.manifest, "spec", "package")
    if impact.change is ManifestChange.UNCHANGED or (live and live.image == image):
        return impact
    if gap := plane.kind_gap(names.LOCK):
        impact.gaps.append(f"Dependency constraints are not checked. {gap}")
    impact.gaps += plane.tree_gaps()
    impact.gaps.append(
        "xpviz does not pull the package, so it cannot tell what the new version installs, "
        "removes or depends on."
    )
    images = _images(given)
    changing = {p.id for p in installed if images.get(p.id, p.image) != p.image}
    impact.breakages += _violated_constraints(lock, proposal.id, image, changing)
    source = split_image(image)[0]
    for other in installed:
        if other.id != proposal.id and other.source == source and other.id not in changing:
            reason = f"{other.id.label} installs {source} too."
            impact.breakages.append(Breakage(proposal.id, reason))
    return impact


def predict_metadata(
    plane: ControlPlane, manifest: Manifest, given: Collection[Manifest]
) -> Impact:
    """A package's crossplane.yaml has no version. It says what the package will depend on."""
    installed, id = _installed(plane), ResourceId.of(manifest)
    images = {package.id: package.image for package in installed} | _images(given)
    versions = dict(map(split_image, images.values()))
    impact = Impact(id, ManifestChange.UNKNOWN, gaps=["Only its dependencies are checked."])
    impact.gaps += filter(None, map(plane.kind_gap, names.PACKAGES))
    for need in mappings(manifest, "spec", "dependsOn"):
        source = next(filter(None, (text(need, key) for key in _DEPENDENCY_KEYS)), "")
        wanted, version = text(need, "version"), versions.get(source)
        if version is None:
            impact.notes.append(f"It needs {source}, which is not among the installed packages.")
        elif not (satisfied := satisfies(version, wanted)):
            reason = f"It needs {source} {wanted}, which is at {version}."
            impact.breakages.append(Breakage(id, reason, certain=satisfied is False))
    return impact


def _installed(plane: ControlPlane) -> list[InstalledPackage]:
    revisions = (read_revision(m) for k in names.PACKAGE_REVISIONS for m in plane.manifests(k))
    return read_packages((m for kind in names.PACKAGES for m in plane.manifests(kind)), revisions)


def _images(given: Collection[Manifest]) -> dict[ResourceId, str]:
    images = {ResourceId.of(manifest): text(manifest, "spec", "package") for manifest in given}
    return {id: image for id, image in images.items() if id.group_kind in names.PACKAGES}


def _violated_constraints(
    lock: Lock, id: ResourceId, image: str, changing: set[ResourceId]
) -> Iterator[Breakage]:
    source, tag = split_image(image)
    for need in lock.requirements:
        if need.on.id != id and need.on.source != source:
            continue
        by_digest = need.constraints.startswith("sha256:")
        version = (by_digest and image.partition("@")[2]) or tag
        satisfied = satisfies(version, need.constraints)
        reason = f"It needs {need.on.source} {need.constraints}"
        # The Lock may include the default registry where the manifest omits it.
        shorter, longer = sorted((source, need.on.source), key=len)
        if not f"/{longer}".endswith(f"/{shorter}"):
            satisfied, reason = None, f"{reason}, and the package now comes from {source}."
        elif satisfied:
            continue
        elif satisfied is None:
            reason += f". xpviz cannot tell whether {version or 'no tag'} satisfies that."
        else:
            reason += f", which {version} does not satisfy."
        if need.of.id in changing:
            satisfied = None
            reason += " Its own new version may have a different constraint."
        yield Breakage(need.of.id, reason, certain=satisfied is False)
