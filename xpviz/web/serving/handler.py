"""The ASGI applications between uvicorn and Django."""

from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from asgiref.sync import ThreadSensitiveContext
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler

MAX_IDLE_THREADS = 4

Application = Callable[[dict[str, Any], Any, Any], Awaitable[None]]


def with_public_url(application: Application) -> Application:
    """Gives each request the path and scheme of XPVIZ_PUBLIC_URL, which a proxy may change."""

    async def middleware(scope: dict[str, Any], receive: Any, send: Any) -> None:
        if prefix := settings.PATH_PREFIX:
            path = scope.get("path", "")
            if f"{path}/".startswith(f"{prefix}/"):
                path = path.removeprefix(prefix)
            scope = scope | {"root_path": prefix, "path": prefix + (path or "/")}
        if settings.SECURE_SSL_REDIRECT and scope["type"] == "http" and not _lacks_tls(scope):
            scope = scope | {"scheme": "https"}
        await application(scope, receive, send)

    return middleware


def _lacks_tls(scope: dict[str, Any]) -> bool:
    """Whether a browser came by plain HTTP.

    `X-Forwarded-Proto` alone would cause a redirect loop if TLS is terminated before the proxy.
    So the browser's headers are checked too. Over plain HTTP it asks for an upgrade, and it sends
    `Sec-Fetch-Mode` only to secure origins.
    """
    headers = dict(scope["headers"])
    return (
        headers.get(b"x-forwarded-proto") == b"http"
        and b"upgrade-insecure-requests" in headers
        and b"sec-fetch-mode" not in headers
    )


class ThreadReusingHandler(ASGIHandler):
    """Reuses threads. Django would start a thread and open a connection for every request."""

    def __init__(self) -> None:
        super().__init__()
        self._idle: list[ThreadPoolExecutor] = []

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # Each request has its own thread, because another request may be waiting for a cluster.
        executor = self._idle.pop() if self._idle else ThreadPoolExecutor(1, "pages")
        try:
            async with ThreadSensitiveContext(executor=executor):
                await super().__call__(scope, receive, send)
        finally:
            if len(self._idle) < MAX_IDLE_THREADS:
                self._idle.append(executor)
            else:
                executor.shutdown(wait=False)
