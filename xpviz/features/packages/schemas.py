"""The API's replies about packages, managed kinds and provider configs."""

from collections.abc import Collection
from typing import Self

from pydantic import Field

from xpviz.core.health import Health
from xpviz.core.objects.ids import GroupKind
from xpviz.features.history.schemas import TreeOutcome
from xpviz.render.schemas import Id, OrNull, Reply, Time, read
from xpviz.store.models import Cluster
from xpviz.store.queries import own_kinds


class Assessed(Reply):
    id: Id
    health: Health = read("status.health")
    summary: str = read("status.summary")
    message: str = read("status.message")


class KindListing(Reply):
    """A list of Crossplane's own objects, whose kinds may be absent or unreadable."""

    count: int
    absence: OrNull[str] = Field(description="Why the cluster does not have these kinds.")
    unreadable: list[str]

    @classmethod
    def of_kinds(cls, cluster: Cluster, kinds: Collection[GroupKind], **values: object) -> Self:
        absence = own_kinds.why_absent(cluster, *kinds)
        return cls.of(absence=absence, unreadable=own_kinds.unreadable(cluster, *kinds), **values)


class PackageRevision(Assessed):
    number: int
    image: str
    active: bool
    created: Time | None
    deleted: Time | None


class PackageRequirement(Assessed):
    """A required package. If it is not installed, `id` is made from its source."""

    required_by: Id = read("of.id")
    source: str
    constraints: str
    version: OrNull[str]


class Package(Assessed):
    image: str
    version: str
    revisions: list[PackageRevision]
    depends_on: list[PackageRequirement]
    needed_by: list[Id]
    tree_count: int
    tree_health_counts: dict[Health, int]
    named_by: list[Id] = Field(description="The Compositions and Operations that name it.")
    incomplete: OrNull[str] = Field(description="Why some trees may not be counted.")


class Packages(KindListing):
    items: list[Package]


class PackageRequirements(KindListing):
    items: list[PackageRequirement]
    lock: Assessed | None


class RelyingTree(Reply):
    root: Id
    health: Health


class RelyingTrees(Reply):
    count: int
    items: list[RelyingTree]
    incomplete: OrNull[str] = Field(description="Why some trees may be missing.")


class PolicyMatch(Reply):
    policy: str = read("policy.id.name")
    pattern: OrNull[str] = Field(description="Null if only the policy's status names the kind.")


class ManagedKind(Assessed):
    kind: Id
    active: bool
    provider: Id | None
    activated_by: list[PolicyMatch] = read("matches")
    resource_count: int = read("count")
    named_by: list[Id] = Field(description="The Compositions and Operations that name it.")
    unused: bool = Field(description="It is active, has no resources, and nothing names it.")
    incomplete: OrNull[str] = Field(description="Why it may have uses that are not shown.")


class ManagedKinds(KindListing):
    items: list[ManagedKind]


class ProviderConfig(Assessed):
    credentials: OrNull[str]
    user_count: int
    user_kinds: dict[Id, int] = read("users")


class ProviderConfigs(Reply):
    count: int
    items: list[ProviderConfig]
    incomplete: OrNull[str] = Field(description="Why some managed resources may not be counted.")


class Upgrade(Reply):
    at: Time
    until: Time | None = Field(description="The time of the next upgrade.")
    old_image: str
    new_image: str
    old_version: str
    new_version: str
    manager: OrNull[str]
    rollback: bool = Field(description="The package has had this image before.")
    unwatched: bool = Field(description="xpviz was not watching. It happened before `at`.")
    summary: str
    health: Health = Field(description="The package's own health after the upgrade.")
    message: str
    unhealthy_seconds: float
    ongoing: bool = Field(description="It is recent, so more of its trees may still change.")
    trees: list[TreeOutcome]
    incomplete: list[str]


class Upgrades(Reply):
    count: int
    items: list[Upgrade]
    incomplete: OrNull[str] = Field(description="Why more trees may rely on the package.")
