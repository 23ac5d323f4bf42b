"""Errors that a provider reports on a managed resource."""

from dataclasses import replace

from xpviz.core.diagnosis import commands, patterns, rejections
from xpviz.core.diagnosis.errors import Meaning, ParsedError, facts, parse
from xpviz.core.diagnosis.errors.meanings import BROAD, CALLER_FAULTS
from xpviz.core.diagnosis.outcomes import Outcome, problem_label, warning_events
from xpviz.core.diagnosis.patterns import Extractor, MessagePattern
from xpviz.core.diagnosis.problems import BLANK, generalised
from xpviz.core.diagnosis.remedies import RETRY_NOTE, Failure, Remedy, remedy
from xpviz.core.diagnosis.rules.kinds import kind_in, kind_text
from xpviz.core.graph.details import Managed
from xpviz.core.graph.reader import GraphReader
from xpviz.core.health import Health
from xpviz.core.health.managed_resources import REQUEST_FAILED
from xpviz.core.objects import names
from xpviz.core.objects.events import Event
from xpviz.core.objects.kinds import Role, family_of
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Relation

_VENDORS = {"aws": "AWS", "gcp": "Google Cloud", "tf": "Terraform", "sql": "The database"}
_ACTIONS = ("create", "update", "delete", "observe")
_VERB = Extractor(r"\b(create|update|delete|observe|connect) failed")
# crossplane-runtime writes this when a resource that may not be created is absent.
_EXTERNAL_ABSENT = Extractor(r"(?:\A|observe failed: )external resource does not exist")
_INPUT_ABSENT = Extractor(r"(?<=: )(Secret|ConfigMap) <quoted> not found\Z")
_FAILED_STATE = MessagePattern(r"fail|error|incompatible|inaccessible|degraded|suspended")
_MIN_REPEATS = 2
_CATEGORIES = {
    Meaning.UNAUTHENTICATED: Category.CREDENTIALS,
    Meaning.DENIED: Category.CREDENTIALS,
    Meaning.THROTTLED: Category.THROTTLED,
}


def create_pending(node: DraftNode, reader: GraphReader) -> Outcome:
    detail, id = node.detail, node.id
    if not isinstance(detail, Managed):
        return []
    started = detail.create_pending
    silent = not node.error and not node.condition("Ready").true
    overdue = silent and started and reader.elapsed(started, reader.thresholds.not_reconciled)
    if not overdue and "cannot determine creation result" not in node.error:
        return []
    cause = Cause(
        id,
        Category.CREATE_PENDING,
        f"The provider does not know whether it created {id.label}",
        evidence=node.error or f"{names.CREATE_PENDING} is later than any recorded outcome.",
        advice="Look for it in the external system. If it is there, set "
        f"{names.EXTERNAL_NAME} to its id first. Then remove the annotation.",
        command=commands.on(id, "annotate", f"{names.CREATE_PENDING}-"),
        caution="if it exists and the external name is not set, this creates a duplicate and "
        "orphans the first resource.",
        since=started,
        problem="The outcome of a create is unknown",
    )
    return [cause]


def error(node: DraftNode, _reader: GraphReader) -> Outcome:
    if node.role is not Role.MANAGED or not node.error:
        return []
    return [classified(node, node.error)]


def failed_without_error(node: DraftNode, reader: GraphReader) -> Outcome:
    """Synced is true, and the failure shows only in `status.atProvider` or in events."""
    detail = node.detail
    if not isinstance(detail, Managed):
        return []
    if node.status.summary == REQUEST_FAILED:
        return [_request_failed(node)]
    if _FAILED_STATE.fits(detail.state):
        state_text = detail.state_reason and f"{detail.state}: {detail.state_reason}"
        message = state_text or node.status.message or detail.state
        statement = f"{_vendor(node)} reports that {node.id.label} is in state {detail.state}"
        cause = replace(classified(node, message), statement=statement)
        if cause.category is Category.PROVIDER_ERROR:
            cause = replace(cause, confidence=Confidence.HIGH)  # The state proves the failure.
        return [replace(cause, advice=cause.advice.replace(RETRY_NOTE, _retry_note(node)))]
    if node.health is Health.FAILING:
        return [_from_status(node)]
    warning = _recurring_warning(node, reader)
    if warning is None:
        return []
    return [replace(classified(node, warning.message), confidence=Confidence.MEDIUM)]


def classified(node: DraftNode, message: str) -> Cause:
    error = parse(message)
    cause = None if error.from_vendor else _from_kubernetes(node, message)
    return cause or _from_vendor(node, message, error)


def _retry_note(node: DraftNode) -> str:
    if node.id.kind != "Release":
        return "The provider might not repair this by itself."
    return "The provider tries again only if the spec changes or spec.rollbackLimit is set."


def _request_failed(node: DraftNode) -> Cause:
    message = node.status.message
    cause, error = classified(node, message), parse(message)
    if not error.status or error.code:
        return cause
    advice = cause.advice
    if cause.category is Category.PROVIDER_ERROR and error.meaning is not Meaning.SERVER:
        advice = (
            f"Check the URL and the body in its spec. If {error.status} is an expected status, "
            "make its response check accept it."
        )
    return replace(
        cause, statement=f"HTTP {error.status} is returned for {node.id.label}", advice=advice
    )


def _from_status(node: DraftNode) -> Cause:
    """The provider's own calls succeed, so the message is not about its credentials."""
    vendor, status = _vendor(node), node.status
    error, label = parse(status.message), node.id.label
    advice = "Correct what the message names, in its spec or in the external system."
    if error.code and error.meaning not in (*CALLER_FAULTS, *BROAD):
        advice = remedy(
            Failure(error, status.message, vendor, "manage", label, "its config")
        ).advice
    return Cause(
        node.id,
        Category.PROVIDER_ERROR,
        f"{vendor} reports a fault in {node.id.label}",
        evidence=status.message or status.summary,
        advice=f"{advice.removesuffix(RETRY_NOTE).strip()} The provider might not repair this by "
        "itself.",
        command=commands.show(node.id),
        confidence=Confidence.MEDIUM,
        problem=f"{vendor}: {generalised(status.message or status.summary, node)}",
    )


def _recurring_warning(node: DraftNode, reader: GraphReader) -> Event | None:
    """Synced is True between failed creates, so an object that is overdue uses older events too."""
    warnings = warning_events(node, reader)
    if node.record and reader.elapsed(node.since, reader.thresholds.stuck):
        warnings = [event for event in reader.events(node.record) if event.type == "Warning"]
    for event in warnings[:1]:
        if patterns.WRITE_CONFLICT.fits(event.message):
            continue  # Normal during creation, and the retry clears it.
        repeated = event.count >= _MIN_REPEATS and not event.reason.startswith("CannotResolve")
        if repeated and not reader.elapsed(event.last, reader.thresholds.not_reconciled):
            return event
    return None


def _vendor(node: DraftNode) -> str:
    vendor = family_of(node.id.group).partition(".")[0]
    return _VENDORS.get(vendor, vendor.capitalize() or "The provider")


def _from_kubernetes(node: DraftNode, message: str) -> Cause | None:
    category = rejections.category_of(message)
    applies_manifests = node.id.kind in ("Object", "Release")
    if category is None or not (applies_manifests or category is Category.RBAC):
        return None
    label = node.id.label
    what = label if category is Category.RBAC else f"what {label} applies"
    cause = rejections.rejection_cause(node, message, what)
    if category is not Category.KIND_NOT_INSTALLED:
        return cause
    problem = f"The target cluster does not serve {kind_text(kind_in(message))}"
    return replace(
        cause,
        statement=f"{problem}, which {label} needs",
        advice="Install the CRD there, or correct the apiVersion.",
        problem=problem,
        minor=_has_failing_release(node),
    )


def _has_failing_release(node: DraftNode) -> bool:
    """Whether a sibling Release is failing. That Release may be what installs the CRD."""
    siblings = (child for parent in node.parents for child in parent.stalled_children)
    return any(
        other.id.kind == "Release" and other is not node and other.record for other in siblings
    )


def _from_vendor(node: DraftNode, message: str, error: ParsedError) -> Cause:
    id, verb = node.id, _VERB.first(message)
    category = _CATEGORIES.get(error.meaning, Category.PROVIDER_ERROR)
    action = verb if verb in _ACTIONS else "manage"
    if node.deleted and error.meaning is Meaning.IN_USE:
        category, action = Category.DELETION_BLOCKED, "delete"
    config = next(iter(node.needed(Relation.CONFIG)), None)
    config_label = config.id.label if config else "its config"
    source = _vendor(node)
    solution = remedy(Failure(error, message, source, action, id.label, config_label))
    certain = error.certain
    if _EXTERNAL_ABSENT.search(message):
        category, certain = Category.MISSING_RESOURCE, True
        solution = _external_absent(node, config_label)
    elif not error.from_vendor and (absent := _INPUT_ABSENT.search(message)):
        category, certain = Category.MISSING_RESOURCE, True
        solution = Remedy(
            f"{absent[1]} {absent[2]} does not exist, and is needed by {id.label}",
            "Create it, or correct the name and namespace in the spec.",
        )
    if category is Category.CREDENTIALS and config:
        source = f"{source}, with {problem_label(config)}"
    advice = solution.advice
    if node.deleted and action != "delete":
        advice += " It cannot be deleted until this error clears."
    return Cause(
        id,
        category,
        solution.statement,
        evidence=message,
        advice=advice,
        command=commands.describe(id),
        caution=solution.caution,
        confidence=Confidence.HIGH if certain else Confidence.MEDIUM,
        problem=f"{source}: {_caller_problem(error) or generalised(message, node)}",
    )


def _external_absent(node: DraftNode, config: str) -> Remedy:
    name = node.record.external_name if node.record else ""
    return Remedy(
        f"The external resource that {node.id.label} observes does not exist",
        f"The provider cannot find {name or 'the external name'}. Check its {names.EXTERNAL_NAME} "
        f"annotation, its region, and the account that {config} uses.",
    )


def _caller_problem(error: ParsedError) -> str:
    """Return one text for a fault of the caller, which each service reports in different words."""
    if not error.form or error.meaning not in CALLER_FAULTS:
        return ""
    if error.meaning is not Meaning.DENIED:
        return f"{error.meaning.name.lower()} {BLANK}"
    action = facts.action(error.sentence)
    if " " in action or error.form == "sql":
        return ""
    return f"{action} is denied" if action else f"denied {BLANK}"
