from django.urls import path

from xpviz.features.upgrade import views

urlpatterns = [path("upgrade-check", views.upgrade_check, name="upgrade-check")]
