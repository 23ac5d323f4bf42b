"""Building one tree from the graph."""

from collections.abc import Iterable

from xpviz.core.building.dependencies import Dependencies
from xpviz.core.building.members import gather
from xpviz.core.diagnosis import diagnose, settle_health
from xpviz.core.graph.queries import WRITE_EVENTS, Access, Query
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.health import BROKEN
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.drafts import DraftNode
from xpviz.core.tree.tree import Tree, build_node

# The API server answers each event query by scanning all events of a namespace.
MAX_EVENT_QUERIES = 8


def build_tree(reader: GraphReader, top: ResourceId) -> Tree:
    members = gather(reader, top)
    outside = Dependencies(reader, members).outside
    _ask_for_events(reader, [*members.values(), *outside.values()])
    _ask_for_reports(reader, members)
    causes, warnings = diagnose(reader, list(members.values()), list(outside.values()))
    tree = Tree(
        nodes=tuple(build_node(reader, member) for member in members.values()),
        dependencies=tuple(build_node(reader, outside[id]) for id in sorted(outside)),
        causes=causes,
        warnings=warnings,
    )
    for draft in (*members.values(), *outside.values()):
        draft.discard()
    return tree


def settled_members(reader: GraphReader, top: ResourceId) -> dict[ResourceId, DraftNode]:
    """Return the members with the same health as `build_tree` gives them, but much faster."""
    members = gather(reader, top)
    # Diagnosis changes a broken member to `progressing` if it is only waiting. It changes no other
    # health.
    if any(node.health in BROKEN for node in members.values()):
        outside = Dependencies(reader, members).outside
        _ask_for_events(reader, [*members.values(), *outside.values()])
        settle_health(reader, list(members.values()))
    return members


def _ask_for_events(reader: GraphReader, drafts: list[DraftNode]) -> None:
    """Ask for the events that the tree needs, besides those that are always watched."""
    troubled = sorted((d for d in drafts if d.troubled), key=lambda draft: draft.health.rank)
    records = [
        d.record for d in troubled if d.record and d.record.uid and d.role is not Role.PACKAGE
    ]
    queries = [_event_query(record) for record in records[:MAX_EVENT_QUERIES]]
    if reader.graph.access is Access.FETCH:
        queries += _write_event_queries(drafts)
    if queries and reader.kind(names.EVENT):
        for query in queries:
            reader.want(query)


def _write_event_queries(drafts: list[DraftNode]) -> list[Query]:
    """A command has no watch, so it asks for the create and update events of this one tree."""
    managed = [d.record for d in drafts if d.member and d.record and d.role is Role.MANAGED]
    if len(managed) <= MAX_EVENT_QUERIES:
        return [_event_query(record) for record in managed if record.uid]
    namespaces = {record.id.namespace or "default" for record in managed}
    return [Query(names.EVENT, each, fields=f) for each in namespaces for f in WRITE_EVENTS]


def _event_query(record: Record) -> Query:
    state = f"{record.status.health} {record.status.summary}"
    fields = f"involvedObject.uid={record.uid}"
    return Query(names.EVENT, record.id.namespace or "default", fields=fields, occasion=state)


def _ask_for_reports(reader: GraphReader, members: Iterable[ResourceId]) -> None:
    """Only a command that reads one tree must ask for reports. Other sources send all of them."""
    if reader.graph.access is not Access.FETCH:
        return
    namespaces = {id.namespace for id in members}
    for kind in filter(None, map(reader.kind, names.REPORTS)):
        for namespace in namespaces:
            if kind.namespaced == bool(namespace):
                reader.ask(Query(kind.id, namespace))
