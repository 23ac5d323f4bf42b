from django.urls import path

from xpviz.features.mcp import views

urlpatterns = [path("mcp", views.mcp)]
