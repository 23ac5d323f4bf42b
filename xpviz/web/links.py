"""The URLs of pages, under whatever path prefix xpviz is served at."""

from functools import lru_cache
from urllib.parse import quote, urlencode

from django.conf import settings
from django.http import HttpRequest
from django.urls import get_script_prefix, reverse

from xpviz.core.objects import names
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.names import CLUSTER_SCOPED_SLUG
from xpviz.store.models import Cluster


def cluster_url(name: str) -> str:
    """Ends in a slash. Callers append to it: `reverse` is slow, and rejects some names."""
    return _cluster_url(get_script_prefix(), name)


@lru_cache(maxsize=1024)
def _cluster_url(_prefix: str, name: str) -> str:
    return reverse("overview", settings.PAGE_URLCONF, [name])


def section_url(cluster: Cluster, id: ResourceId) -> str | None:
    """The object's URL on the Operations or the Packages page, if it has one."""
    kind, base = id.group_kind, cluster_url(cluster.name)
    if kind in names.OPERATIONS:
        return f"{base}operations/{quote(str(id))}"
    if kind in names.PACKAGES or kind in names.PACKAGE_REVISIONS:
        return f"{base}packages/{quote(str(id))}"
    if kind.kind in names.CONFIG_KINDS:
        return f"{base}packages/configs/{quote(str(id))}"
    pages = {
        names.LOCK: "dependencies",
        names.MRD: f"kinds/{quote(id.name)}",
        names.ACTIVATION_POLICY: f"kinds?policy={quote(id.name)}",
    }
    return f"{base}packages/{pages[kind]}" if kind in pages else None


def namespace_named(slug: str) -> str:
    return "" if slug == CLUSTER_SCOPED_SLUG else slug


def namespace_slug(name: str) -> str:
    return quote(name or CLUSTER_SCOPED_SLUG, safe="")


def namespace_url(cluster: Cluster, name: str) -> str:
    return f"{cluster_url(cluster.name)}ns/{namespace_slug(name)}"


def tree_url(
    cluster: Cluster,
    top: ResourceId | str,
    node: ResourceId | str | None = None,
    at: float | None = None,
) -> str:
    state = {"node": node if str(node) != str(top) else None, "at": format_time(at)}
    query = {name: str(value) for name, value in state.items() if value}
    path = f"{cluster_url(cluster.name)}tree/{quote(str(top))}"
    return f"{path}?{urlencode(query, safe='/:')}" if query else path


def incident_url(cluster: Cluster, id: str) -> str:
    return f"{cluster_url(cluster.name)}incidents/{quote(id, safe='')}"


def composition_url(cluster: Cluster, name: str) -> str:
    # `reverse` raises an error for some names that a file can hold.
    return f"{cluster_url(cluster.name)}compositions/{quote(name, safe='')}"


def resource_url(cluster: Cluster, id: ResourceId, root: ResourceId | str | None = None) -> str:
    """The page that shows an object best."""
    pages = {names.COMPOSITION: "composition", names.XRD: "xrd"}
    if id.group_kind in pages and not root and "/" not in id.name:
        return reverse(pages[id.group_kind], args=[cluster.name, id.name])
    if not root and (section := section_url(cluster, id)):
        return section
    return f"{tree_url(cluster, root or id)}?node={quote(str(id))}"


def absolute(request: HttpRequest, path: str) -> str:
    """`path` must already include the path prefix."""
    return request.build_absolute_uri(settings.PUBLIC_ORIGIN + path)
