"""Building one tree from the graph."""

from functools import lru_cache

from xpviz.core.building.dependencies import Dependencies
from xpviz.core.building.event_queries import ask_for_events
from xpviz.core.building.members import gather
from xpviz.core.diagnosis import diagnose, settle_health
from xpviz.core.graph.details import Composite, Composition
from xpviz.core.graph.reader import GraphReader
from xpviz.core.health import BROKEN
from xpviz.core.objects.caching import RECENT
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.coverage import ask_for_reports
from xpviz.core.tree.delivery import deliveries
from xpviz.core.tree.drafts import DraftNode, Relation
from xpviz.core.tree.tree import Link, Node, Tree

# Trees share many links and dependencies, and a first sync holds many trees in memory.
_shared_link = lru_cache(maxsize=RECENT)(Link)
_shared_node = lru_cache(maxsize=RECENT)(Node)


def build_tree(reader: GraphReader, top: ResourceId) -> Tree:
    members = gather(reader, top)
    outside = Dependencies(reader, members).outside
    ask_for_events(reader, [*members.values(), *outside.values()])
    ask_for_reports(reader, members)
    causes, warnings = diagnose(reader, list(members.values()), list(outside.values()))
    tree = Tree(
        nodes=tuple(_node(reader, member) for member in members.values()),
        dependencies=tuple(_node(reader, outside[id]) for id in sorted(outside)),
        causes=causes,
        warnings=warnings,
    )
    for draft in (*members.values(), *outside.values()):
        draft.discard()
    return tree


def settled_members(reader: GraphReader, top: ResourceId) -> dict[ResourceId, DraftNode]:
    """The members with the health that `build_tree` gives them, for much less work."""
    members = gather(reader, top)
    # A diagnosis lowers these to `progressing` if they only wait. It changes no other health.
    if any(node.health in BROKEN for node in members.values()):
        outside = Dependencies(reader, members).outside
        ask_for_events(reader, [*members.values(), *outside.values()])
        settle_health(reader, list(members.values()))
    return members


def _node(reader: GraphReader, draft: DraftNode) -> Node:
    status, record = draft.status, draft.record
    links = [_shared_link(n.relation, n.target.id, n.label, n.guess) for n in draft.needs]
    composite = draft.detail if isinstance(draft.detail, Composite) else None
    if draft.role is Role.CLAIM:
        composite = None
    # A node in trouble is not shared: its error can be long, and differ with each retry.
    new_node = Node if draft.member or draft.troubled else _shared_node
    return new_node(
        id=draft.id,
        role=draft.role,
        health=status.health,
        summary=status.summary,
        message=status.message,
        uid=record.uid if record else "",
        created=record.created if record else None,
        since=draft.since if draft.troubled else None,
        conditions=record.conditions if record else (),
        resource_name=record.resource_name if record else "",
        external_name=record.external_name if record else "",
        parents=tuple([parent.id for parent in draft.parents]),
        links=tuple(links),
        wraps=record.wraps if record else None,
        composition=composite.composition if composite else "",
        revision=composite.revision if composite else "",
        revision_number=_revision_number(draft),
        orphan=draft.orphan,
        notes=tuple(draft.notes),
        deliveries=deliveries(reader, record) if draft.member and not draft.parents else (),
        violations=reader.graph.violations(draft.id),
        health_rule=status.rule,
        unassessed=status.unassessed,
        differing=record.differing if record else (),
        policies=record.policies if record else (),
        create_sent=record.create_sent if record else None,
        facts=record.facts if record else (),
    )


def _revision_number(draft: DraftNode) -> int:
    if not isinstance(draft.detail, (Composite, Composition)):
        return 0
    details = (used.detail for used in (draft, *draft.needed(Relation.COMPOSITION)))
    return max((detail.number for detail in details if isinstance(detail, Composition)), default=0)
