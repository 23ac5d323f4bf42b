"""Finding the GitOps object that delivers a root, from the root's labels and annotations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from xpviz.core.graph.deliverers import Deliverer
from xpviz.core.graph.queries import Access, Query
from xpviz.core.graph.reader import Absence, GraphReader, Reason
from xpviz.core.graph.records import Record
from xpviz.core.health import Health
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.names import APPLICATION, DELIVERERS, HELM_RELEASE, KUSTOMIZATION
from xpviz.core.tree.links import UrlTemplate, placeholder_values

COMMON_INSTANCE_LABEL = "app.kubernetes.io/instance"

_DNS_NAME = regex(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?")
_COMMIT = regex(r"\b([0-9a-f]{7})[0-9a-f]{33,57}\b")
_ABSENCE_TEXTS = {
    Reason.NOT_SERVED: (
        "Not in this cluster",
        "{kind} is not installed here; it may run elsewhere.",
    ),
    Reason.MISSING: ("Not found", "It was deleted, or it lives in another cluster."),
    Reason.FORBIDDEN: ("Not readable", "xpviz may not read {kind}."),
    Reason.FAILED: ("Not readable", "{kind} cannot be listed."),
    Reason.NOT_IN_FILE: ("Not in the file", "The file does not hold it."),
    Reason.UNCHECKED: ("Not read yet", ""),
}


class ArgoCd(NamedTuple):
    url: UrlTemplate | None = None
    namespace: str = "argocd"
    instance_label: str = "argocd.argoproj.io/instance"


class Settings(NamedTuple):
    argocd: ArgoCd = ArgoCd()
    flux: Mapping[GroupKind, UrlTemplate] = {}


settings = Settings()
"""Set once at start-up, from the configuration file."""


@dataclass(frozen=True, slots=True)
class GitOpsSync:
    """The sync status of the GitOps object that delivers a root."""

    by: ResourceId
    """It has no namespace if the Application is unread and the root's label gives none."""
    status: str
    tone: Health
    read: bool = False
    message: str = ""
    revision: str = ""
    health: str = ""
    resource_status: str = ""
    """The sync status that an Application reports for this root."""

    @property
    def tool(self) -> str:
        return DELIVERERS[self.by.group_kind]

    @property
    def short_revision(self) -> str:
        return _COMMIT.sub(r"\1", self.revision)

    def url(self, cluster: str) -> str:
        id = self.by
        if id.group_kind == APPLICATION:
            template = settings.argocd.url
            id = id._replace(namespace=id.namespace or settings.argocd.namespace)
        else:
            template = settings.flux.get(id.group_kind)
        return template.fill(placeholder_values(cluster, id, {})) if template else ""


def deliveries(reader: GraphReader, root: Record | None) -> tuple[GitOpsSync, ...]:
    if root is None:
        return ()
    found = []
    for named, certain in _gitops_references(root):
        result = _find(reader, named)
        if isinstance(result, Record) and result.deliverer:
            if certain or root.id in result.deliverer.resources:
                found.append(_sync_status(result.id, result.deliverer, root.id))
        elif certain and isinstance(result, Absence):
            status, message = _ABSENCE_TEXTS[result.why]
            message = message.format(kind=named.group_kind)
            found.append(GitOpsSync(named, status, Health.UNKNOWN, message=message))
    return tuple(found)


def _gitops_references(root: Record) -> Iterator[tuple[ResourceId, bool]]:
    """Yield each GitOps object that the root names, and whether the name alone proves it."""
    if root.tracking_id:
        instance, certain = _tracked_instance(root), True
    else:
        instance = root.labels.get(settings.argocd.instance_label, "")
        certain = bool(instance)
        # Argo CD's default label before 3.0, which Helm charts set too.
        instance = instance or root.labels.get(COMMON_INSTANCE_LABEL, "")
    namespace, _, name = instance.rpartition("_")
    named = [(APPLICATION, namespace, name, certain)]
    for kind in (HELM_RELEASE, KUSTOMIZATION):
        namespace, name = (root.labels.get(f"{kind.group}/{k}", "") for k in ("namespace", "name"))
        named += [(kind, namespace, name, True)] if namespace else []
    for kind, namespace, name, certain in named:
        if name and _DNS_NAME.fullmatch(name) and _DNS_NAME.fullmatch(namespace or name):
            yield kind.named(name, namespace), certain


def _tracked_instance(root: Record) -> str:
    """Parse `app:group/Kind:namespace/name`. Like Argo CD, ignore the id of another object."""
    instance, _, target = root.tracking_id.partition(":")
    kind, _, place = target.partition(":")
    namespace, _, name = place.partition("/")
    id = root.id
    # A cluster-scoped object is given the Application's destination namespace.
    own = (kind, name) == (f"{id.group}/{id.kind}", id.name) and id.namespace in ("", namespace)
    return instance if own else ""


def _find(reader: GraphReader, named: ResourceId) -> Record | Absence:
    kind, access = named.group_kind, reader.graph.access
    namespace = named.namespace or settings.argocd.namespace
    if reader.kind(kind) is None:
        return Absence(Reason.NOT_IN_FILE if access is Access.NONE else Reason.NOT_SERVED)
    name = named.name if access is Access.FETCH else ""
    absence = reader.ask(Query(kind, namespace if reader.graph.namespaces else "", name))
    # A Role in that one namespace is enough.
    if absence and absence.why in (Reason.FORBIDDEN, Reason.NOT_IN_FILE):
        narrower = reader.ask(Query(kind, namespace, name))
        absence = absence if narrower and narrower.why is Reason.NOT_IN_FILE else narrower
    if absence and absence.why is not Reason.NOT_IN_FILE:
        return absence
    same_name = reader.indexed("deliverer", kind, named.name)
    matches = [record for record in same_name if record.id.namespace == namespace]
    if not named.namespace:
        # A name without a namespace is in Argo CD's own namespace, which may have any name.
        matches += [
            record
            for record in same_name
            if record.deliverer
            and record.deliverer.controller_namespace in ("", record.id.namespace)
        ]
    return matches[0] if matches else absence or Absence(Reason.MISSING)


def _sync_status(id: ResourceId, deliverer: Deliverer, root: ResourceId) -> GitOpsSync:
    return GitOpsSync(
        id,
        deliverer.status,
        deliverer.tone,
        read=True,
        message=deliverer.message,
        revision=deliverer.revision,
        health=deliverer.health,
        resource_status=deliverer.resources.get(root, ""),
    )
