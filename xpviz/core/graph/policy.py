"""Policy reports, reduced to the results that did not pass and the objects that those name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from xpviz.core.health import Health
from xpviz.core.objects.caching import intern
from xpviz.core.objects.fields import Manifest, mapping, mappings, string_map, strings, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.multimap import MultiMap
from xpviz.core.objects.selectors import BadSelector, Selector

# Worst first. `warn` is a failure of a policy that is not scored.
RESULTS = ("fail", "error", "warn")
SEVERITIES = ("critical", "high", "medium", "low", "info")
_BY_LABELS = "The report selects by labels and names no kind, so it may mean another object."
_OPERATORS = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "{key}",
    "DoesNotExist": "!{key}",
}


@dataclass(frozen=True, slots=True)
class Violation:
    """A policy result that did not pass."""

    policy: str
    rule: str
    result: str
    severity: str = ""
    category: str = ""
    source: str = ""
    message: str = ""

    @property
    def tone(self) -> Health:
        return {"fail": Health.FAILING, "warn": Health.PROGRESSING}.get(self.result, Health.UNKNOWN)

    @property
    def rank(self) -> tuple[int, int, str, str, str]:
        severity = (*SEVERITIES, self.severity).index(self.severity)
        return RESULTS.index(self.result), severity, self.policy, self.rule, self.message


class ReportEntry(NamedTuple):
    about: ResourceId
    """For a result with a selector, this is `all_in(namespace)` of the report's namespace."""
    uid: str
    violation: Violation
    selector: str = ""


def all_in(namespace: str) -> ResourceId:
    """Return the id that stands for every object in a namespace."""
    return ResourceId("", "", namespace, "")


def without_passed_results(report: Manifest) -> Manifest:
    """Keep only what `read_entries` needs. Most results pass, which leaves nothing to redact."""
    results = [result for result in mappings(report, "results") if _outcome(result) in RESULTS]
    if not results:
        return {}
    kept = {key: report.get(key) for key in ("scope", "scopeSelector", "source")}
    return kept | {"results": results}


def read_entries(report: Manifest, namespace: str) -> tuple[ReportEntry, ...]:
    return tuple(
        entry
        for result in mappings(report, "results")
        if _outcome(result) in RESULTS
        for entry in _entries(result, report, namespace)
    )


def _outcome(result: Manifest) -> str:
    """In wgpolicyk8s.io/v1alpha1 the field is called `status`."""
    return text(result, "result") or text(result, "status")


def _entries(result: Manifest, report: Manifest, namespace: str) -> list[ReportEntry]:
    """A result's own resources or selector take priority over the report's scope."""
    violation, own = _violation(result, report), mapping(result, "resourceSelector")
    refs = mappings(result, "resources") or ([] if own else [mapping(report, "scope")])
    if named := [ref for ref in refs if text(ref, "kind") and text(ref, "name")]:
        return [
            ReportEntry(_object_id(ref, namespace), text(ref, "uid"), violation) for ref in named
        ]
    selector = _as_text(own or mapping(report, "scopeSelector"))
    guessed = replace(violation, message=f"{violation.message} ({_BY_LABELS})".strip())
    return [ReportEntry(all_in(namespace), "", guessed, selector)] if selector else []


def _as_text(selector: Manifest) -> str:
    """Return an empty string if the selector matches everything or has an unknown operator."""
    terms = [f"{key}={value}" for key, value in string_map(selector, "matchLabels").items()]
    for each in mappings(selector, "matchExpressions"):
        form = _OPERATORS.get(text(each, "operator"))
        if form is None:
            return ""
        terms.append(form.format(key=text(each, "key"), values=",".join(strings(each, "values"))))
    return ",".join(terms)


@lru_cache(maxsize=1024)
def _parsed(selector: str) -> Selector | None:
    try:
        return Selector(selector)
    except BadSelector:
        return None


def _applies(entry: ReportEntry, uid: str, labels: Mapping[str, str]) -> bool:
    if entry.selector:
        selector = _parsed(entry.selector)
        return selector is not None and selector.matches(labels)
    return entry.uid == uid or not (entry.uid and uid)


def _object_id(ref: Manifest, namespace: str) -> ResourceId:
    return GroupKind.of(ref).named(text(ref, "name"), text(ref, "namespace") or namespace)


def _violation(result: Manifest, report: Manifest) -> Violation:
    words = {key: intern(text(result, key)) for key in Violation.__slots__}
    source = words["source"] or text(report, "source")
    return Violation(**words | {"result": intern(_outcome(result)), "source": source})


class Reports:
    """Report entries by object. All are kept, because an entry may arrive before its object."""

    def __init__(self) -> None:
        self.changed: set[ResourceId] = set()
        """The objects in the graph whose entries have changed. The caller empties this set."""
        self._entries: dict[ResourceId, dict[ResourceId, list[ReportEntry]]] = {}
        self._reports_by_object: MultiMap[ResourceId] = MultiMap()

    def put(self, report: ResourceId, entries: Iterable[ReportEntry]) -> set[ResourceId]:
        """Replace a report's entries, and return the objects whose entries changed."""
        new: dict[ResourceId, list[ReportEntry]] = {}
        for entry in entries:
            new.setdefault(entry.about, []).append(entry)
        old = self._entries.pop(report, {})
        if new:
            self._entries[report] = new
        for id in old.keys() - new.keys():
            self._reports_by_object.discard(id, report)
        for id in new:
            self._reports_by_object.add(id, report)
        return {id for id in old.keys() | new.keys() if old.get(id) != new.get(id)}

    def naming(self, id: ResourceId) -> list[tuple[ResourceId, list[ReportEntry]]]:
        """Return the reports that name an object, each with all of its entries."""
        return [
            (report, [each for some in self._entries[report].values() for each in some])
            for report in self._reports_by_object.get(id)
        ]

    def note(self, id: ResourceId) -> None:
        """Note that an object was added or removed, or that its labels changed."""
        if self._reports_by_object.get(id) or self._reports_by_object.get(all_in(id.namespace)):
            self.changed.add(id)

    def about(self, id: ResourceId, uid: str, labels: Mapping[str, str]) -> tuple[Violation, ...]:
        """Return violations, worst first. Skip those of an earlier object with the same name."""
        if not self._entries:
            return ()
        found = {
            entry.violation
            for key in (id, all_in(id.namespace))
            for report in self._reports_by_object.get(key)
            for entry in self._entries[report][key]
            if _applies(entry, uid, labels)
        }
        return tuple(sorted(found, key=lambda violation: violation.rank))
