"""The check's result: blockers with their fixes, legacy objects, and what was not read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from xpviz.core.graph.queries import Gap
from xpviz.core.objects import names
from xpviz.core.objects.filtering import matches
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import counted, listed
from xpviz.core.tree.kubectl import in_cluster
from xpviz.features.compositions.logic.definition import Xrd
from xpviz.features.compositions.logic.selection import MANUAL
from xpviz.features.upgrade.logic.checks import Blocker, Check

_CHECKS = {
    Check.PATCH_AND_TRANSFORM: (
        "Native patch-and-transform Compositions",
        "Install function-patch-and-transform, convert each Composition to mode Pipeline with the "
        "v1.20 CLI, and apply the result. Then move any XR that is held on an old revision.",
    ),
    Check.CONTROLLER_CONFIG: (
        "ControllerConfigs",
        "Convert each to a DeploymentRuntimeConfig with the v1.20 CLI and apply it. Then point its "
        "packages at that with runtimeConfigRef, and delete the ControllerConfig.",
    ),
    Check.SECRET_STORE: (
        "External secret stores",
        "Replace publishConnectionDetailsTo with writeConnectionSecretToRef, and copy that Secret "
        "to the store with External Secrets Operator. Change Compositions and claims first, since "
        "they write the field back. Then delete the StoreConfigs that are listed, and take "
        "--enable-external-secret-stores out of the Helm chart's args.",
    ),
    Check.REGISTRY: (
        "Packages without a fully qualified name",
        "Prefix each name with the host that it is pulled from today (Crossplane's --registry), "
        "and give it a tag or digest, as in "
        "xpkg.crossplane.io/crossplane-contrib/provider-aws-s3:v1.23.0. For a dependency, install "
        "a release of the dependent package whose dependsOn names the host. Last, take --registry "
        "out of the Helm chart's args.",
    ),
    Check.DEPLOYMENT: (
        "Crossplane's version and other flags",
        "Upgrade to v1.20 one minor version at a time, and take each flag that is listed out of "
        "the Helm chart's args.",
    ),
}


class _LegacyNote(NamedTuple):
    key: str
    title: str
    advice: str


LEGACY = {
    Role.CLAIM: _LegacyNote(
        "claims",
        "Claims",
        "They keep working. Namespaced XRs replace them in new APIs.",
    ),
    Role.XR: _LegacyNote(
        "legacy-xrs",
        "LegacyCluster XRs",
        "They keep working, connection details too. A new XRD has scope Namespaced or Cluster, "
        "and its Composition must compose a Secret for those.",
    ),
    Role.MANAGED: _LegacyNote(
        "cluster-scoped-managed",
        "Cluster-scoped managed resources",
        "They keep working. Providers for v2 add namespaced kinds, with .m. in the group.",
    ),
}


class Verdict(StrEnum):
    BLOCKED = "blocked"
    INCOMPLETE = "incomplete"
    READY = "ready"


class RevisionUse(NamedTuple):
    revision: str
    composition: str
    update_policy: str
    xr: ResourceId


@dataclass(frozen=True)
class CheckResult:
    check: Check
    title: str
    fix: str
    blockers: list[Blocker]

    def matching(self, query: str) -> list[Blocker]:
        return [
            found for found in self.blockers if matches(query, found.id, found.reason, *found.xrs)
        ]


@dataclass(frozen=True)
class Legacy:
    """Objects in the style of v1, which v2 still runs."""

    role: Role
    kinds: Mapping[GroupKind, int]
    objects: Sequence[ResourceId]
    """All of them, or the part that was asked for."""

    @property
    def note(self) -> _LegacyNote:
        return LEGACY[self.role]

    @property
    def count(self) -> int:
        return sum(self.kinds.values())


@dataclass(frozen=True)
class Report:
    checks: list[CheckResult]
    """Every check, including those that found nothing."""
    legacy: list[Legacy]
    gaps: list[Gap]

    @property
    def blocker_count(self) -> int:
        return sum(len(check.blockers) for check in self.checks)

    @property
    def verdict(self) -> Verdict:
        if self.blocker_count:
            return Verdict.BLOCKED
        return Verdict.INCOMPLETE if self.gaps else Verdict.READY

    @property
    def summary(self) -> str:
        if self.blocker_count:
            more = " There may be more in what was not read." if self.gaps else ""
            return f"{counted(self.blocker_count, 'blocker')} to clear before Crossplane v2.{more}"
        if self.gaps:
            return "No blockers in what was read, but the check is incomplete."
        return "Nothing blocks an upgrade to Crossplane v2."


def group_by_check(
    blockers: Iterable[Blocker], uses: Iterable[RevisionUse], kubectl_flags: str = ""
) -> list[CheckResult]:
    found = [
        blocker._replace(command=in_cluster(blocker.command, kubectl_flags))
        for blocker in dict.fromkeys(blockers)
    ]
    ordered = sorted([*_deduplicated(found), *_revisions_in_use(found, list(uses))])
    return [
        CheckResult(check, title, fix, [blocker for blocker in ordered if blocker.check is check])
        for check, (title, fix) in _CHECKS.items()
    ]


def legacy_xr_kinds(xrds: Iterable[Xrd], old_style: Iterable[GroupKind]) -> set[GroupKind]:
    """The XRD's scope decides. A kind without an XRD is legacy if its XRs have the v1 layout."""
    scopes = {xrd.kind: xrd.scope for xrd in xrds}
    declared = {kind for kind, scope in scopes.items() if scope == "LegacyCluster"}
    return declared | (set(old_style) - scopes.keys())


def _deduplicated(blockers: list[Blocker]) -> Iterable[Blocker]:
    """Report each package once. Prefer the package itself, then its revision, then the Lock."""
    reported: set[str] = set()
    for blocker in sorted(blockers, key=lambda o: (o.id.group_kind == names.LOCK, not o.command)):
        repeat = blocker.source in reported and blocker.id.group_kind not in names.PACKAGES
        if blocker.id.group_kind != names.REVISION and not (blocker.source and repeat):
            reported.add(blocker.source)
            yield blocker


def _revisions_in_use(blockers: list[Blocker], uses: list[RevisionUse]) -> Iterable[Blocker]:
    """An old revision matters only to XRs that would stay on it after a fix."""
    flagged = {(blocker.check, blocker.id) for blocker in blockers}
    for check in Check:
        held: dict[str, set[ResourceId]] = defaultdict(set)
        for use in uses:
            follows = (check, names.COMPOSITION.named(use.composition)) in flagged
            if use.update_policy == MANUAL or not follows:
                held[use.revision].add(use.xr)
        for blocker in blockers:
            revision = blocker.check is check and blocker.id.group_kind == names.REVISION
            if revision and (xrs := tuple(sorted(held[blocker.id.name]))):
                xr_names = listed([xr.name for xr in xrs])
                held_xrs = f"the {counted(len(xrs), 'XR')} on it ({xr_names})"
                reason = f"{blocker.reason} Move {held_xrs} to a later one."
                yield blocker._replace(reason=reason, command="", xrs=xrs)
