"""Conflicts over one field, external name, composed resource or connection Secret."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import Outcome, a, last_warning
from xpviz.core.diagnosis.patterns import MessagePattern
from xpviz.core.diagnosis.rules.composing import errors_of
from xpviz.core.diagnosis.rules.loops import frequency_text, is_manual, is_ongoing
from xpviz.core.fields.paths import dotted
from xpviz.core.graph import lineage
from xpviz.core.graph.details import Config, Managed
from xpviz.core.graph.graph import LISTED
from xpviz.core.graph.packages import config_of
from xpviz.core.graph.queries import Access
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.graph.repeats import TURNS, Edits
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import DraftNode, Relation

_MAX_NAMED = 3
_TWO_CONTROLLERS = MessagePattern(r"only one reference can have controller|not controlled by uid")
_SECRET_TAKEN = MessagePattern(
    r"secret is not (?:controlled|owned) by uid|refusing to modify uncontrolled secret",
    r"cannot establish control of existing connection secret",
)


def conflicts_of(node: DraftNode, record: Record, reader: GraphReader) -> Iterator[Cause]:
    if node.parents and (xrs := _composing_xrs(record, reader)):
        yield _composed_twice(node, record, xrs)
    if record.external_key and (others := _same_external_resource(record, reader)):
        yield _duplicate_external_name(record, others)
    if activity := reader.repeats(record):
        contested = {
            dotted(path): edits
            for path, edits in activity.edits.items()
            if _writers_alternate(edits) and is_ongoing(edits.series, reader)
        }
        if contested:
            yield _two_writers(node, contested)


def controlled_by_another_xr(node: DraftNode, reader: GraphReader) -> Outcome:
    """The API server refuses an XR's apply, because the object has a controller already."""
    if node.role is not Role.XR or node.record is None:
        return []
    errors = errors_of(node, reader)
    if not errors or not all(map(_TWO_CONTROLLERS.fits, errors)):
        return []
    return [
        _composed_twice(child, child.record, xrs, errors[0])
        for child in node.children
        if child.record
        and lineage.controlled_elsewhere(node.record, child.record)
        and (xrs := _composing_xrs(child.record, reader))
    ]


def secret_conflict(node: DraftNode, reader: GraphReader) -> Outcome:
    """A connection Secret cannot be written, because another object owns it."""
    if node.deleted:
        return []
    secret = next(iter(node.needed(Relation.CONNECTION)), None)
    if secret is None:
        return [_published_name_taken(node)] if _SECRET_TAKEN.fits(node.error) else []
    owner = _other_owner(secret, node)
    # A claim writes its Secret just before it turns Ready, and a failure sets no condition.
    last_step = node.role is Role.CLAIM and node.children and not node.troubled_children
    message = node.error or (last_warning(node, reader) if last_step else "")
    if not (_SECRET_TAKEN.fits(message) or (last_step and owner and not node.error)):
        return []
    cause = _secret_taken(node, secret.id.label, owner, "writeConnectionSecretToRef")
    evidence = message or f"{secret.id} is controlled by {owner}."
    return [replace(cause, evidence=evidence, command=commands.describe(secret.id))]


def _published_name_taken(node: DraftNode) -> Cause:
    """A StoreConfig or a Composition decides where this Secret is, so it is not in the graph."""
    if name := node.record and node.record.published_as:
        cause = _secret_taken(node, f"Secret {name}", "", "publishConnectionDetailsTo")
    else:
        cause = _secret_taken(node, "its connection Secret", "", "writeConnectionSecretToRef")
    leftover = "An earlier resource of the same name may have left the Secret behind."
    return replace(cause, advice=f"{cause.advice} {leftover}")


def _secret_taken(node: DraftNode, secret: str, owner: str, field: str) -> Cause:
    return Cause(
        node.id,
        Category.INVALID_RESOURCE,
        f"{node.id.label} cannot write {secret}, which belongs to {owner or 'something else'}",
        evidence=node.error,
        advice=f"Give {field} a name that nothing else uses.",
        command=commands.describe(node.id),
        problem=f"{a(node.id.kind)} names a connection Secret that is taken",
    )


def _other_owner(secret: DraftNode, writer: DraftNode) -> str:
    owner = secret.record.owner if secret.record else None
    if owner is None or (owner.group_kind, owner.name) == (writer.id.group_kind, writer.id.name):
        return ""
    return owner.label


def _writers_alternate(edits: Edits) -> bool:
    two = len(edits.turns) == TURNS and len({writer.manager for writer in edits.turns}) == 2
    return two and not all(map(is_manual, edits.turns))


def _two_writers(node: DraftNode, contested: dict[str, Edits]) -> Cause:
    edits = contested[min(contested)]
    pair = sorted(edits.turns[-2:], key=lambda writer: (writer.name, writer.manager))
    managers = " and ".join(writer.manager for writer in pair)
    writers = managers if pair[0].name == pair[1].name else f"{pair[0].name} and {pair[1].name}"
    fields = listed(sorted(contested))
    return Cause(
        node.id,
        Category.CONFLICT,
        f"{fields} of {node.id.label} is set in turn by {writers}, {frequency_text(edits.series)}",
        evidence=f"The field managers {managers} each undo the other's edit of {fields}.",
        advice="Let only one of them set it. Remove the field from the other one's manifest.",
        command=commands.show_managers(node.id),
        since=edits.series.first,
        problem=f"Two writers undo each other's edits of {a(node.id.kind, start=False)}",
    )


def _composing_xrs(record: Record, reader: GraphReader) -> list[ResourceId]:
    """If more than one XR composes an object, return them, with its controller first."""
    graph = reader.graph
    above = list(graph.above(record.id))
    if len(above) < 2:
        return []
    owner = record.owner and graph.scoped(record.owner)
    if owner and owner in above:
        # A command must fetch the owner first, because a deleted XR cannot be in a conflict.
        reader.look(owner, fetch=graph.access is Access.FETCH)
    xrs = [
        id
        for id in above
        if (xr := reader.get(id))
        and xr.role is Role.XR
        and not xr.deleted
        and LISTED in graph.edges[id][record.id]
    ]
    return sorted(xrs, key=lambda id: (id != owner, id)) if xrs[1:] else []


def _composed_twice(
    node: DraftNode, record: Record, xrs: list[ResourceId], error: str = ""
) -> Cause:
    first = xrs[0]
    own = [parent.id for parent in node.parents if parent.id in xrs]
    named = list(dict.fromkeys([first, *own, *xrs]))[:_MAX_NAMED]
    controls = record.owner is not None and record.owner.name == first.name
    control = f" {_label(first, record.id)} controls it." if controls else ""
    return Cause(
        node.id,
        Category.CONFLICT,
        f"{node.id.label} is composed by {_labels(named, len(xrs), record.id)}",
        evidence=error or f"Each of these XRs lists it in its resourceRefs.{control}",
        advice="Give it a name that is unique to its XR, or leave metadata.name out of the "
        "Composition so that Crossplane generates one.",
        command=commands.describe(node.id),
        caution="a composed resource whose name changes may be deleted and created again.",
        problem=f"Two XRs compose the same {node.id.kind}",
        involves=tuple(named),
    )


def _same_external_resource(record: Record, reader: GraphReader) -> list[ResourceId]:
    """Return all managed resources that write to this external resource, if there are several."""
    key = ("external", record.external_key)
    # No dependency is needed here: the graph marks this record changed when another gets its key.
    if len(reader.graph.index.get(key)) < 2:
        return []
    groups = reader.shared(_by_config, key)
    found = next((ids for ids in groups if record.id in ids), {})
    return list(found) if len(found) > 1 else []


def _by_config(reader: GraphReader, key: tuple[Hashable, ...]) -> list[dict[ResourceId, None]]:
    """A ProviderConfig and a ClusterProviderConfig count as one if their specs are equal."""
    records = reader.indexed(*key)
    one_group = len({record.id.group for record in records}) == 1
    groups: dict[Hashable, dict[ResourceId, None]] = {}
    for record in sorted(records, key=lambda record: (record.created or 0, record.id)):
        same: Hashable = record.id.group
        if not one_group and isinstance(record.detail, Managed):
            config = reader.look(config_of(reader, record.id, record.detail))
            if isinstance(config, Record) and isinstance(config.detail, Config):
                same = config.detail.digest
        groups.setdefault(same, {})[record.id] = None
    return list(groups.values())


def _duplicate_external_name(record: Record, ids: list[ResourceId]) -> Cause:
    id, name = record.id, record.external_name
    named = [other for other in ids[: _MAX_NAMED + 1] if other != id][:_MAX_NAMED]
    config = record.detail.config_name if isinstance(record.detail, Managed) else ""
    return Cause(
        id,
        Category.CONFLICT,
        f"{id.label} manages the same external resource as {_labels(named, len(ids) - 1, id)}",
        evidence=f"Each has the external name {name} under the provider config {config}. They do "
        "not differ in region or parent.",
        advice=f"Give one of them another {names.EXTERNAL_NAME}, or set its managementPolicies "
        "to [Observe]. Until then, each undoes the other's updates.",
        command=commands.describe(named[0]),
        caution="deleting either one can destroy the external resource that both use.",
        problem=f"Two resources of {id.group_kind} have one external name",
        involves=tuple(named),
    )


def _labels(ids: list[ResourceId], count: int, relative_to: ResourceId) -> str:
    more = [f"{count - len(ids):,} more"] if count > len(ids) else []
    return listed([*(_label(id, relative_to) for id in ids), *more], _MAX_NAMED + 1)


def _label(id: ResourceId, relative_to: ResourceId) -> str:
    if id.namespace == relative_to.namespace:
        return id.label
    return f"{id.label} in {id.namespace}" if id.namespace else f"the cluster-scoped {id.label}"
