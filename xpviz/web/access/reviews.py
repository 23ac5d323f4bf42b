"""One viewer's permissions in one cluster, from SubjectAccessReviews that are cached briefly."""

import hashlib
import math
import threading
import time
from collections.abc import Iterable
from functools import lru_cache

from django.conf import settings
from django.db import connection

from xpviz.core.building.masking import Scope, hidden_id, parse_scope
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.errors import ReviewFailed
from xpviz.web.login.viewer import Viewer
from xpviz.web.reviewers import reviewer

MAX_CACHED_VIEWERS = 2000
REVIEWS_PER_CALL = 200
# An open page is fetched again when its reviews are this old, so a revocation shows within 30 s.
MAX_PAGE_AGE_SECONDS = 28


class AccessCheckFailed(Exception):
    """An access review failed, so the viewer is shown nothing of that cluster."""


def is_unrestricted(viewer: Viewer | None) -> bool:
    if settings.AUTH == "none":
        return True
    return viewer is not None and not settings.ADMIN_GROUPS.isdisjoint(viewer.groups)


def _review_subject(viewer: Viewer) -> Manifest:
    """The user in a SubjectAccessReview. Names from a TokenReview get no prefix."""
    user, group = ("", "") if viewer.cluster else (settings.USER_PREFIX, settings.GROUP_PREFIX)
    groups = [*(group + name for name in viewer.groups), "system:authenticated"]
    return {
        "user": user + viewer.name,
        "groups": list(dict.fromkeys(groups)),
        "uid": viewer.uid,
        "extra": dict(viewer.extra),
    }


class ReviewedPermissions:
    def __init__(self, viewer: Viewer, cluster: str) -> None:
        self._viewer, self._cluster = viewer, cluster
        self._results: dict[Scope, bool] = {}
        # All results expire together, so an open page has only one deadline.
        self._cached_at = -math.inf
        # When several of a viewer's pages load at the same time, only one sends the reviews.
        self._lock = threading.Lock()

    @property
    def whole_trees(self) -> bool:
        return bool(settings.SHOW_WHOLE_TREES)

    @property
    def page_deadline(self) -> float:
        """The `time.monotonic` by which a page made with the current results must be replaced."""
        now, ttl = time.monotonic(), settings.ACCESS_CACHE_SECONDS
        reviewed_at = self._cached_at if now - self._cached_at < ttl else now
        return float(reviewed_at + max(MAX_PAGE_AGE_SECONDS, ttl + 1))

    def allowed(self, scopes: Iterable[Scope]) -> set[Scope]:
        """Reviews each kind cluster-wide first, and in namespaces only if that is denied."""
        wide = {scope: f"{scope.partition('/')[0]}/" for scope in scopes}
        if self._lock.locked():
            release_connection()
        with self._lock:
            if (now := time.monotonic()) - self._cached_at >= settings.ACCESS_CACHE_SECONDS:
                self._results, self._cached_at = {}, now
            everywhere = self._granted(set(wide.values()))
            rest = {scope for scope in wide if wide[scope] not in everywhere}
            return (wide.keys() - rest) | self._granted({s for s in rest if s != wide[s]})

    def alias(self, id: ResourceId) -> ResourceId:
        """The hash has a secret key, so that a viewer cannot test guesses of the hidden name."""
        key = hashlib.sha256(f"aliases {settings.SECRET_KEY}".encode()).digest()
        tag = hashlib.blake2b(f"{self._cluster} {id}".encode(), key=key, digest_size=5)
        return hidden_id(id.group_kind, tag.hexdigest())

    def _granted(self, scopes: set[Scope]) -> set[Scope]:
        missing = [scope for scope in scopes if scope not in self._results]
        for start in range(0, len(missing), REVIEWS_PER_CALL):
            batch = missing[start : start + REVIEWS_PER_CALL]
            self._results |= dict(zip(batch, self._review(batch), strict=True))
        return {scope for scope in scopes if self._results[scope]}

    def _review(self, scopes: list[Scope]) -> list[bool]:
        release_connection()
        try:
            parsed = list(map(parse_scope, scopes))
            return reviewer(self._cluster).may_list(_review_subject(self._viewer), parsed)
        except ReviewFailed as error:
            raise AccessCheckFailed(
                f"xpviz cannot ask {self._cluster} what you may see: {error}."
            ) from error


def release_connection() -> None:
    """Frees the PostgreSQL connection before a slow network call, because the pool is small."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


@lru_cache(MAX_CACHED_VIEWERS)
def get_permissions(viewer: Viewer, cluster: str) -> ReviewedPermissions:
    return ReviewedPermissions(viewer, cluster)
