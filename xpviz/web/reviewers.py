"""The web side's only line to each cluster, for login and access."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from xpviz.errors import ReviewFailed

if TYPE_CHECKING:
    from xpviz.sources.cluster.credentials import Login
    from xpviz.sources.cluster.reviews import Reviewer

_reviewers: dict[str, "Reviewer"] = {}


def connect(logins: Mapping[str, "Login"]) -> None:
    """Once, at start-up, by cluster name."""
    # Here, so that a server without login starts without the Kubernetes client.
    from xpviz.sources.cluster.reviews import Reviewer

    _reviewers.update({name: Reviewer(login) for name, login in logins.items()})


def reviewer(cluster: str) -> "Reviewer":
    if cluster not in _reviewers:
        raise ReviewFailed(f"this xpviz has no credentials with which to ask {cluster}")
    return _reviewers[cluster]
