"""What differs between two trees: their versions first, and then their nodes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from xpviz.core.building.masking import is_hidden
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import counted, listed
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.compare.logic.generated import Normaliser
from xpviz.features.compare.logic.matching import Pair, pairs
from xpviz.features.compare.logic.values import Difference, diff_manifests


class Unknown(StrEnum):
    """Why a manifest cannot be compared."""

    HIDDEN = "hidden"
    NOT_KEPT = "not-kept"
    NOT_READ = "not-read"


UNKNOWN_WORDS = {
    Unknown.HIDDEN: "You may not list this kind",
    Unknown.NOT_KEPT: "No manifest is stored for that time",
    Unknown.NOT_READ: "It does not exist, or xpviz has not read it",
}


class StoredManifest(NamedTuple):
    manifest: Manifest
    exact: bool
    """If false, this is an earlier copy, and the object may have changed since."""


class TreeState(NamedTuple):
    tree: Tree
    manifests: Mapping[ResourceId, StoredManifest | Unknown]
    """The manifest of each member and package."""


class Value(NamedTuple):
    """One side of a version. Neither field is set if that side does not use it."""

    text: str = ""
    unknown: Unknown | None = None

    @property
    def words(self) -> str:
        return UNKNOWN_WORDS[self.unknown] if self.unknown else self.text or "Not used"


class VersionComparison(NamedTuple):
    type: str
    name: str
    left: Value
    right: Value
    same: bool | None
    """None if a side is unknown."""
    link: tuple[str, str, str] | None = None
    """The Composition's name and both revision names, if the revisions can be diffed."""


@dataclass(frozen=True)
class NodeComparison:
    path: tuple[str, ...]
    left: Node | None
    right: Node | None
    all_fields: list[Difference]
    left_unknown: Unknown | None = None
    right_unknown: Unknown | None = None
    exact: bool = True

    @cached_property
    def fields(self) -> list[Difference]:
        return [field for field in self.all_fields if not field.generated]

    @property
    def is_paired(self) -> bool:
        return bool(self.left and self.right)

    @property
    def health_differs(self) -> bool:
        return bool(self.left and self.right and self.left.health is not self.right.health)

    @property
    def why_unknown(self) -> list[str]:
        return [
            UNKNOWN_WORDS[why] if why else "" for why in (self.left_unknown, self.right_unknown)
        ]

    @property
    def state(self) -> str:
        if not self.is_paired:
            return "only-left" if self.left else "only-right"
        if self.fields or self.health_differs:
            return "differs"
        unknown = self.left_unknown or self.right_unknown or not self.exact
        return "unknown" if unknown else "same"


@dataclass(frozen=True)
class Comparison:
    versions: list[VersionComparison]
    nodes: list[NodeComparison]
    """Ordered: on one side only, then different in health, then different in fields."""

    def nodes_in(self, *states: str) -> list[NodeComparison]:
        return [node for node in self.nodes if node.state in states]

    @property
    def differs(self) -> bool:
        versions = any(version.same is False for version in self.versions)
        return versions or bool(self.nodes_in("only-left", "only-right", "differs"))

    @property
    def is_complete(self) -> bool:
        incomplete = (n.left_unknown or n.right_unknown or not n.exact for n in self.nodes)
        return not any(incomplete) and all(version.same is not None for version in self.versions)

    @property
    def generated_count(self) -> int:
        return sum(len(node.all_fields) - len(node.fields) for node in self.nodes)

    @property
    def summary(self) -> str:
        versions = sum(version.same is False for version in self.versions)
        healths = sum(node.health_differs for node in self.nodes)
        fields = sum(len(node.fields) for node in self.nodes)
        counts = (
            versions and counted(versions, "version"),
            fields and counted(fields, "field"),
            healths and f"the health of {counted(healths, 'node')}",
        )
        parts = [part for part in counts if part]
        sentences = [f"They differ in {listed(parts)}."] if parts else []
        if unpaired := len(self.nodes_in("only-left", "only-right")):
            verb = "are" if unpaired > 1 else "is"
            sentences.append(f"{counted(unpaired, 'node')} {verb} on one side only.")
        if not self.is_complete:
            found = " ".join(sentences) or "No difference was found."
            return f"{found} Some parts could not be compared."
        return " ".join(sentences) or "They are the same, apart from generated ids."


def compare(left: TreeState, right: TreeState) -> Comparison:
    matched = pairs(left.tree, right.tree)
    both = [(a, b) for _, a, b in matched if a and b]
    normalisers = _normaliser(left, [a for a, _ in both]), _normaliser(right, [b for _, b in both])
    nodes = [_compare(pair, left, right, normalisers) for pair in matched]
    nodes.sort(key=lambda n: (n.is_paired, not n.health_differs, not n.fields, n.state == "same"))
    versions = [*_revisions(both), *_packages(left, right)]
    return Comparison(sorted(versions, key=lambda version: version.same is not False), nodes)


def _normaliser(side: TreeState, paired: list[Node]) -> Normaliser:
    """Both nodes of a pair get the same placeholder, so that references to them are equal."""
    placeholders: list[tuple[str, str]] = []
    for index, node in enumerate(paired):
        known = side.manifests[node.id]
        manifest = known.manifest if isinstance(known, StoredManifest) else {}
        observed = (text(manifest, "status", "atProvider", key) for key in ("id", "arn"))
        placeholders += ((id, str(index)) for id in (node.id.name, node.external_name, *observed))
        placeholders += [(node.id.namespace, "namespace"), (node.uid, "uid")]
    return Normaliser(placeholders)


def _compare(
    pair: Pair, left: TreeState, right: TreeState, normalisers: tuple[Normaliser, Normaliser]
) -> NodeComparison:
    if not (pair.left and pair.right):
        return NodeComparison(*pair, [])
    a, b = left.manifests[pair.left.id], right.manifests[pair.right.id]
    if isinstance(a, StoredManifest) and isinstance(b, StoredManifest):
        roles = pair.left.role, pair.right.role
        fields = diff_manifests((a.manifest, b.manifest), roles, normalisers)
        return NodeComparison(*pair, fields, exact=a.exact and b.exact)
    why_a, why_b = (each if isinstance(each, Unknown) else None for each in (a, b))
    return NodeComparison(*pair, [], why_a, why_b)


def _revisions(both: list[tuple[Node, Node]]) -> Iterator[VersionComparison]:
    """Compares by name, which has a hash of the content. Numbers differ between clusters."""
    xrs = {(_revision(a), _revision(b)): (a, b) for a, b in both if Role.XR in (a.role, b.role)}
    xrs.pop((Value(), Value()), None)
    for (left, right), (a, b) in xrs.items():
        unknown = left.unknown or right.unknown
        same = None if unknown else (a.composition, a.revision) == (b.composition, b.revision)
        link = (a.composition, a.revision, b.revision)
        has_diff = a.composition == b.composition and all(link)
        name = " or ".join(dict.fromkeys(filter(None, (a.composition, b.composition))))
        yield VersionComparison("Composition", name, left, right, same, link if has_diff else None)


def _revision(xr: Node) -> Value:
    if is_hidden(xr.id):
        return Value(unknown=Unknown.HIDDEN)
    number = f"Revision {xr.revision_number}, " if xr.revision_number else ""
    return Value(number + xr.revision if xr.revision else xr.composition)


def _packages(left: TreeState, right: TreeState) -> Iterator[VersionComparison]:
    a, b = _images(left), _images(right)
    # The same package can have a different name in another cluster.
    sources = {(id.kind, _package_name(image.text)): id for id, image in a.items() if image.text}
    for id, image in list(b.items()):
        twin = sources.get((id.kind, _package_name(image.text)))
        if twin and id not in a and twin not in b:
            b[twin] = b.pop(id)
    hidden = [{id.kind for id in side if is_hidden(id)} for side in (a, b)]
    rows = {}
    for id in sorted({*a, *b}):
        values = [
            side.get(id, Value(unknown=Unknown.HIDDEN if id.kind in kinds else None))
            for side, kinds in zip((a, b), hidden, strict=True)
        ]
        same = None if any(value.unknown for value in values) else values[0] == values[1]
        name = "" if is_hidden(id) else id.name
        rows[id.kind, name] = VersionComparison(id.kind, name, values[0], values[1], same)
    yield from rows.values()


def _images(side: TreeState) -> dict[ResourceId, Value]:
    return {
        node.id: Value(unknown=known)
        if isinstance(known := side.manifests[node.id], Unknown)
        else Value(text(known.manifest, "spec", "package"))
        for node in packages_of(side.tree)
    }


def packages_of(tree: Tree) -> list[Node]:
    return [node for node in tree.dependencies if node.id.group_kind in names.PACKAGES]


def _package_name(image: str) -> str:
    return image.rpartition("/")[2].partition("@")[0].partition(":")[0]
