from collections.abc import Callable, Sequence
from typing import NamedTuple

from xpviz.core.tree.tree import Tree
from xpviz.render import diagrams
from xpviz.render.markdown import markdown
from xpviz.render.svg_file import svg_file
from xpviz.render.view import View


class Export(NamedTuple):
    render: Callable[[Sequence[Tree], View], str]
    suffix: str
    content_type: str


EXPORTS = {
    "markdown": Export(markdown, "md", "text/markdown; charset=utf-8"),
    "mermaid": Export(diagrams.mermaid, "mmd", "text/plain; charset=utf-8"),
    "dot": Export(diagrams.dot, "dot", "text/vnd.graphviz; charset=utf-8"),
    "svg": Export(svg_file, "svg", "image/svg+xml; charset=utf-8"),
}
