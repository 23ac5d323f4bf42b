"""The `alerts` section. Its URLs hold credentials, so no error quotes one."""

import re
from collections.abc import Sequence

from xpviz.config import variables
from xpviz.config.alerting import STALE, Address, Alerting, Route
from xpviz.config.file.entries import Entry
from xpviz.core.objects.names import CLUSTER_SCOPED_SLUG
from xpviz.core.tree.causes import PROBLEM_CATEGORIES
from xpviz.errors import UserError

THRESHOLD_SECONDS = 600

_NAME = re.compile(r"[\w.-]{1,63}")
_CLUSTER = re.compile(r"[^\s/]+")
_NAMESPACE = re.compile(rf"[a-z0-9*?\[\]!-]+|{CLUSTER_SCOPED_SLUG}")
_VARIABLE = re.compile(r"[A-Za-z_]\w*")
_SCHEME = re.compile(r"\w+://")


def read_alerts(entry: Entry) -> Alerting:
    keys = ("routes", "threshold", "clearAfter", "interval", "burst")
    given, defaults = _fields(entry, keys, "routes"), Alerting()
    threshold = _seconds(given.get("threshold"), THRESHOLD_SECONDS)
    routes: dict[str, Route] = {}
    for item in given["routes"].items():
        route = _route(item, threshold, f"route-{len(routes) + 1}")
        if routes.setdefault(route.name, route) is not route:
            item.refuse(f"another route is named {route.name}")
    interval = _seconds(given.get("interval"), defaults.interval)
    if interval < 0.1:
        given["interval"].refuse("must be at least 0.1s")
    burst = given.get("burst")
    return Alerting(
        tuple(routes.values()),
        _seconds(given.get("clearAfter"), defaults.clear_after),
        interval,
        int(burst.matching(str.isdecimal, "a whole number")) if burst else defaults.burst,
    )


def _route(entry: Entry, threshold: float, default_name: str) -> Route:
    keys = ("name", "urls", "clusters", "namespaces", "threshold", "ignore")
    given = _fields(entry, keys, "urls")
    name, ignored = given.get("name"), given.get("ignore")
    namespace = f"a namespace, a pattern such as team-*, or {CLUSTER_SCOPED_SLUG}"
    return Route(
        _checked(name, _NAME, "a name of letters, digits and dashes") if name else default_name,
        tuple(map(_address, given["urls"].one_or_more())),
        _seconds(given.get("threshold"), threshold),
        _patterns(given.get("clusters"), _CLUSTER, "a cluster's name, or a pattern such as prod-*"),
        _patterns(given.get("namespaces"), _NAMESPACE, namespace),
        frozenset(_refuse_url(e).choice(*PROBLEM_CATEGORIES, STALE) for e in ignored.one_or_more())
        if ignored
        else frozenset(),
    )


def _fields(entry: Entry, keys: Sequence[str], required: str) -> dict[str, Entry]:
    for key, _ in entry.node.value if entry.is_mapping else ():
        _refuse_url(Entry(entry.file, key, entry.path))
    return entry.fields(keys, [required])


def _address(entry: Entry) -> Address:
    place = f"{entry.file}:{entry.node.start_mark.line + 1}: {entry.path}"
    if not entry.is_mapping:
        if not _SCHEME.match(entry.text()):
            entry.refuse("expected an Apprise URL such as slack://…, or {env: VARIABLE}")
        if "${" in entry.text():
            entry.refuse("${…} is not expanded; put the whole URL in a variable: {env: VARIABLE}")
        return Address(place, url=entry.text().strip())
    if [key.value for key, _ in entry.node.value] != ["env"]:
        entry.refuse("expected {env: VARIABLE}, or an Apprise URL in quotes")
    variable = entry.fields(["env"])["env"]
    if not _VARIABLE.fullmatch(variable.text()):
        variable.refuse("expected the name of an environment variable")
    return Address(place, variable=variable.text())


def _patterns(entry: Entry | None, form: re.Pattern[str], expected: str) -> tuple[str, ...]:
    return tuple(_checked(e, form, expected) for e in entry.one_or_more()) if entry else ("*",)


def _checked(entry: Entry, form: re.Pattern[str], expected: str) -> str:
    return _refuse_url(entry).matching(form.fullmatch, expected)


def _refuse_url(entry: Entry) -> Entry:
    """Wrong indentation can put a URL under another key, whose error would quote it."""
    return entry.refuse("a URL belongs under urls") if "://" in entry.text() else entry


def _seconds(entry: Entry | None, default: float) -> float:
    if entry is None:
        return default
    written = _refuse_url(entry).text()
    try:
        return variables.parse_duration(written, entry.path)
    except UserError:
        entry.refuse(f"{written!r} is not a duration such as 90s, 10m or 1h30m")
