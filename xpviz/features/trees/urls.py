from django.urls import path

from xpviz.features.trees import exports, lists, overview, views

urlpatterns = [
    path("", overview.overview, name="overview"),
    path("ns/<slug>", lists.namespace, name="namespace"),
    path("tree/<path:id>", views.tree, name="tree"),
    path("export/<format>/ns/<slug>", exports.namespace, name="export-namespace"),
    path("export/<format>/tree/<path:id>", exports.tree, name="export-tree"),
]
