"""Why a Kubernetes API server rejected a request from Crossplane or from a provider."""

from dataclasses import replace

from xpviz.core.diagnosis import commands, patterns
from xpviz.core.diagnosis.errors import Meaning, parse
from xpviz.core.diagnosis.patterns import DENIED_VERB, Extractor
from xpviz.core.diagnosis.problems import generalised
from xpviz.core.diagnosis.remedies import field_advice, immutable_field_remedy
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode

_CATEGORIES = (
    (patterns.IN_USE, Category.DELETION_BLOCKED),
    (patterns.KUBERNETES_RBAC, Category.RBAC),
    (patterns.NO_SUCH_KIND, Category.KIND_NOT_INSTALLED),
    (patterns.REJECTED, Category.INVALID_RESOURCE),
)
_POLICIES = (
    ("Kyverno policy", Extractor(r"blocked due to the following policies\s++([\w.-]++):")),
    ("Gatekeeper constraint", Extractor(r"gatekeeper\.sh\\?\" denied the request: \[([\w.-]++)\]")),
    ("ValidatingAdmissionPolicy", Extractor(r"ValidatingAdmissionPolicy '([^']{1,253})'")),
    ("Pod Security level", Extractor(r"violates PodSecurity <quoted>")),
    ("ResourceQuota", Extractor(r"exceeded quota: ([\w.-]++)")),
)
_QUOTA_USE = Extractor(r"exceeded quota: [\w.-]++, (requested: .{1,200}?limited: [\w./=,-]*\w)")
_WEBHOOK_DENIES = Extractor(r"admission webhook <quoted> denied")
_WEBHOOK_DOWN = Extractor(r"failed calling webhook <quoted>")
_OWNER_ENFORCED = Extractor(r"cannot set (?:blockOwnerDeletion|an ownerRef)")


def category_of(message: str) -> Category | None:
    return next((category for pattern, category in _CATEGORIES if pattern.fits(message)), None)


def rejection_cause(node: DraftNode, message: str, what: str) -> Cause:
    """`what` names the rejected object, for use in a sentence."""
    category = category_of(message) or Category.INVALID_RESOURCE
    cause = Cause(
        node.id,
        category,
        f"The API server rejects {what}",
        evidence=message,
        advice="Correct the field that the message names, in the Composition or in its XR.",
        command=commands.describe(node.id),
        problem=f"{node.id.kind}: {generalised(message, node)}",
    )
    if category is Category.RBAC:
        return _forbidden(cause, node, what)
    if category is Category.DELETION_BLOCKED:
        return replace(
            cause,
            statement=f"A Usage blocks the deletion of {what}",
            advice="Delete the resource that uses it, or the Usage that the message names.",
            caution="the resource is then destroyed.",
        )
    return _admission_rejection(cause, what)


def _forbidden(cause: Cause, node: DraftNode, what: str) -> Cause:
    actor = "Crossplane"
    label = 'rbac.crossplane.io/aggregate-to-crossplane: "true"'
    remedy = f"with a ClusterRole labelled {label}"
    if node.role is Role.MANAGED:
        actor = "The provider"
        remedy = "to the user in the message, in the cluster that the provider config points to"
    if _OWNER_ENFORCED.search(cause.evidence):
        problem = f"{actor} may not set owner references"
        return replace(
            cause,
            statement=f"{problem}, which it needs for {what}",
            advice="The cluster enforces permissions on owner references. Grant its service "
            "account `update` on the owner's `finalizers` subresource, and `delete` on the owned "
            "objects.",
            problem=problem,
        )
    denied = DENIED_VERB.search(cause.evidence)
    if denied is None:
        guessed = "Informer to sync" in cause.evidence
        return replace(
            cause,
            statement=f"{actor} lacks Kubernetes permissions for {what}",
            advice=f"Grant access to the kinds involved {remedy}.",
            confidence=Confidence.MEDIUM if guessed else Confidence.HIGH,
        )
    verb, resource = denied[1], f"{denied[2]}.{denied[3]}".rstrip(".")
    return replace(
        cause,
        statement=f"{actor} may not {verb} {resource}, which it needs for {what}",
        advice=f"Grant access to {resource} {remedy}.",
        problem=f"{actor} may not {verb} {resource}",
    )


def _admission_rejection(cause: Cause, what: str) -> Cause:
    advice = "Change the Composition to satisfy the policy, or exempt the resource from it."
    for policy_type, pattern in _POLICIES:
        if name := pattern.first(cause.evidence):
            rejects = f"{policy_type} {name} rejects"
            problem = f"{rejects} a resource"
            if policy_type == "ResourceQuota":
                used = _QUOTA_USE.first(cause.evidence)
                advice = f"Raise the quota, or ask for less{used and f' ({used})'}."
            return replace(cause, statement=f"{rejects} {what}", advice=advice, problem=problem)
    if name := _WEBHOOK_DENIES.first(cause.evidence):
        return replace(cause, statement=f"Admission webhook {name} rejects {what}", advice=advice)
    if name := _WEBHOOK_DOWN.first(cause.evidence):
        problem = f"Admission webhook {name} does not answer"
        return replace(
            cause,
            statement=f"{problem}, so the API server rejects {what}",
            advice="Check the webhook's Service, its Pods and its certificate.",
            command="kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations",
            problem=problem,
        )
    return _field_rejection(cause, what)


def _field_rejection(cause: Cause, what: str) -> Cause:
    error = parse(cause.evidence)
    if error.meaning is Meaning.IMMUTABLE:
        remedy = immutable_field_remedy(error, what, "")
        return replace(cause, statement=remedy.statement, advice=remedy.advice)
    if advice := field_advice(error, ", in the Composition or in its XR"):
        return replace(cause, advice=advice)
    return cause if error.code else replace(cause, confidence=Confidence.MEDIUM)
