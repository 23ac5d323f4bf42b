"""Whether a Usage makes Crossplane's webhook refuse to delete an object."""

from enum import Enum, auto

from xpviz.core.graph.details import Usage
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId


class UsageEffect(Enum):
    """The effect of one Usage on one object."""

    PROTECTS = auto()
    MAY_PROTECT = auto()
    """The object was not read, and the Usage does not report that it has labelled it."""
    OUT_OF_SCOPE = auto()
    """Crossplane looks up a namespaced Usage by namespace, so it cannot match cluster scope."""
    UNLABELLED = auto()
    """The webhook is called only for objects with the in-use label."""
    UNRELATED = auto()

    @property
    def guards(self) -> bool:
        return self in (UsageEffect.PROTECTS, UsageEffect.MAY_PROTECT)


NO_EFFECT = {
    UsageEffect.OUT_OF_SCOPE: "A namespaced Usage never protects a cluster-scoped object. "
    "Use a ClusterUsage.",
    UsageEffect.UNLABELLED: f"Crossplane guards only objects with the label {names.IN_USE_LABEL}, "
    "which a Usage adds once both of its ends are resolved.",
}


def is_labelled_in_use(record: Record) -> bool:
    return record.labels.get(names.IN_USE_LABEL) == "true"


def usage_effect(usage: Record, id: ResourceId, target: Record | None) -> UsageEffect:
    """Return the effect of a Usage on `id`. `target` is the record of `id`, if it has been read."""
    use = usage.detail
    if not isinstance(use, Usage) or (use.of.group_kind, use.of.name) != (id.group_kind, id.name):
        return UsageEffect.UNRELATED
    # A cluster-scoped Usage is found by kind and name alone, whatever the object's namespace.
    if usage.id.namespace and use.of.namespace != id.namespace:
        return UsageEffect.UNRELATED if id.namespace else UsageEffect.OUT_OF_SCOPE
    if target is None:
        return UsageEffect.PROTECTS if usage.condition("Ready").true else UsageEffect.MAY_PROTECT
    return UsageEffect.PROTECTS if is_labelled_in_use(target) else UsageEffect.UNLABELLED
