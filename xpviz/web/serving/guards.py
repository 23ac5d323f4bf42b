"""The first middleware. Any website can make a visitor's browser send requests to 127.0.0.1."""

import re
from collections.abc import Awaitable, Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.decorators import async_only_middleware

from xpviz.web.serving import hosts, probes
from xpviz.web.serving.notices import MCP_PATH

Handler = Callable[[HttpRequest], Awaitable[HttpResponse]]

CONTENT_POLICY = (
    "default-src 'self'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
LOGOUT_REQUEST = ("POST", "/auth/logout")
# These routes are read-only. They take POST because their input is too long for a URL.
_IMPACT_PATH = re.compile(r"/(?:api/v1/clusters|c)/[^/]+/impact")
# These routes write to xpviz's database.
_ACTIONS_PATH = re.compile(r"/(?:api/v1/clusters|c)/[^/]+/incidents/[^/]+/actions(?:/[^/]+/undo)?")
_MANIFEST_TYPES = ("application/json", "application/yaml")


@async_only_middleware
def probes_and_methods(get_response: Handler) -> Handler:
    """Answers the probes, refuses unexpected methods, and adds the security headers."""

    async def middleware(request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if path == "/healthz":
            return plain(*probes.liveness())
        if path == "/readyz":
            return plain(*await probes.readiness())
        if request.method == "POST" and (_IMPACT_PATH.fullmatch(path) or MCP_PATH.fullmatch(path)):
            if refusal := _refuse_other_sites(request, _MANIFEST_TYPES):
                return refusal
        elif request.method == "POST" and _ACTIONS_PATH.fullmatch(path):
            if refusal := _refuse_other_sites(request, _action_types(request)):
                return refusal
        elif request.method not in ("GET", "HEAD") and (request.method, path) != LOGOUT_REQUEST:
            return plain("xpviz is read-only.", 405, Allow="GET, HEAD")
        if "\0" in path or "%00" in request.META.get("QUERY_STRING", ""):
            return plain("A URL cannot contain a NUL character.", 400)
        if not path.startswith("/api/"):
            # Importing the API's schemas would take a third of the first page's load time.
            vars(request)["urlconf"] = settings.PAGE_URLCONF
        response = await get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        response.headers.setdefault("X-Content-Type-Options", "nosniff")
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def _refuse_other_sites(request: HttpRequest, types: tuple[str, ...]) -> HttpResponse | None:
    """A browser lets another site send JSON or YAML only after a preflight, which is refused."""
    headers = request.headers
    known = hosts.origin_allowed(headers.get("Origin"), headers.get("Host", ""))
    if not (known and types) or headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        return plain("This request came from another site, or does not give its Origin.", 403)
    if request.content_type not in types:
        return plain(f"Content-Type must be {' or '.join(types)}.", 415)
    return None


def _action_types(request: HttpRequest) -> tuple[str, ...]:
    """Any site can send a form without a preflight, so a form must have an Origin header."""
    if request.path_info.startswith("/api/"):
        return ("application/json",)
    return ("application/x-www-form-urlencoded",) if "Origin" in request.headers else ()


@async_only_middleware
def known_hosts(get_response: Handler) -> Handler:
    async def middleware(request: HttpRequest) -> HttpResponse:
        if not hosts.host_allowed(request.headers.get("Host", "")):
            return plain(hosts.REFUSAL, 400)
        return await get_response(request)

    return middleware


def plain(message: str, status: int, **headers: str) -> HttpResponse:
    return HttpResponse(f"{message}\n", "text/plain", status, headers=headers)
