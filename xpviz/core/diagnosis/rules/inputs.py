"""Managed resources that lack a Secret, a ConfigMap, a namespace or an external resource."""

from xpviz.core.diagnosis import commands, patterns
from xpviz.core.diagnosis.outcomes import (
    Outcome,
    a,
    in_progress,
    named_producers,
    unready_producers,
)
from xpviz.core.graph.details import Managed
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import EXTERNAL, DraftNode, Relation, producer_key

_EXTERNAL_NOT_FOUND = patterns.MessagePattern(r"not ?found|not be found|does not exist|nosuch")
_WORD = regex(r"[\w.-]+")
# A provider waits at most a minute between attempts.
_MAX_BACKOFF = 75


def missing(node: DraftNode, reader: GraphReader) -> Outcome:
    if node.role is not Role.MANAGED or not node.error:
        return []
    reported_missing = _reported_missing(node)
    producers = unready_producers(node, node.error) or [m for m in reported_missing if m.unready]
    if producers and not node.deleted:
        return producers
    if _awaits_retry(node, [*reported_missing, *named_producers(node, node.error)], reader):
        return [in_progress(node, "waiting for its provider to try again")]
    if inputs := not_found(node.needed(Relation.INPUT), node.error):
        return unready_writers(inputs, node) or [_absent_input(node, inputs[0].id)]
    for kind, name in patterns.objects_not_found(node.error):
        if kind == "namespace":
            return [_absent_namespace(node, name)]
    return []


def not_found(inputs: list[DraftNode], message: str) -> list[DraftNode]:
    """Return the inputs that a message reports as not found."""
    reported = patterns.objects_not_found(message) if inputs else []
    return [found for found in inputs if producer_key(found.id.kind, found.id.name) in reported]


def unready_writers(inputs: list[DraftNode], consumer: DraftNode) -> list[DraftNode]:
    """Return the objects that should have written these Secrets but are not Ready."""
    return [writer for writer in writers_of(inputs, consumer) if writer.unready]


def writers_of(inputs: list[DraftNode], consumer: DraftNode) -> list[DraftNode]:
    secrets = [secret for secret in inputs if secret.id.group_kind == names.SECRET]
    writers = [secret for secret in secrets if secret.member]
    for writer in (found for secret in secrets for found in secret.needed(Relation.WRITER)):
        writers += _detail_writers(consumer) if writer in consumer.ancestors else [writer]
    return [
        writer
        for writer in writers
        if writer is not consumer and not writer.deleted and not _reads(writer, secrets)
    ]


def _awaits_retry(node: DraftNode, producers: list[DraftNode], reader: GraphReader) -> bool:
    """Whether a new resource failed on a missing dependency that has since become Ready."""
    if not isinstance(node.detail, Managed) or node.detail.was_created or node.deleted:
        return False
    conditions = (producer.condition("Ready") for producer in producers)
    ready_at = max((ready.changed or 0 for ready in conditions if ready.true), default=0)
    failed = node.condition("Synced").changed or 0
    return ready_at >= failed > 0 and not reader.elapsed(ready_at, _MAX_BACKOFF)


def _reported_missing(node: DraftNode) -> list[DraftNode]:
    """Return the members that the error reports as missing, by kind and external name."""
    if not _EXTERNAL_NOT_FOUND.fits(node.error):
        return []
    message = patterns.clipped(node.error)
    letters = message.lower().replace(" ", "").replace("_", "")
    words = dict.fromkeys(word.rstrip(".") for word in _WORD.findall(message))
    named = (found for word in words for found in node.producers.get((EXTERNAL, word), ()))
    return [
        other
        for other in named
        if other.id.kind != node.id.kind and other.id.kind.lower() in letters
    ]


def _detail_writers(consumer: DraftNode) -> list[DraftNode]:
    """An XR's connection Secret is built from its children's connection details."""
    return [child for parent in consumer.parents for child in parent.stalled_writers]


def _reads(node: DraftNode, secrets: list[DraftNode]) -> bool:
    holders = (node, *node.needed(Relation.CONFIG))
    return any(secret in holder.needed(Relation.INPUT) for holder in holders for secret in secrets)


def _absent_input(node: DraftNode, id: ResourceId) -> Cause:
    return Cause(
        id,
        Category.MISSING_RESOURCE,
        f"{id.label}, which {node.id.label} reads, does not exist",
        evidence=node.error,
        advice=f"Create it in namespace {id.namespace}, or correct the name in the spec.",
        command=commands.list_all(id.group_kind, id.namespace),
        problem=f"{a(id.kind)} that {node.id.kind} reads does not exist",
    )


def _absent_namespace(node: DraftNode, name: str) -> Cause:
    return Cause(
        node.id,
        Category.MISSING_RESOURCE,
        f"{node.id.label} needs the namespace {name}, which does not exist",
        evidence=node.error,
        advice="Create it in the cluster that the resource is applied to, or correct the name.",
        command=commands.describe(node.id),
        problem=f"{a(node.id.kind)} needs a namespace that does not exist",
    )
