"""From what a proxy or an identity provider says to a viewer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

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


def viewer_from_claims(sources: Sequence[Mapping[str, Any]]) -> Viewer:
    """Each claim is taken from the first source that has it."""

    def claim(key: str) -> Any:
        return next((source[key] for source in sources if source.get(key) is not None), None)

    name, groups = claim(settings.OIDC_USERNAME_CLAIM), claim(settings.OIDC_GROUPS_CLAIM) or []
    if not isinstance(name, str) or not name:
        raise Refused(
            f"The provider sent no name in the claim {settings.OIDC_USERNAME_CLAIM}. "
            "Check XPVIZ_OIDC_USERNAME_CLAIM and XPVIZ_OIDC_SCOPES."
        )
    # As kube-apiserver does: an address counts unless the provider says it is not verified.
    if settings.OIDC_USERNAME_CLAIM == "email" and any(
        source.get("email_verified", True) not in (True, "true") for source in sources
    ):
        raise Refused(f"The provider has not verified the address {name}.")
    if isinstance(groups, str):
        groups = [groups]
    if not isinstance(groups, list) or not all(isinstance(group, str) for group in groups):
        raise Refused(f"The claim {settings.OIDC_GROUPS_CLAIM} is not a name or a list of names.")
    return viewer_named(name, groups)
