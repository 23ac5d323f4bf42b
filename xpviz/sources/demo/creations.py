"""Two clusters that are created step by step: one at the usual speed, and one slowly."""

from collections.abc import Iterator
from itertools import count

from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Kind
from xpviz.core.objects.words import HOUR, MINUTE
from xpviz.sources.demo import compositions, kinds
from xpviz.sources.demo.builders import Manifests, child_name, composite, managed, manifest
from xpviz.sources.demo.trees import UNRESOLVED_REFERENCE

# The seconds from a cluster's creation until each of its parts is Ready.
_VPC, _SUBNETS, _CONTROL_PLANE = 20, 45, 9 * MINUTE
# The minutes that each node pool then takes.
_USUAL = {"api": 11, "cache": 13, "ci": 14, "etl": 14, "ml": 17, "spot": 22}
_SLOW = {"api": 12, "gpu": 40}


def scenario() -> Iterator[tuple[float, ResourceId, Manifests]]:
    """An empty list of manifests deletes the cluster."""
    yield from _creation("batch", -5.5 * HOUR, _USUAL)
    for at in count(-25 * MINUTE - _CONTROL_PLANE, 2 * HOUR):
        yield from _creation("research", at, _SLOW)
        yield at + 2 * HOUR - MINUTE, kinds.XCLUSTER.id.named("research"), []


def _creation(
    name: str, at: float, pools: dict[str, int]
) -> Iterator[tuple[float, ResourceId, Manifests]]:
    ends = (_CONTROL_PLANE + minutes * MINUTE for minutes in pools.values())
    for age in sorted({0, _VPC, _SUBNETS, _CONTROL_PLANE, *ends}):
        yield at + age, kinds.XCLUSTER.id.named(name), _cluster(name, age, pools)


def _cluster(name: str, age: float, pools: dict[str, int]) -> Manifests:
    def part(kind: Kind, child: str, spec: Manifest, begins: float, ends: float) -> Manifests:
        field = next(iter(spec)).removesuffix("Ref")
        error = UNRESOLVED_REFERENCE % (field[0].upper() + field[1:]) if age < begins else ""
        return managed(kind, child, "", spec, ready=age >= ends, error=error)

    network, control_plane = child_name(name, "network"), child_name(name, "control-plane")
    vpc = child_name(network, "vpc")
    subnets = {zone: child_name(network, f"subnet-{zone}") for zone in "ab"}
    in_network = {"vpc": part(kinds.VPC, vpc, {"cidrBlock": "10.50.0.0/16"}, 0, _VPC)}
    for zone, subnet in subnets.items():
        spec: Manifest = {"vpcIdRef": {"name": vpc}, "availabilityZone": f"eu-west-1{zone}"}
        in_network[f"subnet-{zone}"] = part(kinds.SUBNET, subnet, spec, _VPC, _SUBNETS)
    xnetwork = manifest(kinds.XNETWORK, network, spec={"region": "eu-west-1"})
    parts = {"network": composite(xnetwork, compositions.NETWORK, in_network, legacy=True)}
    if age >= _SUBNETS:
        parts["control-plane"] = part(
            kinds.EKS_CLUSTER, control_plane, {"version": "1.33"}, _SUBNETS, _CONTROL_PLANE
        )
        for pool, minutes in pools.items():
            spec = {"clusterNameRef": {"name": control_plane}, "scalingConfig": {"desiredSize": 2}}
            times = _CONTROL_PLANE, _CONTROL_PLANE + minutes * MINUTE
            parts[f"pool-{pool}"] = part(kinds.NODE_GROUP, f"{name}-{pool}", spec, *times)
    xr = manifest(kinds.XCLUSTER, name, spec={"nodes": 2, "pools": list(pools)})
    return composite(xr, compositions.CLUSTER, parts, legacy=True)
