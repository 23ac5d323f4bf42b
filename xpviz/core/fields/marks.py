"""The badges on a node, such as `paused`. They do not depend on its health."""

from enum import StrEnum

from xpviz.core.fields.management import observes_only, orphans_on_delete
from xpviz.core.objects.caching import shared
from xpviz.core.objects.fields import Manifest


class Mark(StrEnum):
    DIFFERS = "differs"
    PAUSED = "paused"
    OBSERVE_ONLY = "observe-only"
    ORPHAN_ON_DELETE = "orphan-on-delete"


def policy_marks(spec: Manifest, namespace: str, paused: bool) -> tuple[Mark, ...]:
    """`spec` is a managed resource's, or empty. Observe-only implies orphan-on-delete."""
    marks = (Mark.PAUSED,) if paused else ()
    if not orphans_on_delete(spec, namespace):
        return marks
    return shared((*marks, Mark.OBSERVE_ONLY if observes_only(spec) else Mark.ORPHAN_ON_DELETE))
