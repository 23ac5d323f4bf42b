"""Hints for a kind that is not served: a similar kind, its provider, or a stale resourceRef."""

from collections.abc import Iterator

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.lookups import search
from xpviz.core.diagnosis.lookups.similarity import most_similar, similarity
from xpviz.core.diagnosis.patterns import Extractor
from xpviz.core.diagnosis.rules.kinds import kind_in
from xpviz.core.graph import packages
from xpviz.core.graph.details import Composite, Composition, Package
from xpviz.core.graph.graph import package_of
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause, Hint, Overrules
from xpviz.core.tree.drafts import DraftNode

_VERSION = Extractor(r"in version \\?\"(?:[\w.-]++/)?(v\w++)|(?:APIs: |for )[\w.-]++/(v\d\w*+)")
_REF_READ_FAILED = Extractor(r"cannot get (?:existing )?composed resource")
_BAD_NAME = Extractor(r"invalid resource name <quoted>")
_PROVIDER_DOMAINS = (".upbound.io", ".crossplane.io")
_TYPO_SIMILARITY = 0.95


def stale_ref(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """Crossplane reads all resourceRefs before it runs the Composition, so a bad one blocks it."""
    xr, kind = node.detail, _unserved(cause, node)
    if kind is None or not isinstance(xr, Composite) or not _REF_READ_FAILED.search(node.error):
        return
    refs = [ref for ref in xr.refs if ref.group == kind.group and kind.kind in ("", ref.kind)]
    if not refs:
        return
    ref, field = refs[0], _refs_field(xr)
    revision = names.REVISION.named(xr.revision)
    if reader.shared(_composes_kind, revision, ref.group_kind) is False:
        text = (
            f"Its Composition no longer makes {ref.kind} in {ref.group}, but {field} still lists "
            f"{ref.label}, and Crossplane fails when it reads that entry. Remove that entry. If "
            "the resource was ever created, it stays in the external system."
        )
        yield Hint(text, (revision, node.id), Overrules.ALL, command=commands.on(node.id, "edit"))
    else:
        text = f"If you change the kind, remove {ref.label} from the XR's {field} too."
        yield Hint(text, last=True)


def invalid_ref_name(cause: Cause, node: DraftNode, _reader: GraphReader) -> Iterator[Hint]:
    """Crossplane writes a name into resourceRefs before the API server rejects it as invalid."""
    xr = node.detail
    found = _REF_READ_FAILED.search(cause.evidence) and _BAD_NAME.search(cause.evidence)
    if found and isinstance(xr, Composite):
        text = (
            f'No object can be named "{found[1]}". Correct the part of the Composition that '
            f"builds that name. Then remove its entry from {_refs_field(xr)}, because Crossplane "
            "fails when it reads that entry."
        )
        yield Hint(text, overrules=Overrules.ALL)


def _refs_field(xr: Composite) -> str:
    return "spec.crossplane.resourceRefs" if xr.modern else "spec.resourceRefs"


def similar_kind(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    kind = _unserved(cause, node)
    if kind is None or search.targets_external_system(node):
        return
    if any(hint.overrules is Overrules.ALL for hint in stale_ref(cause, node, reader)):
        return
    found = _VERSION.search(cause.evidence)
    version = found[1] or found[2] if found else ""
    served = reader.kind(kind)
    if served and version and served.version != version:
        yield Hint(f"The cluster serves {kind} as {served.version}. This asks for {version}.")
        return
    if served or not kind.group:
        return
    if similar := reader.shared(_similar, kind):
        yield Hint(f"The cluster does serve {listed(similar)}.")
    if kind.group.endswith(_PROVIDER_DOMAINS) and kind.group not in names.CROSSPLANE_GROUPS:
        yield from _provider(kind, reader, bool(similar))


def _unserved(cause: Cause, node: DraftNode) -> GroupKind | None:
    if cause.category is not Category.KIND_NOT_INSTALLED or cause.resource.group_kind == names.MRD:
        return None
    kind = kind_in(cause.evidence)
    if kind.kind or kind.group:
        return kind
    return cause.resource.group_kind if cause.resource != node.id else None


def _composes_kind(reader: GraphReader, revision: ResourceId, kind: GroupKind) -> bool | None:
    """None if the revision cannot be read in full."""
    # The template readers are slow to import, and few diagnoses need them.
    from xpviz.core.compositions.entries import Listing
    from xpviz.core.compositions.steps import read_steps

    record = reader.get(revision)
    if record is None or not isinstance(record.detail, Composition):
        return None
    steps = read_steps(record.detail.manifest)
    entries = [entry for step in steps for entry in step.entries if not entry.amends]
    if not entries or any(step.listing is Listing.UNKNOWN for step in steps):
        return None
    return any(entry.may_be(kind) for entry in entries)


def _similar(reader: GraphReader, kind: GroupKind) -> list[str]:
    """Return kinds with a similar name in this group, or with this name in a similar group."""
    served = list(reader.graph.kinds)
    if not kind.kind:
        groups = {other.group for other in served}
        return [g for g in sorted(groups) if _is_similar_group(g, kind.group) and g != kind.group]
    same_group = [other.kind for other in served if other.group == kind.group]
    if near := most_similar(kind.kind, same_group):
        return [str(GroupKind(kind.group, near))]
    same_name = [other for other in served if other.kind == kind.kind]
    related = [other for other in same_name if _is_similar_group(other.group, kind.group)]
    vendors = [other for other in same_name if search.vendor_of(other) == search.vendor_of(kind)]
    # Kubernetes has moved kinds out of groups such as `extensions`.
    return sorted(map(str, related or vendors or (same_name if "." not in kind.group else ())))


def _is_similar_group(one: str, other: str) -> bool:
    return similarity(one.replace(".m.", "."), other.replace(".m.", ".")) >= _TYPO_SIMILARITY


def _provider(kind: GroupKind, reader: GraphReader, has_similar: bool) -> Iterator[Hint]:
    found = reader.shared(packages.provider_of, kind.group)
    record = reader.get(found[0]) if found else None
    if record is None or not isinstance(record.detail, Package):
        if not has_similar:
            name = packages.usual_names(kind.group)[0]
            state = ", which is not installed" if found else ""
            yield Hint(f"This group usually comes from {name}{state}.", (names.PROVIDER.named(""),))
        return
    provider = record.id if record.id.group_kind == names.PROVIDER else package_of(record)
    version = packages.split_image(record.detail.image)[1]
    at = f"{provider.label} is at {version or 'an unknown version'}"
    groups, sources = record.detail.groups, (provider, record.id)
    if ".m." in kind.group and groups and not any(".m." in group for group in groups):
        yield Hint(f"{at}, which has no namespaced kinds. Upgrade it to use them.", sources)
    elif not has_similar:
        yield Hint(f"{at}. Check whether that version has {kind.kind or kind.group}.", sources)
