"""All tools. Each calls the API's routes, so it has the caller's permissions."""

from xpviz.features.mcp.tools.base import Tool
from xpviz.features.mcp.tools.compositions import Diff, Revisions
from xpviz.features.mcp.tools.predictions import DeletePreview, Impact
from xpviz.features.mcp.tools.query import Query
from xpviz.features.mcp.tools.resource import Resource
from xpviz.features.mcp.tools.timeline import Timeline
from xpviz.features.mcp.tools.trees import Problems, Tree, Why

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for tool in (
        Problems,
        Why,
        Tree,
        Resource,
        Query,
        Timeline,
        Revisions,
        Diff,
        Impact,
        DeletePreview,
    )
}
