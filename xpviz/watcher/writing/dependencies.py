"""Stores what each tree depends on."""

from collections.abc import Mapping

from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.tree import Tree
from xpviz.store import topics
from xpviz.store.models import TreeDependency
from xpviz.watcher.writing.batch import Batch

_PLATFORM = {(kind.group, kind.kind) for kind in (*names.PACKAGES, names.XRD, names.COMPOSITION)}
_RELATIONS = frozenset({Relation.REFERENCE, Relation.INPUT, Relation.CONFIG})


def write_dependencies(batch: Batch, trees: Mapping[ResourceId, Tree | None]) -> None:
    table = batch.table(TreeDependency)
    known = {(row["root"], row["target"]): row for row in table.find("root", trees, "target")}
    wanted = {
        (str(root), str(target))
        for root, tree in trees.items()
        if tree
        for target in _targets(tree)
    }
    table.delete(known[key] for key in known.keys() - wanted)
    table.insert([{"root": root, "target": id} for root, id in sorted(wanted - known.keys())])
    if wanted != known.keys():
        batch.topics.add(topics.SPECS)


def _targets(tree: Tree) -> set[ResourceId]:
    links = (link for node in (*tree.nodes, *tree.dependencies) for link in node.links)
    linked = {link.target for link in links if link.relation in _RELATIONS}
    platform = {node.id for node in tree.dependencies if node.id[:2] in _PLATFORM}
    return platform | linked.difference(node.id for node in tree.nodes)
