"""Template tags for the cluster switcher."""

from functools import lru_cache
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from xpviz.web.clusters import served, served_names
from xpviz.web.links import cluster_url, namespace_slug
from xpviz.web.sidebar import tree_count

SECTION_PATHS = {
    "problems": "problems",
    "compositions": "compositions",
    "operations": "operations",
    "packages": "packages",
    "timeline": "timeline",
    "upgrade": "upgrade-check",
}

register = template.Library()
register.filter(tree_count)


@register.simple_tag
def several_clusters() -> bool:
    return len(served_names()) > 1


@register.inclusion_tag("fleet/switcher.html", takes_context=True)
def switcher(context: template.Context) -> dict[str, Any]:
    """Each link leads to the same section of another cluster."""
    here = cluster.name if (cluster := context.get("cluster")) else ""
    path, fleet_url = _switch_targets(context)
    rows = served().only("trouble", "heartbeat", "syncing")
    links = [_link(cluster_url(r.name) + path, r.name, r.state, r.name == here) for r in rows]
    return {
        "here": here,
        "fleet_url": fleet_url,
        "count": len(links),
        "links": mark_safe("".join(links)),
    }


def _switch_targets(context: template.Context) -> tuple[str, str]:
    """This page's path within a cluster, and the URL of the matching page for all clusters."""
    request, section = context["request"], context.get("section") or ""
    route = request.resolver_match.url_name if request.resolver_match else ""
    if section == "resources":
        query = context["state"].url(path="")
        name = "search" if route in ("search", "fleet-search") else "resources"
        return name + query, reverse(f"fleet-{name}") + query
    fleet_url = reverse("fleet-problems" if section == "problems" else "home")
    if route == "namespace":
        return f"ns/{namespace_slug(request.resolver_match.kwargs['slug'])}", fleet_url
    return SECTION_PATHS.get(section, ""), fleet_url


@lru_cache(maxsize=2048)
def _link(url: str, name: str, state: str, current: bool) -> SafeString:
    values = {"url": url, "name": name, "state": state, "current": current}
    return render_to_string("fleet/switcher_link.html", values)
