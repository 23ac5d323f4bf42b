"""Calls a route of the API without HTTP. The viewer's permissions still apply."""

from io import BytesIO
from urllib.parse import urlencode

import orjson
from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.urls import Resolver404, resolve

from xpviz.core.objects.fields import Manifest
from xpviz.errors import RequestFailed
from xpviz.render.printout import detail_of
from xpviz.web.access.reviews import AccessCheckFailed


class InProcess:
    """Has the same methods as the HTTP client that `--server` uses."""

    def __init__(self, cluster: str) -> None:
        self.cluster = cluster

    def get(self, route: str, /, **query: object) -> Manifest:
        return self.get_fleet(self._path(route), **query)

    def get_fleet(self, path: str, /, **query: object) -> Manifest:
        return dict(orjson.loads(self._call("GET", path, query)))

    def download(self, route: str, /, **query: object) -> bytes:
        return self._call("GET", self._path(route), query)

    def post(self, route: str, body: Manifest) -> Manifest:
        return dict(orjson.loads(self._call("POST", self._path(route), {}, orjson.dumps(body))))

    def _path(self, route: str) -> str:
        return f"clusters/{self.cluster}/{route}".removesuffix("/")

    def _call(self, method: str, path: str, query: dict[str, object], body: bytes = b"") -> bytes:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        path = f"/api/v1/{path}"
        request = WSGIRequest(
            {
                "REQUEST_METHOD": method,
                "PATH_INFO": path.encode().decode("latin-1"),
                "QUERY_STRING": urlencode(given, doseq=True),
                "CONTENT_TYPE": "application/json",
                "CONTENT_LENGTH": len(body),
                "wsgi.input": BytesIO(body),
            }
        )
        if "\0" in path or "%00" in request.META["QUERY_STRING"]:
            raise RequestFailed("A URL cannot contain a NUL character.", 400)
        try:
            found = resolve(path, settings.ROOT_URLCONF)
        except Resolver404:
            raise RequestFailed(f"The API has no {path}.", 404) from None
        try:
            response = found.func(request, *found.args, **found.kwargs)
        except AccessCheckFailed as error:
            raise RequestFailed(f"Your access cannot be checked. {error}", 503) from error
        content: bytes = response.getvalue()
        if response.status_code != 200:
            raise RequestFailed(detail_of(orjson.loads(content)), response.status_code)
        return content
