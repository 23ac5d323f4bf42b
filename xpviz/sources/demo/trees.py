"""The demo's trees. Each function gives one tree in the state that its arguments describe."""

from typing import Any

from xpviz.core.objects import names
from xpviz.core.objects.events import UPDATED
from xpviz.core.objects.fields import Manifest
from xpviz.sources.demo import builders, compositions, kinds
from xpviz.sources.demo.builders import (
    Manifests,
    child_name,
    composite,
    condition,
    digest,
    managed,
    manifest,
    reference,
)

_ONE_ZONE_ERROR = (
    "create failed: async create failed: failed to create the resource: [{0 creating RDS DB Subnet "
    "Group (%s): operation error RDS: CreateDBSubnetGroup, https response error StatusCode: 400, "
    "DBSubnetGroupDoesNotCoverEnoughAZs: The DB subnet group doesn't meet Availability Zone (AZ) "
    "coverage requirement. Current AZ coverage: eu-west-1a. Add subnets to cover at least 2 AZs. "
    " []}]"
)
UNRESOLVED_REFERENCE = (
    "cannot resolve references: mg.Spec.ForProvider.%s: "
    "referenced field was empty (referenced resource may not yet be ready)"
)
_NO_CONFIG_ERROR = (
    "connect failed: cannot get terraform setup: cannot get referenced ProviderConfig: "
    'ClusterProviderConfig.aws.m.upbound.io "%s" not found'
)
_TEMPLATE_ERROR = (
    'cannot compose resources: pipeline step "render" returned a fatal result: cannot execute '
    'template: template: manifests:%d:%d: executing "manifests" at <%s>: error calling index: '
    "index of untyped nil"
)
_THROTTLING_ERROR = (
    "update failed: async update failed: operation error SQS: SetQueueAttributes, exceeded maximum "
    "number of attempts, 3, https response error StatusCode: 400, RequestThrottled: Rate exceeded"
)


def database(
    namespace: str, name: str, revision: Manifest, stage: str = "ready", **selection: Any
) -> Manifests:
    """`stage` is `ready`, `creating`, or `refused` after AWS has rejected its subnets."""
    subnets, security = child_name(name, "subnet-group"), child_name(name, "security-group")
    refused, first = stage == "refused", revision is compositions.DATABASE_FIRST
    zones = "a" if revision is compositions.DATABASE_BAD else "ab"
    parts = {
        "subnet-group": managed(
            kinds.SUBNET_GROUP,
            subnets,
            namespace,
            {"subnetIds": [f"subnet-0{digest(zone, 16)}" for zone in zones]},
            ready=not refused,
            error=_ONE_ZONE_ERROR % subnets if refused else "",
        ),
        "security-group": managed(
            kinds.SECURITY_GROUP,
            security,
            namespace,
            {"description": "PostgreSQL access"},
            external_name=f"sg-0{digest(security, 16)}",
        ),
        "instance": managed(
            kinds.INSTANCE,
            child_name(name, "instance"),
            namespace,
            {
                "engine": "postgres",
                "engineVersion": "15.7" if first else "16.4",
                "instanceClass": "db.t4g.medium",
                "allocatedStorage": 50,
                "backupRetentionPeriod": 7 if first else 14,
                "multiAz": len(zones) > 1,
                "dbSubnetGroupNameRef": {"name": subnets},
                "vpcSecurityGroupIdRefs": [{"name": security}],
                **builders.LATE_INITIALISED,
            },
            ready=stage == "ready",
            error=UNRESOLVED_REFERENCE % "DBSubnetGroupName" if refused else "",
        ),
    }
    xr = manifest(kinds.DATABASE, name, namespace, {"team": namespace}, spec={"storageGB": 50})
    return composite(xr, revision, parts, **selection)


def app(
    namespace: str,
    name: str,
    *,
    tag: str = "1.8.2",
    replicas: int = 3,
    available: int | None = None,
    pull: str = "",
    parts: dict[str, Manifests] | None = None,
) -> Manifests:
    """`pull` is `failing` if the image does not exist, and `overdue` after its deadline."""
    image, parts = f"registry.example.org/{namespace}/{name}:{tag}", parts or {}
    up = replicas if available is None else available
    web = builders.deployment(child_name(name, "web"), namespace, image, replicas, up)
    ports = [{"port": 80, "targetPort": 8080}]
    service = manifest(
        kinds.SERVICE,
        child_name(name, "web-svc"),
        namespace,
        spec={
            "type": "ClusterIP",
            "selector": web["spec"]["selector"]["matchLabels"],
            "ports": ports,
        },
    )
    extras = {"database": "database" in parts, "queue": "orders" in parts}
    spec = {"image": image, "replicas": replicas, **extras}
    xr = manifest(kinds.APP, name, namespace, {"team": namespace}, spec=spec)
    workload = builders.with_image_pull_error(web, pull == "overdue") if pull else [web]
    revision = compositions.APP_CNPG if "postgres" in parts else compositions.APP
    revision = compositions.APP_CACHED if "cache" in parts else revision
    return composite(xr, revision, {"web": workload, "web-svc": [service], **parts})


def app_on_rds(namespace: str, name: str, revision: Manifest, stage: str = "ready") -> Manifests:
    parts = {
        "database": database(namespace, f"{name}-db", revision, stage),
        "orders": managed(kinds.QUEUE, f"{name}-orders", namespace, {}),
    }
    return app(namespace, name, parts=parts)


def app_on_cnpg(namespace: str, name: str, instances_up: int = 3) -> Manifests:
    ready = instances_up == 3
    phase = "Cluster in healthy state" if ready else "Waiting for the instances to become active"
    readiness = (
        condition("Ready", True, "ClusterIsReady", "Cluster is Ready")
        if ready
        else condition("Ready", False, "ClusterIsNotReady", "Cluster Is Not Ready")
    )
    postgres = manifest(
        kinds.POSTGRES,
        f"{name}-postgres",
        namespace,
        spec={"instances": 3, "storage": {"size": "20Gi"}},
        status={"phase": phase, "readyInstances": instances_up, "conditions": [readiness]},
    )
    return app(namespace, name, replicas=2, parts={"postgres": [postgres]})


def app_with_cache(namespace: str, name: str, ttl: int = 0, fails: bool = False) -> Manifests:
    """While its template fails, its resources stay as they were."""
    settings = manifest(
        kinds.CONFIG_MAP, f"{name}-cache", namespace, data={"ttl": "300", "policy": "lru"}
    )
    objects = app(namespace, name, replicas=2, parts={"cache": [settings]})
    xr = objects[0]
    if ttl:
        xr["spec"]["cache"] = {"ttl": ttl}
    if not fails:
        return objects
    template = compositions.APP_CACHED["spec"]["pipeline"][0]["input"]["inline"]["template"]
    above = template.partition(compositions.CACHE_TTL)[0].split("\n")
    error = _TEMPLATE_ERROR % (len(above), len(above[-1]), compositions.CACHE_TTL)
    xr["status"]["conditions"][0] = condition("Synced", False, "ReconcileError", error)
    return [*objects, builders.event(xr, "ComposeResources", error)]


def queue(namespace: str, name: str, *, ready: bool = True, throttled: bool = False) -> Manifests:
    parts = {
        part: managed(
            kinds.QUEUE,
            child_name(name, part),
            namespace,
            parameters,
            ready=ready,
            error=_THROTTLING_ERROR if throttled and part == "queue" else "",
            external_name=f"https://sqs.eu-west-1.amazonaws.com/111122223333/{name}-{part}",
        )
        for part, parameters in (
            ("queue", {"visibilityTimeoutSeconds": 30}),
            ("dead-letters", {"messageRetentionSeconds": 1209600}),
        )
    }
    xr = manifest(kinds.XQUEUE, name, namespace, spec={"region": "eu-west-1"})
    return composite(xr, compositions.QUEUE, parts)


def storage(
    namespace: str,
    name: str,
    config: str = "default",
    connected: bool = True,
    bucket_error: str = "",
) -> Manifests:
    bucket, error = child_name(name, "bucket"), "" if connected else _NO_CONFIG_ERROR % config
    versioning = {"bucketRef": {"name": bucket}, "versioningConfiguration": {"status": "Enabled"}}
    parts = {
        part: managed(kind, child_name(name, part), namespace, parameters, error=own, config=config)
        for part, kind, parameters, own in (
            ("bucket", kinds.BUCKET, {"forceDestroy": False}, error or bucket_error),
            ("versioning", kinds.VERSIONING, versioning, error),
        )
    }
    xr = manifest(kinds.STORAGE, name, namespace, {"team": namespace}, spec={"region": "eu-west-1"})
    return composite(xr, compositions.STORAGE, parts)


def network(name: str) -> Manifests:
    vpc = child_name(name, "vpc")
    cidr = {"cidrBlock": "10.40.0.0/16"}
    parts = {"vpc": managed(kinds.VPC, vpc, "", cidr, external_name=f"vpc-0{digest(vpc, 16)}")}
    for position, zone in enumerate("ab"):
        parameters = {
            "availabilityZone": f"eu-west-1{zone}",
            "cidrBlock": f"10.40.{position}.0/24",
            "vpcIdRef": {"name": vpc},
        }
        subnet = child_name(name, f"subnet-{zone}")
        parts[f"subnet-{zone}"] = managed(
            kinds.SUBNET, subnet, "", parameters, external_name=f"subnet-0{digest(subnet, 16)}"
        )
    xr = manifest(kinds.XNETWORK, name, spec={"region": "eu-west-1"})
    return composite(xr, compositions.NETWORK, parts, legacy=True)


def claimed_cluster(
    namespace: str, name: str, nodes: int = 3, nodes_ready: bool = True
) -> Manifests:
    root = child_name(name, "claim")
    control_plane = child_name(root, "control-plane")
    image = "registry.k8s.io/autoscaling/cluster-autoscaler:v1.33.0"
    observed = builders.deployment("cluster-autoscaler", "kube-system", image, 1, 1)
    desired = {key: value for key, value in observed.items() if key != "status"}
    wrapper = managed(kinds.OBJECT, child_name(root, "autoscaler"), "", {"manifest": desired})
    wrapper[0]["status"]["atProvider"] = {"manifest": observed}
    pool = {"clusterNameRef": {"name": control_plane}, "scalingConfig": {"desiredSize": nodes}}
    parts = {
        "network": network(child_name(root, "network")),
        "control-plane": managed(kinds.EKS_CLUSTER, control_plane, "", {"version": "1.33"}),
        "nodes": managed(kinds.NODE_GROUP, child_name(root, "nodes"), "", pool, ready=nodes_ready),
        "autoscaler": wrapper,
    }
    xr = manifest(kinds.XCLUSTER, root, spec={"nodes": nodes})
    spec = {"nodes": nodes, "compositeDeletePolicy": "Background", "resourceRef": reference(xr)}
    conditions = builders.reconciled()
    if not nodes_ready:
        waiting = "Claim is waiting for composite resource to become Ready"
        conditions[1] = condition("Ready", False, "Waiting", waiting)
    claim = manifest(
        kinds.CLUSTER_CLAIM, name, namespace, spec=spec, status={"conditions": conditions}
    )
    claim["metadata"]["finalizers"] = [names.CLAIM_FINALIZER]
    bound = reference(claim, with_namespace=True)
    return [claim, *composite(xr, compositions.CLUSTER, parts, legacy=True, claimRef=bound)]


def tenant(name: str, *namespaces: str) -> Manifests:
    parts: dict[str, Manifests] = {}
    for namespace in namespaces:
        parts |= {
            f"namespace-{namespace}": [
                manifest(kinds.NAMESPACE, namespace, status={"phase": "Active"})
            ],
            f"quota-{namespace}": [
                manifest(kinds.QUOTA, f"{name}-quota", namespace, spec={"hard": {"pods": "80"}})
            ],
            f"settings-{namespace}": [
                manifest(kinds.CONFIG_MAP, f"{name}-settings", namespace, data={"tier": "gold"})
            ],
        }
    xr = manifest(kinds.TENANT, name, spec={"namespaces": list(namespaces)})
    return composite(xr, compositions.TENANT, parts)


def paused_queue(name: str) -> Manifests:
    [resource] = managed(kinds.LEGACY_QUEUE, name, "", {"fifoQueue": False})
    message = "Reconciliation (including deletion) is paused via the pause annotation"
    resource["status"]["conditions"][0] = condition("Synced", False, "ReconcilePaused", message)
    return [builders.annotated(resource, names.PAUSED, "true")]


def observed_bucket(namespace: str, name: str) -> Manifests:
    """A bucket that something else created, and that Crossplane only reads."""
    [bucket] = managed(kinds.BUCKET, name, namespace, {})
    bucket["spec"]["managementPolicies"] = ["Observe"]
    bucket["metadata"]["annotations"] = {names.EXTERNAL_NAME: name}
    return [bucket]


def with_drift(objects: Manifests, *, updates: bool, **observed: Any) -> Manifests:
    """A database that was changed in AWS. Without `updates`, the provider may not revert it."""
    instance = next(each for each in objects if each["kind"] == kinds.INSTANCE.id.kind)
    instance["status"]["atProvider"] |= observed
    if not updates:
        instance["spec"]["managementPolicies"] = ["Observe", "Create", "Delete", "LateInitialize"]
    return objects


def with_update_loop(objects: Manifests) -> Manifests:
    """A queue for which AWS accepts a message size, and then reports a lower one."""
    resource = objects[1]
    resource["spec"]["forProvider"]["maxMessageSize"] = 1048576
    resource["status"]["atProvider"]["maxMessageSize"] = 262144
    message = "Successfully requested update of external resource"
    return [*objects, builders.event(resource, UPDATED, message, "Normal")]


def with_shared_dead_letter_queue(objects: Manifests) -> Manifests:
    """An XQueue that manages an existing dead-letter queue. Two such trees are in conflict."""
    url = "https://sqs.eu-west-1.amazonaws.com/111122223333/dead-letters"
    objects[2]["status"]["atProvider"]["id"] = url
    builders.annotated(objects[2], names.EXTERNAL_NAME, url)
    return objects


def being_deleted(objects: Manifests) -> Manifests:
    """Foreground deletion: the XR stays until its managed resources are deleted."""
    for member in objects:
        if "finalizers" in member["metadata"]:
            builders.deleting(member)
            member["status"]["conditions"][1] = condition("Ready", False, "Deleting")
    objects[0]["metadata"]["finalizers"] = ["foregroundDeletion"]
    return objects
