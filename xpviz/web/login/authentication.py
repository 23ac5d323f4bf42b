"""Chooses the login method. Every request and every socket is authenticated here."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings

from xpviz.errors import ReviewFailed
from xpviz.web.login.proxy import proxy_viewer
from xpviz.web.login.sessions import session_viewer
from xpviz.web.login.tokens import token_viewer
from xpviz.web.login.viewer import AuthenticationFailed, RawRequest, Viewer
from xpviz.web.serving.notices import DATABASE_DOWN


def get_viewer(request: RawRequest, path: str) -> Viewer | None:
    """None if the request has no credentials. Blocks.

    Raises AuthenticationFailed, or ReviewFailed if a bearer token cannot be checked.
    """
    # The token is tried last: a proxy may forward a token that is not meant for the cluster.
    read_viewer = proxy_viewer if settings.AUTH == "proxy" else session_viewer
    return read_viewer(request) or token_viewer(request, path)


def socket_viewer(scope: Mapping[str, Any]) -> Viewer | None:
    """The socket's viewer at this moment. None if they are not signed in, or login is off."""
    if settings.AUTH == "none":
        return None
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    try:
        return get_viewer(RawRequest.from_scope(scope), path)
    except (AuthenticationFailed, ReviewFailed, *DATABASE_DOWN):
        return None
