"""What differs between two trees: their versions first, and then their nodes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from xpviz.core.building.masking import is_hidden
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import counted, listed
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.compare.logic.generated import Normaliser
from xpviz.features.compare.logic.matching import Pair, pairs
from xpviz.features.compare.logic.values import Difference, differing


class Unknown(StrEnum):
    """Why a manifest cannot be compared."""

    HIDDEN = "hidden"
    NOT_KEPT = "not-kept"
    NOT_READ = "not-read"


UNKNOWN_WORDS = {
    Unknown.HIDDEN: "You may not list this kind",
    Unknown.NOT_KEPT: "The manifest of that time was not kept",
    Unknown.NOT_READ: "It does not exist, or xpviz has not read it",
}


class Known(NamedTuple):
    manifest: Manifest
    exact: bool
    """If false, the object may have changed between this manifest and the moment."""


class Snapshot(NamedTuple):
    tree: Tree
    manifests: Mapping[ResourceId, Known | Unknown]
    """Of each member and package."""


class Value(NamedTuple):
    """One side of a version. Neither field is set if that side does not use it."""

    text: str = ""
    unknown: Unknown | None = None

    @property
    def words(self) -> str:
        return UNKNOWN_WORDS[self.unknown] if self.unknown else self.text or "Not used"


class Version(NamedTuple):
    type: str
    name: str
    left: Value
    right: Value
    same: bool | None
    """None if that cannot be told."""
    link: tuple[str, str, str] | None = None
    """For two revisions of one Composition: its name and theirs."""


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
    versions: list[Version]
    nodes: list[NodeComparison]
    """Nodes on one side only, then those whose health differs, then those whose fields do."""

    def having(self, *states: str) -> list[NodeComparison]:
        return [node for node in self.nodes if node.state in states]

    @property
    def differs(self) -> bool:
        versions = any(version.same is False for version in self.versions)
        return versions or bool(self.having("only-left", "only-right", "differs"))

    @property
    def is_complete(self) -> bool:
        unsure = (n.left_unknown or n.right_unknown or not n.exact for n in self.nodes)
        return not any(unsure) and all(version.same is not None for version in self.versions)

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
        if alone := len(self.having("only-left", "only-right")):
            sentences.append(
                f"{counted(alone, 'node')} {'are' if alone > 1 else 'is'} on one side only."
            )
        if not self.is_complete:
            return " ".join(
                [*(sentences or ["No difference was found."]), "Not all could be compared."]
            )
        return " ".join(sentences) or "They are the same, apart from generated ids."


def compare(left: Snapshot, right: Snapshot) -> Comparison:
    matched = pairs(left.tree, right.tree)
    both = [(a, b) for _, a, b in matched if a and b]
    normalisers = _normaliser(left, [a for a, _ in both]), _normaliser(right, [b for _, b in both])
    nodes = [_compare(pair, left, right, normalisers) for pair in matched]
    nodes.sort(key=lambda n: (n.is_paired, not n.health_differs, not n.fields, n.state == "same"))
    versions = [*_revisions(both), *_packages(left, right)]
    return Comparison(sorted(versions, key=lambda version: version.same is not False), nodes)


def _normaliser(side: Snapshot, paired: list[Node]) -> Normaliser:
    """The two nodes of a pair get one mark, so that references to them are equal."""
    own = []
    for mark, node in enumerate(paired):
        known = side.manifests[node.id]
        observed = (
            mapping(known.manifest, "status", "atProvider") if isinstance(known, Known) else {}
        )
        ids = (node.id.name, node.external_name, text(observed, "id"), text(observed, "arn"))
        own += [
            *((id, str(mark)) for id in ids),
            (node.id.namespace, "namespace"),
            (node.uid, "uid"),
        ]
    return Normaliser(own)


def _compare(
    pair: Pair, left: Snapshot, right: Snapshot, normalisers: tuple[Normaliser, Normaliser]
) -> NodeComparison:
    if not (pair.left and pair.right):
        return NodeComparison(*pair, [])
    a, b = left.manifests[pair.left.id], right.manifests[pair.right.id]
    if isinstance(a, Known) and isinstance(b, Known):
        fields = differing((a.manifest, b.manifest), (pair.left.role, pair.right.role), normalisers)
        return NodeComparison(*pair, fields, exact=a.exact and b.exact)
    why_a, why_b = (each if isinstance(each, Unknown) else None for each in (a, b))
    return NodeComparison(*pair, [], why_a, why_b)


def _revisions(both: list[tuple[Node, Node]]) -> Iterator[Version]:
    """A revision's name has the hash of its content. Its number depends on the cluster's past."""
    xrs = {(_revision(a), _revision(b)): (a, b) for a, b in both if Role.XR in (a.role, b.role)}
    xrs.pop((Value(), Value()), None)
    for (left, right), (a, b) in xrs.items():
        one = a.composition == b.composition
        same = None if left.unknown or right.unknown else one and a.revision == b.revision
        link = (a.composition, a.revision, b.revision)
        name = " or ".join(dict.fromkeys(filter(None, (a.composition, b.composition))))
        yield Version("Composition", name, left, right, same, link if one and all(link) else None)


def _revision(xr: Node) -> Value:
    if is_hidden(xr.id):
        return Value(unknown=Unknown.HIDDEN)
    number = f"Revision {xr.revision_number}, " if xr.revision_number else ""
    return Value(number + xr.revision if xr.revision else xr.composition)


def _packages(left: Snapshot, right: Snapshot) -> Iterator[Version]:
    a, b = _images(left), _images(right)
    # One package can have another name in another cluster.
    sources = {(id.kind, _source(image.text)): id for id, image in a.items() if image.text}
    for id, image in list(b.items()):
        if id not in a and (twin := sources.get((id.kind, _source(image.text)))) and twin not in b:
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
        rows[id.kind, name] = Version(id.kind, name, values[0], values[1], same)
    yield from rows.values()


def _images(side: Snapshot) -> dict[ResourceId, Value]:
    return {
        node.id: Value(unknown=known)
        if isinstance(known := side.manifests[node.id], Unknown)
        else Value(text(known.manifest, "spec", "package"))
        for node in packages_of(side.tree)
    }


def packages_of(tree: Tree) -> list[Node]:
    return [node for node in tree.dependencies if node.id.group_kind in names.PACKAGES]


def _source(image: str) -> str:
    return image.rpartition("/")[2].partition("@")[0].partition(":")[0]
