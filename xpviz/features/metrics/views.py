"""Serves the metrics, on the main port or on XPVIZ_METRICS_PORT."""

import contextlib
import hmac
import logging
import socket
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.utils.decorators import async_only_middleware

from xpviz.errors import UserError
from xpviz.web.serving import hosts
from xpviz.web.serving.guards import Handler, plain

log = logging.getLogger(__name__)

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@async_only_middleware
def middleware(get_response: Handler) -> Handler:
    """/metrics is not a route, because it has its own token and accepts more host names."""

    async def handle(request: HttpRequest) -> HttpResponse:
        host = request.headers.get("Host", "")
        if request.path_info == "/metrics" and hosts.metrics_host_allowed(host):
            return await sync_to_async(view)(request)
        return await get_response(request)

    return handle


def view(request: HttpRequest) -> HttpResponse:
    if settings.METRICS_PORT:
        return plain("The metrics are served on XPVIZ_METRICS_PORT.", 404)
    if settings.AUTH != "none" and not settings.METRICS_TOKEN:
        return plain("With login on, set XPVIZ_METRICS_TOKEN or XPVIZ_METRICS_PORT.", 403)
    return _metrics_response(request.headers.get("Authorization", ""))


def _metrics_response(authorization: str) -> HttpResponse:
    if settings.METRICS_TOKEN and not _has_valid_token(authorization):
        refusal = plain("Send XPVIZ_METRICS_TOKEN as a bearer token.", 401)
        refusal["WWW-Authenticate"] = "Bearer"
        return refusal
    # Imported here, so that a server which nobody scrapes never loads prometheus-client.
    from xpviz.features.metrics.families import exposition

    try:
        return HttpResponse(exposition(), CONTENT_TYPE, headers={"Cache-Control": "no-store"})
    except DatabaseError as error:
        log.warning("Cannot read the metrics: %s", str(error).partition("\n")[0])
        return plain("The database cannot be read.", 503)


def _has_valid_token(authorization: str) -> bool:
    scheme, _, token = authorization.partition(" ")
    same = hmac.compare_digest(token.strip().encode(), settings.METRICS_TOKEN.encode())
    return same and scheme.lower() == "bearer"


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def do_GET(self) -> None:
        try:
            response = self._response()
        finally:
            connection.close()
        self.send_response(response.status_code)
        for name, value in (*response.items(), ("Content-Length", str(len(response.content)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.content)

    def _response(self) -> HttpResponse:
        if self.path.partition("?")[0] != "/metrics":
            return plain("This port serves only /metrics.", 404)
        if not hosts.metrics_host_allowed(self.headers.get("Host", "")):
            return plain(hosts.REFUSAL, 400)
        return _metrics_response(self.headers.get("Authorization", ""))

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)

    def handle_error(self, *_: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            log.exception("Cannot serve the metrics")


@contextlib.contextmanager
def own_port(host: str) -> Iterator[None]:
    """Serve on XPVIZ_METRICS_PORT, if that is set."""
    if not settings.METRICS_PORT:
        yield
        return
    try:
        server = _Server(host, settings.METRICS_PORT)
    except OSError as error:
        raise UserError(
            f"XPVIZ_METRICS_PORT: cannot listen on {host}:{settings.METRICS_PORT}: {error.strerror}"
        ) from error
    threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
    with server:
        try:
            yield
        finally:
            server.shutdown()
