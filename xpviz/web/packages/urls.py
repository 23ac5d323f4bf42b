from django.urls import path

from xpviz.web.packages import configs, kinds, views

urlpatterns = [
    path("packages", views.packages, name="packages"),
    path("packages/dependencies", views.dependencies, name="package-dependencies"),
    path("packages/kinds", kinds.kinds, name="managed-kinds"),
    path("packages/kinds/<path:name>", kinds.kind, name="managed-kind"),
    path("packages/configs", configs.configs, name="provider-configs"),
    path("packages/configs/<path:id>", configs.config, name="provider-config"),
    path("packages/<path:id>", views.package, name="package"),
]
