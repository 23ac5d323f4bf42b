"""What the fleet holds: trees of ten objects, and many managed kinds that nobody uses."""

import base64
import hashlib
from typing import Any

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
EXTENSIONS, PACKAGES = "apiextensions.crossplane.io", "pkg.crossplane.io"
COMPOSITE_LABEL = "crossplane.io/composite"
APP = "App.example.org"
OBJECTS_PER_TREE = 4 + len(MANAGED)
_SINCE = "2025-01-01T00:00:00Z"
_REFUSAL = "create failed: operation error RDS: CreateDBInstance, InstanceQuotaExceeded"


def idle(count: int) -> list[str]:
    return [f"Idle{n}.service{n // 10}.{FAMILY}" for n in range(count)]


def namespace(number: int) -> str:
    return f"team-{number % NAMESPACES}"


def failing(trees: int) -> int:
    return sum(map(fails, range(trees)))


def fails(number: int) -> bool:
    # Shifted by one for each round of the namespaces, so that each namespace has its share.
    return (number + number // NAMESPACES) % FAILING_ONE_IN == 0


def platform() -> list[Manifest]:
    healthy = {"conditions": [condition("Installed"), condition("Healthy")]}
    first = revision(1)
    pipeline = {name: value for name, value in first["spec"].items() if name != "revision"}
    return [
        _object(f"Composition.{EXTENSIONS}", "app", spec=pipeline),
        first,
        _object(f"Function.{PACKAGES}", "function-go-templating", status=healthy),
        _object(f"ClusterProviderConfig.{FAMILY}", "default", spec={}),
        *map(provider, sorted({kind.partition(".")[2] for kind in MANAGED})),
    ]


def composite(name: str, children: list[Manifest], unready: str = "") -> Manifest:
    machinery = {
        "compositionRef": {"name": "app"},
        "compositionRevisionRef": {"name": "app-1"},
        "resourceRefs": [ref(child) for child in children],
    }
    status = {"conditions": [condition("Synced"), condition("Ready", unready)]}
    return _object(APP, name, spec={"crossplane": machinery}, status=status)


def revision(number: int) -> Manifest:
    template = "".join(f"setting{n}: value-{n + number * (n == 7)}\n" for n in range(100))
    spec = _pipeline(template) | {"revision": number}
    manifest = _object(f"CompositionRevision.{EXTENSIONS}", f"app-{number}", spec=spec)
    manifest["metadata"]["labels"] = {"crossplane.io/composition-name": "app"}
    return manifest


def provider(service: str, complaint: str = "") -> Manifest:
    name = f"provider-aws-{service}"
    status = {"conditions": [condition("Installed"), condition("Healthy", complaint)]}
    return _object(f"Provider.{PACKAGES}", name, spec={"package": f"{name}:v2"}, status=status)


def _pipeline(template: str) -> Manifest:
    source = {"kind": "GoTemplate", "source": "Inline", "inline": {"template": template}}
    step = {"step": "render", "functionRef": {"name": "function-go-templating"}, "input": source}
    kind = {"apiVersion": "example.org/v1", "kind": "App"}
    return {"compositeTypeRef": kind, "mode": "Pipeline", "pipeline": [step]}


def workload(name: str) -> list[Manifest]:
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
            status=rolled_out | {"conditions": [condition("Available")]},
        ),
        _object("Service", name, spec={"selector": labels, "ports": [{"port": 80}]}),
        _object("ConfigMap", name, data={"LOG_LEVEL": "info", "QUEUE": name}),
    ]


def managed(kind: str, name: str, fails: bool) -> Manifest:
    """About 3 KB as the server returns it, with values that differ from object to object."""
    digest = hashlib.sha256(f"{kind}/{name}".encode()).digest()
    id = base64.b32encode(digest).decode()[:17].lower()
    settings = {f"setting{n}": (n, True, f"value-{n}", f"{name}-{n}")[n % 4] for n in range(20)}
    wanted = settings | {"region": "eu-west-1", "tags": {"app": name, "managed-by": "crossplane"}}
    observed = wanted | {"id": id, "arn": f"arn:aws:service:eu-west-1:123456789012:thing/{id}"}
    config = {"kind": "ClusterProviderConfig", "name": "default"}
    manifest = _object(
        kind,
        name,
        spec={"forProvider": wanted, "managementPolicies": ["*"], "providerConfigRef": config},
        status={"atProvider": observed, "conditions": managed_conditions(fails)},
    )
    manifest["metadata"] |= {
        "annotations": {"crossplane.io/external-name": id},
        "finalizers": ["finalizer.managedresource.crossplane.io"],
    }
    return manifest


def managed_conditions(fails: bool) -> list[Manifest]:
    return [
        condition("Synced", _REFUSAL if fails else ""),
        condition("Ready", "Creating" if fails else ""),
    ]


def condition(type: str, complaint: str = "") -> Manifest:
    status, reason = ("False", "ReconcileError") if complaint else ("True", "Available")
    condition = {"type": type, "status": status, "reason": reason, "lastTransitionTime": _SINCE}
    return condition | ({"message": complaint} if complaint else {})


def _object(kind: str, name: str, **fields: Any) -> Manifest:
    kind, _, group = kind.partition(".")
    version = f"{group}/v1" if group else "v1"
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}


def ref(manifest: Manifest) -> Manifest:
    name = manifest["metadata"]["name"]
    return {"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "name": name}


def root_id(number: int) -> str:
    return f"{APP}/{namespace(number)}/app-{number}"


def tree_page(number: int) -> str:
    return f"/c/test/tree/{root_id(number)}"


def namespace_page(number: int) -> str:
    return f"/c/test/ns/{namespace(number)}"
