from django.urls import path

from xpviz.features.incidents import views

urlpatterns = [
    path("incidents", views.incidents, name="incidents"),
    path("incidents/<id>", views.incident, name="incident"),
    path("incidents/<id>/actions", views.act),
    path("incidents/<id>/actions/<action>/undo", views.undo),
    path("export/markdown/incident/<id>", views.export),
]
