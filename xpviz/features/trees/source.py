"""The step and the block of a Composition that made a resource."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from xpviz.core.building.masking import is_hidden
from xpviz.core.compositions.entries import Entry, Language, Step
from xpviz.core.compositions.excerpts import CodeLine
from xpviz.core.compositions.locating import Location, locate
from xpviz.core.compositions.patches import Patch, patches_of, yaml_lines
from xpviz.core.compositions.steps import read_steps
from xpviz.core.diagnosis.outcomes import a
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mappings, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import shortened
from xpviz.core.redaction import MASK
from xpviz.core.tree.sources import Read, composition_of, with_excerpts
from xpviz.core.tree.tree import Node, Tree
from xpviz.store.queries import resources
from xpviz.store.queries.trees import StoredTree
from xpviz.store.visibility import may_list

MAX_BLOCKS, MAX_LINES, MAX_LINE_LENGTH = 5, 400, 2000


@dataclass(frozen=True)
class Block:
    step: Step
    entry: Entry

    @property
    def path(self) -> str:
        """Empty for a block of code."""
        prefix = "spec." if self.step.language is Language.KCL else ""
        return "" if self.entry.first else f"{prefix}resources[{self.entry.index}]"

    @property
    def patches(self) -> list[Patch]:
        return patches_of(self.step, self.entry)

    @property
    def lines(self) -> list[CodeLine]:
        entry = self.entry
        if self.path:
            # An API server sorts the keys, which would put the name last.
            fields = dict(sorted(entry.fields.items(), key=lambda field: field[0] != "name"))
            return [
                CodeLine(None, shortened(line, MAX_LINE_LENGTH), index == 0 and "name" in fields)
                for index, line in enumerate(yaml_lines(fields)[:MAX_LINES])
            ]
        return [
            CodeLine(number, shortened(line, MAX_LINE_LENGTH), number == entry.name_line)
            for number, line in self.step.block(entry)[:MAX_LINES]
        ]

    @property
    def truncated(self) -> bool:
        length = len(yaml_lines(self.entry.fields) if self.path else self.step.block(self.entry))
        return length > MAX_LINES

    @property
    def after_redaction(self) -> bool:
        return any(map(MASK.search, self.step.lines[: max(self.entry.last - 1, 0)]))


@dataclass(frozen=True)
class Source:
    xr: Node
    revision: str = ""
    """Empty if the revision was not read."""
    certain: bool = False
    note: str = ""
    blocks: tuple[Block, ...] = ()
    amendments: tuple[Block, ...] = ()

    @property
    def revision_number(self) -> int:
        return self.xr.revision_number if self.revision else 0

    @property
    def step(self) -> str:
        steps = {block.step.name for block in self.blocks}
        return steps.pop() if len(steps) == 1 else ""


def _manifest_reader(cluster: str, at: float | None) -> Read:
    """A revision's spec never changes, so its last manifest is right for any moment."""

    def read(id: ResourceId) -> Manifest | None:
        if not may_list(cluster, names.REVISION):
            return None
        if at is None or id.group_kind == names.REVISION:
            return resources.manifest(cluster, id)
        past = resources.manifest_at(cluster, id, at)
        return past.manifest if past else None

    return read


def with_sources(cluster: str, stored: StoredTree, at: float | None) -> StoredTree:
    tree = with_excerpts(stored.tree, _manifest_reader(cluster, at))
    return stored if tree is stored.tree else replace(stored, tree=tree)


def parent_xr(tree: Tree, node: Node) -> Node | None:
    parents = (tree.by_id[id] for id in node.parents)
    return next((parent for parent in parents if parent.role is Role.XR), None)


def renderable_xr(cluster: str, nodes: Iterable[Node]) -> Node | None:
    """The first XR in `nodes`, if the viewer may download its files for `crossplane render`."""
    xr = next((node for node in nodes if node.role is Role.XR), None)
    if not (xr and xr.composition and may_list(cluster, names.REVISION)):
        return None
    return xr if may_list(cluster, xr.id.group_kind, xr.id.namespace) else None


def source_of(cluster: str, tree: Tree, node: Node, at: float | None) -> Source | None:
    """None if no XR composes the node, or if the viewer may not see the XR or its revision."""
    xr = parent_xr(tree, node)
    if not xr or is_hidden(xr.id) or is_hidden(node.id) or not may_list(cluster, names.REVISION):
        return None
    read = _manifest_reader(cluster, at)
    used = composition_of(xr, read)
    if used is None:
        what = f"revision {xr.revision}" if xr.revision else f"a Composition of {xr.id.label}"
        return Source(xr, note=f"xpviz has not read {what}.")
    pipeline = mappings(used.manifest, "spec", "pipeline")
    functions = {text(step, "functionRef", "name") for step in pipeline}
    packages = {f: text(read(names.FUNCTION.named(f)), "spec", "package") for f in functions}
    steps = read_steps(used.manifest, packages)
    taken = {sibling.resource_name for sibling in tree.children[xr.id]}
    found = locate(steps, node.resource_name, node.id.group_kind, taken)
    notes = [used.doubt, *_uncertainty_notes(found, node)]
    if len(node.parents) > 1:
        notes.append(f"Several XRs list it. This is the source in {xr.id.label}.")
    return Source(
        xr,
        used.revision,
        found.certain and not used.doubt and len(node.parents) == 1,
        " ".join(filter(None, notes)),
        tuple(Block(*match) for match in found.matches[:MAX_BLOCKS]),
        tuple(Block(*match) for match in found.amendments[:MAX_BLOCKS]),
    )


def _uncertainty_notes(found: Location, node: Node) -> Iterator[str]:
    count = len(found.matches)
    name = f'"{node.resource_name}"'
    if found.certain:
        return
    if not count:
        yield f"No block that xpviz can read makes {a(node.id.kind, start=False)}" + (
            f" named {name}." if node.resource_name else "."
        )
        if not found.unknown:
            yield "An earlier revision may have made it, or code that xpviz cannot follow."
    elif not node.resource_name:
        yield "Its composition resource name is not known, so only its kind was matched."
    elif count == 1 and not found.matches[0].entry.name.literal:
        yield f"This block computes its name, which may be {name}."
    elif count == 1:
        yield "This block is conditional, and other code may make a resource of the same name."
    if count > 1:
        shown = f" The first {MAX_BLOCKS} are shown." if count > MAX_BLOCKS else ""
        yield f"Any of {count} blocks may have made it.{shown}"
    for step in found.unknown:
        yield f'Step "{step.name}" may have made it: {step.reason}.'
