"""The causes that are reported when no rule applies."""

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.patterns import MessagePattern
from xpviz.core.diagnosis.problems import generalised
from xpviz.core.diagnosis.rules import providers, references
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode

_ABOUT_A_FUNCTION = MessagePattern(r"function|pipeline|template|render|transform|protobuf|patches")
_CATEGORY_BY_ROLE = {
    Role.MANAGED: Category.PROVIDER_ERROR,
    Role.XR: Category.INVALID_RESOURCE,
    Role.RESOURCE: Category.WORKLOAD,
    Role.CONFIG: Category.PROVIDER_CONFIG,
    Role.PACKAGE: Category.PACKAGE_UNHEALTHY,
}


def unexplained(node: DraftNode) -> Cause:
    """Return a generic cause that names the object and shows its message."""
    message = node.error or node.status.message or node.status.summary
    state = "reports an error" if node.error else f"is {node.health}"
    category = _CATEGORY_BY_ROLE.get(node.role, Category.NOT_RECONCILED)
    if node.role is Role.XR and _ABOUT_A_FUNCTION.fits(message):
        category = Category.FUNCTION_ERROR
    return Cause(
        node.id,
        Category.DELETION_BLOCKED if node.deleted else category,
        f"{node.id.label} {state}",
        evidence=message,
        advice="xpviz does not recognise this message. Read it, and the object's events.",
        command=commands.describe(node.id),
        confidence=Confidence.MEDIUM if node.error else Confidence.LOW,
        problem=f"{node.id.kind}: {generalised(message, node)}",
    )


def cycle(nodes: set[DraftNode]) -> tuple[Cause, DraftNode]:
    """Return the cause for objects that only explain each other, and the object to show it on."""
    ordered = sorted(nodes, key=_blame_order)
    first = ordered[0]
    if all(map(references.is_unresolved, nodes)):
        return references.circular(ordered), first
    if first.role is Role.MANAGED and first.error:
        return providers.classified(first, first.error), first
    return unexplained(first), first


def _blame_order(node: DraftNode) -> tuple[object, ...]:
    indirect = bool(node.children) or node.record is None
    return not node.error, indirect, node.id.kind, node.resource_name, node.id
