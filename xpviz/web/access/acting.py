"""Binding a viewer's rights to all that is done for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from django.core.exceptions import PermissionDenied

from xpviz.store.sight import Sight, limited_to
from xpviz.web.access.rights import rights_of, sees_everything
from xpviz.web.login.viewer import Viewer

confined_to: ContextVar[str] = ContextVar("confined_to", default="")
"""The one cluster in which a bearer token's owner is anybody."""


@contextmanager
def acting_for(viewer: Viewer | None) -> Iterator[None]:
    token = confined_to.set(viewer.cluster if viewer else "")
    try:
        with limited_to(None if sees_everything(viewer) else partial(_sight, viewer)):
            yield
    finally:
        confined_to.reset(token)


def _sight(viewer: Viewer | None, cluster: str) -> Sight:
    if viewer is None or viewer.cluster not in ("", cluster):
        raise PermissionDenied
    return rights_of(viewer, cluster)
