"""Error pages, inside the usual frame."""

import re

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from xpviz.store import topics
from xpviz.store.visibility import masked_state
from xpviz.web.access.reviews import AccessCheckFailed
from xpviz.web.clusters import served
from xpviz.web.pages import page
from xpviz.web.serving.notices import Error, is_api, notice


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 400, "This URL is not valid", str(exception))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    reason = next(
        (part for part in exception.args if isinstance(part, str)), "There is no such page."
    )
    return _error(request, 404, "Not found", reason)


def access_check_failed(request: HttpRequest, error: AccessCheckFailed) -> HttpResponse:
    heading = "Your access cannot be checked"
    reason = f"{heading}. {error}" if is_api(request) else str(error)
    return _error(request, 503, heading, reason)


def _error(request: HttpRequest, status: int, heading: str, reason: str) -> HttpResponse:
    if is_api(request):
        return Error(detail=reason).response(status)
    # The cluster is read from the path, because a URL that matches no route has no arguments.
    named = re.match("/c/([^/]+)", request.path_info)
    clusters = list(served().filter(name=named[1]) if named else served()[:2])
    if not served().exists():
        return notice(status, heading, reason, retrying=True)
    if len(clusters) != 1:
        return notice(status, heading, reason, href=reverse("home"), action="Go to the overview")
    # The page stays live, so a link to a tree shows that tree as soon as it is created.
    return page(
        request,
        masked_state(clusters[0]),
        "web/error.html",
        {"heading": heading, "reason": reason},
        follow=[topics.TREES],
        status=status,
    )
