"""The result type of a rule, and helpers that several rules use."""

from collections.abc import Callable, Sequence

from xpviz.core.diagnosis.patterns import objects_not_found
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.caching import regex
from xpviz.core.objects.events import Event
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import DraftNode

Outcome = Sequence[Cause | DraftNode]
"""Causes, and other nodes that explain this node's problem. If empty, the next rule is tried."""

Rule = Callable[[DraftNode, GraphReader], Outcome]

# Controllers repeat a warning at least this often while the problem lasts.
_WARNING_TTL = 3600
# An Object, an XNetwork and an IPSet; a Usage and a VPC.
_STARTS_WITH_VOWEL_SOUND = regex(r"[AEIO]|[FHLMNRSX][A-Z]")


def in_progress(
    node: DraftNode, activity: str, evidence: str = "", since: float | None = None
) -> Cause:
    deleting = node.deleted is not None
    return Cause(
        node.id,
        Category.IN_PROGRESS,
        f"{node.id.label} has been {activity}",
        evidence=evidence or status_text(node),
        advice="Wait. Nothing is wrong yet.",
        since=since,
        timed=True,
        problem="Still being deleted" if deleting else "Still being created",
    )


def status_text(node: DraftNode) -> str:
    return node.status.message or f"{node.status.summary}, with no error reported."


def warning_events(node: DraftNode, reader: GraphReader) -> list[Event]:
    """Return the warning events of the node's present problem, newest first."""
    if node.record is None:
        return []
    synced = node.condition("Synced")
    recovered = (synced.changed or 0) if synced.true else 0
    start = max(recovered, (node.since or 0) - _WARNING_TTL)
    return [e for e in reader.events(node.record) if e.type == "Warning" and e.last >= start]


def last_warning(node: DraftNode, reader: GraphReader) -> str:
    return next((event.message for event in warning_events(node, reader)), "")


def unready_producers(node: DraftNode, message: str) -> list[DraftNode]:
    return [producer for producer in named_producers(node, message) if producer.unready]


def named_producers(node: DraftNode, message: str) -> list[DraftNode]:
    """Return the members that create an object that the message reports as not found."""
    return [
        producer
        for wanted in objects_not_found(message)
        for producer in node.producers.get(wanted, ())
        if producer is not node and producer not in node.ancestors
    ]


def a(kind: str, start: bool = True) -> str:
    """A kind with its article. `start` is for the start of a sentence."""
    article = "an" if _STARTS_WITH_VOWEL_SOUND.match(kind) else "a"
    return f"{article.capitalize() if start else article} {kind}"


def problem_label(node: DraftNode) -> str:
    """Name an object in a `problem`. A member's name is left out, since it differs in each tree."""
    return f"its own {node.id.kind}" if node.member else node.id.label
