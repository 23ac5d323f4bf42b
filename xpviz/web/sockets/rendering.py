"""Renders a page for its sockets, once for all viewers who have the same permissions."""

import io
import logging
import time
from array import array
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from django import db
from django.conf import settings
from django.core.exceptions import BadRequest, PermissionDenied, SuspiciousOperation
from django.core.handlers.asgi import ASGIRequest
from django.http import Http404, HttpRequest
from django.urls import resolve, set_script_prefix, set_urlconf

from xpviz.core.building.masking import Scope
from xpviz.core.objects.ids import ResourceId
from xpviz.store.permissions import Permissions, is_limited, limited_to
from xpviz.web.access.context import as_viewer, permissions_of
from xpviz.web.access.reviews import AccessCheckFailed
from xpviz.web.login.viewer import Viewer
from xpviz.web.sockets.messages import Patch

log = logging.getLogger(__name__)

# After one of these, the browser fetches the page itself and gets the right error page.
_EXPECTED_ERRORS = (
    Http404,
    BadRequest,
    PermissionDenied,
    SuspiciousOperation,
    AccessCheckFailed,
    db.Error,
)
# A shorter line is sent again, because a reference to it would be as long.
_SHORT_LINE = 12
# After this many seconds, the remaining viewers fetch the page themselves instead of waiting.
MAX_ROUND_SECONDS = 2


class Rendering:
    """A page's HTML. A browser is sent only the lines that are new since its last rendering."""

    def __init__(self, url: str, html: str) -> None:
        self._url = url
        self._lines = html.split("\n")
        self.hashes = array("q", map(hash, self._lines))
        self._messages: dict[bytes, str] = {}

    def message(self, before: "array[int]") -> str:
        """For a browser that holds the lines with these hashes."""
        key = before.tobytes()
        if key not in self._messages:
            message = Patch.model_construct(url=self._url, patch=self._patch(before))
            self._messages[key] = message.model_dump_json()
        return self._messages[key]

    def _patch(self, before: "array[int]") -> list[str | list[int]]:
        starts = {line: index for index, line in reversed(list(enumerate(before)))}
        patch: list[str | list[int]] = []
        for line, code in zip(self._lines, self.hashes, strict=True):
            run = patch[-1] if patch else ""
            if isinstance(run, list) and run[1] < len(before) and before[run[1]] == code:
                run[1] += 1
            elif code in starts and len(line) >= _SHORT_LINE:
                patch.append([starts[code], starts[code] + 1])
            else:
                patch.append(line)
        return patch


class _RecordedPermissions:
    """A viewer's permissions in one cluster, which records every answer that a page used."""

    def __init__(self, permissions: Permissions) -> None:
        self._permissions = permissions
        self._asked: set[Scope] = set()
        self._allowed: set[Scope] = set()
        self._unreliable = False

    @property
    def whole_trees(self) -> bool:
        return self._permissions.whole_trees

    def alias(self, id: ResourceId) -> ResourceId:
        return self._permissions.alias(id)

    def allowed(self, scopes: Iterable[Scope]) -> set[Scope]:
        asked = set(scopes)
        try:
            allowed = self._permissions.allowed(asked)
        except AccessCheckFailed:
            self._unreliable = True
            raise
        # An answer can expire and change while the page is being rendered.
        self._unreliable |= allowed & self._asked != asked & self._allowed
        self._asked |= asked
        self._allowed |= allowed
        return allowed

    def matches(self, other: Permissions) -> bool:
        """Whether another viewer gets the same answers, and so would get the same page."""
        try:
            return not self._unreliable and other.allowed(self._asked) == self._allowed
        except AccessCheckFailed:
            return False


Answers = dict[str, _RecordedPermissions]
"""By cluster."""


def render_for(
    viewers: Iterable[Viewer | None], host: str, url: str
) -> dict[Viewer | None, Rendering | None]:
    """The page at `url` for each viewer, or None where they must fetch it. Blocks."""
    by_viewer_type: dict[tuple[Any, ...], list[tuple[Answers, Rendering | None]]] = {}
    renderings: dict[Viewer | None, Rendering | None] = dict.fromkeys(viewers)
    deadline = time.monotonic() + MAX_ROUND_SECONDS
    for viewer in renderings:
        with as_viewer(viewer):
            # Apart from permissions, these are all that a page depends on.
            candidates = by_viewer_type.setdefault((is_limited(), _anonymous(viewer)), [])
            same = next((each for each in candidates if _answers_match(each[0], viewer)), None)
            if same is None:
                candidates.append(same := _render_recording(viewer, host, url))
        renderings[viewer] = same[1]
        if time.monotonic() > deadline:
            break
    return renderings


def _anonymous(viewer: Viewer | None) -> Viewer | None:
    return viewer and Viewer("", cluster=viewer.cluster, groups_missing=viewer.groups_missing)


def _answers_match(answers: Answers, viewer: Viewer | None) -> bool:
    return all(each.matches(permissions_of(viewer, name)) for name, each in answers.items())


def _render_recording(
    viewer: Viewer | None, host: str, url: str
) -> tuple[Answers, Rendering | None]:
    answers: Answers = {}

    def recorded(cluster: str) -> Permissions:
        return answers.setdefault(cluster, _RecordedPermissions(permissions_of(viewer, cluster)))

    with limited_to(recorded if is_limited() else None):
        try:
            html = _render(_request(host, url, _anonymous(viewer)))
        except Exception as error:
            if not isinstance(error, _EXPECTED_ERRORS):
                log.exception("Cannot render a live page")
            html = None
    return answers, None if html is None else Rendering(url, html)


def _request(host: str, url: str, viewer: Viewer | None) -> HttpRequest:
    """A request with no cookies or credentials, so that none can leak to another viewer."""
    parts = urlsplit(url)
    scope = {
        "method": "GET",
        "root_path": settings.PATH_PREFIX,
        "path": unquote(parts.path),
        "query_string": parts.query,
        "headers": [(b"host", host.encode("latin-1"))],
    }
    request = ASGIRequest(scope, io.BytesIO())
    vars(request).update(viewer=viewer, shared=True)
    return request


def _render(request: HttpRequest) -> str | None:
    if request.path_info.startswith("/auth/") or "\0" in unquote(request.get_full_path()):
        return None
    set_script_prefix(settings.PATH_PREFIX or "/")
    set_urlconf(settings.PAGE_URLCONF)
    match = request.resolver_match = resolve(request.path_info)
    response = match.func(request, *match.args, **match.kwargs)
    is_page = response.status_code == 200 and response["Content-Type"].startswith("text/html")
    return str(response.content, "utf-8") if is_page else None
