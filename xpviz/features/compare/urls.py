from django.urls import path

from xpviz.features.compare import views

urlpatterns = [path("compare/<path:id>", views.comparison, name="compare")]
