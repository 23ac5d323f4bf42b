"""The XRs, claims and Compositions that a new version of an XRD would break."""

from collections.abc import Collection, Iterator

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, dig, mapping, text, without
from xpviz.core.objects.ids import GroupKind, ResourceId, version_of
from xpviz.core.objects.words import listed
from xpviz.features.compositions.logic.definition import Xrd, XrdVersion, read_xrd
from xpviz.features.impact.logic.control_plane import ControlPlane
from xpviz.features.impact.logic.normalising import has_masks
from xpviz.features.impact.logic.proposal import Proposal
from xpviz.features.impact.logic.results import Breakage, Impact, ManifestChange
from xpviz.features.impact.logic.validation import may_be_stricter, unchecked_rules, validate

_IMMUTABLE = (
    "group",
    "scope",
    "names.kind",
    "names.plural",
    "claimNames.kind",
    "claimNames.plural",
)


def predict(plane: ControlPlane, proposal: Proposal, given: Collection[Manifest]) -> Impact:
    impact = proposal.impact()
    if impact.change is ManifestChange.UNCHANGED:
        return impact
    new = read_xrd(proposal.manifest)
    old = read_xrd(proposal.live) if proposal.live else None
    impact.breakages += (Breakage(proposal.id, why) for why in _xrd_errors(proposal, old, new))
    if impact.change is ManifestChange.NEW:
        return impact
    has_webhook = text(proposal.manifest, "spec", "conversion", "strategy") == "Webhook"
    skipped = set().union(*(unchecked_rules(version.schema) for version in new.versions))
    if has_webhook:
        skipped.add("what the conversion webhook does")
    known = old or new
    for kind in (GroupKind(known.kind.group, k) for k in (known.kind.kind, known.claim_kind) if k):
        if gap := plane.kind_gap(kind):
            impact.gaps.append(gap)
            impact.unread_at_risk = old is None or _may_break(old, new)
        for manifest in sorted(plane.manifests(kind), key=ResourceId.of):
            if has_masks(mapping(manifest, "spec")):
                skipped.add("redacted values")
            reasons = dict.fromkeys(_new_errors(manifest, old, new, has_webhook))
            impact.breakages += (Breakage(ResourceId.of(manifest), why) for why in reasons)
    served = {version.name for version in new.versions if version.served}
    impact.gaps += (
        f"{version.name} is no longer served. xpviz cannot tell which clients still use it."
        for version in (old.versions if old else ())
        if version.served and version.name not in served
    )
    if skipped:
        impact.gaps.append(f"Not checked: {listed(sorted(skipped), 6)}.")
    if old and (stored := _storage(new)) and stored.name != getattr(_storage(old), "name", ""):
        impact.breakages += _outdated_compositions(plane, given, old.kind, stored.name)
    return impact


def _storage(xrd: Xrd) -> XrdVersion | None:
    """The storage version, which Crossplane calls referenceable."""
    return next((version for version in xrd.versions if version.referenceable), None)


def _may_break(old: Xrd, new: Xrd) -> bool:
    """Whether an object that was not read could break."""
    served = {version.name: version for version in new.versions if version.served}
    return any(
        after is None or may_be_stricter(before.schema, after.schema)
        for before in old.versions
        if before.served
        for after in (served.get(before.name), *([_storage(new)] if before.referenceable else []))
    )


def _xrd_errors(proposal: Proposal, old: Xrd | None, new: Xrd) -> Iterator[str]:
    for field in _IMMUTABLE:
        was, now = (dig(side, "spec", *field.split(".")) for side in (proposal.old, proposal.new))
        if was and was != now:
            yield f"spec.{field} is immutable, and changes from {was} to {now or 'nothing'}."
    referenceable = [version for version in new.versions if version.referenceable]
    if len(referenceable) != 1:
        yield f"Exactly one version must be referenceable, and {len(referenceable)} are."
    elif not referenceable[0].served:
        yield f"The referenceable version {referenceable[0].name} must be served."
    stored = _storage(old) if old else None
    if stored and all(version.name != stored.name for version in new.versions):
        yield f"Objects are stored as {stored.name}, so that version cannot be removed yet."


def _new_errors(manifest: Manifest, old: Xrd | None, new: Xrd, has_webhook: bool) -> Iterator[str]:
    """The validation errors that the object does not already have under the live schema."""
    name = version_of(manifest)
    own = next((version for version in new.versions if version.name == name), None)
    if own is None or not own.served:
        yield f"Its version {name} is no longer served, so requests that use it fail."
    before = (version for version in (old.versions if old else ()) if version.name == name)
    known = {error for version in before for error in _spec_errors(manifest, version)}
    # Without a webhook, the same fields are stored under the referenceable version's schema.
    for version in filter(None, (own, None if has_webhook else _storage(new))):
        yield from (error for error in _spec_errors(manifest, version) if error not in known)


def _spec_errors(manifest: Manifest, version: XrdVersion) -> Iterator[str]:
    schema = mapping(version.schema, "properties", "spec")
    # Crossplane adds its own fields to the schema.
    own = names.CROSSPLANE_FIELDS - mapping(schema, "properties").keys()
    return validate(without(mapping(manifest, "spec"), *own), schema, "spec")


def _outdated_compositions(
    plane: ControlPlane, given: Collection[Manifest], kind: GroupKind, version: str
) -> Iterator[Breakage]:
    """The Compositions whose compositeTypeRef has a version that is no longer referenceable."""
    found = {ResourceId.of(m): m for m in (*plane.manifests(names.COMPOSITION), *given)}
    for id, manifest in sorted(found.items()):
        composes = mapping(manifest, "spec", "compositeTypeRef")
        if GroupKind.of(composes) == kind and version_of(composes) != version:
            reason = f"It composes {version_of(composes)}, and only {version} is referenceable."
            yield Breakage(id, reason, certain=False)
