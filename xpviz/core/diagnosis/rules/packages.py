"""Providers and functions that are absent or unhealthy."""

from dataclasses import replace

from xpviz.core.diagnosis import commands, patterns
from xpviz.core.diagnosis.errors import parse
from xpviz.core.diagnosis.excerpts import excerpt
from xpviz.core.diagnosis.outcomes import Outcome, in_progress, last_warning
from xpviz.core.diagnosis.patterns import Extractor, MessagePattern
from xpviz.core.diagnosis.remedies import field_advice
from xpviz.core.graph.graph import package_of
from xpviz.core.graph.packages import (
    active_revision,
    image_of,
    package_name,
    provider_of,
    split_image,
)
from xpviz.core.graph.queries import Access, Query
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode, Need, Relation, resolve_node

_FUNCTION = Extractor(r"[Ff]unction <quoted>")
_CONVERSION = Extractor(r"conversion webhook for ([\w.-]++)/")
_REJECTED = Extractor(r"([A-Z]\w++)[\w.]*+ <quoted> is invalid")
_NO_REVISION = MessagePattern(
    r"cannot find an active functionrevision|has an empty status\.endpoint"
)
_NO_ANSWER = MessagePattern(
    r"code = deadlineexceeded desc = .{0,200}(?:dial|resolver|balancer|lb policy)"
)
# Every package reports these, as Healthy=False, between its creation and its first running Pod.
_STARTING = MessagePattern(
    r"health is \\?\"unknown|waiting for package runtime|not healthy yet",
    r"deployment (?:has no condition|is unavailable)",
)
_STARTUP_SECONDS = 120
_NOT_STARTED = "It is not being installed. Check that Crossplane is running, and read its log."
# The first pattern that matches decides. {image} is replaced by the package's image.
_ADVICE = (
    (
        MessagePattern(r"(?:missing|incompatible|resolve package) dependenc"),
        "Install the dependency that the message names, at a version that every package accepts.",
    ),
    (
        MessagePattern(r"incompatible crossplane version|not compatible with crossplane"),
        "{image} needs another version of Crossplane. Choose a compatible version of the package.",
    ),
    (
        MessagePattern(r"already (?:controlled|owned) by"),
        "Another package controls an object that this one installs. Remove the other package.",
    ),
    (
        MessagePattern(r"unauthorized|denied(?! the request)|authentication required"),
        "The registry refuses access to {image}. Check the name, and set packagePullSecrets.",
    ),
    (
        MessagePattern(r"manifest.unknown|name.unknown|404 not found|not_found"),
        "The registry does not have {image}. Correct the name or the tag in spec.package.",
    ),
    (
        MessagePattern(r"x509|certificate signed"),
        "Crossplane does not trust the registry of {image}. Give Crossplane the registry's CA "
        "bundle.",
    ),
    (
        MessagePattern(r"cannot (?:unpack|fetch|pull|parse|initialize parser)|failed to fetch"),
        "Crossplane cannot fetch {image}. Check the name, and that Crossplane can reach the "
        "registry.",
    ),
)


def unhealthy(node: DraftNode, reader: GraphReader) -> Outcome:
    """Diagnose a package that a Composition installs, or one in the trace of a package."""
    if node.role is not Role.PACKAGE or node.deleted:
        return []
    if failing := [p for p in node.parents if node in _unhealthy_revisions(p)]:
        return failing
    created = node.record.created if node.record else None
    if _STARTING.fits(node.status.message) and not reader.elapsed(created, _STARTUP_SECONDS):
        return [in_progress(node, "starting", since=created)]
    return _faults([node, *_unhealthy_revisions(node)], reader)


def _unhealthy_revisions(package: DraftNode) -> list[DraftNode]:
    """A failing package repeats its revision's fault, often without the message."""
    if package.role is not Role.PACKAGE or package.health is not Health.FAILING:
        return []
    children = package.troubled_children
    return [c for c in children if c.record and c.id.group_kind in names.PACKAGE_REVISIONS]


def deleting_without_provider(node: DraftNode, reader: GraphReader) -> Outcome:
    """Only the provider can remove the finalizer, so its fault comes before any old error."""
    return broken_provider(node, reader) if node.deleted else []


def function_down(node: DraftNode, reader: GraphReader) -> Outcome:
    message = node.error
    if node.role is not Role.XR or not message or "returned a fatal result" in message:
        return []
    name = _FUNCTION.first(message)
    broken = broken_functions(node, reader)
    if not name:
        return [_with_message(message, cause) for cause in broken if "function pipeline" in message]
    id = names.FUNCTION.named(name)
    if named := [_with_message(message, cause) for cause in broken if cause.resource == id]:
        return named
    if _NO_REVISION.fits(message) and reader.get(id) is None:
        return [replace(_absent(id), evidence=message)]
    if "missing required capabilities" in message:
        advice = "Install a version of it that declares the capability."
        cause = _function_fault(id, "lacks a capability that the pipeline needs", message, reader)
        return [replace(cause, advice=advice, command=commands.describe(id))]
    if any(pattern.fits(message) for pattern in (patterns.UNREACHABLE, _NO_REVISION, _NO_ANSWER)):
        return [_function_fault(id, "does not answer", message, reader)]
    return []


def conversion_down(node: DraftNode, reader: GraphReader) -> Outcome:
    """A provider's webhook converts its kinds between versions, so reads fail while it is down."""
    message = node.error
    group = _CONVERSION.first(message)
    if not group:
        return []
    if broken := unhealthy_provider_of(group, message, reader):
        return [broken]
    provider = _provider_nodes(group, reader)
    at_fault = provider[0].id if provider else node.id
    logs = (
        commands.package_logs(at_fault, reader) if provider else commands.list_all(names.PROVIDER)
    )
    cause = Cause(
        at_fault,
        Category.PACKAGE_UNHEALTHY,
        f"The conversion webhook for {group} fails",
        evidence=message,
        advice="Check the Pod and the certificate of the provider that serves this API group.",
        command=logs,
        confidence=Confidence.MEDIUM,
    )
    return [cause]


def broken_provider(node: DraftNode, reader: GraphReader) -> list[Cause]:
    """Without its provider a resource gets no status, or keeps its last one."""
    need = _provider_need(node)
    return _faults(providers_of(node), reader, need.guess) if need else []


def providers_of(node: DraftNode) -> list[DraftNode]:
    """The Provider comes first, because users know its name and it repeats its revision's fault."""
    need = _provider_need(node)
    return [*need.target.needed(Relation.PACKAGE), need.target] if need else []


def _provider_need(node: DraftNode) -> Need | None:
    holders = () if node.role is Role.PACKAGE else (node, *node.needed(Relation.DEFINITION))
    needs = (need for holder in holders for need in holder.needs)
    return next((need for need in needs if need.relation is Relation.PACKAGE), None)


def not_upgraded(node: DraftNode, reader: GraphReader) -> list[Cause]:
    """A package can stay Healthy on its old revision while the new version cannot be fetched."""
    record = node.record
    if record is None or node.troubled or node.id.group_kind not in names.PACKAGES:
        return []
    revision = active_revision(reader, node.id)
    running = revision and reader.get(revision)
    if running and image_of(running) == image_of(record):
        return []
    warning = _last_warning(node, reader)
    name, tag = package_name(record), split_image(image_of(record))[1]
    # The warning may be about a version that was tried earlier.
    if not all(part in warning for part in ("cannot unpack", name, tag)):
        return []
    cause = Cause(
        node.id,
        Category.PACKAGE_UNHEALTHY,
        f"{node.id.label} still runs its earlier version",
        evidence=warning,
        advice=_advice(node, warning),
        command=commands.describe(node.id),
    )
    return [cause]


def broken_family(node: DraftNode, reader: GraphReader) -> list[Cause]:
    """In a provider family, a separate provider serves the configs of all the others."""
    advice = (
        "It serves the provider configs of its provider family, and protects them from deletion "
        "while they are in use. Check its conditions, then its Pod."
    )
    return [
        replace(cause, advice=advice)
        for config in node.needed(Relation.CONFIG)
        if config.id.group != node.id.group
        for cause in _faults(_provider_nodes(config.id.group, reader), reader)
    ]


def broken_functions(node: DraftNode, reader: GraphReader) -> list[Cause]:
    revisions = node.needed(Relation.COMPOSITION)
    functions = [found for revision in revisions for found in revision.needed(Relation.FUNCTION)]
    return [cause for function in dict.fromkeys(functions) for cause in _faults([function], reader)]


def unhealthy_provider_of(group: str, message: str, reader: GraphReader) -> Cause | None:
    """The fault of an installed provider that explains a message about its API group."""
    faults = _faults(_provider_nodes(group, reader), reader)
    return _with_message(message, faults[0]) if faults else None


def fault_of(package: ResourceId, reader: GraphReader) -> list[Cause]:
    """What is wrong with an installed package, or with its active revision."""
    ids = filter(None, (package, active_revision(reader, package)))
    return _faults([resolve_node(reader, id, reader.look(id)) for id in ids], reader)


def _provider_nodes(group: str, reader: GraphReader) -> list[DraftNode]:
    """The installed Provider of an API group, then its revision."""
    found = reader.shared(provider_of, group) if "." in group else None
    record = reader.get(found[0]) if found else None
    if record is None:
        return []
    ids = [package_of(record), record.id] if record.id.group_kind != names.PROVIDER else [record.id]
    return [resolve_node(reader, id, reader.look(id)) for id in ids]


def _faults(packages: list[DraftNode], reader: GraphReader, guess: bool = False) -> list[Cause]:
    """Return the fault of a package, if it has one. `packages` may also hold its revision."""
    if not packages:
        return []
    id = packages[0].id
    if packages[-1].gone and reader.kind(id.group_kind):
        return [_probably_absent(id) if guess else _absent(id)]
    down = [package for package in packages if _is_down(package, reader)]
    if not down:
        return []
    report = _status_report(down, reader)
    no_conditions = not any(package.record and package.record.conditions for package in packages)
    cause = Cause(
        id,
        Category.PACKAGE_UNHEALTHY,
        f"{id.label} is {'being deleted' if down[0].deleted else 'not healthy'}",
        evidence=report,
        advice=_NOT_STARTED if no_conditions else _advice(packages[0], report),
        command=commands.crossplane_logs(reader)
        if no_conditions
        else commands.describe(down[-1].id),
        confidence=Confidence.MEDIUM if guess else Confidence.HIGH,
        since=down[0].since,
    )
    return [cause]


def _advice(package: DraftNode, report: str) -> str:
    image = (package.record and image_of(package.record)) or "its package"
    for pattern, advice in _ADVICE:
        if pattern.fits(report):
            return advice.format(image=image)
    if rejected := _REJECTED.search(report):
        where = f" of {rejected[1]} {rejected[2]} in the package"
        return field_advice(parse(report), where) or f"The API server rejects a field{where}."
    if package.id.kind.startswith("Configuration"):
        return "Read the conditions and the events of its active revision."
    return "Resources that need it are not reconciled until it runs. Check its Pod and its events."


def _is_down(package: DraftNode, reader: GraphReader) -> bool:
    """A paused package's Pod still runs, and a new revision is given time to start."""
    if package.record is None or not package.troubled or package.health is Health.PAUSED:
        return False
    starting = package.health is Health.PROGRESSING
    return not starting or reader.elapsed(package.since, reader.thresholds.absent)


def _status_report(packages: list[DraftNode], reader: GraphReader) -> str:
    """Early Crossplane releases put the reason in an event, and not in a condition's message."""
    first, last = (p.status.message or p.status.summary for p in (packages[0], packages[-1]))
    if not any(each.message for p in packages if p.record for each in p.record.conditions):
        last = _last_warning(packages[-1], reader) or last
    return first if last in first else f"{first}\n{last}"


def _last_warning(package: DraftNode, reader: GraphReader) -> str:
    if package.record:
        request_events(package.record, reader)
    return last_warning(package, reader)


def request_events(record: Record, reader: GraphReader) -> None:
    """Trees do not fetch the events of packages or their Pods, so a command must request them."""
    if reader.graph.access is Access.FETCH and reader.kind(names.EVENT):
        fields = f"involvedObject.uid={record.uid}"
        reader.want(Query(names.EVENT, record.id.namespace or "default", fields=fields))


def _with_message(message: str, cause: Cause) -> Cause:
    """Add a message to the evidence, after the package's own report."""
    return replace(cause, evidence=f"{cause.evidence}\n{message}", excerpt=excerpt(cause.evidence))


def _function_fault(id: ResourceId, fault: str, message: str, reader: GraphReader) -> Cause:
    return Cause(
        id,
        Category.PACKAGE_UNHEALTHY,
        f"{id.label} {fault}",
        evidence=message,
        advice="Check that its Pod is running, and that Crossplane can reach its Service.",
        command=commands.package_logs(id, reader),
    )


def _absent(id: ResourceId) -> Cause:
    return Cause(
        id,
        Category.PACKAGE_UNHEALTHY,
        f"{id.label} is not installed",
        evidence=f"{id} does not exist.",
        advice="Install it, or correct the name that refers to it.",
        command=commands.list_all(id.group_kind),
    )


def _probably_absent(id: ResourceId) -> Cause:
    return replace(
        _absent(id),
        evidence="No installed provider serves this API group. The provider's name is a guess.",
        advice="Install it again: nothing else reconciles or deletes its resources.",
        confidence=Confidence.MEDIUM,
    )
