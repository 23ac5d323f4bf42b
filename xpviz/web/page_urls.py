"""The routes of all pages. Each feature lists its own."""

from django.urls import include, path
from django.utils.module_loading import import_string

from xpviz.web import errors, pages
from xpviz.web.serving import notices

# The features that have pages about one cluster.
FEATURES = (
    "trees",
    "problems",
    "incidents",
    "history",
    "report",
    "compare",
    "resources",
    "compositions",
    "packages",
    "operations",
    "deletion",
    "upgrade",
    "impact",
    "snapshot",
    "mcp",
)

urlpatterns = [
    path("", include("xpviz.features.fleet.urls")),
    path("", include("xpviz.web.login.urls")),
    path("", include("xpviz.features.mcp.urls")),
    *(path("c/<cluster>/", include(f"xpviz.features.{name}.urls")) for name in FEATURES),
    path("c/<cluster>/counts", pages.counts),
    path("c/<cluster>", import_string("xpviz.features.trees.overview.overview")),
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = notices.server_error
