"""The API's replies about the state of a cluster, and those that cover all clusters."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from xpviz.core.health import Health
from xpviz.features.fleet.status import Gap
from xpviz.features.problems.api import ProblemCounts, ProblemName, ProblemScope
from xpviz.features.resources.schemas import Answer, Hit, ListedResource
from xpviz.render.schemas import Cause, Count, OrNull, Reply, Time, read
from xpviz.store.models.cluster import LeftOut, Unreadable
from xpviz.web.listings import Limited, Listing

Origin = Literal["cluster", "file", "demo"]


class ClusterState(Limited):
    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str
    state: Literal["syncing", "live", "stale"]
    as_of: Time | None = Field(description="The last time that the trees were known to be current.")
    reason: OrNull[str] = read("trouble", "Why it is stale.")
    # The origin is empty until a watcher has run.
    source: Annotated[Origin, BeforeValidator(lambda origin: origin or "cluster")] = read("origin")
    namespaces: list[str] = Field(description="The namespaces given with -n. Empty means all.")
    replaced: Time | None = Field(
        description="When it replaced another cluster of this name. Their histories are separate."
    )
    has_crossplane: bool
    unreadable: list[Unreadable]
    left_out: list[LeftOut] = Field(description="Files in a folder or archive that were not read.")


class ClusterSummary(ClusterState):
    tree_counts: dict[Health, int] | None = Field(
        description="Null, like `problem_count`, if your access cannot be checked."
    )
    problem_count: int | None


class Clusters(Listing):
    items: list[ClusterSummary]


class ClusterGap(Reply):
    cluster: str
    reason: Gap = Field(
        description="`unchecked`: your access cannot be checked, so the cluster is left out. "
        "`stale`, `syncing`: its items are the last known. `unreadable`: some kinds are left out. "
        "`namespaces`: only some namespaces are watched."
    )


class FleetListing(Listing):
    incomplete: list[ClusterGap] = Field(description="Empty if all clusters are live and complete.")


class FleetHit(Hit):
    cluster: str = read("cluster.name")


class FleetHits(FleetListing):
    items: list[FleetHit]


class FleetResource(ListedResource):
    cluster: str = read("cluster.name")


class FleetResources(Answer, FleetListing):
    items: list[FleetResource]


class ProblemShare(ProblemScope):
    cluster: str = read("cluster.name")


class FleetProblem(ProblemCounts, ProblemName):
    cluster_count: Count = read("clusters")
    example: Cause | None = Field(description="From the first of `clusters`.")
    clusters: list[ProblemShare] = Field(description="Largest first.")


class FleetProblems(FleetListing):
    items: list[FleetProblem]
