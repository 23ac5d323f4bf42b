"""Resolves a tool's `target` to an id, and suggests similar names if nothing matches."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from difflib import SequenceMatcher

from xpviz.cli.api import Api
from xpviz.core.objects.fields import Manifest
from xpviz.errors import RequestFailed, UserError
from xpviz.features.mcp.tools.base import PAGE_SIZE

ID = re.compile(r"[A-Z][\w.-]*(?:/\w[^/]*){1,2}")
_MAX_SUGGESTIONS = 8
_MIN_SIMILARITY = 0.5


def get_for_target(api: Api, route: str, target: str, **query: object) -> Manifest:
    """Calls a route that takes an id."""
    with _suggesting_objects(api, target):
        try:
            id = _resolve(api, target, at=query.get("at"))
        except RequestFailed:
            # A tree also has nodes for objects that should exist and do not.
            if ID.fullmatch(target):
                with suppress(RequestFailed):
                    return api.get(f"{route}/{target}", **query)
            raise
    return api.get(f"{route}/{id}", **query)


def id_of(api: Api, target: str) -> str:
    """Also finds deleted objects."""
    with _suggesting_objects(api, target):
        return _resolve(api, target, deleted_too=True)


@contextmanager
def suggesting_names(given: str, search: Callable[[str], list[str]]) -> Iterator[None]:
    """On a 404, adds to the error the names that `search` finds for parts of `given`."""
    try:
        yield
    except RequestFailed as error:
        if error.status != 404 or not (found := _similar(given.lower()[-300:], search)):
            raise
        raise UserError("\n".join((str(error), "Similar names:", *found))) from error


def _suggesting_objects(api: Api, target: str) -> AbstractContextManager[None]:
    def search(word: str) -> list[str]:
        return [hit["id"] for hit in api.get("search", q=word, limit=PAGE_SIZE)["items"]]

    return suggesting_names(target, search)


def _resolve(api: Api, target: str, **query: object) -> str:
    # Sentences in answers write an object as `Kind name`.
    typed = target if "/" in target else "/".join(target.split())
    return str(api.get("resolve", target=typed, **query)["id"])


def _similar(given: str, search: Callable[[str], list[str]]) -> list[str]:
    name = (given.replace("/", " ").split() or ["/"])[-1]

    def similarity(id: str) -> tuple[float, float]:
        pairs = ((name, id.rpartition("/")[2]), (given, id.lower()))
        by_name, by_id = (SequenceMatcher(None, *pair).ratio() for pair in pairs)
        return by_name, by_id

    if not (found := search(name)):
        # A name with one typo still has a correct beginning or end.
        size = max(1, (len(name) - 1) // 2)
        near = {*search(name[:size]), *search(name[-size:])}
        found = [id for id in sorted(near) if similarity(id)[0] >= _MIN_SIMILARITY]
    return sorted(found, key=similarity, reverse=True)[:_MAX_SUGGESTIONS]
