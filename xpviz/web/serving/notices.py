"""Replies that need neither a viewer nor the database: refusals, outages and server errors."""

import logging
import re
import sys
from typing import Any

from cachetools.func import ttl_cache
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from xpviz.render.schemas import Reply
from xpviz.store.database import damage

RETRY_SECONDS = 5
MCP_PATH = re.compile(r"(?:/c/[^/]+)?/mcp")


class Error(Reply):
    """Why a request failed."""

    detail: str

    def response(self, status: int) -> HttpResponse:
        return JsonResponse(self.document(), status=status)


def is_api(request: HttpRequest) -> bool:
    """Whether errors are given as JSON."""
    return request.path_info.startswith("/api/") or bool(MCP_PATH.fullmatch(request.path_info))


def is_navigation(request: HttpRequest) -> bool:
    """Whether the reply is for a person in a browser, and not for a script."""
    if mode := request.headers.get("Sec-Fetch-Mode"):
        return mode == "navigate"
    return not is_api(request) or "html" in request.headers.get("Accept", "")


def notice(status: int, heading: str, reason: str, **context: Any) -> HttpResponse:
    context |= {"heading": heading, "reason": reason}
    return HttpResponse(render_to_string("web/login/notice.html", context), status=status)


def refusal(request: HttpRequest, status: int, heading: str, reason: str) -> HttpResponse:
    """JSON for the API, and otherwise a page. A 503 page reloads itself."""
    if is_api(request) and not is_navigation(request):
        response = Error(detail=f"{heading}. {reason}").response(status)
    else:
        response = notice(status, heading, reason, retrying=status == 503)
    if status == 503:
        response["Retry-After"] = response["Refresh"] = RETRY_SECONDS
    return response


DATABASE_DOWN = (OperationalError, InterfaceError)

log = logging.getLogger(__name__)


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    if error and damage.note(error):
        return refusal(request, 503, "The database is damaged", f"{damage.recovery_advice()}.")
    if isinstance(error, DATABASE_DOWN):
        _warn_once_a_minute(str(error).partition("\n")[0])
        reason = "xpviz cannot show any page until the database answers again."
        return refusal(request, 503, "The database does not answer", reason)
    log.error("cannot answer %r", request.path, exc_info=error)
    return refusal(request, 500, "Something went wrong", "The cause is in xpviz's log.")


@ttl_cache(maxsize=16, ttl=60)
def _warn_once_a_minute(reason: str) -> None:
    log.warning("the database does not answer: %s", reason)
