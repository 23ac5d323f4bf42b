"""What the upgrade check could not read. The store keeps it in the cluster's row."""

from collections.abc import Sequence
from typing import NamedTuple


class Gap(NamedTuple):
    """Something that was not read, and that could contain a blocker."""

    message: str
    kinds: Sequence[str] = ()
    rbac: str = ""
