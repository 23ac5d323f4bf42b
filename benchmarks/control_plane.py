"""A large control plane: trees of ten objects, and many managed kinds that nobody uses."""

import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tests.support.apiserver import ApiServer, plural_of

Manifest = dict[str, Any]

NAMESPACES = 50
FAILING_ONE_IN = 20
FAMILY = "aws.m.upbound.io"
MANAGED = (
    "Instance.rds",
    "SubnetGroup.rds",
    "SecurityGroup.ec2",
    "Bucket.s3",
    "Queue.sqs",
    "Role.iam",
)
MANAGED_KINDS = tuple(f"{kind}.{FAMILY}" for kind in MANAGED)
APP = "App.example.org"
OBJECTS_PER_TREE = 4 + len(MANAGED)
_SINCE = "2025-01-01T00:00:00Z"
_REFUSAL = "create failed: operation error RDS: CreateDBInstance, InstanceQuotaExceeded"


def build(server: ApiServer, trees: int, idle_kinds: int) -> None:
    server.install_crossplane()
    for kind in MANAGED_KINDS:
        server.install_crd(kind, categories=["crossplane", "managed"], wait=False)
    server.install_crd(APP, categories=["composite"])
    server.install_crd(f"ClusterProviderConfig.{FAMILY}", namespaced=False)
    server.await_kinds(*MANAGED_KINDS)
    server.create_all(_platform())
    add_trees(server, range(trees))
    add_idle_kinds(server, idle_kinds)


def add_trees(server: ApiServer, numbers: range) -> None:
    for number in numbers[:NAMESPACES]:
        server.namespace(namespace(number))
    # Without a status subresource, one request writes an object and its status.
    _set_subresources(server, {})
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: _tree(server, number), numbers))
    _set_subresources(server, {"status": {}})


def add_idle_kinds(server: ApiServer, count: int, present: int = 0) -> None:
    kinds = idle(count)[present:]
    for kind in kinds:
        server.install_crd(kind, categories=["crossplane", "managed"], wait=False)
    server.await_kinds(*kinds)


def idle(count: int) -> list[str]:
    return [f"Idle{n}.service{n // 10}.{FAMILY}" for n in range(count)]


def namespace(number: int) -> str:
    return f"team-{number % NAMESPACES}"


def failing(trees: int) -> int:
    return sum(map(fails, range(trees)))


def fails(number: int) -> bool:
    # Shifted by one for each round of the namespaces, so that each namespace has its share.
    return (number + number // NAMESPACES) % FAILING_ONE_IN == 0


def _set_subresources(server: ApiServer, subresources: Manifest) -> None:
    patch = [{"op": "add", "path": "/spec/versions/0/subresources", "value": subresources}]
    for kind in (APP, *MANAGED_KINDS):
        name, _, group = kind.partition(".")
        path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural_of(name)}.{group}"
        server.request("PATCH", path, patch, {"Content-Type": "application/json-patch+json"})


def _platform() -> list[Manifest]:
    healthy = {"conditions": [_condition("Installed"), _condition("Healthy")]}
    step = {"step": "render", "functionRef": {"name": "function-go-templating"}}
    pipeline = {
        "compositeTypeRef": {"apiVersion": "example.org/v1", "kind": "App"},
        "mode": "Pipeline",
        "pipeline": [step],
    }
    extensions, packages = "apiextensions.crossplane.io", "pkg.crossplane.io"
    revision = _object(
        f"CompositionRevision.{extensions}", "app-1", spec=pipeline | {"revision": 1}
    )
    revision["metadata"]["labels"] = {"crossplane.io/composition-name": "app"}
    services = sorted({kind.partition(".")[2] for kind in MANAGED})
    return [
        _object(f"Composition.{extensions}", "app", spec=pipeline),
        revision,
        _object(f"Function.{packages}", "function-go-templating", status=healthy),
        _object(f"ClusterProviderConfig.{FAMILY}", "default", spec={}),
        *(
            _object(f"Provider.{packages}", name, spec={"package": f"{name}:v2"}, status=healthy)
            for name in (f"provider-aws-{service}" for service in services)
        ),
    ]


def _tree(server: ApiServer, number: int) -> None:
    name, broken = f"app-{number}", fails(number)
    children = _workload(name) + [
        _managed(kind, name, broken and kind == MANAGED_KINDS[0]) for kind in MANAGED_KINDS
    ]
    machinery = {
        "compositionRef": {"name": "app"},
        "compositionRevisionRef": {"name": "app-1"},
        "resourceRefs": [_ref(child) for child in children],
    }
    unready = "Unready resources: instance" if broken else ""
    status = {"conditions": [_condition("Synced"), _condition("Ready", unready)]}
    app = _object(APP, name, spec={"crossplane": machinery}, status=status)
    shared = {"namespace": namespace(number), "labels": {"crossplane.io/composite": name}}
    app["metadata"] |= shared
    owner = _ref(app) | {"uid": server.create(app)["metadata"]["uid"], "controller": True}
    for child in children:
        metadata = child["metadata"]
        metadata |= shared | {"ownerReferences": [owner]}
        annotations = metadata.setdefault("annotations", {})
        annotations["crossplane.io/composition-resource-name"] = child["kind"].lower()
        server.create(child)


def _workload(name: str) -> list[Manifest]:
    labels = {"app": name}
    pod = {"containers": [{"name": "app", "image": f"registry.example.org/{name}:1.0"}]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    counts = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
    rolled_out = dict.fromkeys(("observedGeneration", *counts), 1)
    return [
        _object(
            "Deployment.apps",
            name,
            spec={"selector": {"matchLabels": labels}, "template": template},
            status=rolled_out | {"conditions": [_condition("Available")]},
        ),
        _object("Service", name, spec={"selector": labels, "ports": [{"port": 80}]}),
        _object("ConfigMap", name, data={"LOG_LEVEL": "info", "QUEUE": name}),
    ]


def _managed(kind: str, name: str, fails: bool) -> Manifest:
    """About 3 KB as the server returns it, with values that differ from object to object."""
    digest = hashlib.sha256(f"{kind}/{name}".encode()).digest()
    id = base64.b32encode(digest).decode()[:17].lower()
    settings = {f"setting{n}": (n, True, f"value-{n}", f"{name}-{n}")[n % 4] for n in range(20)}
    wanted = settings | {"region": "eu-west-1", "tags": {"app": name, "managed-by": "crossplane"}}
    observed = wanted | {"id": id, "arn": f"arn:aws:service:eu-west-1:123456789012:thing/{id}"}
    conditions = [
        _condition("Synced", _REFUSAL if fails else ""),
        _condition("Ready", "Creating" if fails else ""),
    ]
    config = {"kind": "ClusterProviderConfig", "name": "default"}
    manifest = _object(
        kind,
        name,
        spec={"forProvider": wanted, "managementPolicies": ["*"], "providerConfigRef": config},
        status={"atProvider": observed, "conditions": conditions},
    )
    manifest["metadata"] |= {
        "annotations": {"crossplane.io/external-name": id},
        "finalizers": ["finalizer.managedresource.crossplane.io"],
    }
    return manifest


def _condition(type: str, complaint: str = "") -> Manifest:
    status, reason = ("False", "ReconcileError") if complaint else ("True", "Available")
    condition = {"type": type, "status": status, "reason": reason, "lastTransitionTime": _SINCE}
    return condition | ({"message": complaint} if complaint else {})


def _object(kind: str, name: str, **fields: Any) -> Manifest:
    kind, _, group = kind.partition(".")
    version = f"{group}/v1" if group else "v1"
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}


def _ref(manifest: Manifest) -> Manifest:
    name = manifest["metadata"]["name"]
    return {"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "name": name}
