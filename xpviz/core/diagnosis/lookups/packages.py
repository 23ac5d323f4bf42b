"""Why a package is unhealthy: its Pod, its dependencies, or another package that owns its CRDs."""

from collections.abc import Iterator

from xpviz.core.diagnosis import commands
from xpviz.core.diagnosis.patterns import Extractor
from xpviz.core.diagnosis.rules.packages import providers_of, request_events
from xpviz.core.diagnosis.rules.pods import fault_of
from xpviz.core.graph.details import Lock
from xpviz.core.graph.graph import package_of
from xpviz.core.graph.packages import active_revision, image_of, split_image
from xpviz.core.graph.queries import PACKAGE_PODS, Access
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.words import shortened
from xpviz.core.tree.causes import Category, Cause, Hint, Overrules
from xpviz.core.tree.drafts import DraftNode, resolve_node

_WITH_PODS = (names.PROVIDER, names.FUNCTION)
_RUNTIME_CONFIG = " Its Pod's settings are in its DeploymentRuntimeConfig."
_CONTROLLED = Extractor(r"is already controlled by ([A-Za-z]+Revision) ([\w.-]++)")
_PACKAGE_SOURCE = Extractor(r"[\w.-]++(?::\d++)?(?>(?:/[\w.-]++)+)")


def pod(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """A provider can be Healthy between crashes, so also check its Pod if nothing reconciles."""
    if cause.category is Category.NOT_RECONCILED:
        package = next((each.id for each in providers_of(node)), None)
    else:
        package = cause.resource if cause.category is Category.PACKAGE_UNHEALTHY else None
    if not package or not (record := reader.get(package)):
        return
    if package.group_kind in names.PACKAGE_REVISIONS:
        package = package_of(record)
    if package.group_kind not in _WITH_PODS:
        return
    for found in _pods(package, reader):
        if fault := fault_of(resolve_node(reader, found.id, found), reader):
            what = ": ".join(filter(None, (fault.what, shortened(fault.detail, 200))))
            setting = "" if fault.what.startswith("cannot pull") else _RUNTIME_CONFIG
            text = f"{package.label} {' '.join(what.split()).rstrip('.')}. {fault.advice}{setting}"
            evidence = f"Pod {found.id.namespace}/{found.id.name}: {fault.evidence}"
            yield Hint(text, (found.id, package), Overrules.ALL, evidence, fault.command)
            return


def dependencies(cause: Cause, _node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """Compare the installed version of each dependency in the message with its constraints."""
    if cause.category is not Category.PACKAGE_UNHEALTHY or "dependenc" not in cause.evidence:
        return
    for kind in (names.LOCK, *names.PACKAGES, *names.PACKAGE_REVISIONS):
        reader.covers(kind)
    lock = reader.get(names.LOCK.named("lock"))
    requirements = lock.detail.requirements if lock and isinstance(lock.detail, Lock) else ()
    installed = [record for kind in names.PACKAGES for record in reader.indexed("kind", kind, "")]
    own = [r for r in installed if r.id == cause.resource]
    named = dict.fromkeys(found[0].rstrip(".") for found in _PACKAGE_SOURCE.all(cause.evidence))
    for source in [each for each in named if each not in map(_source, own)][:3]:
        required = [
            (_package_with(each.revision, reader), each.constraint)
            for each in requirements
            if split_image(each.source)[0] == source
        ]
        required.sort(key=lambda pair: pair[0] != cause.resource)
        needs = "; ".join(f"{who.label} needs {constraint}" for who, constraint in required[:3])
        sources = (*(who for who, _ in required[:3]), *([lock.id] if lock and required else []))
        repository = source.rpartition("/")[2]
        same = [r for r in installed if _source(r).rpartition("/")[2] == repository]
        if record := min(same, key=lambda each: _source(each) != source, default=None):
            yield _version_hint(record, source, needs, sources)
        elif needs:
            yield Hint(f"{source} is not installed; {needs}.", sources)


def ownership_conflict(cause: Cause, _node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """Two packages install the same definition, often one package from two registries."""
    found = cause.category is Category.PACKAGE_UNHEALTHY and _CONTROLLED.search(cause.evidence)
    if not found:
        return
    record = reader.look(GroupKind(names.PACKAGE_GROUP, found[1]).named(found[2]))
    if not isinstance(record, Record):
        return
    owner, image = package_of(record), image_of(record)
    if owner == cause.resource:
        text = (
            f"Its own earlier revision {record.id.name} ({image}) still controls its objects. "
            "Check that revision's events to see why it has not released them."
        )
    else:
        text = f"{owner.label} ({image}) installs the same objects. Keep only one of the two."
    yield Hint(text, (record.id, owner), Overrules.ALL)


def _pods(package: ResourceId, reader: GraphReader) -> list[Record]:
    reader.covers(GroupKind(package.group, f"{package.kind}Revision"))
    revision = active_revision(reader, package)
    if revision is None or not reader.kind(names.POD):
        return []
    graph = reader.graph
    if graph.access is Access.FETCH or graph.namespaces:
        query = PACKAGE_PODS._replace(labels=f"{names.REVISION_LABEL}={revision.name}")
        if reader.ask(query) and graph.query_status.get(query):
            reader.ask(query._replace(namespace=commands.crossplane_namespace(reader)))
    pods = [found for found in reader.indexed("runs", revision.name) if not found.deleted]
    unready = [found for found in pods if not found.status.health.fine]
    if unready:
        request_events(unready[0], reader)
    return unready


def _source(package: Record) -> str:
    return split_image(image_of(package))[0]


def _package_with(revision: str, reader: GraphReader) -> ResourceId:
    records = (reader.get(kind.named(revision)) for kind in names.PACKAGE_REVISIONS)
    unknown = GroupKind(names.PACKAGE_GROUP, "Package").named(revision)
    return next(map(package_of, filter(None, records)), unknown)


def _version_hint(record: Record, source: str, needs: str, sources: tuple[ResourceId, ...]) -> Hint:
    own, version = split_image(image_of(record))
    if own != source:
        text = (
            f"{record.id.label} is installed from {own}, which Crossplane treats as a different "
            f"package from {source}. Use one source for both."
        )
    else:
        text = (
            f"{record.id.label} is at {version}{needs and f'; {needs}'}. Move {record.id.name} "
            "to a version that every package accepts."
        )
    return Hint(text, (record.id, *sources), Overrules.ALL)
