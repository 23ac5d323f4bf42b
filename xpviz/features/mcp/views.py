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
MOST_BYTES = 4 * 1024**2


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


# A client of MCP has no page to take a token from. `guards` refuses other sites instead.
@csrf_exempt
@require_POST
def mcp(request: HttpRequest, cluster: str = "") -> HttpResponse:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from xpviz.features.mcp import calls, protocol

    clusters, viewer = ServedClusters(cluster), vars(request)["viewer"]

    def call(kind: "type[Tool]", arguments: Mapping[str, object]) -> "Answer":
        # The SDK starts tasks of its own, and the rights must not depend on what they inherit.
        with as_viewer(viewer):
            return calls.call(kind, arguments, clusters)

    manager = StreamableHTTPSessionManager(
        protocol.server(sync_to_async(call)),
        json_response=True,
        stateless=True,
        max_request_body_size=MOST_BYTES,
    )
    return async_to_sync(_exchange)(manager, request, request.read(MOST_BYTES + 1))


async def _exchange(manager: Any, request: HttpRequest, body: bytes) -> HttpResponse:
    """Gives a request that has passed Django's middleware to the SDK's ASGI application."""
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
