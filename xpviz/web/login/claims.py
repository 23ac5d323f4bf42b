"""From what a proxy or an identity provider says to a viewer."""

from collections.abc import Iterable

from django.conf import settings

from xpviz.web.login.viewer import Viewer

RESERVED = "system:"


class Refused(Exception):
    """What was offered proves nothing. The message is for whoever offered it."""


def viewer_named(name: str, groups: Iterable[str]) -> Viewer:
    """Whoever can name a group `system:masters` at the provider must not own the cluster."""
    if f"{settings.USER_PREFIX}{name}".startswith(RESERVED):
        raise Refused(f"The name {name} is reserved: Kubernetes keeps {RESERVED} for itself.")
    ordinary = {g for g in groups if g and not f"{settings.GROUP_PREFIX}{g}".startswith(RESERVED)}
    return Viewer(name, tuple(sorted(ordinary)))
