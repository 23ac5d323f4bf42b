"""The tools around the demo's control plane: Argo CD, Flux and Kyverno."""

from collections.abc import Iterator
from itertools import count

from xpviz.core.graph.deliverers import TRACKING_ID
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Kind
from xpviz.core.objects.words import MINUTE
from xpviz.sources.demo import kinds
from xpviz.sources.demo.builders import (
    Manifests,
    TimedManifests,
    annotated,
    child_name,
    condition,
    digest,
    manifest,
    reference,
)

_CHECKOUT = kinds.APP.id.named("checkout", "team-a")
_STOREFRONT = kinds.APP.id.named("storefront", "team-a")
_BY_ARGO = {_CHECKOUT: "checkout", _STOREFRONT: "storefront"}
_BY_FLUX = {
    kinds.DATABASE.id.named("ledger", "payments"): (kinds.KUSTOMIZATION, "payments"),
    kinds.APP.id.named("gateway", "payments"): (kinds.KUSTOMIZATION, "payments"),
    kinds.APP.id.named("indexer", "search"): (kinds.HELM_RELEASE, "indexer"),
}
_DENIED = (
    'App/payments/gateway dry-run failed (Invalid): App.platform.example.org "gateway" is '
    "invalid: spec.replicas: Invalid value: 40: should be less than or equal to 20"
)


def with_gitops_metadata(objects: Manifests) -> Manifests:
    """Adds to a root the annotation or labels of the Argo CD or Flux object that applies it."""
    id = ResourceId.of(objects[0])
    if id in _BY_ARGO:
        target = f"{id.group}/{id.kind}:{id.namespace}/{id.name}"
        annotated(objects[0], TRACKING_ID, f"{_BY_ARGO[id]}:{target}")
    elif id in _BY_FLUX:
        kind, name = _BY_FLUX[id]
        labels = {f"{kind.id.group}/name": name, f"{kind.id.group}/namespace": "flux-system"}
        objects[0]["metadata"].setdefault("labels", {}).update(labels)
    return objects


def scenario(start: float) -> Iterator[TimedManifests]:
    """The storefront drifts from Git and is synced; a bad commit stops Flux for a while."""
    for each in (
        _application(_CHECKOUT, 0),
        _application(_STOREFRONT, 0),
        _kustomization(),
        _helm_release(),
        *_unchanged_reports(),
        _bucket_report("pass"),
    ):
        yield start, [each]
    yield -70 * MINUTE, [_bucket_report("fail")]
    for commit, at in enumerate(count(-4 * MINUTE, 5 * MINUTE), 1):
        yield at, [_application(_STOREFRONT, commit, "OutOfSync")]
        yield at + 40, [_application(_STOREFRONT, commit, "OutOfSync", "Running")]
        yield at + 50, [_application(_STOREFRONT, commit)]
        yield at + 3 * MINUTE, [_kustomization(_DENIED)]
        yield at + 4 * MINUTE + 50, [_kustomization()]


def _application(
    root: ResourceId, commit: int, sync: str = "Synced", phase: str = "Succeeded"
) -> Manifest:
    source = {"repoURL": "https://git.example.org/team-a/deploy.git", "path": root.name}
    destination = {"server": "https://kubernetes.default.svc", "namespace": root.namespace}
    return manifest(
        kinds.APPLICATION,
        _BY_ARGO[root],
        "argocd",
        spec={"project": root.namespace, "source": source, "destination": destination},
        status={
            "controllerNamespace": "argocd",
            "sync": {"status": sync, "revision": digest((root, commit), 40)},
            "health": {"status": "Healthy" if root == _STOREFRONT else "Progressing"},
            "operationState": {"phase": phase},
            "resources": [{**root._asdict(), "version": "v1", "status": sync}],
        },
    )


def _kustomization(error: str = "") -> Manifest:
    revision = f"main@sha1:{digest('payments', 40)}"
    reason = "ReconciliationFailed" if error else "ReconciliationSucceeded"
    ready = condition("Ready", not error, reason, error or f"Applied revision: {revision}")
    source = {"kind": "GitRepository", "name": "fleet"}
    return manifest(
        kinds.KUSTOMIZATION,
        "payments",
        "flux-system",
        spec={"interval": "10m", "path": "./payments", "prune": True, "sourceRef": source},
        status={"lastAppliedRevision": revision, "conditions": [ready]},
    )


def _helm_release() -> Manifest:
    return manifest(
        kinds.HELM_RELEASE,
        "indexer",
        "flux-system",
        spec={"interval": "10m", "chartRef": {"kind": "OCIRepository", "name": "indexer"}},
        status={
            "history": [{"chartName": "indexer", "chartVersion": "2.4.0", "status": "deployed"}],
            "conditions": [condition("Ready", True, "UpgradeSucceeded", "Helm upgrade succeeded")],
        },
    )


def _unchanged_reports() -> Iterator[Manifest]:
    limits = _result(
        "require-requests-limits",
        "autogen-validate-resources",
        "validation error: CPU and memory resource requests and memory limits are required. "
        "rule autogen-validate-resources failed at path "
        "/spec/template/spec/containers/0/resources/",
    )
    probes = _result(
        "require-probes",
        "autogen-validate-probes",
        "Liveness, readiness, or startup probes are required for all containers.",
        result="warn",
        severity="low",
    )
    yield _report(kinds.DEPLOYMENT, child_name("storefront", "web"), "team-a", limits, probes)
    yield _report(kinds.DEPLOYMENT, child_name("checkout", "web"), "team-a", limits)
    logs = _result("require-flow-logs", "vpc-has-flow-log", "A VPC must have a FlowLog.")
    yield _report(kinds.VPC, child_name("shared", "vpc"), "", logs)


def _bucket_report(result: str) -> Manifest:
    message = "validation error: a Bucket must carry a cost-centre tag."
    tags = _result("require-cost-centre", "bucket-tags", message, result, "high")
    return _report(kinds.BUCKET, child_name("assets", "bucket"), "team-a", tags)


def _result(
    policy: str, rule: str, message: str, result: str = "fail", severity: str = "medium"
) -> Manifest:
    found = {"policy": policy, "rule": rule, "result": result, "severity": severity}
    return found | {"message": message, "category": "Best Practices", "source": "kyverno"}


def _report(about: Kind, name: str, namespace: str, *results: Manifest) -> Manifest:
    kind = kinds.POLICY_REPORT if namespace else kinds.CLUSTER_REPORT
    scope = reference(manifest(about, name, namespace), with_namespace=True)
    return manifest(kind, digest(name, 32), namespace, scope=scope, results=list(results))
