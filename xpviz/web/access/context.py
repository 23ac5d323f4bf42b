"""Applies a viewer's permissions to every query that runs for that viewer."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from xpviz.store.permissions import Permissions, limited_to
from xpviz.web.access.reviews import get_permissions, is_unrestricted
from xpviz.web.login.viewer import Viewer

token_cluster: ContextVar[str] = ContextVar("token_cluster", default="")
"""For a viewer with a bearer token, the only cluster that they may see. Otherwise empty."""
_page_deadlines: ContextVar[dict[str, float]] = ContextVar("deadlines")
"""`ReviewedPermissions.page_deadline` of each cluster that the current request has read."""


@contextmanager
def as_viewer(viewer: Viewer | None) -> Iterator[None]:
    cluster_token = token_cluster.set(viewer.cluster if viewer else "")
    deadlines_token = _page_deadlines.set({})
    try:
        with limited_to(None if is_unrestricted(viewer) else partial(permissions_of, viewer)):
            yield
    finally:
        token_cluster.reset(cluster_token)
        _page_deadlines.reset(deadlines_token)


def expiry(_request: HttpRequest) -> dict[str, int]:
    """Context processor: the seconds until the page must be fetched again, with new reviews."""
    deadline = min(_page_deadlines.get({}).values(), default=None)
    return {"expires_in": max(1, round(deadline - time.monotonic()))} if deadline else {}


def permissions_of(viewer: Viewer | None, cluster: str) -> Permissions:
    """Call it only inside `as_viewer`."""
    if viewer is None or viewer.cluster not in ("", cluster):
        raise PermissionDenied
    permissions = get_permissions(viewer, cluster)
    _page_deadlines.get().setdefault(cluster, permissions.page_deadline)
    return permissions
