"""Provider configs that are absent or cannot be used."""

from dataclasses import replace

from xpviz.core.diagnosis import commands, patterns
from xpviz.core.diagnosis.errors import facts, parse
from xpviz.core.diagnosis.errors.meanings import ACCESS_FAULTS, CALLER_FAULTS
from xpviz.core.diagnosis.outcomes import Outcome, problem_label
from xpviz.core.diagnosis.patterns import Extractor, MessagePattern
from xpviz.core.diagnosis.problems import generalised
from xpviz.core.diagnosis.rules.inputs import not_found, unready_writers, writers_of
from xpviz.core.graph.details import Composite
from xpviz.core.graph.queries import Query
from xpviz.core.graph.reader import GraphReader, Reason
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Relation

# A provider that fails on a write has already connected.
_CONNECTED = MessagePattern(r"^(?:async )?(?:create|update) failed")
_IDENTITY_ERROR = MessagePattern(r"credential|authori[sz]er|authenticat|private key")
# Some clients log in only at their first read, so these arrive as "observe failed".
_LOGIN_INCOMPLETE = MessagePattern(
    r"(?:not|unable to) (?:detect|determine|find) (?:\w+ )?(?:user ?name|password|api.?key)",
    r"\bno (?:user ?name|password|api.?key|token) (?:was )?(?:supplied|provided|specified)",
)
# Terraform providers check some of their own settings only when a resource needs them.
_SETTING_UNSET = MessagePattern(
    r"\bset .{1,80} provider (?:attribute|argument)",
    r"must be (?:set|configured|specified) (?:in|on|for) the provider",
)
# Every cluster serves these kinds, so the error means that discovery failed.
_BASIC_KIND_UNSERVED = Extractor(
    r"no matches for kind \\?\"(?:Namespace|ConfigMap|Secret|Service|ServiceAccount|Pod)\\?\" "
    r"in version \\?\"v1\\?\""
)


def unusable(node: DraftNode, _reader: GraphReader) -> Outcome:
    message = node.error
    config = next(iter(node.needed(Relation.CONFIG)), None)
    if config is None or not message:
        return []
    if _is_absent(config) or (config.record is None and not_found([config], message)):
        return [config] if config.member else [_missing_for(node, config.id)]
    inputs = config.needed(Relation.INPUT)
    if writers := _pending_writers(node, inputs):
        return writers
    for secret in not_found(inputs, message):
        if secret.record is None:
            return [_secret_missing_for(node, config, secret.id)]
    error = parse(message)
    if error.meaning in CALLER_FAULTS or patterns.KUBERNETES_RBAC.fits(message):
        return []
    # AWS host names contain the resource's region, so the fault is not in the config.
    if error.code == "no such host" and "amazonaws.com" in error.sentence:
        return []
    if error.from_vendor and not message.startswith("connect failed"):
        return []
    return [_cannot_connect(node, config)] if _never_connected(message) else []


def absent_config(node: DraftNode) -> list[Cause]:
    configs = node.needed(Relation.CONFIG)
    return [_missing(c.id) for c in configs if _is_absent(c) and not c.member]


def absent_credentials(node: DraftNode, reader: GraphReader) -> list[Cause]:
    """Report only a Secret that is known to be absent. A healthy tree requests no Secrets."""
    # The config may name a Secret that its credentials source does not use.
    return [
        replace(_secret_missing(config, secret.id), confidence=Confidence.MEDIUM)
        for config in node.needed(Relation.CONFIG)
        for secret in config.needed(Relation.INPUT)
        if secret.id.group_kind == names.SECRET
        and _is_absent(secret)
        and not (secret.member or secret.needed(Relation.WRITER))
        and _was_searched(secret.id, reader)
    ]


def _was_searched(secret: ResourceId, reader: GraphReader) -> bool:
    """Dumps often hold a tree's connection Secrets, and leave out Crossplane's namespace."""
    if Query.for_object(secret) in reader.graph.query_status:
        return True
    return bool(reader.select(names.SECRET, secret.namespace, {}))


def _never_connected(message: str) -> bool:
    if _BASIC_KIND_UNSERVED.search(message) or _SETTING_UNSET.fits(message):
        return True
    if "connect failed" in message and (
        patterns.UNREACHABLE.fits(message) or _IDENTITY_ERROR.fits(message)
    ):
        return True
    blames_config = patterns.CONFIG_UNUSABLE.fits(message) or _LOGIN_INCOMPLETE.fits(message)
    return blames_config and not _CONNECTED.fits(message)


def _is_absent(config: DraftNode) -> bool:
    """A kind that is not served proves nothing: some providers have no configs."""
    return config.absence is not None and config.absence.why is Reason.MISSING


def _pending_writers(node: DraftNode, inputs: list[DraftNode]) -> list[DraftNode]:
    """A config often reads a kubeconfig or password from a resource that is not ready yet."""
    message = node.error
    if not inputs or (_CONNECTED.fits(message) and not patterns.UNREACHABLE.fits(message)):
        return []
    if unfinished := unready_writers(inputs, node):
        return unfinished
    # A token expires if the resource that renews it fails, even while that resource is Ready.
    failing = [writer for writer in writers_of(inputs, node) if writer.error]
    return failing if parse(message).meaning in ACCESS_FAULTS else []


def _missing(config: ResourceId) -> Cause:
    where = f" in namespace {config.namespace}" if config.namespace else ""
    return Cause(
        config,
        Category.PROVIDER_CONFIG,
        f"{config.label} is missing{where}",
        evidence=f"{config} does not exist.",
        advice="Create it, or correct spec.providerConfigRef.",
        command=commands.list_all(config.group_kind, config.namespace),
        caution="pointing an existing resource at another account creates it there a second time.",
        problem=f"{config.label} is missing ({config.group})",
    )


def _missing_for(user: DraftNode, config: ResourceId) -> Cause:
    cause = replace(_missing(config), evidence=user.error, minor=_has_failed_xr_nearby(user))
    # An XR that is being deleted still lists a config that was deleted first and is no longer a
    # member.
    written = (config, config._replace(namespace=""))
    listings = (xr.detail.refs for xr in user.ancestors if isinstance(xr.detail, Composite))
    if any(ref in refs for refs in listings for ref in written):
        return replace(cause, problem=f"A composed {config.kind} is missing ({config.group})")
    return cause


def _has_failed_xr_nearby(user: DraftNode) -> bool:
    """Whether a nearby XR fails before it composes anything. That XR may create the config."""
    nearby = (child for xr in user.ancestors for child in xr.stalled_children)
    return any(other.role is Role.XR and other.error and not other.children for other in nearby)


def _secret_missing(config: DraftNode, secret: ResourceId) -> Cause:
    statement = f"{secret.label}, which {config.id.label} reads, does not exist"
    own = f"The Secret that a composed {config.id.kind} reads does not exist"
    return Cause(
        secret,
        Category.PROVIDER_CONFIG,
        statement,
        evidence=f"{secret} does not exist.",
        advice=f"Create it in namespace {secret.namespace}, or correct the name in the config.",
        command=commands.describe(config.id),
        problem=own if config.member else statement,
    )


def _secret_missing_for(user: DraftNode, config: DraftNode, secret: ResourceId) -> Cause:
    cause = replace(_secret_missing(config, secret), evidence=user.error)
    if not user.deleted:
        return cause
    return replace(
        cause,
        statement=f"{cause.statement}, so the resources that use it cannot be deleted",
        advice=f"Restore it in namespace {secret.namespace}. If the external system no longer "
        "exists, remove the finalizer of each resource that uses it, starting with "
        f"{user.id.label}.",
        command=commands.remove_finalizer(user, names.MANAGED_FINALIZER),
        caution="anything that still exists outside the cluster is then left behind.",
    )


def _cannot_connect(user: DraftNode, config: DraftNode) -> Cause:
    detail = generalised(user.error, user)
    address = facts.address(user.error)
    advice = "Check the config's endpoint, and that its Secret has the expected key and format."
    return Cause(
        config.id,
        Category.PROVIDER_CONFIG,
        f"The provider cannot connect with {config.id.label}",
        evidence=user.error,
        advice=f"The provider cannot reach {address}. {advice}" if address else advice,
        command=commands.show(config.id),
        confidence=Confidence.MEDIUM,
        problem=f"Cannot connect with {problem_label(config)}: {detail}",
    )
