"""Objects that do not exist, or that xpviz cannot see."""

from dataclasses import replace

from xpviz.core.diagnosis import commands, rejections
from xpviz.core.diagnosis.outcomes import Outcome, a, in_progress, warning_events
from xpviz.core.diagnosis.rules.kinds import unserved
from xpviz.core.graph.queries import rbac_rule
from xpviz.core.graph.reader import GraphReader, Reason
from xpviz.core.health import Health
from xpviz.core.health.states import JUST_DELETED, is_unreadable
from xpviz.core.objects.kinds import family_of
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode


def unreadable(node: DraftNode, reader: GraphReader) -> Outcome:
    absence, id = node.absence, node.id
    if absence is None and is_unreadable(node.status):
        return [_internal_error(node)]
    if absence is None or node.health is not Health.UNKNOWN:
        return []
    kind = reader.kind(id.group_kind)
    advice = "Find out why the API server cannot list this kind."
    statement, problem = f"xpviz cannot read {id.label}", f"xpviz cannot read {id.group_kind}"
    if absence.why is Reason.NOT_IN_FILE:
        if parents := _stalled_parents(node, reader):
            return parents
        if not absence.outside_dump and (outcome := _probably_absent(node, reader)):
            return outcome
        statement = f"{id.label} is not in the file"
        problem = f"The file does not cover {id.group_kind}"
        advice = "Add it to the dump. `xpviz snapshot` exports every object that the trees need."
    elif absence.why is Reason.FORBIDDEN and kind:
        advice = f"Give xpviz this RBAC rule:\n{rbac_rule(kind)}\n"
    cause = Cause(
        id,
        Category.UNREADABLE,
        statement,
        evidence=f"{absence.message} {_parent_messages(node)}".strip(),
        advice=advice,
        command=commands.show(id),
        problem=problem,
    )
    return [cause]


def absent(node: DraftNode, reader: GraphReader) -> Outcome:
    absence, id = node.absence, node.id
    if absence is None:
        return []
    if parents := _stalled_parents(node, reader):
        return parents
    if node.health is Health.PROGRESSING and (deleted := _just_deleted(node, reader)):
        return [deleted]
    if node.health is Health.PROGRESSING:
        evidence = "Crossplane lists a resource just before it creates it."
        return [in_progress(node, "waiting to be created", evidence)]
    if absence.why is Reason.NOT_SERVED:
        return [unserved(id.group_kind, node, absence.message, reader)]
    parent = node.parents[0].id if node.parents else id
    evidence = f"{parent.label} lists {id}, which does not exist. {_parent_messages(node)}"
    cause = Cause(
        id,
        Category.MISSING_RESOURCE,
        f"{id.label} does not exist",
        evidence=evidence.strip(),
        advice=f"Crossplane should have created it. Check the events of {parent.label} for the "
        "reason.",
        command=commands.describe(parent),
        problem=f"{a(id.kind)} that {parent.kind} lists does not exist",
    )
    return [cause]


def _internal_error(node: DraftNode) -> Cause:
    return Cause(
        node.id,
        Category.UNREADABLE,
        f"xpviz cannot read {node.id.label}",
        evidence=node.status.message,
        advice="This is a bug in xpviz. Check the object with kubectl.",
        command=commands.show(node.id),
        problem=f"xpviz fails on an object of kind {node.id.group_kind}",
    )


def _probably_absent(node: DraftNode, reader: GraphReader) -> Outcome:
    """Dumps hold whole categories, so one with this kind's CRD or family should have the object."""
    id = node.id
    parents = [parent for parent in node.parents if parent.deleted]
    if any(len(parent.troubled_children) > len(parent.unseen_children) for parent in parents):
        # It has probably been deleted already, and a sibling is blocking the parent's deletion.
        return parents
    expected = reader.kind(id.group_kind) or reader.family(family_of(id.group))
    if parents or not expected or not any(parent.unready for parent in node.parents):
        return []
    cause = Cause(
        id,
        Category.MISSING_RESOURCE,
        f"{id.label} is not in the file, and probably does not exist",
        evidence=f"The file holds no {id.group_kind}. {_parent_messages(node)}".strip(),
        advice="Check whether it exists, and add it to the dump if it does.",
        command=commands.show(id),
        confidence=Confidence.LOW,
        problem=f"The file holds no {id.group_kind}",
    )
    return [cause]


def _just_deleted(node: DraftNode, reader: GraphReader) -> Cause | None:
    parent_deleting = any(parent.deleted for parent in node.parents)
    if not (parent_deleting or node.status == JUST_DELETED):
        return None
    evidence = (
        "Its parent is being deleted too."
        if parent_deleting
        else "Its parent still lists it. Crossplane will create it again, or stop listing it."
    )
    cause = in_progress(node, "", evidence, reader.graph.absent_since.get(node.id))
    return replace(cause, statement=f"{node.id.label} was just deleted", timed=False)


def _stalled_parents(node: DraftNode, reader: GraphReader) -> list[DraftNode]:
    """An XR lists a child before it applies it, so the XR's error can explain a missing child."""
    return [parent for parent in node.parents if _is_stalled(parent, node, reader)]


def _is_stalled(parent: DraftNode, child: DraftNode, reader: GraphReader) -> bool:
    if parent.error or (parent.health is Health.PAUSED and child.gone):
        return True
    warnings = warning_events(parent, reader) if parent.troubled and not parent.deleted else []
    return any(rejections.category_of(event.message) for event in warnings)


def _parent_messages(node: DraftNode) -> str:
    return " ".join(parent.condition("Ready").message for parent in node.parents).strip()
