"""The slim form in which objects are held in memory. Manifests live in the database."""

from dataclasses import dataclass, field, replace

from xpviz.core.fields.compare import differences, reports_values
from xpviz.core.fields.management import Mark, policy_marks
from xpviz.core.fields.managers import Controller, Writer, last_edit, writer_of
from xpviz.core.graph.deliverers import TRACKING_ID, Deliverer, read_deliverer
from xpviz.core.graph.details import Detail, Managed, read_detail
from xpviz.core.graph.external import external_key
from xpviz.core.graph.facts import Facts, read_facts
from xpviz.core.graph.settings import Settings, read_settings
from xpviz.core.health import Health, Status, assess
from xpviz.core.health.crossplane import is_paused
from xpviz.core.health.states import PRESENT, stub_status
from xpviz.core.objects import names
from xpviz.core.objects.caching import intern, shared
from xpviz.core.objects.conditions import Condition, Conditions, find, read_conditions
from xpviz.core.objects.fields import (
    Manifest,
    mapping,
    mappings,
    moment,
    number,
    sections,
    strings,
    text,
)
from xpviz.core.objects.ids import GroupKind, ResourceId, version_of
from xpviz.core.objects.kinds import Role, role_of

MANY_GENERATIONS = 30
_PUBLISH = "publishConnectionDetailsTo"


@dataclass(frozen=True, slots=True)
class Wrapped:
    """The object inside a provider-kubernetes Object. It may live in another cluster."""

    id: ResourceId
    status: Status


@dataclass(frozen=True, slots=True)
class Record:
    """The fields of one object that are needed to build and diagnose trees."""

    id: ResourceId
    uid: str
    version: str
    role: Role
    created: float | None
    deleted: float | None
    labels: dict[str, str]
    finalizers: tuple[str, ...]
    owner: ResourceId | None
    """Its controller. The namespace is the record's own, even for a cluster-scoped owner."""
    owner_uid: str
    conditions: Conditions
    status: Status
    resource_name: str
    external_name: str
    paused: bool
    paused_by_policy: bool
    deletion_refused: bool
    connection_secret: ResourceId | None
    wraps: Wrapped | None
    detail: Detail | None
    tracking_id: str = ""
    deliverer: Deliverer | None = None
    differing: tuple[str, ...] = ()
    """The paths of the fields whose observed value is not the wanted one."""
    policies: tuple[Mark, ...] = ()
    reports_values: bool = False
    published_as: str = ""
    """The name under which a secret store gets its connection details."""
    external_key: int = 0
    """Equal for two managed resources that write to one external resource. Otherwise 0."""
    facts: Facts = ()
    # The fields below are not compared, so that an edit alone rebuilds no tree.
    generation: int = field(default=0, compare=False)
    written: float | None = field(default=None, compare=False)
    """When anything but its status was last written."""
    recomposed: float | None = field(default=None, compare=False)
    """Like `written`, but set only if it has many generations and its Composition wrote last."""
    content: int = field(default=0, compare=False)
    """A hash of what can be edited. It is 0 for an object whose edits xpviz does not follow."""
    edit: Writer | None = field(default=None, compare=False)
    """The last edit by a person or a tool."""
    settings: Settings = field(default=(), compare=False)
    create_sent: float | None = field(default=None, compare=False)
    """When its provider began the last create that succeeded."""

    def condition(self, wanted: str) -> Condition:
        return find(self.conditions, wanted)

    def has_labels(self, labels: dict[str, str]) -> bool:
        return labels.items() <= self.labels.items()

    @property
    def composed(self) -> bool:
        """Whether it has the annotation or the label that a Composition adds."""
        return bool(self.resource_name) or (
            self.owner is not None and names.COMPOSITE_LABEL in self.labels
        )


def read_record(manifest: Manifest, role: Role, content: int = 0) -> Record:
    id = ResourceId.of(manifest)
    metadata = mapping(manifest, "metadata")
    annotations = mapping(metadata, "annotations")
    owner, owner_uid = _controller(metadata, id.namespace)
    spec, kind = mapping(manifest, "spec"), id.group_kind
    conditions = read_conditions(manifest)
    status = stub_status(manifest) or assess(manifest, kind, role, conditions)
    wraps = _read_wrapped(manifest, id) if id.kind == "Object" and role is Role.MANAGED else None
    paused, managed = is_paused(manifest), role is Role.MANAGED
    external_name, detail = text(annotations, names.EXTERNAL_NAME), read_detail(manifest, id, role)
    key = 0
    if isinstance(detail, Managed) and not paused and not metadata.get("deletionTimestamp"):
        key = external_key(id, external_name, spec, detail, wraps.id if wraps else None)
    generation, written = number(metadata, "generation"), _written_at(metadata)
    many = generation > MANY_GENERATIONS and owner is not None
    created = moment(metadata, "creationTimestamp")
    # An object in its first generation was never edited. A Secret has no generation.
    edit = last_edit(mappings(metadata, "managedFields"), created) if generation != 1 else None
    return Record(
        id=id,
        uid=text(metadata, "uid"),
        version=version_of(manifest),
        role=role,
        created=created,
        deleted=moment(metadata, "deletionTimestamp"),
        labels={intern(k): intern(text(v)) for k, v in mapping(metadata, "labels").items()},
        finalizers=shared(strings(metadata, "finalizers")) if "finalizers" in metadata else (),
        owner=owner,
        owner_uid=owner_uid,
        conditions=conditions,
        status=_with_wrapped(status, wraps) if wraps else status,
        resource_name=intern(text(annotations, names.RESOURCE_NAME)),
        external_name=external_name,
        paused=paused,
        paused_by_policy=spec.get("managementPolicies") == [],
        deletion_refused=names.DELETION_ATTEMPT in annotations,
        connection_secret=_connection_secret(spec, id),
        published_as=text(spec, _PUBLISH, "name") if _PUBLISH in spec else "",
        wraps=wraps,
        detail=detail,
        tracking_id=text(annotations, TRACKING_ID),
        deliverer=read_deliverer(manifest, kind, conditions),
        differing=tuple([each.path for each in differences(manifest)]) if managed else (),
        policies=policy_marks(spec if managed else {}, id.namespace, paused),
        reports_values=managed and reports_values(manifest),
        external_key=key,
        facts=read_facts(manifest, spec, role) if spec else (),
        generation=generation,
        written=written,
        recomposed=_composed_at(manifest, written, conditions) if many else None,
        content=content,
        edit=edit,
        create_sent=_create_sent(annotations) if managed else None,
        settings=read_settings(spec, managed) if managed or role is Role.XR else (),
    )


def content_of(manifest: Manifest) -> Manifest:
    """Return the fields that an edit can change."""
    content = sections(manifest)
    metadata = mapping(manifest, "metadata")
    content["metadata"] = {key: metadata.get(key) for key in ("labels", "annotations")}
    return content


def _create_sent(annotations: Manifest) -> float | None:
    succeeded = moment(annotations, names.CREATE_OUTCOMES[0])
    return succeeded and min(succeeded, moment(annotations, names.CREATE_PENDING) or succeeded)


def _written_at(metadata: Manifest) -> float | None:
    entries = mappings(metadata, "managedFields")
    times = [text(entry, "time") for entry in entries]
    return moment(max(times)) if times else None


def _composed_at(manifest: Manifest, written: float | None, conditions: Conditions) -> float | None:
    entries = mappings(manifest, "metadata", "managedFields")
    if not entries:
        # kubectl omits managedFields. Use Synced, whose time changes with each generation.
        return find(conditions, "Synced").changed
    if any(entry.get("subresource") == "scale" for entry in entries):
        return None
    writer = writer_of(manifest, ("spec",))
    return written if writer and writer.controller is Controller.COMPOSITION else None


def _controller(metadata: Manifest, namespace: str) -> tuple[ResourceId | None, str]:
    """Return the id and the uid of the owner that controls an object."""
    for ref in mappings(metadata, "ownerReferences"):
        if ref.get("controller") is True and (name := text(ref, "name")) and text(ref, "kind"):
            return GroupKind.of(ref).named(name, namespace), intern(text(ref, "uid"))
    return None, ""


def _connection_secret(spec: Manifest, id: ResourceId) -> ResourceId | None:
    ref = spec.get("writeConnectionSecretToRef")
    name = text(ref, "name")
    return names.SECRET.named(name, text(ref, "namespace") or id.namespace) if name else None


def _read_wrapped(manifest: Manifest, id: ResourceId) -> Wrapped | None:
    desired = mapping(manifest, "spec", "forProvider", "manifest")
    if not text(desired, "kind"):
        return None
    observed = mapping(manifest, "status", "atProvider", "manifest")
    inner = ResourceId.of(observed if text(observed, "kind") else desired)
    inner = inner._replace(name=inner.name or id.name)
    if not observed:
        return Wrapped(inner, Status(Health.UNKNOWN, "Not observed"))
    if not observed.get("status") and not moment(observed, "metadata", "deletionTimestamp"):
        return Wrapped(inner, PRESENT)
    kind = inner.group_kind
    return Wrapped(inner, assess(observed, kind, role_of(kind), read_conditions(observed)))


def _with_wrapped(own: Status, wraps: Wrapped) -> Status:
    """By default an Object is Ready once it is created, even if the object inside fails."""
    inner = wraps.status
    message = f"{wraps.id.label}: {inner.message or inner.summary}"
    if not own.health.fine:
        return own
    if inner.unassessed:
        return replace(own, message=message, unassessed=inner.unassessed)
    if inner.health is Health.DELETING:
        return Status(Health.PROGRESSING, inner.summary, message)
    troubled = inner.health in (Health.FAILING, Health.PROGRESSING)
    return replace(inner, message=message) if troubled else own
