"""Hiding the parts of a tree that a viewer may not list."""

from collections.abc import Callable, Container, Iterable
from dataclasses import replace

from xpviz.core.diagnosis.outcomes import a
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.names import REPORTS
from xpviz.core.tree.causes import COUNTING, ON_OFFER, Category, Cause
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.tree import Node, Tree, reachable

Scope = str
"""What a permission applies to: an id without its name, as in `Service/team-a/`."""
Alias = Callable[[ResourceId], ResourceId]

# Kubernetes allows no space in the name of anything that a tree holds.
_HIDDEN = "hidden "
_ANY_COMPOSITION = names.COMPOSITION.named("")
_NAME = regex(r"\w(?:[\w.-]*\w)?")


def scope_of(id: ResourceId) -> Scope:
    return str(id._replace(name=""))


def parse_scope(scope: Scope) -> tuple[GroupKind, str]:
    kind, namespace = f"{scope}/".split("/")[:2]
    return GroupKind.parse(kind), namespace


def hidden_id(kind: GroupKind, tag: str) -> ResourceId:
    return ResourceId(*kind, "", f"{_HIDDEN}{tag}")


def is_hidden(id: ResourceId) -> bool:
    return id.name.startswith(_HIDDEN)


def report_scopes(namespace: str) -> set[Scope]:
    """A viewer who may list one of these may see the policy results of the namespace."""
    fitting = (kind for kind in REPORTS if kind.kind.startswith("Cluster") == (not namespace))
    return {scope_of(kind.named("", namespace)) for kind in fitting}


def scopes_in(tree: Tree, whole_trees: bool = False) -> set[Scope]:
    """Return every scope whose permission affects what is shown of a tree."""
    causes = (*tree.causes, *tree.warnings)
    with_lookups = {id for cause in causes for hint in cause.hints for id in hint.sources}
    with_lookups.update(id for cause in tree.causes for id in cause.usual_sources)
    if whole_trees:
        marked = (node.id for node in tree.by_id.values() if node.marks or node.facts)
        revealed = (id for cause in causes for id in _revealed_by(tree, cause))
        return set(map(scope_of, (*marked, *revealed, *with_lookups)))
    ids = {cause.resource for cause in causes} | tree.by_id.keys()
    ids.update(id for cause in causes for id in cause.involves)
    ids.update(with_lookups)
    ids.update(delivery.by for delivery in tree.root.deliveries)
    if any(ON_OFFER in cause.advice for cause in tree.causes):
        ids.add(_ANY_COMPOSITION)
    audited = {node.id.namespace for node in tree.by_id.values() if node.violations}
    return set(map(scope_of, ids)).union(*map(report_scopes, audited))


def sources_of(tree: Tree, cause: Cause) -> list[ResourceId]:
    """Return the objects that a cause reveals: its location, and any that it names or quotes."""
    cause = cause.with_hints(())
    places = list(filter(None, (cause.resource, cause.seen_at)))
    located = [tree.by_id[id] for id in places if id in tree.by_id]
    own = " ".join([*(f"{id.namespace} {id.name}" for id in places), *map(_visible_text, located)])
    advice = cause.advice.partition(ON_OFFER)[0]
    texts = (cause.statement, cause.evidence, advice, cause.caution, cause.command)
    cause_text = " ".join((*texts, cause.limit, cause.problem))
    named = set(_NAME.findall(cause_text)).difference(_NAME.findall(own))
    others = [id for id in tree.by_id if id.name in named]
    for place in located:
        others += [link.target for link in place.links if link.relation is Relation.POD]
        linked = (tree.by_id.get(link.target) for link in place.links)
        others += [
            node.id
            for node in (*linked, *tree.children.get(place.id, ()))
            if node and node.message and node.message in cause_text and node.message not in own
        ]
    return list(dict.fromkeys([*places, *cause.involves, *others]))


def hidden_cause(place: ResourceId, cause: Cause) -> Cause:
    """Return the replacement for a cause that would reveal a hidden object."""
    statement = hidden_statement(place.group_kind)
    # The node's health already reveals this, and work in progress must not look like a fault.
    in_progress = cause.category is Category.IN_PROGRESS
    return Cause(
        place,
        Category.IN_PROGRESS if in_progress else Category.UNREADABLE,
        statement,
        advice=f"Ask somebody who may list {place.group_kind}.",
        problem=statement,
        seen_at=place,
    )


def hidden_statement(kind: GroupKind) -> str:
    return f"The cause lies in {a(kind.kind, start=False)} that you may not list"


def masked(tree: Tree, allowed: Container[Scope], alias: Alias) -> Tree:
    """Mask the nodes outside `allowed`. They keep only their kind, health and position."""

    def shown(id: ResourceId) -> ResourceId:
        return id if scope_of(id) in allowed else alias(id)

    def node_of(node: Node) -> Node:
        parents = tuple(map(shown, node.parents))
        if scope_of(node.id) not in allowed:
            summary = node.health.capitalize()
            if node.unassessed and node.health is Health.PRESENT:
                summary = node.summary
            bare = Node(alias(node.id), node.role, node.health, summary, parents=parents)
            return replace(bare, unassessed=node.unassessed)
        audited = any(scope in allowed for scope in report_scopes(node.id.namespace))
        return replace(
            node,
            parents=parents,
            links=tuple(replace(link, target=shown(link.target)) for link in node.links),
            deliveries=tuple(each for each in node.deliveries if scope_of(each.by) in allowed),
            violations=node.violations if audited else (),
        )

    def cause_of(cause: Cause) -> Cause:
        cause = cause.revealing_only(lambda id: scope_of(id) in allowed)
        if scope_of(_ANY_COMPOSITION) not in allowed:
            cause = replace(cause, advice=cause.advice.partition(ON_OFFER)[0].strip())
        secret = next((id for id in sources_of(tree, cause) if scope_of(id) not in allowed), None)
        return replace(
            hidden_cause(alias(secret), cause) if secret else cause,
            seen_at=cause.seen_at and shown(cause.seen_at),
            affected=tuple(map(shown, cause.affected)),
        )

    def causes_of(causes: Iterable[Cause]) -> tuple[Cause, ...]:
        return tuple(dict.fromkeys(map(cause_of, causes)))

    nodes = tuple(map(node_of, tree.nodes))
    dependencies = {node.id: node for node in map(node_of, tree.dependencies)}
    return Tree(
        nodes, reachable(nodes, dependencies), causes_of(tree.causes), causes_of(tree.warnings)
    )


def without_marks(tree: Tree, allowed: Container[Scope]) -> Tree:
    """Mask a tree for a viewer who sees whole trees. Hide data from manifests and other trees."""

    def nodes_of(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        return tuple(
            replace(node, differing=(), policies=(), facts=())
            if (node.marks or node.facts) and scope_of(node.id) not in allowed
            else node
            for node in nodes
        )

    def cause_of(cause: Cause) -> Cause:
        hidden = next((id for id in _revealed_by(tree, cause) if scope_of(id) not in allowed), None)
        if hidden is None:
            return cause.revealing_only(lambda id: scope_of(id) in allowed)
        cause = cause.with_hints(())
        statement = f"{cause.resource.label}: {cause.problem}"
        evidence = f"The details are in {a(hidden.kind, start=False)} that you may not list."
        return replace(
            cause, statement=statement, evidence=evidence, excerpt="", command="", involves=()
        )

    causes, warnings = (tuple(map(cause_of, each)) for each in (tree.causes, tree.warnings))
    return Tree(nodes_of(tree.nodes), nodes_of(tree.dependencies), causes, warnings)


def _revealed_by(tree: Tree, cause: Cause) -> list[ResourceId]:
    """Return the objects whose fields a cause reveals, and those that it names in other trees."""
    if cause.category not in COUNTING:
        return []
    others = [id for id in cause.involves if id not in tree.by_id]
    return [*others, cause.resource] if cause in tree.warnings else others


def _visible_text(node: Node) -> str:
    """Return the text that is shown of an object anyway: its status, Composition and config."""
    configs = (link.target.name for link in node.links if link.relation is Relation.CONFIG)
    messages = (condition.message for condition in node.conditions)
    return " ".join([node.message, *messages, node.composition, node.revision, *configs])
