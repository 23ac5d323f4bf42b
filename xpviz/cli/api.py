"""How a command asks the API's routes, with or without a server."""

from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Protocol

from xpviz.cli.server import server_of
from xpviz.core.objects.fields import Manifest, mappings, text
from xpviz.core.objects.words import counted, listed


class Api(Protocol):
    """The routes of one cluster. Any reply other than 200 raises UserError.

    A `route` follows the cluster's name in the path, and is not quoted. A parameter that is None
    or empty is left out.
    """

    @property
    def cluster(self) -> str: ...

    def get(self, route: str, /, **query: object) -> Manifest: ...

    def get_fleet(self, path: str, /, **query: object) -> Manifest:
        """For a path that follows /api/v1/."""

    def download(self, route: str, /, **query: object) -> bytes:
        """For a reply that is large, or is not JSON."""

    def post(self, route: str, body: Manifest) -> Manifest: ...


def open_api(options: Namespace) -> AbstractContextManager[Api]:
    """The server that the options name, or else their source after its first sync."""
    if server := server_of(options):
        return nullcontext(server)
    local: AbstractContextManager[Api] = import_module("xpviz.server.local").synced(options)
    return local


def gaps_in(state: Manifest) -> list[str]:
    """Why a cluster's replies may be out of date or incomplete. `state` is `api.get("")`."""
    name, gaps = text(state, "name"), []
    if state.get("state") == "stale":
        reason = text(state, "reason") or "its watcher does not answer"
        gaps.append(f"{name} is stale (last current: {text(state, 'as_of') or 'never'}): {reason}")
    elif state.get("state") == "syncing":
        gaps.append(f"{name} is still being read, so the answer may be incomplete")
    elif state.get("has_crossplane") is False and state.get("source") == "cluster":
        gaps.append(f"Crossplane is not installed in {name}")
    if kinds := sorted({text(each, "kind") for each in mappings(state, "unreadable")}):
        gaps.append(f"cannot read {counted(len(kinds), 'kind')}: {listed(kinds, 5)}")
    if files := [text(each, "file") for each in mappings(state, "left_out")]:
        gaps.append(f"cannot read {counted(len(files), 'file')}: {listed(files, 5)}")
    return gaps
