"""Every route. A request for a page uses `page_urls` instead, so it never imports the API."""

from django.urls import path

from xpviz.web import page_urls
from xpviz.web.api import api

urlpatterns = [*page_urls.urlpatterns, path("api/v1/", api.urls)]

handler400 = page_urls.handler400
handler404 = page_urls.handler404
handler500 = page_urls.handler500
