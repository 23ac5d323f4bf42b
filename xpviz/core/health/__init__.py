"""An object's own health. To add a kind, write a `HealthRule` and list it in `RULES`."""

from xpviz.core.health import (
    builtin_kinds,
    crossplane,
    custom,
    generic,
    managed_resources,
    operations,
    projects,
)
from xpviz.core.health.states import BROKEN, TREE_HEALTHS, Health, HealthRule, Status, worst
from xpviz.core.objects import names
from xpviz.core.objects.conditions import Conditions
from xpviz.core.objects.fields import Manifest, dig
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Role

__all__ = ["BROKEN", "TREE_HEALTHS", "Health", "Status", "assess", "worst"]

RULES: dict[GroupKind | Role, HealthRule] = {
    Role.CLAIM: crossplane.reconciled,
    Role.XR: crossplane.reconciled,
    Role.MANAGED: managed_resources.managed,
    Role.PACKAGE: crossplane.package,
    Role.CONFIG: generic.provider_config,
    **dict.fromkeys(names.USAGES, crossplane.reconciled),
    **dict.fromkeys((names.XRD, names.MRD, names.CRD), crossplane.definition),
    names.OPERATION: operations.run,
    names.CRON_OPERATION: operations.trigger,
    names.WATCH_OPERATION: operations.trigger,
    GroupKind("apps", "Deployment"): builtin_kinds.deployment,
    GroupKind("apps", "StatefulSet"): builtin_kinds.stateful_set,
    GroupKind("apps", "DaemonSet"): builtin_kinds.daemon_set,
    GroupKind("apps", "ReplicaSet"): builtin_kinds.replica_set,
    GroupKind("batch", "Job"): builtin_kinds.job,
    GroupKind("batch", "CronJob"): builtin_kinds.cron_job,
    GroupKind("", "Pod"): builtin_kinds.pod,
    GroupKind("autoscaling", "HorizontalPodAutoscaler"): builtin_kinds.autoscaler,
    GroupKind("policy", "PodDisruptionBudget"): builtin_kinds.disruption_budget,
    GroupKind("", "Service"): builtin_kinds.service,
    GroupKind("", "PersistentVolumeClaim"): builtin_kinds.volume_claim,
    GroupKind("", "Namespace"): builtin_kinds.namespace,
    GroupKind("networking.k8s.io", "Ingress"): builtin_kinds.ingress,
    GroupKind("", "ResourceQuota"): builtin_kinds.quota,
    **dict(projects.RULES.items()),
}


def assess(manifest: Manifest, kind: GroupKind, role: Role, conditions: Conditions) -> Status:
    rule = RULES.get(role) or RULES.get(kind, generic.by_convention)
    status = rule(manifest, conditions)
    if cases := custom.rules.get(kind):
        status = custom.apply_cases(cases, status, role, manifest, conditions)
    if dig(manifest, "metadata", "deletionTimestamp"):
        return Status(Health.DELETING, "Deleting", status.message)
    return status
