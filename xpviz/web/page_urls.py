from django.urls import URLPattern, URLResolver, include, path

from xpviz.web.serving import outage
from xpviz.web.views import errors, exports, namespace, overview, problems, search, timeline, tree

cluster_pages: list[URLPattern | URLResolver] = [
    path("", overview.overview, name="overview"),
    path("ns/<slug>", namespace.namespace, name="namespace"),
    path("trees", namespace.all_trees, name="trees"),
    path("tree/<path:id>", tree.tree, name="tree"),
    path("problems", problems.problems, name="problems"),
    path("timeline", timeline.timeline, name="timeline"),
    path("", include("xpviz.web.compositions.urls")),
    path("", include("xpviz.web.foresight.urls")),
    path("", include("xpviz.web.operations.urls")),
    path("", include("xpviz.web.packages.urls")),
    path("search", search.search, name="search"),
    path("export/<format>/ns/<slug>", exports.namespace, name="export-namespace"),
    path("export/<format>/tree/<path:id>", exports.tree, name="export-tree"),
]
urlpatterns = [
    path("", include("xpviz.web.fleet.urls")),
    path("", include("xpviz.web.login.urls")),
    path("c/<cluster>/", include(cluster_pages)),
    path("c/<cluster>", overview.overview),
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = outage.server_error
