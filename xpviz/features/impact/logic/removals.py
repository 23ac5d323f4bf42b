"""The resources that moving XRs would lose, each with the fate that a delete preview gives it."""

from collections.abc import Iterator, Mapping

from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.features.deletion.logic.cascade import Cascade
from xpviz.features.deletion.logic.fates import Fate
from xpviz.features.deletion.logic.objects import Item, ItemCache
from xpviz.features.deletion.logic.outcomes import Outcome, outcomes
from xpviz.features.deletion.logic.simulation import Simulation
from xpviz.features.impact.logic.entries import StepChange
from xpviz.features.impact.logic.results import Removal

_HOLD_DATA = ("Namespace", "PersistentVolume", "PersistentVolumeClaim", "StatefulSet")


def removals(objects: ItemCache, xrs: Mapping[ResourceId, StepChange]) -> Iterator[Removal]:
    objects.open(xrs)
    for xr, change in xrs.items():
        for item in (objects[id] for id in objects.children(objects[xr])):
            known = item.record or item.node
            name = known.resource_name if known else ""
            if item.absent or not (loss := change.loss(name, item.id.group_kind)):
                continue
            cascade = Cascade(objects, item.id)
            reached = list(outcomes(cascade, Simulation(cascade)))
            destroys = any(_destroys(each, objects[each.id]) for each in reached)
            yield Removal(xr, name, *loss, reached[0], reached[1:], destroys)


def _destroys(outcome: Outcome, item: Item) -> bool:
    """A blocked deletion counts too: Crossplane keeps trying, and the block may end."""
    fate = outcome.possible or outcome.fate
    if fate is not Fate.DELETED:
        return fate in (Fate.DESTROYED, Fate.UNKNOWN)
    id = item.id
    if id.kind in _HOLD_DATA or id.group_kind in (names.CRD, names.XRD, *names.PACKAGES):
        return True
    # xpviz does not know what an operator does when one of its objects is deleted.
    built_in = "." not in id.group or id.group.endswith(".k8s.io")
    return item.role is Role.RESOURCE and not (built_in or id.group in names.CROSSPLANE_GROUPS)
