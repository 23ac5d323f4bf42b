"""Collecting the members of a tree: its root, and all that the root claims or composes."""

from collections import Counter
from dataclasses import replace

from xpviz.core.graph import lineage
from xpviz.core.graph.details import Composite
from xpviz.core.graph.queries import Access
from xpviz.core.graph.reader import Absence, GraphReader, Reason
from xpviz.core.graph.records import Record
from xpviz.core.health import Health, Status
from xpviz.core.health.states import JUST_DELETED, NOT_CREATED, Unassessed
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.drafts import DraftNode, listed_names, resolve_node

_MORE = regex(r", and (\d{1,6}) more\Z")


def gather(reader: GraphReader, top: ResourceId) -> dict[ResourceId, DraftNode]:
    """Return the members depth first, with siblings in the order of their ids.

    This does not use networkx, because a node's children are known only once it has been read.
    """
    root = resolve_node(reader, top, reader.look(top, composed=True))
    _explain_root(reader, root)
    drafts = {top: root}
    members: dict[ResourceId, DraftNode] = {}
    stack, expanded = [(root, False)], set()
    while stack:
        node, foreign = stack.pop()
        node.member = True
        members.setdefault(node.id, node)
        # An object that another XR controls is shown without children, unless that XR is a member.
        if foreign or node.id in expanded:
            continue
        expanded.add(node.id)
        node.children = [drafts.setdefault(child.id, child) for child in _children(reader, node)]
        for child in reversed(node.children):
            child.parents.append(node)
            stack.append((child, _is_foreign(reader, node, child)))
    return members


def _is_foreign(reader: GraphReader, parent: DraftNode, child: DraftNode) -> bool:
    above, below = parent.record or reader.get(parent.id), child.record or reader.get(child.id)
    return bool(above and below and lineage.controlled_elsewhere(above, below))


def _children(reader: GraphReader, parent: DraftNode) -> list[DraftNode]:
    # An XR that can no longer be read keeps its children, which would otherwise be in no tree.
    record, graph = parent.record or reader.get(parent.id), reader.graph
    if record is None:
        return []
    composite = record.detail if isinstance(record.detail, Composite) else None
    if composite is None and record.id not in graph.contents.nesting:
        return []
    # A child that is no longer listed may still be owned.
    reader.reads.update(graph.below(record.id))
    present = {child.id for child in lineage.children(graph, record)}
    listed = lineage.listed_besides(graph, record, present)
    nameless = [ref.kind for ref in composite.refs if not ref.name] if composite else []
    for kind, count in sorted(Counter(nameless).items()) if nameless else ():
        parent.notes.append(f"Lists {count} {kind} with no name: its template has not rendered.")
    found = {id: reader.look(id, composed=True) for id in sorted(present | listed)}
    known_names = {each.resource_name for each in found.values() if isinstance(each, Record)}
    unready = set(listed_names(record.condition("Ready").message)) - known_names
    # The composition resource name of an unread object is unknown. So it may be unready only if
    # the XR lists more unready names than the other unread or absent children explain.
    others = sum(
        isinstance(s, Absence) and id.group_kind != names.SECRET for id, s in found.items()
    )
    children = []
    for id, result in found.items():
        child = resolve_node(reader, id, result)
        if isinstance(result, Record):
            if result.owner and lineage.controlled_elsewhere(record, result):
                note = f"Controlled by another {result.owner.label}, so Crossplane ignores it here."
                child.notes.append(note)
        elif result.certain and record.deleted:
            continue
        else:
            child.status = _absent_status(reader, record, child, result, len(unready) > others)
        children.append(child)
    _use_parent_readiness(record, children)
    return children


def _absent_status(
    reader: GraphReader, parent: Record, child: DraftNode, absence: Absence, may_be_unready: bool
) -> Status:
    """Return the status of an absent child. An absence that is expected is not a fault."""
    unread = absence.why in (Reason.FORBIDDEN, Reason.NOT_IN_FILE)
    if child.id.group_kind == names.SECRET and unread and not may_be_unready:
        why = (
            "xpviz may not read it" if absence.why is Reason.FORBIDDEN else "The file leaves it out"
        )
        message = f"{why}, so whether it exists is not known. Its XR does not count it as unready."
        return Status(Health.PRESENT, "Not read", message, unassessed=Unassessed.NOT_READ)
    if absence.why is Reason.UNCHECKED:
        return Status(Health.PROGRESSING, "Looking for it")
    # A new XR lists its resources before it has any condition.
    if absence.why is Reason.MISSING and not parent.condition("Synced").false:
        since = reader.graph.absent_since.get(child.id, parent.created)
        if not reader.elapsed(since, reader.thresholds.absent):
            return JUST_DELETED if child.id in reader.graph.just_deleted else NOT_CREATED
    return child.status


def _explain_root(reader: GraphReader, root: DraftNode) -> None:
    """Add a note that explains why an object with a claim or an owner is a root."""
    record = root.record
    if record is None or any(lineage.parents(reader.graph, record)):
        return
    claim = record.detail.claim if isinstance(record.detail, Composite) else None
    parent = reader.graph.scoped(record.owner) if record.owner and record.composed else claim
    if parent is None:
        if not record.composed or record.role is Role.XR:
            return
        # Exported manifests have no owner references, so the XR may exist outside the file.
        if reader.may_lack_xrs(record.id.namespace):
            root.notes.append("It was composed. The file does not cover its XR.")
        else:
            root.orphan = True
            root.notes.append("It was composed, and no XR owns it any more.")
        return
    found = reader.look(parent, fetch=reader.graph.access is Access.FETCH)
    if isinstance(found, Absence) and found.why is Reason.NOT_IN_FILE:
        root.notes.append(f"It belongs to {parent.label}, which the file does not cover.")
    elif isinstance(found, Absence) and not found.certain:
        root.notes.append(f"It belongs to {parent.label}, which xpviz has not read.")
    elif isinstance(found, Absence) or lineage.controlled_elsewhere(found, record):
        root.orphan = True
        root.notes.append(f"It has outlived {parent.label}.")


def _use_parent_readiness(parent: Record, children: list[DraftNode]) -> None:
    """If xpviz does not understand a child's status, use what its XR reports about it."""
    not_understood = [child for child in children if _is_not_understood(child)]
    if not not_understood:
        return
    ready = parent.condition("Ready")
    named = listed_names(ready.message) if ready.false else []
    more = int(found[1]) if named and (found := _MORE.search(ready.message)) else 0
    # Crossplane sorts the names, and lists only the first few.
    later = [child for child in children if more and child.resource_name > named[-1]]
    suspects = [child for child in later if _is_not_understood(child)]
    all_unready = more >= len(suspects) + sum(child.unready for child in later)
    for child in not_understood:
        health = Health.PRESENT
        if child.resource_name in named or (all_unready and child in suspects):
            health, remark = Health.PROGRESSING, "Its XR counts it as unready."
        elif ready.true or (named and child.resource_name and child not in suspects):
            remark = "Its XR counts it as ready."
        else:
            remark = "Its XR does not say whether it is ready."
        message = f"{child.status.message} {remark}"
        child.status = replace(child.status, health=health, message=message)


def _is_not_understood(child: DraftNode) -> bool:
    # A provider-kubernetes Object is never `present`, because its own Ready condition decides.
    return child.status.unassessed is Unassessed.NOT_UNDERSTOOD and child.health is Health.PRESENT
