"""What a page shows besides its trees, so that an export can show the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from xpviz.core.health import Health
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import listed
from xpviz.core.tree.tree import Node, Tree
from xpviz.render.outline import Folding

WHOLE = Folding(fold_above=None)
MAX_LISTED = 30


@dataclass(frozen=True)
class View:
    now: float
    """The time that the trees describe."""
    title: str = ""
    """If empty, a single tree's title is its id and its health."""
    notes: tuple[str, ...] = ()
    link: str = ""
    folding: Folding = WHOLE
    dependencies: bool = False
    current: bool = True
    complete: bool = True
    is_list: bool = False
    since: Mapping[ResourceId, str] = field(default_factory=dict)
    """For each root, when it became unhealthy according to history. Conditions can be newer."""

    @property
    def as_of(self) -> str:
        return f"As of {format_time(int(self.now))}"

    def state(self, tree: Tree) -> str:
        """Words such as "is failing", which claim no more than is known."""
        if tree.health is Health.HEALTHY and not self.complete:
            return f"{'looks' if self.current else 'looked'} healthy in what could be read"
        return f"{'is' if self.current else 'was'} {tree.health}"

    def heading(self, trees: Sequence[Tree]) -> str:
        if self.title or len(trees) != 1:
            return self.title
        return f"{trees[0].root.id} {self.state(trees[0])}"

    def caption(self, trees: Sequence[Tree]) -> list[str]:
        return [*filter(None, [self.heading(trees)]), f"{self.as_of}.", *self.notes]


def first_finding(tree: Tree, now: float) -> str:
    if tree.causes:
        return tree.causes[0].summary(now)
    return next((f"{each.heading}: {each.summary(now)}" for each in tree.warnings), "")


def listing(dependencies: list[Node]) -> str:
    """A sentence about the dependencies that have no box, the worst first."""
    distinct = {node.id: node for node in dependencies}.values()
    nodes = sorted(distinct, key=lambda node: (node.health.fine, node.health.rank, node.id.label))
    labels = [node.id.label + ("" if node.health.fine else f" ({node.health})") for node in nodes]
    return f"Also depends on {listed(labels, MAX_LISTED)}." if labels else ""
