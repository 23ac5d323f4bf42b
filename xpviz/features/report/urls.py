from django.urls import path

from xpviz.features.report import exports, views

urlpatterns = [
    path("report", views.report, name="report"),
    path("export/<format>/report", exports.report, name="export-report"),
]
