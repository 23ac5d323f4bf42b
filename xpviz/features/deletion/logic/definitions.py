"""What a package installs, which kinds a definition defines, and what a provider serves."""

from collections.abc import Iterable, Iterator

from xpviz.core.graph.details import Definition
from xpviz.core.objects import names
from xpviz.core.objects.fields import mappings, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.tree import Node, Tree
from xpviz.core.tree.walks import bfs_edges
from xpviz.features.deletion.logic.objects import Item, ItemCache

KINDS = (names.XRD, names.MRD, names.CRD)
_PROVIDER_RELATIONS = (Relation.CONFIG, Relation.PACKAGE, Relation.DEFINITION, Relation.INPUT)


def installed(revision: Item) -> list[ResourceId]:
    if revision.id.group_kind not in names.PACKAGE_REVISIONS:
        return []
    refs = mappings(revision.manifest, "status", "objectRefs")
    return [ResourceId.referenced(ref) for ref in refs if text(ref, "kind") and text(ref, "name")]


def lists_installed(objects: ItemCache, package: Item) -> bool:
    return any(map(installed, objects.referring_to(package)))


def group_of(definition: Item) -> str:
    group_in_name = (definition.real or definition.id).name.partition(".")[2]
    return text(definition.manifest, "spec", "group") or group_in_name


def defines(definition: Item, kind: str) -> bool:
    """`kind` must be in the definition's own group."""
    if isinstance(definition.detail, Definition) and definition.detail.defines:
        return any(defined.kind == kind for defined in definition.detail.defines)
    # xpviz does not watch CRDs, so it often has only the name, which starts with the plural.
    plural, singular = (definition.real or definition.id).name.partition(".")[0], kind.lower()
    return plural in (singular, f"{singular}s", f"{singular}es", f"{singular[:-1]}ies")


def definitions_of(item: Item) -> list[ResourceId]:
    links = item.node.links if item.node else ()
    return [link.target for link in links if link.relation is Relation.DEFINITION]


def needed_to_delete(tree: Tree, node: Node, guesses: bool = False) -> list[Node]:
    """A managed resource's provider, its provider config and that config's credentials."""

    def needs(id: ResourceId) -> Iterator[ResourceId]:
        for link in tree.by_id[id].links:
            own_input = id == node.id and link.relation is Relation.INPUT
            followed = link.relation in _PROVIDER_RELATIONS and (guesses or not link.guess)
            if followed and not own_input and link.target in tree.by_id:
                yield link.target

    return [tree.by_id[id] for _, id in bfs_edges([node.id], needs)]


def served_by(trees: Iterable[Tree], provider: ResourceId) -> Iterator[ResourceId]:
    for tree in trees:
        for node in tree.nodes if provider in tree.by_id else ():
            needed = needed_to_delete(tree, node, guesses=True) if node.role is Role.MANAGED else ()
            if any(each.id == provider for each in needed):
                yield node.id
