"""Where a cluster's pages begin, under whatever path prefix xpviz is served at."""

from functools import lru_cache

from django.conf import settings
from django.urls import get_script_prefix, reverse


def cluster_url(name: str) -> str:
    """Ends in a slash. Links add to it, since `reverse` is slow and raises for odd names."""
    return _cluster_url(get_script_prefix(), name)


@lru_cache(maxsize=1024)
def _cluster_url(_prefix: str, name: str) -> str:
    return reverse("overview", settings.PAGE_URLCONF, [name])
