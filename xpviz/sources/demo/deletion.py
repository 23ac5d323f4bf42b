"""Examples for the delete preview: policies, Usages, and a reference from one tree to another."""

from xpviz.core.diagnosis.rules.usages import FINALIZER
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Kind
from xpviz.sources.demo import kinds
from xpviz.sources.demo.builders import Manifests, child_name, condition, manifest

_SHARED_VPC = kinds.VPC.id.named(child_name("shared", "vpc"))
_SHARED_SUBNET = kinds.SUBNET.id.named(child_name("shared", "subnet-a"))
_CONTROL_PLANE = kinds.EKS_CLUSTER.id.named(
    child_name(child_name("staging", "claim"), "control-plane")
)
_LEDGER = kinds.DATABASE.id.named("ledger", "payments")
_RECEIPTS = kinds.BUCKET.id.named(child_name("receipts", "bucket"), "payments")


def with_deletion_fields(objects: Manifests) -> Manifests:
    """Adds the policies, references and labels to the objects that these examples use."""
    for member in objects:
        id = ResourceId.of(member)
        if id == _SHARED_VPC:
            member["spec"]["deletionPolicy"] = "Orphan"
        elif id == _RECEIPTS:
            member["spec"]["managementPolicies"] = ["Observe", "Create", "Update", "LateInitialize"]
        elif id == _CONTROL_PLANE:
            subnets = [{"name": _SHARED_SUBNET.name}]
            member["spec"]["forProvider"]["vpcConfig"] = {"subnetIdRefs": subnets}
        elif id in (_SHARED_SUBNET, _LEDGER):
            member["metadata"]["labels"][names.IN_USE_LABEL] = "true"
    return objects


def usages() -> Manifests:
    """Create them after the objects that they name, because the `by` object owns its Usage."""
    in_use = {
        "of": _usage_target(kinds.SUBNET, _SHARED_SUBNET),
        "by": _usage_target(kinds.EKS_CLUSTER, _CONTROL_PLANE),
    }
    ordering = _configured(
        manifest(kinds.CLUSTER_USAGE, "staging-uses-shared", spec=in_use),
        " uses ".join(f"{id.kind}/{id.name}" for id in (_CONTROL_PLANE, _SHARED_SUBNET)),
    )
    user = {"apiVersion": kinds.EKS_CLUSTER.api_version, "kind": _CONTROL_PLANE.kind}
    ordering["metadata"]["ownerReferences"] = [user | {"name": _CONTROL_PLANE.name}]
    reason = "Holds the books of record"
    protection = {"of": _usage_target(kinds.DATABASE, _LEDGER), "reason": reason}
    protecting = manifest(kinds.USAGE, "keep-ledger", _LEDGER.namespace, spec=protection)
    return [ordering, _configured(protecting, reason)]


def _configured(usage: Manifest, details: str) -> Manifest:
    """Adds what Crossplane writes on a Usage."""
    usage["metadata"]["annotations"] = {"crossplane.io/usage-details": details}
    usage["metadata"]["finalizers"] = [FINALIZER]
    ready = condition("Ready", True, "Available") | {"observedGeneration": 1}
    return usage | {"status": {"conditions": [ready]}}


def _usage_target(kind: Kind, id: ResourceId) -> Manifest:
    return {"apiVersion": kind.api_version, "kind": id.kind, "resourceRef": {"name": id.name}}
