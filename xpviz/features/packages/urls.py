from django.urls import path

from xpviz.features.packages import views

urlpatterns = [
    path("packages", views.packages, name="packages"),
    path("packages/dependencies", views.dependencies, name="package-dependencies"),
    path("packages/kinds", views.managed_kinds, name="managed-kinds"),
    path("packages/kinds/<path:name>", views.managed_kind, name="managed-kind"),
    path("packages/configs", views.provider_configs, name="provider-configs"),
    path("packages/configs/<path:id>", views.provider_config, name="provider-config"),
    path("packages/<path:id>", views.package, name="package"),
]
