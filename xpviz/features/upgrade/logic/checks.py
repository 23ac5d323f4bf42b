"""The names of the checks, and the record of one object that fails a check."""

from enum import StrEnum
from typing import NamedTuple

from xpviz.core.objects.ids import ResourceId

BLOCKS_V2 = "blocks v2"
"""The key under which objects that block the upgrade are indexed."""


class Check(StrEnum):
    PATCH_AND_TRANSFORM = "native-patch-and-transform"
    CONTROLLER_CONFIG = "controller-config"
    SECRET_STORE = "external-secret-store"
    REGISTRY = "unqualified-package"
    DEPLOYMENT = "crossplane-deployment"


class Blocker(NamedTuple):
    check: Check
    id: ResourceId
    reason: str
    command: str = ""
    source: str = ""
    """A package's repository. It is used to merge the blockers of its revision and the Lock."""
    xrs: tuple[ResourceId, ...] = ()
    """For a CompositionRevision, the XRs that would stay on it."""
