"""Kubernetes bearer tokens, checked by TokenReview."""

import hashlib
import re
import threading
import time

from cachetools import TLRUCache
from django.conf import settings

from xpviz.core.objects.fields import Manifest
from xpviz.store.models import Cluster
from xpviz.web import reviewers
from xpviz.web.login.viewer import AuthenticationFailed, RawRequest, Viewer

MAX_CACHED_TOKENS = 2048
MAX_TOKEN_LENGTH = 16_384

_CLUSTER_IN_PATH = re.compile(r"/(?:api/v1/clusters|c)/([^/]+)")
_lock = threading.Lock()
# Each result is stored with its expiry time, which is counted from the start of the review.
_results: TLRUCache[tuple[str, bytes], tuple[Viewer | None, float]] = TLRUCache(
    MAX_CACHED_TOKENS, lambda _key, result, _now: result[1]
)


def token_viewer(request: RawRequest, path: str) -> Viewer | None:
    """None if no token was sent. Raises AuthenticationFailed or ReviewFailed."""
    scheme, _, token = "".join(request.header_values("Authorization")[:1]).partition(" ")
    if scheme.lower() != "bearer":
        return None
    token = token.strip()
    cluster = _cluster_for(path)
    viewer = _review(cluster, token) if cluster and 0 < len(token) <= MAX_TOKEN_LENGTH else None
    if viewer is None:
        raise AuthenticationFailed("The cluster does not accept this token.")
    return viewer


def _cluster_for(path: str) -> str | None:
    """A token is sent to one cluster only, because any other cluster could reuse it."""
    watched = settings.SERVED_CLUSTERS or list(Cluster.objects.values_list("name", flat=True))
    if match := _CLUSTER_IN_PATH.match(path):
        return match[1] if match[1] in watched else None
    if len(watched) != 1:
        raise AuthenticationFailed(
            "A token is valid for one cluster. Use a path under /api/v1/clusters/{cluster}, "
            "or /c/{cluster}/mcp."
        )
    return str(watched[0])


def _review(cluster: str, token: str) -> Viewer | None:
    key = (cluster, hashlib.sha256(token.encode()).digest())
    with _lock:
        result = _results.get(key)
    if result is None:
        expiry = time.monotonic() + settings.ACCESS_CACHE_SECONDS
        user = reviewers.reviewer(cluster).identify(token)
        viewer = _viewer_from_user_info(cluster, user) if user and user.get("username") else None
        result = viewer, expiry
        with _lock:
            _results[key] = result
    return result[0]


def _viewer_from_user_info(cluster: str, user: Manifest) -> Viewer:
    extra = sorted((key, tuple(values or ())) for key, values in (user.get("extra") or {}).items())
    groups = tuple(user.get("groups") or ())
    return Viewer(user["username"], groups, cluster, user.get("uid", ""), tuple(extra))
