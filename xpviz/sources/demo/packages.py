"""The demo's Lock, managed kinds, and a Configuration whose upgrade needs a missing provider."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from xpviz.core.graph.packages import split_image
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Kind, Role
from xpviz.core.objects.words import MINUTE
from xpviz.sources.demo import kinds
from xpviz.sources.demo.builders import TimedManifests, condition, manifest, owned, reference
from xpviz.sources.demo.installation import installation, package_with_revision

_ABSENT = "xpkg.crossplane.io/crossplane-contrib/provider-grafana"
_POLICIES = {
    "aws-in-use": ["*.rds.aws.m.upbound.io", "*.sqs.aws.*", "bucket*.s3.aws.m.upbound.io"],
    "networking": ["securitygroups.ec2.*", "vpcs.ec2.*", "subnets.ec2.*", "*.eks.aws.upbound.io"],
}
_UNUSED_KINDS = (
    ("rds", "ParameterGroup", "parametergroups"),
    ("s3", "BucketPolicy", "bucketpolicies"),
    ("sqs", "QueuePolicy", "queuepolicies"),
    ("ec2", "Instance", "instances"),
    ("ec2", "NATGateway", "natgateways"),
    ("eks", "Addon", "addons"),
)


def scenario(start: float) -> Iterator[TimedManifests]:
    installed = list(installation())
    revisions = [each for each in installed if text(each, "spec", "desiredState")]
    platform = package_with_revision(
        kinds.CONFIGURATION, kinds.CONFIGURATION_REVISION, "platform-apis", "v3.4.0"
    )
    platform[1]["status"]["objectRefs"] = [
        reference(each)
        for each in installed
        if GroupKind.of(each) in (kinds.XRD.id, kinds.COMPOSITION.id)
    ]
    family = package_with_revision(
        kinds.PROVIDER, kinds.PROVIDER_REVISION, "provider-family-aws", "v2.1.1"
    )
    python = package_with_revision(
        kinds.FUNCTION, kinds.FUNCTION_REVISION, "function-python", "v0.2.0"
    )
    yield start, [*platform, *family, *python, *_managed_kinds(revisions)]
    revisions += (platform[1], family[1], python[1])
    before, after = (
        package_with_revision(
            kinds.CONFIGURATION, kinds.CONFIGURATION_REVISION, "observability", version
        )
        for version in ("v1.2.0", "v1.3.0")
    )
    yield start, before
    yield start, [_lock([*revisions, before[1]], resolved=True)]
    error = f'cannot resolve package dependencies: missing dependencies: "{_ABSENT}" (>=v9.0.0)'
    unhealthy = f'Package revision health is "False" with message: {error}'
    after[0]["status"]["conditions"][1] = condition(
        "Healthy", False, "UnhealthyPackageRevision", unhealthy
    )
    after[1]["spec"]["revision"] = 2
    after[1]["status"]["conditions"] = [
        condition("RevisionHealthy", False, "UnhealthyPackageRevision", error)
    ]
    replaced = before[1] | {"spec": before[1]["spec"] | {"desiredState": "Inactive"}}
    yield -70 * MINUTE, [*after, replaced]
    yield -70 * MINUTE, [_lock([*revisions, after[1]], resolved=False)]


def _lock(revisions: list[Manifest], resolved: bool) -> Manifest:
    by_name = {_source(each).rpartition("/")[2]: each for each in revisions}
    aws = [name for name in by_name if name.startswith("provider-aws-")]
    needs = {name: ["provider-family-aws"] for name in aws} | {
        "platform-apis": ["provider-aws-rds", "provider-aws-s3", "function-go-templating"],
        "observability": ["provider-kubernetes"],
    }
    entries = {
        name: {
            "name": each["metadata"]["name"],
            "type": each["kind"].removesuffix("Revision"),
            "source": _source(each),
            "version": split_image(each["spec"]["image"])[1],
        }
        for name, each in by_name.items()
    }
    for name, entry in entries.items():
        wanted = (entries[other] for other in needs.get(name, ()))
        entry["dependencies"] = [
            {"package": e["source"], "type": e["type"], "constraints": f">={e['version']}"}
            for e in wanted
        ]
    state = condition("Resolved", True, "DependencyResolutionSucceeded")
    if not resolved:
        absent = {"package": _ABSENT, "type": "Provider", "constraints": ">=v9.0.0"}
        entries["observability"]["dependencies"].append(absent)
        message = f"dependency ({_ABSENT}) does not have version in constraints (>=v9.0.0)"
        state = condition("Resolved", False, "DependencyResolutionFailed", message)
    return manifest(
        kinds.LOCK, "lock", packages=list(entries.values()), status={"conditions": [state]}
    )


def _source(revision: Manifest) -> str:
    return split_image(revision["spec"]["image"])[0]


def _managed_kinds(revisions: list[Manifest]) -> Iterator[Manifest]:
    served = [kind for kind in kinds.SERVED.values() if kind.role is Role.MANAGED]
    unused = [
        Kind(GroupKind(f"{service}.aws.m.upbound.io", kind), "v1beta1", True, Role.MANAGED, plural)
        for service, kind, plural in _UNUSED_KINDS
    ]
    activated = {
        name: sorted(
            k.resource for k in served + unused if any(fnmatchcase(k.resource, p) for p in patterns)
        )
        for name, patterns in _POLICIES.items()
    }
    for name, patterns in _POLICIES.items():
        status = {
            "activated": activated[name],
            "conditions": [condition("Healthy", True, "Running")],
        }
        yield manifest(kinds.ACTIVATION_POLICY, name, spec={"activate": patterns}, status=status)
    for kind in served + unused:
        active = kind in served or any(kind.resource in each for each in activated.values())
        service = f"-{kind.id.group.partition('.')[0]}"
        owner = next((each for each in revisions if _source(each).endswith(service)), None)
        if owner:
            yield owned(_definition(kind, active), owner)


def _definition(kind: Kind, active: bool) -> Manifest:
    spec = {
        "group": kind.id.group,
        "names": {"kind": kind.id.kind, "plural": kind.plural},
        "scope": "Namespaced" if kind.namespaced else "Cluster",
        "state": "Active" if active else "Inactive",
        "versions": [{"name": kind.version, "served": True, "storage": True}],
    }
    reason = f"{'Established' if active else 'Inactive'}ManagedResource"
    status = {"conditions": [condition("Established", active, reason)]}
    return manifest(kinds.MRD, kind.resource, spec=spec, status=status)
