from django.urls import path

from xpviz.features.resources import views

urlpatterns = [
    path("resources", views.resources, name="resources"),
    path("search", views.resources, {"is_search": True}, name="search"),
    path("trees", views.trees, name="trees"),
]
