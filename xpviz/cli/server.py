"""Asks a running xpviz, which `--server` or XPVIZ_SERVER names.

`why --server` has no time for slow imports, so this uses only the standard library.
"""

import json
import os
from argparse import Namespace
from functools import cached_property
from http.client import HTTPException, HTTPResponse
from urllib import request
from urllib.parse import quote, urlencode, urlsplit

from xpviz import __version__
from xpviz.core.objects.fields import Manifest, mappings, text
from xpviz.core.objects.words import shortened
from xpviz.errors import RequestFailed, UserError
from xpviz.render.printout import detail_of

EVERY_ROW = 2**31
"""The highest `limit` that a list takes."""
_SECONDS, _LONG_SECONDS = 30, 300
_NO_ROUTE = "There is no such page."
_NOT_XPVIZ = "That is not a reply of xpviz's API."


class ServerError(RequestFailed):
    @property
    def is_outage(self) -> bool:
        """Whether the same request may succeed later."""
        return self.status in (0, 408, 429) or self.status >= 500


class Server:
    """A `route` is the part of an API path that follows the cluster's name, not yet quoted."""

    def __init__(self, url: str, cluster: str = "", token: str = "") -> None:
        self.url, self._given, self._token = url, cluster, token
        self._listed: Manifest | None = None

    @cached_property
    def cluster(self) -> str:
        """The name that was given, or else that of the server's only cluster."""
        if self._given:
            return self._given
        clusters = mappings(self.get_fleet("clusters"), "items")
        if len(clusters) != 1:
            names = ", ".join(text(each, "name") for each in clusters)
            raise UserError(f"give --cluster one of the server's: {names or 'it has none'}")
        self._listed = clusters[0]
        return text(self._listed, "name")

    def state(self) -> Manifest:
        """The cluster's state, for `gaps_in`. The list of clusters may just have given it."""
        path = self._path("")
        known, self._listed = self._listed, None
        return known or self.get_fleet(path)

    def get(self, route: str, /, **query: object) -> Manifest:
        """A list in `query` repeats the parameter. None and "" leave it out."""
        return self.get_fleet(self._path(route), **query)

    def get_fleet(self, path: str, /, **query: object) -> Manifest:
        """For a path that follows /api/v1/."""
        return self._object(self._request(path, query, _SECONDS))

    def get_large(self, route: str, /, **query: object) -> Manifest:
        return self._object(self.download(route, **query))

    def download(self, route: str, /, **query: object) -> bytes:
        """For a reply that is large, or is not JSON. It is not made safe for a terminal."""
        return self.download_fleet(self._path(route), **query)

    def download_fleet(self, path: str, /, **query: object) -> bytes:
        return self._request(path, query, _LONG_SECONDS)

    def post(self, route: str, body: Manifest) -> Manifest:
        sent = json.dumps(body).encode()
        return self._object(self._request(self._path(route), {}, _LONG_SECONDS, sent))

    def _path(self, route: str) -> str:
        return f"clusters/{self.cluster}/{route}".removesuffix("/")

    def _object(self, body: bytes) -> Manifest:
        if (reply := _json(body)) is None:
            raise ServerError(f"{self.url} answered 200: {_NOT_XPVIZ}", 200)
        return reply

    def _request(
        self, path: str, query: dict[str, object], seconds: int, body: bytes | None = None
    ) -> bytes:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        headers = {"User-Agent": f"xpviz/{__version__}"}
        headers |= {"Authorization": f"Bearer {self._token}"} if self._token else {}
        headers |= {"Content-Type": "application/json"} if body else {}
        try:
            url = f"{self.url}/api/v1/{quote(path)}?{urlencode(given, doseq=True)}".rstrip("?")
            with self._opener.open(request.Request(url, body, headers), timeout=seconds) as reply:
                content: bytes = reply.read()
        except (OSError, HTTPException, ValueError) as error:
            raise ServerError(f"cannot reach {self.url}: {_first_cause(error)}") from error
        if reply.status != 200:
            detail = _refusal(reply, content)
            if detail == _NO_ROUTE:
                raise ServerError(f"{self.url} cannot answer this. It may be an older xpviz.", 405)
            # These are errors in the arguments, so word them as the command does without a server.
            is_plain = reply.status in (400, 404) and text(_json(content), "detail")
            start = "" if is_plain else f"{self.url} answered {reply.status}: "
            raise ServerError(start + detail, reply.status)
        return content

    @cached_property
    def _opener(self) -> request.OpenerDirector:
        """It follows no redirect, which leads to a login page or sends the token elsewhere."""
        opener = request.OpenerDirector()
        handlers = [request.ProxyHandler(), request.HTTPHandler(), request.UnknownHandler()]
        if self.url.lower().startswith("https"):
            import ssl

            bundle = os.environ.get("REQUESTS_CA_BUNDLE") or None
            handlers.append(request.HTTPSHandler(context=ssl.create_default_context(cafile=bundle)))
        for handler in handlers:
            opener.add_handler(handler)
        return opener


def _json(body: bytes) -> Manifest | None:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return reply if isinstance(reply, dict) else None


def _refusal(reply: HTTPResponse, body: bytes) -> str:
    detail = detail_of(_json(body))
    if not detail and reply.headers.get("Content-Type", "").startswith("text/plain"):
        detail = body.decode(errors="replace").strip()
    if location := reply.headers.get("Location"):
        detail = f"It redirects to {location.partition('?')[0]}."
    detail = shortened(detail, 4000) or _NOT_XPVIZ
    if reply.status == 401:
        detail += " XPVIZ_TOKEN holds the bearer token, and --cluster names its cluster."
    return detail


def server_of(options: Namespace) -> Server | None:
    """A flag that names another source wins over XPVIZ_SERVER. The caller applies -n."""
    flags = {
        "--demo": options.demo,
        "-f": options.file,
        "--kubeconfig": options.kubeconfig,
        "--context": options.context,
    }
    other = next((flag for flag, value in flags.items() if value), "")
    if other and options.server:
        raise UserError(f"--server and {other} are different sources; give one")
    url = (options.server or os.environ.get("XPVIZ_SERVER", "")).rstrip("/")
    if other or not url:
        return None
    if not _is_url(url):
        raise UserError("--server takes a URL such as https://xpviz.example.org, with no password")
    if len(options.cluster) > 1:
        raise UserError(f"{options.command} reads one cluster; give --cluster once")
    token = os.environ.get("XPVIZ_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UserError("XPVIZ_TOKEN has a character that a token cannot have")
    return Server(url, "".join(options.cluster), token)


def _is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    extras = "@" in parts.netloc or parts.query or parts.fragment
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not extras


def _first_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or str(error)
