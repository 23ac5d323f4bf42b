"""MCP over streamable HTTP. No state is kept between requests, so any replica can answer."""

import asyncio
from collections.abc import Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from asgiref.sync import async_to_sync, sync_to_async
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from xpviz.features.fleet.status import unwatched_clusters
from xpviz.web.access.context import as_viewer
from xpviz.web.clusters import get_cluster, served
from xpviz.web.in_process import InProcess

if TYPE_CHECKING:
    from xpviz.features.mcp.answers import Answer
    from xpviz.features.mcp.tools.base import Tool

# `impact` takes 2 MB of manifests, which are longer as a JSON string.
MAX_REQUEST_BYTES = 4 * 1024**2


class ServedClusters:
    def __init__(self, only: str) -> None:
        self._only = only and get_cluster(only).name

    def names(self) -> list[str]:
        if self._only:
            return [self._only]
        rows = list(served())
        return [row.name for row in (*rows, *unwatched_clusters(rows))]

    def api(self, name: str) -> InProcess:
        return InProcess(name)


# An MCP client cannot get a CSRF token. `guards` rejects cross-site requests instead.
@csrf_exempt
@require_POST
def mcp(request: HttpRequest, cluster: str = "") -> HttpResponse:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from xpviz.features.mcp import calls, protocol

    clusters, viewer = ServedClusters(cluster), vars(request)["viewer"]

    def call(tool_class: "type[Tool]", arguments: Mapping[str, object]) -> "Answer":
        # The SDK starts its own tasks, so set the viewer here and do not rely on their context.
        with as_viewer(viewer):
            return calls.call(tool_class, arguments, clusters)

    manager = StreamableHTTPSessionManager(
        protocol.server(sync_to_async(call)),
        json_response=True,
        stateless=True,
        max_request_body_size=MAX_REQUEST_BYTES,
    )
    return async_to_sync(_call_asgi)(manager, request, request.read(MAX_REQUEST_BYTES + 1))


async def _call_asgi(manager: Any, request: HttpRequest, body: bytes) -> HttpResponse:
    """Forwards a request that has passed Django's middleware to the SDK's ASGI application."""
    response, messages = HttpResponse(), asyncio.Queue[dict[str, Any]]()
    messages.put_nowait({"type": "http.request", "body": body})

    async def send(message: MutableMapping[str, Any]) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode()] = value
        response.write(message.get("body", b""))

    headers = [(k.lower().encode(), v.encode("latin-1")) for k, v in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": request.path, "headers": headers}
    async with manager.run():
        await manager.handle_request(scope, messages.get, send)
    return response
