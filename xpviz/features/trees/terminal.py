"""The output of `xpviz trace` and `xpviz why`, with or without --server."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from xpviz.core.health import Health
from xpviz.core.objects.fields import Manifest
from xpviz.core.tree.tree import Tree
from xpviz.render.printout import Line, Output, Screen

if TYPE_CHECKING:
    from xpviz.render.view import View

Document = Callable[[Tree], Manifest]


def trace_output(
    trees: Sequence[Tree], format: str, one: bool, document: Document, view: "View"
) -> Output:
    if format == "json":
        documents = list(map(document, trees))
        return documents[0] if one else {"count": len(documents), "items": documents}
    if format in ("tree", "wide"):
        return _tables(trees, format == "wide")
    from xpviz.render.exports import EXPORTS

    return EXPORTS[format].render(trees, view)


def why_output(
    tree: Tree,
    now: float,
    format: str,
    screen: Screen,
    program: str,
    document: Document,
    since: float | None = None,
    known: bool = True,
    view: "View | None" = None,
) -> Output:
    if format == "json":
        return document(tree)
    if format == "markdown":
        from xpviz.render.markdown import markdown
        from xpviz.render.view import View

        return markdown([tree], view or View(now))
    from xpviz.render.why import why_lines

    return why_lines(tree, now, None if format == "wide" else screen, program, since, known)


def why_status(tree: Tree) -> int:
    return 0 if tree.health is Health.HEALTHY else 1


def waiting_for(tree: Tree) -> str:
    """What `why --wait` still waits for. Empty if it may end."""
    # Just after an apply, Ready still describes the previous spec.
    if tree.health is Health.HEALTHY and not any(node.stale for node in tree.nodes):
        return ""
    return tree.causes[0].statement if tree.causes else "its status describes an earlier spec"


def _tables(trees: Sequence[Tree], wide: bool) -> Iterator[Line]:
    from xpviz.render.terminal import table

    for position, tree in enumerate(trees):
        if position:
            yield Line()
        yield from table(tree, wide)
