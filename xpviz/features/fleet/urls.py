from django.urls import path

from xpviz.features.fleet import views

urlpatterns = [
    path("", views.home, name="home"),
    path("problems", views.problems, name="fleet-problems"),
    path("resources", views.resources, name="fleet-resources"),
    path("search", views.resources, {"is_search": True}, name="fleet-search"),
]
