"""The kinds, labels and annotations that Crossplane, Kubernetes and related tools define."""

from xpviz.core.objects.ids import GroupKind

EXTENSIONS_GROUP = "apiextensions.crossplane.io"
PACKAGE_GROUP = "pkg.crossplane.io"
PACKAGE_METADATA_GROUP = f"meta.{PACKAGE_GROUP}"
PROTECTION_GROUP = "protection.crossplane.io"
OPERATIONS_GROUP = "ops.crossplane.io"
CROSSPLANE_GROUPS = frozenset({EXTENSIONS_GROUP, PACKAGE_GROUP, PROTECTION_GROUP, OPERATIONS_GROUP})

XRD = GroupKind(EXTENSIONS_GROUP, "CompositeResourceDefinition")
MRD = GroupKind(EXTENSIONS_GROUP, "ManagedResourceDefinition")
COMPOSITION = GroupKind(EXTENSIONS_GROUP, "Composition")
REVISION = GroupKind(EXTENSIONS_GROUP, "CompositionRevision")
ENVIRONMENT_CONFIG = GroupKind(EXTENSIONS_GROUP, "EnvironmentConfig")
PROVIDER = GroupKind(PACKAGE_GROUP, "Provider")
PROVIDER_REVISION = GroupKind(PACKAGE_GROUP, "ProviderRevision")
FUNCTION = GroupKind(PACKAGE_GROUP, "Function")
FUNCTION_REVISION = GroupKind(PACKAGE_GROUP, "FunctionRevision")
PACKAGES = (PROVIDER, FUNCTION, GroupKind(PACKAGE_GROUP, "Configuration"))
PACKAGE_REVISIONS = tuple(GroupKind(PACKAGE_GROUP, f"{kind}Revision") for _, kind in PACKAGES)
LOCK = GroupKind(PACKAGE_GROUP, "Lock")
ACTIVATION_POLICY = GroupKind(EXTENSIONS_GROUP, "ManagedResourceActivationPolicy")
OPERATION = GroupKind(OPERATIONS_GROUP, "Operation")
CRON_OPERATION = GroupKind(OPERATIONS_GROUP, "CronOperation")
WATCH_OPERATION = GroupKind(OPERATIONS_GROUP, "WatchOperation")
OPERATIONS = (OPERATION, CRON_OPERATION, WATCH_OPERATION)
USAGES = (
    GroupKind(EXTENSIONS_GROUP, "Usage"),
    GroupKind(PROTECTION_GROUP, "Usage"),
    GroupKind(PROTECTION_GROUP, "ClusterUsage"),
)
CONFIG_KINDS = ("ProviderConfig", "ClusterProviderConfig")

CRD = GroupKind("apiextensions.k8s.io", "CustomResourceDefinition")
CONFIG_MAP = GroupKind("", "ConfigMap")
DEPLOYMENT = GroupKind("apps", "Deployment")
EVENT = GroupKind("", "Event")
POD = GroupKind("", "Pod")
SECRET = GroupKind("", "Secret")
VOLUME_CLAIM = GroupKind("", "PersistentVolumeClaim")

COMPOSITE_LABEL = "crossplane.io/composite"
COMPOSITION_LABEL = "crossplane.io/composition-name"
PACKAGE_LABEL = "pkg.crossplane.io/package"
REVISION_LABEL = "pkg.crossplane.io/revision"
IN_USE_LABEL = "crossplane.io/in-use"

RESOURCE_NAME = "crossplane.io/composition-resource-name"
EXTERNAL_NAME = "crossplane.io/external-name"
PAUSED = "crossplane.io/paused"
CREATE_PENDING = "crossplane.io/external-create-pending"
CREATE_OUTCOMES = (
    "crossplane.io/external-create-succeeded",
    "crossplane.io/external-create-failed",
)
PROVIDER_META = "upjet.crossplane.io/provider-meta"
# Providers write these annotations as they work, so a change to one is not an edit.
PROVIDER_ANNOTATIONS = frozenset({CREATE_PENDING, *CREATE_OUTCOMES, PROVIDER_META})
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
DELETION_ATTEMPT = "usage.crossplane.io/deletion-attempt-with-policy"

# In a URL or an alert route, this stands for the empty namespace.
CLUSTER_SCOPED_SLUG = "_cluster"

# The fields of an XR's or a claim's spec that Crossplane defines. 2.x has them in `crossplane`.
CROSSPLANE_FIELDS = frozenset(
    {
        *("crossplane", "claimRef", "resourceRef", "resourceRefs", "environmentConfigRefs"),
        *("compositionRef", "compositionSelector", "compositionUpdatePolicy"),
        *("compositionRevisionRef", "compositionRevisionSelector", "compositeDeletePolicy"),
        *("writeConnectionSecretToRef", "publishConnectionDetailsTo"),
    }
)

MANAGED_FINALIZER = "finalizer.managedresource.crossplane.io"
COMPOSITE_FINALIZER = "composite.apiextensions.crossplane.io"
CLAIM_FINALIZER = "finalizer.apiextensions.crossplane.io"

# The kinds of other tools. xpviz reads them if it may, and works without them.
APPLICATION = GroupKind("argoproj.io", "Application")
KUSTOMIZATION = GroupKind("kustomize.toolkit.fluxcd.io", "Kustomization")
HELM_RELEASE = GroupKind("helm.toolkit.fluxcd.io", "HelmRelease")
DELIVERERS = {APPLICATION: "Argo CD", KUSTOMIZATION: "Flux", HELM_RELEASE: "Flux"}

REPORTS = (
    GroupKind("wgpolicyk8s.io", "PolicyReport"),
    GroupKind("wgpolicyk8s.io", "ClusterPolicyReport"),
    GroupKind("openreports.io", "Report"),
    GroupKind("openreports.io", "ClusterReport"),
)
OPTIONAL = frozenset({*DELIVERERS, *REPORTS})


def is_crossplane_annotation(key: str) -> bool:
    return key.startswith("crossplane.io/") or ".crossplane.io/" in key
