"""What the members of a tree depend on, inside it and outside."""

from collections.abc import Iterable, Iterator

from xpviz.core.graph import packages
from xpviz.core.graph.details import (
    Composite,
    Composition,
    Config,
    Managed,
    Pod,
    Scaler,
    Usage,
    Workload,
)
from xpviz.core.graph.graph import package_of
from xpviz.core.graph.reader import GraphReader, Reason
from xpviz.core.graph.records import Record
from xpviz.core.graph.targets import Targets
from xpviz.core.graph.usages import NO_EFFECT, usage_effect
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.tree.drafts import DraftNode, DraftTree, Need, Relation, resolve_node

MAX_PODS = 5


class Dependencies:
    """Fills in each member's `needs`. Targets that are not members are collected in `outside`."""

    def __init__(self, reader: GraphReader, members: dict[ResourceId, DraftNode]) -> None:
        self.outside: dict[ResourceId, DraftNode] = {}
        self._reader = reader
        self._members = members
        self._pending = list(members.values())
        self._definitions_by_kind: dict[GroupKind, list[Need]] = {}
        self._targets = Targets(reader)
        # Each Secret needs its own request, so Secrets are fetched only for an unhealthy tree.
        self._troubled = any(member.troubled for member in members.values())
        tree = DraftTree(members)
        # `_need` appends each new dependency to this list, so the loop visits those too.
        for node in self._pending:
            node.tree = tree
            node.needs = list(dict.fromkeys(self._needs(node)))
            for need in node.needs:
                need.target.needed_by.append((need.relation, node))

    def _need(
        self, relation: Relation, id: ResourceId, label: str = "", guess: bool = False
    ) -> Need:
        target = self._members.get(id) or self.outside.get(id)
        if target is None:
            found = self._reader.look(id, fetch=self._troubled or id.group != "")
            target = self.outside[id] = resolve_node(self._reader, id, found)
            self._pending.append(target)
        return Need(relation, target, label, guess)

    def _among_members(self, relation: Relation, ids: Iterable[ResourceId]) -> list[Need]:
        return [Need(relation, self._members[id]) for id in ids if id in self._members]

    def _needs(self, node: DraftNode) -> Iterator[Need]:
        record, detail = node.record, node.detail
        if node.id.group_kind == names.SECRET and not node.member:
            for writer in self._reader.indexed("writes", node.id):
                yield self._need(Relation.WRITER, writer.id)
        if node.member and node.absence and node.absence.why is not Reason.UNCHECKED:
            yield from self._definitions(node.id.group_kind, node.role)
        if record is None:
            return
        if isinstance(detail, Config):
            yield from (self._need(Relation.INPUT, id) for id in detail.inputs)
        elif isinstance(detail, Usage):
            yield from self._usage_ends(node, record, detail)
        elif isinstance(detail, Composition) and record.id.group_kind == names.REVISION:
            yield from self._pipeline(detail)
        elif record.id.group_kind in names.PACKAGE_REVISIONS:
            yield self._need(Relation.PACKAGE, package_of(record))
        elif record.id.group_kind == names.MRD:
            yield from self._provider(record.id.name.partition(".")[2])
        # The dependencies of a healthy object outside the tree do not matter to the tree.
        if node.member or node.troubled:
            yield from self._resource(node, record)

    def _resource(self, node: DraftNode, record: Record) -> Iterator[Need]:
        detail = record.detail
        if isinstance(detail, Managed):
            yield from self._managed(record, detail)
        elif isinstance(detail, Composite):
            yield from self._composite(record, detail)
        elif isinstance(detail, Workload) and node.troubled:
            yield from self._pods(record, detail)
        elif isinstance(detail, Pod):
            claims = (
                names.VOLUME_CLAIM.named(name, record.id.namespace) for name in detail.volume_claims
            )
            yield from self._among_members(Relation.INPUT, claims)
        elif isinstance(detail, Scaler):
            yield from self._among_members(Relation.REFERENCE, [detail.target])
        if record.connection_secret:
            yield self._need(Relation.CONNECTION, record.connection_secret)
        if names.IN_USE_LABEL in record.labels or record.deletion_refused:
            for kind in names.USAGES:
                self._reader.covers(kind)
        for usage in self._reader.usages(record.id):
            yield self._need(Relation.USAGE, usage.id)

    def _managed(self, record: Record, managed: Managed) -> Iterator[Need]:
        for reference in managed.references:
            targets, guess = self._targets.of(record, reference)
            for id in targets:
                yield self._need(Relation.REFERENCE, id, reference.field, guess)
        for id in managed.inputs:
            relation = Relation.REFERENCE if id.group else Relation.INPUT
            yield self._need(relation, self._reader.graph.scoped(id))
        yield self._need(Relation.CONFIG, packages.config_of(self._reader, record.id, managed))
        yield from self._definitions(record.id.group_kind, record.role)

    def _composite(self, record: Record, composite: Composite) -> Iterator[Need]:
        # A claim's composition fields are only copies of its XR's, and may be out of date.
        if record.role is Role.XR and composite.revision:
            yield self._need(Relation.COMPOSITION, names.REVISION.named(composite.revision))
        if record.role is Role.XR and composite.composition:
            yield self._need(Relation.COMPOSITION, names.COMPOSITION.named(composite.composition))
        yield from self._definitions(record.id.group_kind, record.role)

    def _definitions(self, kind: GroupKind, role: Role) -> list[Need]:
        if kind not in self._definitions_by_kind:
            self._definitions_by_kind[kind] = list(self._definition(kind, role))
        return self._definitions_by_kind[kind]

    def _definition(self, kind: GroupKind, role: Role) -> Iterator[Need]:
        among = names.XRD if role in PARENT_ROLES else names.MRD
        custom = "." in kind.group
        if custom and (definition := self._reader.shared(packages.definition_of, kind, among)):
            yield self._need(Relation.DEFINITION, definition.id)
        elif role is Role.MANAGED:
            yield from self._provider(kind.group)

    def _provider(self, group: str) -> Iterator[Need]:
        if found := self._reader.shared(packages.provider_of, group):
            yield self._need(Relation.PACKAGE, found[0], guess=found[1])

    def _pipeline(self, composition: Composition) -> Iterator[Need]:
        for step in composition.steps:
            if step.function:
                yield self._need(Relation.FUNCTION, names.FUNCTION.named(step.function), step.name)

    def _usage_ends(self, node: DraftNode, record: Record, usage: Usage) -> Iterator[Need]:
        of = self._reader.graph.scoped(usage.of)
        if why := NO_EFFECT.get(usage_effect(record, of, self._reader.get(of))):
            node.notes.append(f"It does not protect {of.label}. {why}")
        elif of.name:
            yield self._need(Relation.PROTECTS, of)
        if usage.by and usage.by.name:
            yield self._need(Relation.USER, self._reader.graph.scoped(usage.by))

    def _pods(self, record: Record, workload: Workload) -> Iterator[Need]:
        query = workload.pod_query(record.id)
        if query is None or not self._reader.kind(names.POD):
            return
        self._reader.ask(query)
        pods = self._reader.select(names.POD, record.id.namespace, workload.selector)
        not_fine = [pod for pod in pods if not pod.status.health.fine and not pod.deleted]
        not_fine.sort(key=lambda pod: (pod.status.health.rank, -(pod.created or 0)))
        yield from (self._need(Relation.POD, pod.id) for pod in not_fine[:MAX_PODS])
