"""Keeping other sites out. A page on any of them can make a browser call 127.0.0.1."""

from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address

from asgiref.sync import sync_to_async
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port, validate_host
from django.utils.decorators import async_only_middleware

from xpviz.web import metrics
from xpviz.web.serving import probes
from xpviz.web.serving.notices import unlogged

Handler = Callable[[HttpRequest], Awaitable[HttpResponse]]

CONTENT_POLICY = (
    "default-src 'self'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
SIGNING_OUT = ("POST", "/auth/logout")


def host_allowed(host: str) -> bool:
    """Turns down a name that somebody else's DNS has pointed here."""
    domain, _port = split_domain_port(host)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)


def origin_allowed(origin: str | None, host: str) -> bool:
    """A browser always sends Origin. Another port of localhost is another site."""
    return origin in (None, f"http://{host}", f"https://{host}", settings.PUBLIC_ORIGIN or None)


@async_only_middleware
def probes_and_hosts(get_response: Handler) -> Handler:
    async def middleware(request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if path in probes.PATHS:
            return _plain(*await probes.answer(path))
        if request.method not in ("GET", "HEAD") and (request.method, path) != SIGNING_OUT:
            return _plain("xpviz only reads.", 405, Allow="GET, HEAD")
        if "\0" in path or "%00" in request.META.get("QUERY_STRING", ""):
            return _plain("An address cannot hold a NUL character.", 400)
        host = request.headers.get("Host", "")
        if path == "/metrics" and (host_allowed(host) or not _may_be_rebound(request, host)):
            # Prometheus calls a Pod by its address or its Service. The view checks its own token.
            response = await sync_to_async(metrics.view)(request)
        elif host_allowed(host):
            response = await get_response(request)
        else:
            return _plain(
                "xpviz does not answer to this host name. Set XPVIZ_PUBLIC_URL to allow it.", 400
            )
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        response.headers.setdefault("X-Content-Type-Options", "nosniff")
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def _may_be_rebound(request: HttpRequest, host: str) -> bool:
    """Whether this could be a browser on this machine, with nothing else to keep it out."""
    by_name = _address(split_domain_port(host)[0].strip("[]")) is None
    peer = _address(request.META.get("REMOTE_ADDR", ""))
    return settings.AUTH == "none" and by_name and (peer is None or peer.is_loopback)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None


def _plain(message: str, status: int = 200, **headers: str) -> HttpResponse:
    return unlogged(HttpResponse(f"{message}\n", "text/plain", status, headers=headers))
