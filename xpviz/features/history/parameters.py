"""Parses the timeline's query parameters, for its page, its exports and the API."""

from django.core.exceptions import BadRequest
from django.http import QueryDict

from xpviz.core.objects.fields import format_time
from xpviz.core.tree.changes import ChangeType
from xpviz.features.history.filters import RANGES, TimelineFilter
from xpviz.web.links import namespace_named
from xpviz.web.pages import parse_id, parse_moment


def parse_filter(params: QueryDict, now: float) -> TimelineFilter:
    start, type = params.get("since", ""), params.get("type", "")
    since = now - RANGES[start] if start in RANGES else parse_moment(start, "since", True)
    until = parse_moment(params.get("until"), "until", future_too=True)
    if since is not None and until is not None and until < since:
        raise BadRequest(
            f"The end is before the start: until is {format_time(until)}, "
            f"and since is {format_time(since)}."
        )
    if type and type not in list(ChangeType):
        raise BadRequest(f"type must be one of {', '.join(ChangeType)}, not {type!r}.")
    root, resource = (parse_id(id) if id else None for id in map(params.get, ("tree", "resource")))
    namespace = namespace_named(slug) if (slug := params.get("namespace")) else None
    return TimelineFilter(root, namespace, since, until, type, params.get("q", ""), resource)
