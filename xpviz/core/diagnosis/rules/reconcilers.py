"""Errors of Crossplane's own reconcilers, which involve no function and no external system."""

from xpviz.core.diagnosis import commands, rejections
from xpviz.core.diagnosis.errors import Meaning, parse
from xpviz.core.diagnosis.outcomes import Outcome, a
from xpviz.core.diagnosis.patterns import Extractor, MessagePattern
from xpviz.core.diagnosis.problems import generalised
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.kinds import ROOT_ROLES, Role
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode

_POLICIES = Extractor(r"\A`spec\.managementPolicies` is set to a [^\n]{0,200}")
_OTHER_CONTROLLER = Extractor(
    r"refusing to delete composed resource <quoted> that is controlled by (\w++) <quoted>"
)
# The steps in which a reconciler talks only to its own API server.
_OWN_STEP = Extractor(
    r"\A(?:cannot compose resources: )?cannot ((?:add|remove) (?:\w++ ){0,3}finalizer"
    r"|(?:update|get|configure) (?:the )?(?:managed|composite|composed) resource[a-z ]{0,30}+"
    r"|(?:publish|unpublish|propagate|fetch) [a-z ]{0,30}connection details"
    r"|(?:create or update|delete|apply) connection secret|get existing composed resources"
    r"|garbage collect composed resources|generate a name|update claim)"
)
_TOO_LARGE = MessagePattern(r"request is too large|entity too large|larger than max")
_SERVER_FAULTS = (Meaning.UNREACHABLE, Meaning.TIMEOUT, Meaning.SERVER, Meaning.THROTTLED)


def policies_rejected(node: DraftNode, _reader: GraphReader) -> Outcome:
    if node.role is not Role.MANAGED or not _POLICIES.search(node.error):
        return []
    fault = "does not support this combination of"
    advice = "Choose a supported combination for spec.managementPolicies. Most need Observe."
    if "not enabled" in node.error:
        fault = "has not enabled"
        advice = (
            "Start the provider with --enable-management-policies, in the args of its "
            "DeploymentRuntimeConfig, or upgrade it to a version that supports them."
        )
    cause = Cause(
        node.id,
        Category.INVALID_RESOURCE,
        f"The provider {fault} managementPolicies, so it ignores {node.id.label}",
        evidence=node.error,
        advice=advice,
        command=commands.show(node.id),
        caution="without spec.managementPolicies, the provider has full control of the external "
        "resource.",
        problem=f"The provider of {node.id.group} {fault} managementPolicies",
    )
    return [cause]


def garbage_collection_rejected(node: DraftNode, _reader: GraphReader) -> Outcome:
    found = _OTHER_CONTROLLER.search(node.error) if node.role is Role.XR else None
    if found is None:
        return []
    entry, kind, name = found.groups()
    cause = Cause(
        node.id,
        Category.CONFLICT,
        f'{node.id.label} still lists "{entry}", which belongs to {kind} {name}',
        evidence=node.error,
        advice="The Composition no longer creates it, but Crossplane cannot delete it, because "
        f"{kind} {name} controls it. Remove its entry from this XR's resourceRefs.",
        command=commands.show(node.id),
        problem=f"{a(node.id.kind)} lists a resource that {a(kind, start=False)} controls",
    )
    return [cause]


def managed_step_failed(node: DraftNode, reader: GraphReader) -> Outcome:
    return step_failed(node, reader) if node.role is Role.MANAGED else []


def step_failed(node: DraftNode, reader: GraphReader) -> Outcome:
    message, label = node.error, node.id.label
    step = _OWN_STEP.first(message).strip() if node.role in ROOT_ROLES else ""
    error = parse(message) if step else None
    if error is None or error.from_vendor:
        return []
    if rejections.category_of(message):
        return [rejections.rejection_cause(node, message, label)]
    actor = "The provider" if node.role is Role.MANAGED else "Crossplane"
    category = Category.INVALID_RESOURCE
    advice = "No function or external system is involved. Read the message, and the events."
    command = commands.describe(node.id)
    if _TOO_LARGE.fits(message):
        advice = "The object is too large for the API server. Put less in its spec or status."
    elif error.meaning in _SERVER_FAULTS or "etcdserver" in message:
        category = Category.NOT_RECONCILED
        advice = "The cluster's own API server does not answer in time. Check it and its webhooks."
        command = command if node.role is Role.MANAGED else commands.crossplane_logs(reader)
    cause = Cause(
        node.id,
        Category.DELETION_BLOCKED if node.deleted else category,
        f"{actor} cannot {step} for {label}",
        evidence=message,
        advice=advice,
        command=command,
        confidence=Confidence.MEDIUM,
        problem=f"{actor} cannot {step}: {generalised(message, node)}",
    )
    return [cause]
