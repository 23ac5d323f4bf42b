"""Pipeline steps and patches that fail."""

from xpviz.core.diagnosis import commands, patterns, rejections
from xpviz.core.diagnosis.outcomes import Outcome, warning_events
from xpviz.core.diagnosis.patterns import PIPELINE_STEP, Extractor, MessagePattern
from xpviz.core.diagnosis.problems import generalised
from xpviz.core.diagnosis.rules.composing import errors_of
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode

_PATCH = MessagePattern(r"cannot render|cannot apply the .{0,40}patch")
_READS_UNSET = MessagePattern(
    r"nil pointer|untyped nil|no such (?:key|field)|no entry for key|keyerror"
)
_SKIPPED = MessagePattern(
    r"not adding|skip|required|cannot (?:render|apply)|no such field|not found|missing|waiting"
)
_ACTION = Extractor(r" at <(.{1,500}?)>: ")
_PATH = Extractor(r"(\$\w++(?>(?:\.\w++)*)|(?>(?:\.\w++)+))")
_UNSET_KEY = Extractor(r"evaluating interface \{\}\.(\w++)|no entry for key <quoted>")
_MANIFEST_PATH = Extractor(r"\.((?:spec|status|metadata)\b.*+)")
_NO_FIELD = Extractor(r"(?<![\w.\[\]-])([\w.\[\]-]{1,200}+): no such field")
_TOO_SLOW = MessagePattern(r"code = deadlineexceeded")


def step_failed(node: DraftNode, reader: GraphReader) -> Outcome:
    if node.role is not Role.XR or not node.error:
        return []
    message = node.error
    step = PIPELINE_STEP.first(message)
    if not step:
        patches = [found for found in errors_of(node, reader) if _is_failed_patch(found)]
        return [_failure(node, "A patch", found) for found in patches[:1]]
    # The API server may deny Crossplane an object that a step requires. A fatal result is the
    # function's own text, so it is not checked for that.
    if "returned a fatal result" not in message:
        if rejections.category_of(message):
            return []
        if "from Secret" in message and (missing := patterns.objects_not_found(message)):
            return [_credentials_missing(node, step, missing[0][1])]
    return [_failure(node, f'Step "{step}"', message)]


def resource_skipped(node: DraftNode, reader: GraphReader) -> Cause | None:
    """A non-fatal result, such as a required patch with no source, can skip a resource."""
    for event in warning_events(node, reader):
        message = event.message
        if _PATCH.fits(message) or (PIPELINE_STEP.search(message) and _SKIPPED.fits(message)):
            return Cause(
                node.id,
                Category.FUNCTION_ERROR,
                f"The Composition leaves out a resource of {node.id.label}",
                evidence=message,
                advice="Set the field that the step reads, or make the patch optional.",
                command=commands.describe(node.id),
                confidence=Confidence.MEDIUM,
                problem=f"{node.id.kind}: {generalised(message, node)}",
            )
    return None


def _is_failed_patch(message: str) -> bool:
    """A dry run that the API server refuses is also reported as a failure to render."""
    return _PATCH.fits(message) and not rejections.category_of(message)


def _failure(node: DraftNode, part: str, message: str) -> Cause:
    fails = "fails"
    advice = (
        "Correct it in the Composition, or correct the XR field that it reads. To reproduce it "
        "with `crossplane render`, export the files with `xpviz snapshot --render`."
    )
    if _READS_UNSET.fits(message) and (field := _unset_field(message)):
        advice = f"It reads {field}, which is not set. Set it, or give it a default. {advice}"
    if _TOO_SLOW.fits(message):
        fails = "times out"
        advice = "Read the function's log, and give its Pod more CPU or make the step do less work."
    composition = node.composition or node.id.kind
    # A template that reads the status of a failing child fails only because that child does.
    secondary = _READS_UNSET.fits(message) and any(
        child.unready and child.error for child in node.troubled_children
    )
    return Cause(
        node.id,
        Category.FUNCTION_ERROR,
        f"{part} {fails} for {node.id.label}",
        evidence=message,
        advice=advice,
        command=commands.show_composition(node),
        problem=f"{part} of {composition}: {generalised(message, node)}",
        minor=secondary,
    )


def _unset_field(message: str) -> str:
    """Return the path within the manifest, without the template's variable before it."""
    if field := _NO_FIELD.first(message):
        return field
    actions = _ACTION.all(message)
    path = _PATH.first(actions[-1][1]) if actions else ""
    # Go names the field that it tried to read from nil, or the key that is missing from a map.
    if found := _UNSET_KEY.search(message):
        before, dot, _ = path.rpartition(f".{found[1] or found[2]}")
        path = (before + (dot if found[2] else "")) if dot else path
    return _MANIFEST_PATH.first(path) or path


def _credentials_missing(node: DraftNode, step: str, secret: str) -> Cause:
    return Cause(
        node.id,
        Category.MISSING_RESOURCE,
        f'Secret {secret}, which step "{step}" of {node.id.label} needs, does not exist',
        evidence=node.error,
        advice="Create it in the namespace that the step's credentials name.",
        command=commands.show_composition(node),
        problem=f'Secret {secret}, which step "{step}" needs, does not exist',
    )
