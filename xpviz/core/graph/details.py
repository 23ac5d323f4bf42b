"""The few fields that xpviz keeps in memory for each type of object."""

import json
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from xpviz.core.fields.management import policies_of
from xpviz.core.graph.queries import Query
from xpviz.core.health.builtin_kinds import container_statuses
from xpviz.core.objects import names
from xpviz.core.objects.caching import intern, regex, shared
from xpviz.core.objects.fields import (
    Manifest,
    dig,
    mapping,
    mappings,
    moment,
    number,
    string_map,
    text,
)
from xpviz.core.objects.ids import GroupKind, ResourceId, version_of
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.objects.references import Reference, read_inputs, read_keys, read_references


class Composite(NamedTuple):
    """An XR or a claim."""

    refs: tuple[ResourceId, ...]
    """Its children as the spec lists them. A name or a namespace may be empty."""
    claim: ResourceId | None
    composition: str
    composition_selector: dict[str, str]
    revision: str
    revision_selector: dict[str, str]
    update_policy: str
    modern: bool
    """True if Crossplane's fields are under `spec.crossplane`."""

    def patch(self, **fields: object) -> str:
        """A merge patch that sets some of Crossplane's fields."""
        spec = {"crossplane": fields} if self.modern else fields
        return json.dumps({"spec": spec}, separators=(",", ":"))


class Managed(NamedTuple):
    config_kind: str
    config_name: str
    references: tuple[Reference, ...]
    inputs: tuple[ResourceId, ...]
    create_pending: float | None
    """The start time of a create whose result was never recorded."""
    was_created: bool
    """True if a create has ever succeeded."""
    state: str
    """The state that the external system reports, such as `failed` for a Helm release."""
    state_reason: str
    keys: tuple[tuple[ResourceId, str], ...] = ()
    """The keys that it reads from its inputs."""
    late_initialises: bool = True
    """False if its policies let the provider create it, but not write to its spec."""


class Config(NamedTuple):
    inputs: tuple[ResourceId, ...]
    digest: int
    """Equal for two configs that have the same spec."""
    keys: tuple[tuple[ResourceId, str], ...] = ()
    source: str = ""
    """Where its credentials come from, such as `Secret` or `IRSA`."""


class Data(NamedTuple):
    """A Secret or a ConfigMap whose keys are known. xpviz fetches only a Secret's metadata."""

    keys: tuple[str, ...]


class Requirement(NamedTuple):
    revision: str
    """The name of the package revision that has the dependency."""
    source: str
    constraint: str


class Lock(NamedTuple):
    requirements: tuple[Requirement, ...]


class Step(NamedTuple):
    name: str
    function: str


class Composition(NamedTuple):
    """A Composition, or a revision of one."""

    composes: GroupKind
    mode: str
    steps: tuple[Step, ...]
    number: int
    version: str = ""
    """The version of the kind that it composes."""
    packed: bytes = b""
    """A revision's spec, compressed. It is parsed on demand, which is slow and rarely needed."""

    @property
    def manifest(self) -> Manifest:
        return {"spec": orjson.loads(zlib.decompress(self.packed))} if self.packed else {}


class Definition(NamedTuple):
    """An XRD, a ManagedResourceDefinition or a CRD."""

    defines: tuple[GroupKind, ...]
    active: bool
    targets: dict[str, GroupKind]
    """For a reference field, the kind and the service that its description names."""


class Package(NamedTuple):
    """A package, or a revision of one."""

    image: str
    active: bool
    groups: frozenset[str]
    """The API groups that a revision installs."""
    configs: frozenset[GroupKind]
    """The kinds of provider config that a revision installs."""
    namespace: str = ""
    """The namespace in which a function's revision runs. Crossplane runs there too."""


class Usage(NamedTuple):
    of: ResourceId
    by: ResourceId | None
    reason: str
    replay: bool = False
    """True if Crossplane repeats a refused delete once the Usage is deleted."""


class Workload(NamedTuple):
    selector: dict[str, str]

    def pod_query(self, id: ResourceId) -> Query | None:
        labels = ",".join(f"{key}={value}" for key, value in sorted(self.selector.items()))
        return Query(names.POD, id.namespace, labels=labels) if labels else None


class Scaler(NamedTuple):
    target: ResourceId


class Container(NamedTuple):
    name: str
    image: str
    waiting: str
    message: str
    exit_reason: str
    exit_code: int
    restarts: int


class Pod(NamedTuple):
    unready: tuple[Container, ...]
    volume_claims: tuple[str, ...]


Detail = (
    Composite
    | Managed
    | Config
    | Data
    | Lock
    | Composition
    | Definition
    | Package
    | Usage
    | Workload
    | Scaler
    | Pod
)

_MAX_KEYS = 50
_MANAGED_KEY = regex(r"f:[\w.-]{1,253}")
_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job")
_AUTOSCALER = GroupKind("autoscaling", "HorizontalPodAutoscaler")
_STATES = ("state", "status", "provisioningState", "dbInstanceStatus", "clusterStatus")
_STATE_REASONS = (
    "releaseDescription",
    "statusMessage",
    "statusReason",
    "stateReason",
    "failureReason",
)
_CONFIG_PLURALS = {f"{kind.lower()}s": kind for kind in names.CONFIG_KINDS}
_ENDPOINT = regex(r"dns:///[\w-]+\.([a-z0-9][a-z0-9-]*):\d+")
_TARGET = regex(r"(?:References? to|Selector for) (?:an? )?(?:list of )?(\w+) in (\w+) to pop")


def read_detail(manifest: Manifest, id: ResourceId, role: Role) -> Detail | None:
    spec, kind = mapping(manifest, "spec"), id.group_kind
    if role in PARENT_ROLES:
        return _composite(spec, id, role)
    if role is Role.MANAGED:
        return _managed(manifest, spec, id)
    if role is Role.CONFIG:
        return _config(spec, id)
    if kind in (names.SECRET, names.CONFIG_MAP):
        keys = [key for f in ("data", "stringData", "binaryData") for key in mapping(manifest, f)]
        return shared(Data(tuple(sorted(keys)))) if 0 < len(keys) <= _MAX_KEYS else None
    if kind == names.LOCK:
        return _lock(manifest)
    if role is Role.PACKAGE:
        return _package(manifest, spec)
    if kind in (names.COMPOSITION, names.REVISION):
        return _composition(spec, kind)
    if kind in (names.XRD, names.MRD, names.CRD):
        return _definition(spec, kind)
    if kind in names.USAGES:
        by = _usage_end(mapping(spec, "by"), id) if spec.get("by") else None
        of = _usage_end(mapping(spec, "of"), id)
        return Usage(of, by, text(spec, "reason"), spec.get("replayDeletion") is True)
    if id.group in ("apps", "batch") and id.kind in _WORKLOADS:
        return _workload(spec, id)
    if kind == _AUTOSCALER and text(spec, "scaleTargetRef", "name"):
        target = ResourceId.referenced(mapping(spec, "scaleTargetRef"))
        return Scaler(target._replace(namespace=id.namespace))
    return _pod(manifest, spec) if kind == names.POD else None


def _composite(spec: Manifest, id: ResourceId, role: Role) -> Composite:
    # On a modern XR, top-level fields with these names belong to the XRD's author.
    modern = role is Role.XR and (bool(id.namespace) or isinstance(spec.get("crossplane"), dict))
    machinery = mapping(spec, "crossplane") if modern else spec
    if role is Role.CLAIM:
        refs = [mapping(spec, "resourceRef")]
    else:
        refs = mappings(machinery, "resourceRefs")
    claim = ResourceId.referenced(mapping(machinery, "claimRef"))
    return Composite(
        refs=tuple(ResourceId.referenced(ref) for ref in refs if text(ref, "kind")),
        claim=claim if claim.kind and claim.name else None,
        composition=intern(text(machinery, "compositionRef", "name")),
        composition_selector=string_map(machinery, "compositionSelector", "matchLabels"),
        revision=intern(text(machinery, "compositionRevisionRef", "name")),
        revision_selector=string_map(machinery, "compositionRevisionSelector", "matchLabels"),
        update_policy=intern(text(machinery, "compositionUpdatePolicy")),
        modern=modern,
    )


def _managed(manifest: Manifest, spec: Manifest, id: ResourceId) -> Managed:
    annotations = mapping(manifest, "metadata", "annotations")
    started = moment(annotations, names.CREATE_PENDING)
    if started and any(started <= (moment(annotations, end) or 0) for end in names.CREATE_OUTCOMES):
        started = None
    default_kind = "ClusterProviderConfig" if id.namespace else "ProviderConfig"
    references, inputs = read_references(spec, id.namespace)
    observed = mapping(manifest, "status", "atProvider")
    config = spec.get("providerConfigRef")
    policies = policies_of(spec)
    managed = Managed(
        config_kind=intern(text(config, "kind") or default_kind),
        config_name=intern(text(config, "name") or "default"),
        references=references,
        inputs=inputs,
        create_pending=started or None,
        was_created=names.CREATE_OUTCOMES[0] in annotations,
        state=intern(_first_text(observed, _STATES)[:64]),
        state_reason=_first_text(observed, _STATE_REASONS),
        keys=read_keys(mapping(spec, "forProvider"), id.namespace) if inputs else (),
        late_initialises="Create" not in policies or "LateInitialize" in policies,
    )
    return managed if references or inputs or managed.state_reason else shared(managed)


def _config(spec: Manifest, id: ResourceId) -> Config:
    return Config(
        inputs=read_inputs(spec, id.namespace),
        digest=hash(json.dumps(spec, sort_keys=True)),
        keys=read_keys(spec, id.namespace),
        source=text(spec, "credentials", "source"),
    )


def _lock(manifest: Manifest) -> Lock:
    return Lock(
        tuple(
            Requirement(text(package, "name"), text(need, "package"), text(need, "constraints"))
            for package in mappings(manifest, "packages")
            for need in mappings(package, "dependencies")
        )
    )


def _first_text(values: Manifest, fields: tuple[str, ...]) -> str:
    for field in fields:
        if field in values and (found := text(values, field)):
            return found
    return ""


def _workload(spec: Manifest, id: ResourceId) -> Workload:
    labels = string_map(spec, "selector", "matchLabels")
    if not labels and id.kind == "Job":
        labels = {"job-name": id.name}
    return Workload(labels or string_map(spec, "template", "metadata", "labels"))


def _package(manifest: Manifest, spec: Manifest) -> Package:
    installed = mappings(manifest, "status", "objectRefs")
    definitions = [
        text(ref, "name").partition(".")
        for ref in installed
        if text(ref, "kind").endswith("ResourceDefinition")
    ]
    endpoint = _ENDPOINT.fullmatch(text(manifest, "status", "endpoint"))
    return Package(
        image=text(spec, "package") or text(spec, "image"),
        active=text(spec, "desiredState") != "Inactive",
        groups=frozenset(group for _, _, group in definitions),
        configs=frozenset(
            GroupKind(group, _CONFIG_PLURALS[plural])
            for plural, _, group in definitions
            if plural in _CONFIG_PLURALS
        ),
        namespace=endpoint[1] if endpoint else "",
    )


def _composition(spec: Manifest, kind: GroupKind) -> Composition:
    steps = tuple(
        Step(intern(text(step, "step")), intern(text(step, "functionRef", "name")))
        for step in mappings(spec, "pipeline")
    )
    return Composition(
        composes=GroupKind.of(mapping(spec, "compositeTypeRef")),
        mode=text(spec, "mode") or ("Pipeline" if steps else "Resources"),
        steps=steps,
        number=number(spec, "revision"),
        version=version_of(mapping(spec, "compositeTypeRef")),
        packed=zlib.compress(orjson.dumps(spec), 1) if kind == names.REVISION else b"",
    )


def _definition(spec: Manifest, kind: GroupKind) -> Definition:
    kinds = (text(spec, "names", "kind"), text(spec, "claimNames", "kind"))
    active = text(spec, "state") != "Inactive"
    targets: dict[str, GroupKind] = {}
    for version in mappings(spec, "versions") if active and kind != names.XRD else ():
        fields = dig(version, "schema", "openAPIV3Schema", "properties", "spec", "properties")
        targets.update(_reference_targets(mapping(fields, "forProvider")))
    defines = tuple(GroupKind(text(spec, "group"), name) for name in kinds if name)
    return Definition(defines, active, targets)


def _reference_targets(schema: Manifest) -> Iterator[tuple[str, GroupKind]]:
    properties = mapping(schema, "properties") or mapping(schema, "items", "properties")
    for name, field in properties.items():
        if not name.endswith(("Ref", "Refs", "Selector")):
            yield from _reference_targets(mapping(field))
        elif target := _TARGET.match(text(field, "description")):
            yield intern(name), GroupKind(intern(target[2]), intern(target[1]))


def _usage_end(end: Manifest, usage: ResourceId) -> ResourceId:
    # If the namespace is given but empty, Crossplane does not default it to the Usage's own.
    given = isinstance(dig(end, "resourceRef", "namespace"), str)
    namespace = text(end, "resourceRef", "namespace") if given else usage.namespace
    return GroupKind.of(end).named(text(end, "resourceRef", "name"), namespace)


def _pod(manifest: Manifest, spec: Manifest) -> Pod:
    containers = (_container(c) for c in container_statuses(manifest) if not c.get("ready"))
    claims = (text(v, "persistentVolumeClaim", "claimName") for v in mappings(spec, "volumes"))
    return Pod(tuple(containers), tuple(filter(None, claims)))


def _container(status: Manifest) -> Container:
    ended = mapping(status, "state", "terminated") or mapping(status, "lastState", "terminated")
    return Container(
        name=text(status, "name"),
        image=text(status, "image"),
        waiting=text(status, "state", "waiting", "reason"),
        message=text(ended, "message") or text(status, "state", "waiting", "message"),
        exit_reason=text(ended, "reason"),
        exit_code=number(ended, "exitCode"),
        restarts=number(status, "restartCount"),
    )


def written_keys(secret: Manifest) -> Data | None:
    """Return the keys that the Secret's `managedFields` name."""
    keys = {
        key[2:]
        for entry in mappings(secret, "metadata", "managedFields")
        for field in ("f:data", "f:stringData")
        for key in mapping(entry, "fieldsV1", field)
        if _MANAGED_KEY.fullmatch(key)
    }
    return shared(Data(tuple(sorted(keys)))) if 0 < len(keys) <= _MAX_KEYS else None
