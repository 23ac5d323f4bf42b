"""An icon for each sort of object, chosen by the words in its kind and its API group."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from xpviz.core.objects.caching import regex
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node


class Icon(NamedTuple):
    name: str
    path: str
    """SVG path data for a 24 by 24 square."""
    kinds: str = ""
    """Words of a kind that select this icon, in any API group."""
    groups: str = ""
    """Service names in an API group. A name of five letters or more also matches as a substring."""
    fallback_kinds: str = ""
    """Words of a kind that apply only if no group matches: a Cluster can be a database."""


_ICONS = (
    Icon("claim", "M3 6h18v4a2 2 0 0 0 0 4v4H3v-4a2 2 0 0 0 0-4zM15 9v1m0 4v1"),
    Icon("xr", "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5"),
    Icon("config", "M4 7h8m4 0h4M12 4h4v6h-4zM4 17h4m4 0h8M8 14h4v6H8z"),
    Icon(
        "package",
        "M3 9l3-5h12l3 5v11H3zM3 9h18M12 4v5M10 13h4",
        "release helmrelease chart repository registry",
        "helm ecr registry",
    ),
    Icon(
        "database",
        "M5 6a7 3 0 0 0 14 0A7 3 0 0 0 5 6v12a7 3 0 0 0 14 0V6M5 12a7 3 0 0 0 14 0",
        "database db postgres postgresql mysql redis cache",
        "rds sql cloudsql mssql mysql postgres database docdb dynamodb cosmos mongo redis cache"
        " memorydb spanner bigtable bigquery firestore alloydb redshift neptune opensearch",
        "table schema",
    ),
    Icon(
        "disk",
        "M3 14l3-9h12l3 9v5H3zM3 14h18M16 16.5h2",
        "disk volume filesystem snapshot storageclass backup",
        "efs ebs fsx filestore backup",
    ),
    Icon(
        "bucket",
        "M4 6a8 2.5 0 0 0 16 0A8 2.5 0 0 0 4 6l2 13a6 2 0 0 0 12 0l2-13",
        "bucket blob",
        "s3 oss storage minio",
    ),
    Icon(
        "dns",
        "M3 12a9 9 0 0 0 18 0 9 9 0 0 0-18 0h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
        "dns record domain cdn",
        "dns privatedns route53 cloudfront cdn",
        "zone",
    ),
    Icon(
        "network",
        "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
        "network vpc vnet subnet subnetwork route router gateway nat ip eip address peering vpn"
        " ingress balancer lb listener proxy urlmap backend forwarding endpoint",
        "network vpc elb elbv2 gateway",
        "service",
    ),
    Icon(
        "policy",
        "M12 3l8 3v6c0 4-3 7-8 9-5-2-8-5-8-9V6z",
        "policy firewall securitygroup acl waf quota",
        "waf wafv2 security",
    ),
    Icon(
        "identity",
        "M8 8a4 4 0 0 0 8 0 4 4 0 0 0-8 0M4 21c0-8 16-8 16 0",
        "role user identity serviceaccount iam grant principal member permission",
        "iam identity authorization azuread cognito keycloak",
        "account team",
    ),
    Icon(
        "key",
        "M3 16a4.5 4.5 0 0 0 9 0 4.5 4.5 0 0 0-9 0M11 13l9-9M17 7l3 3M14 10l2 2",
        "key secret certificate vault password token credential",
        "kms acm vault secret",
    ),
    Icon(
        "queue",
        "M3 7v10M7 7v10M11 7v10M14 12h7M18 8.5l3.5 3.5-3.5 3.5",
        "queue topic subscription stream bus broker",
        "sqs sns mq msk pubsub kafka kinesis rabbitmq servicebus event",
    ),
    Icon(
        "cluster",
        "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
        "nodepool nodegroup kubernetes",
        "eks gke aks container",
        "cluster",
    ),
    Icon(
        "function",
        "M6 4h2c4 0 5 16 9 16h1M12 11l-6 9",
        "function operation",
        "lambda function",
    ),
    Icon(
        "workload",
        "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
        "deployment statefulset daemonset replicaset pod job autoscaler",
        "apps batch ecs cloudrun apprunner knative",
        "app application",
    ),
    Icon(
        "machine",
        "M3 4h18v7H3zM3 13h18v7H3zM7 7.5h1M7 16.5h1",
        "machine vm",
        "ec2 compute autoscaling",
        "instance server node droplet",
    ),
    Icon(
        "monitoring",
        "M3 12h4l3-7 4 14 3-7h4",
        "alarm alert dashboard log metric monitor",
        "cloudwatch monitor logging insights grafana datadog",
    ),
    Icon("usage", "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4M12 15v2", "usage"),
    Icon("folder", "M3 5h6l2 3h10v11H3z", "resourcegroup folder", "", "namespace project"),
    Icon(
        "document",
        "M6 3h8l5 5v13H6zM14 3v5h5M9 13h7M9 17h7",
        "configmap composition definition",
        "",
        "object config",
    ),
    Icon("other", "M12 3l8 4.5v9L12 21l-8-4.5v-9z"),
)
_BY_NAME = {icon.name: icon for icon in _ICONS}
_KINDS = {word: icon for icon in _ICONS for word in icon.kinds.split()}
_GROUPS = {word: icon for icon in _ICONS for word in icon.groups.split()}
_FALLBACK_KINDS = {word: icon for icon in _ICONS for word in icon.fallback_kinds.split()}
_WORD = regex(r"[A-Z]+(?![a-z])|[A-Z][a-z]+")


def icon_of(node: Node) -> Icon:
    return _icon_for(node.id.group, node.id.kind, node.role)


@lru_cache(maxsize=1024)
def _icon_for(group: str, kind: str, role: Role) -> Icon:
    if role not in (Role.MANAGED, Role.RESOURCE):
        return _BY_NAME[role]
    # The last word has priority: a BucketPolicy is a policy.
    parts = ["", *map(str.lower, _WORD.findall(kind))]
    words = [word for a, b in reversed(list(pairwise(parts))) for word in (a + b, b)]
    # The last two labels of a group are only its owner's domain.
    labels = group.split(".")[:-2] or group.split(".")[:1]
    services = (
        icon
        for label in labels
        for name, icon in _GROUPS.items()
        if name == label or (len(name) > 4 and name in label)
    )
    found = [*map(_KINDS.get, words), *services, *map(_FALLBACK_KINDS.get, words)]
    return next(filter(None, found), _BY_NAME["other"])
