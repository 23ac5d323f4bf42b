"""Finding the object that a model means, and suggesting others if there is none."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from difflib import SequenceMatcher

from xpviz.cli.api import Api
from xpviz.core.objects.fields import Manifest
from xpviz.errors import RequestFailed, UserError
from xpviz.features.mcp.tools.base import PAGE

ID = re.compile(r"[A-Z][\w.-]*(?:/\w[^/]*){1,2}")
_MOST_CANDIDATES = 8
_LEAST_LIKENESS = 0.5


def ask_about(api: Api, route: str, target: str, **query: object) -> Manifest:
    """The reply of a route that takes an id."""
    with _with_similar_objects(api, target):
        try:
            id = _resolved(api, target, at=query.get("at"))
        except RequestFailed:
            # A tree also has nodes for objects that should exist and do not.
            if ID.fullmatch(target):
                with suppress(RequestFailed):
                    return api.get(f"{route}/{target}", **query)
            raise
    return api.get(f"{route}/{id}", **query)


def id_of(api: Api, target: str) -> str:
    """It may have been deleted."""
    with _with_similar_objects(api, target):
        return _resolved(api, target, deleted_too=True)


@contextmanager
def with_candidates(given: str, search: Callable[[str], list[str]]) -> Iterator[None]:
    """If something is not found, the error lists what `search` finds for parts of its name."""
    try:
        yield
    except RequestFailed as error:
        if error.status != 404 or not (found := _similar(given.lower()[-300:], search)):
            raise
        raise UserError("\n".join((str(error), "Similar names:", *found))) from error


@contextmanager
def _with_similar_objects(api: Api, target: str) -> Iterator[None]:
    def search(word: str) -> list[str]:
        return [hit["id"] for hit in api.get("search", q=word, limit=PAGE)["items"]]

    with with_candidates(target, search):
        yield


def _resolved(api: Api, target: str, **query: object) -> str:
    # Sentences in answers write an object as `Kind name`.
    typed = target if "/" in target else "/".join(target.split())
    return str(api.get("resolve", target=typed, **query)["id"])


def _similar(given: str, search: Callable[[str], list[str]]) -> list[str]:
    name = (given.replace("/", " ").split() or ["/"])[-1]

    def likeness(id: str) -> tuple[float, float]:
        pairs = ((name, id.rpartition("/")[2]), (given, id.lower()))
        by_name, by_id = (SequenceMatcher(None, *pair).ratio() for pair in pairs)
        return by_name, by_id

    if not (found := search(name)):
        # A name with one mistake still has a correct beginning or end.
        size = max(1, (len(name) - 1) // 2)
        near = {*search(name[:size]), *search(name[-size:])}
        found = [id for id in sorted(near) if likeness(id)[0] >= _LEAST_LIKENESS]
    return sorted(found, key=likeness, reverse=True)[:_MOST_CANDIDATES]
