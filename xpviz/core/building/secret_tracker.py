"""Hides a credential where another object's condition, or an event, repeats it.

The credential may arrive after the message, so messages in the graph are searched again.
"""

from collections.abc import Container, Mapping
from dataclasses import replace
from itertools import islice

import orjson

from xpviz.core.graph.graph import Graph
from xpviz.core.graph.policy import ReportEntry
from xpviz.core.graph.records import Record
from xpviz.core.objects.events import Event
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES
from xpviz.core.redaction import randomness
from xpviz.core.redaction.known_secrets import KnownSecrets, hide_all

# A replaced value is kept, because an old error may still quote it. This limits how many are kept.
MAX_VALUES = 20_000


class SecretTracker:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_id: dict[ResourceId, KnownSecrets] = {}
        """For each object, its own secret values and those of its descendants."""
        self._common = KnownSecrets()
        """The random values in objects that any tree may use: configs, Compositions and Secrets."""
        self._common_grew = False
        self._pending: set[ResourceId] = set()
        """The objects whose descendants must be searched again, because there are new values."""

    def learn(self, record: Record, masks: Mapping[str, str]) -> None:
        """Remember the values that were hidden in a record. The record must be in the graph."""
        if not (masks or self._by_id or self._common):
            return
        id, graph = record.id, self._graph
        if record.role not in ROOT_ROLES:
            random = {value: mask for value, mask in masks.items() if randomness.is_random(value)}
            self._common = _bounded(self._common)
            self._common_grew |= self._common.add(random)
        values = dict(masks)
        for child in graph.below(id):
            if child in self._by_id:
                values |= self._by_id[child].masks
        # This record may be the one that connects its descendants to their tree.
        self._pending.add(id)
        if not values:
            return
        for holder in graph.with_ancestors([id]):
            self._by_id[holder] = known = _bounded(self._by_id.get(holder) or KnownSecrets())
            if known.add(values):
                self._pending.add(holder)

    def settle(self, unwritten: Container[ResourceId]) -> set[ResourceId]:
        """Return the objects that may quote a new value. Call this once for a whole list."""
        graph = self._graph
        groups = [
            (graph.with_descendants([id]), secrets)
            for id in self._pending
            if (secrets := self.known_to(id))
        ]
        if self._common_grew:
            groups.append((set(graph.records), [self._common]))
        self._pending, self._common_grew = set(), False
        found: set[ResourceId] = set()
        for ids, secrets in groups:
            found |= {id for id in ids - found if id in unwritten or self._quotes(id, secrets)}
        return found

    def _quotes(self, id: ResourceId, secrets: list[KnownSecrets]) -> bool:
        graph = self._graph
        if id not in graph.records:
            return False
        messages = "\n".join(
            [
                *messages_of(graph.records[id]),
                *(event.message for event in graph.events.get(id, {}).values()),
                *(violation.message for violation in graph.violations(id)),
            ]
        )
        return any(each.occur_in(messages) for each in secrets)

    def known_to(self, id: ResourceId) -> list[KnownSecrets]:
        if not self._by_id:
            return [self._common] if self._common else []
        holders = sorted(self._by_id.keys() & self._graph.with_ancestors([id]))
        secrets = [self._by_id[holder] for holder in holders]
        return [known for known in (*secrets, self._common) if known]

    def hide_in_record(self, id: ResourceId, now: float) -> bool:
        """Hide known values in a record of the graph. Return whether there were any."""
        record = self._graph.records[id]
        hidden = _hidden_in_record(record, self.known_to(id))
        if hidden is not record:
            self._graph.put(hidden, now)
        return hidden is not record

    def hide_in_reports(self, id: ResourceId) -> bool:
        """Hide known values in an object's events and policy results. Return whether any were."""
        graph, secrets = self._graph, self.known_to(id)
        events = [(e, hidden_in_event(e, secrets)) for e in graph.events.get(id, {}).values()]
        changed = [(event, hidden) for event, hidden in events if hidden is not event]
        for event, hidden in changed:
            del graph.events[id][event.topic]
            graph.touched.add(("events", id))
            graph.add_event(hidden)
        messages = [violation.message for violation in graph.violations(id)]
        in_results = any(hide_all(secrets, message) != message for message in messages)
        if in_results:
            for report, entries in graph.reports.naming(id):
                graph.put_report(report, map(self.hidden_in_entry, entries))
        return in_results or bool(changed)

    def hidden_in_entry(self, entry: ReportEntry) -> ReportEntry:
        secrets, violation = self.known_to(self._graph.scoped(entry.about)), entry.violation
        if not secrets:
            return entry
        message = hide_all(secrets, violation.message)
        return entry._replace(violation=replace(violation, message=message))

    def sweep(self) -> None:
        graph = self._graph
        for id in [id for id in self._by_id if id not in graph.records and id not in graph.edges]:
            del self._by_id[id]


def messages_of(record: Record) -> list[str]:
    parts = (*record.conditions, record.status, record.wraps and record.wraps.status)
    return [part.message for part in (*parts, record.deliverer) if part and part.message]


def _hidden_in_record(record: Record, secrets: list[KnownSecrets]) -> Record:
    """Return the same record if there is nothing to hide."""
    hidden = {message: hide_all(secrets, message) for message in messages_of(record)}
    if all(message == result for message, result in hidden.items()):
        return record
    hidden[""] = ""
    status, wraps, deliverer = record.status, record.wraps, record.deliverer
    if wraps:
        wraps = replace(wraps, status=replace(wraps.status, message=hidden[wraps.status.message]))
    return replace(
        record,
        conditions=tuple(replace(c, message=hidden[c.message]) for c in record.conditions),
        status=replace(status, message=hidden[status.message]),
        wraps=wraps,
        deliverer=deliverer and deliverer._replace(message=hidden[deliverer.message]),
    )


def hidden_in_manifest(manifest: bytes, secrets: list[KnownSecrets]) -> bytes:
    """Hide known values in the status only.

    A spec that depended on the order of arrival would look like an edit.
    """
    status = manifest[manifest.find(b'"status":') :].decode()
    if not any(each.occur_in(status) for each in secrets):
        return manifest
    fields = orjson.loads(manifest)
    if "status" not in fields:
        return manifest
    for each in secrets:
        fields["status"] = each.hide_in(fields["status"])
    # The copy drops the spare room that orjson leaves in its result.
    return bytes(memoryview(orjson.dumps(fields)))


def hidden_in_event(event: Event, secrets: list[KnownSecrets]) -> Event:
    message = hide_all(secrets, event.message)
    return event if message == event.message else replace(event, message=message)


def _bounded(secrets: KnownSecrets) -> KnownSecrets:
    if len(secrets.masks) < MAX_VALUES:
        return secrets
    return KnownSecrets(dict(islice(secrets.masks.items(), MAX_VALUES // 2, None)))
