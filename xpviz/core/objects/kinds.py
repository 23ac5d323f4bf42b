"""Kinds, and the role of each in a control plane."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind


class Role(StrEnum):
    CLAIM = "claim"
    XR = "xr"
    MANAGED = "managed"
    CONFIG = "config"
    PACKAGE = "package"
    RESOURCE = "resource"


ROOT_ROLES = frozenset({Role.CLAIM, Role.XR, Role.MANAGED})
PARENT_ROLES = frozenset({Role.CLAIM, Role.XR})


class Kind(NamedTuple):
    id: GroupKind
    version: str
    namespaced: bool
    role: Role
    plural: str = ""
    """Empty if a file does not give it. Plurals are never guessed."""
    short_names: tuple[str, ...] = ()

    @property
    def api_version(self) -> str:
        return f"{self.id.group}/{self.version}" if self.id.group else self.version

    @property
    def resource(self) -> str:
        """The full resource name that kubectl accepts. No other kind has it."""
        name = self.plural or self.id.kind.lower()
        return f"{name}.{self.id.group}" if self.id.group else name


def role_of(kind: GroupKind, categories: Iterable[str] = ()) -> Role:
    # Provider configs are recognised by kind, because their category varies and ProviderConfigUsage
    # has the same one.
    if kind.kind in names.CONFIG_KINDS:
        return Role.CONFIG
    if kind in names.PACKAGES or kind in names.PACKAGE_REVISIONS:
        return Role.PACKAGE
    by_category = {"claim": Role.CLAIM, "composite": Role.XR, "managed": Role.MANAGED}
    return next((by_category[name] for name in categories if name in by_category), Role.RESOURCE)


def family_of(group: str) -> str:
    """The group that a provider family shares: `aws.upbound.io` for `s3.aws.upbound.io`."""
    parent = group.partition(".")[2]
    return parent if parent.replace(".m.", ".").removeprefix("m.").count(".") >= 2 else group
