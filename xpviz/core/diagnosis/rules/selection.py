"""XRs that have no usable Composition or revision."""

from dataclasses import replace

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.outcomes import Outcome
from xpviz.core.diagnosis.patterns import PIPELINE_UNCHECKED, MessagePattern
from xpviz.core.graph.details import Composite
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects import names
from xpviz.core.objects.selectors import label_text
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import DraftNode

_SELECTION = MessagePattern(
    r"^cannot (?:select|fetch|validate) composition|no compatible composition",
    r"cannot get composition(?:revision)?:|composition is not compatible",
    PIPELINE_UNCHECKED,
)
_LIST_COMMAND = "kubectl get compositions --show-labels"


def no_composition(node: DraftNode, _reader: GraphReader) -> Outcome:
    xr, message = node.detail, node.error
    if not isinstance(xr, Composite) or "fatal result" in message or not _SELECTION.fits(message):
        return []
    if "cannot get CompositionRevision" in message and xr.revision:
        return [_revision_gone(node, xr)]
    if "cannot get Composition:" in message and xr.composition:
        advice = "Create it, or correct compositionRef."
        return [_cause(node, f"Composition {xr.composition} does not exist", advice, _LIST_COMMAND)]
    if "no compatible CompositionRevisions" in message:
        return [_no_revision(node, xr)]
    if "no compatible Compositions" in message or not xr.composition:
        return [_no_match(node, xr)]
    problem = f"Composition {xr.composition} cannot be used for {node.id.kind}"
    advice = "Check that its compositeTypeRef names this kind and version, and that it is valid."
    return [_cause(node, problem, advice, commands.show_composition(node))]


def _cause(node: DraftNode, problem: str, advice: str, command: str) -> Cause:
    return Cause(
        node.id,
        Category.COMPOSITION_SELECTION,
        f"{problem}, so {node.id.label} cannot be composed",
        evidence=node.error,
        advice=advice,
        command=command,
        problem=problem,
    )


def _revision_gone(node: DraftNode, xr: Composite) -> Cause:
    # A claim overwrites its XR's policy, so a patch to the XR would be undone.
    patch = xr.patch(compositionUpdatePolicy="Automatic")
    command = commands.merge_patch(xr.claim or node.id, patch)
    advice = "Pin it to a revision that exists, or let it follow the latest."
    return replace(
        _cause(node, f"Revision {xr.revision} no longer exists", advice, command),
        resource=names.REVISION.named(xr.revision),
        caution="another revision may change or delete the resources that it composes.",
    )


def _no_revision(node: DraftNode, xr: Composite) -> Cause:
    wanted = _labels_clause(xr.revision_selector) or "is usable"
    advice = (
        "Label the Composition to create a matching revision, or correct the revision selector."
    )
    selector = f"{names.COMPOSITION_LABEL}={xr.composition}"
    command = commands.kubectl("get", "compositionrevisions", "-l", selector, "--show-labels")
    return _cause(node, f"No revision of Composition {xr.composition} {wanted}", advice, command)


def _no_match(node: DraftNode, xr: Composite) -> Cause:
    wanted = _labels_clause(xr.composition_selector) or "exists"
    advice = "Correct compositionSelector, or add a Composition for its apiVersion."
    problem = f"No Composition for {node.id.kind} {wanted}"
    return _cause(node, problem, advice, _LIST_COMMAND)


def _labels_clause(labels: dict[str, str]) -> str:
    return f"has the labels {label_text(labels)}" if labels else ""
