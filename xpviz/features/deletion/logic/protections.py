"""The effect of each relevant Usage on a deletion."""

from dataclasses import dataclass
from enum import StrEnum

from xpviz.core.graph.details import Composite, Usage
from xpviz.core.graph.usages import NO_EFFECT, UsageEffect, is_labelled_in_use
from xpviz.core.objects.ids import ResourceId
from xpviz.features.deletion.logic.cascade import Cascade, Via
from xpviz.features.deletion.logic.objects import (
    Item,
    UsageLink,
    resolve_ref,
    usage_link,
    usages_of,
)
from xpviz.features.deletion.logic.simulation import Simulation


class Effect(StrEnum):
    BLOCKS = "blocks"
    MAY_BLOCK = "may-block"
    NONE = "none"
    """It names an object that would be deleted, but it does not protect that object."""
    DELAYS = "delays"
    """It only changes the order of the deletion."""
    RELEASES = "releases"
    """It is deleted with the tree, so an object outside the tree loses its protection."""


@dataclass(frozen=True, slots=True)
class Protection:
    effect: Effect
    of: ResourceId
    usage: ResourceId | None
    by: ResourceId | None
    explanation: str
    reason: str = ""


def protections(cascade: Cascade, simulation: Simulation) -> list[Protection]:
    objects = cascade.objects
    links: dict[tuple[ResourceId, ResourceId], UsageLink] = {}
    found = []
    for item in map(objects.__getitem__, cascade.paths):
        item_links = [*usages_of(objects, item)]
        if not item_links and _may_have_unread_usage(cascade, item):
            text = "It is labelled as in use, and not every Usage can be read."
            found.append(Protection(Effect.MAY_BLOCK, item.id, None, None, text))
        if isinstance(item.detail, Usage):
            target = resolve_ref(objects, item.detail.of, cascade.paths)
            if target and (link := usage_link(item, target)):
                item_links.append(link)
        links |= {(link.usage.id, link.of.id): link for link in item_links}
    for link in links.values():
        user = resolve_ref(objects, link.spec.by, cascade.paths)
        if result := _effect_of(cascade, simulation, link, user):
            (effect, text), by = result, user.id if user else None
            found.append(Protection(effect, link.of.id, link.usage.id, by, text, link.spec.reason))
    order = list(Effect)
    return sorted(found, key=lambda each: (order.index(each.effect), each.of, str(each.usage)))


def _may_have_unread_usage(cascade: Cascade, item: Item) -> bool:
    record, objects = item.record, cascade.objects
    if objects.lookup.knows_usages or not record or item.deleting or not is_labelled_in_use(record):
        return False
    # A claim copies its labels to its XR.
    claim = record.detail.claim if isinstance(record.detail, Composite) else None
    return not (claim and any(usages_of(objects, objects[claim])))


def _effect_of(
    cascade: Cascade, simulation: Simulation, link: UsageLink, user: Item | None
) -> tuple[Effect, str] | None:
    of, usage = link.of, link.usage
    vias = {path.via for path in cascade.paths.get(of.id, ())}
    if vias <= {Via.RETRY}:
        if link.effect.guards and (usage.id in simulation.gone or vias):
            return Effect.RELEASES, _release_text(cascade, simulation, link, retried=bool(vias))
        return None
    if of.absent or of.deleting:
        return None
    if link.effect in NO_EFFECT:
        return Effect.NONE, NO_EFFECT[link.effect]
    if simulation.protects(link) and of.id in simulation.accepted:
        return Effect.NONE, "Kubernetes deletes the objects of a CRD without asking Crossplane."
    if usage.id in simulation.gone or (
        usage.id in cascade.certain and not simulation.is_requested(of.id)
    ):
        return Effect.DELAYS, f"It is deleted once {user.label if user else 'the Usage'} is gone."
    if link.effect is UsageEffect.MAY_PROTECT:
        return Effect.MAY_BLOCK, "It is protected if it has the in-use label, which cannot be read."
    if not simulation.protects(link):
        return Effect.MAY_BLOCK, "The Usage protects it, but may be deleted too."
    composed = usage.record is not None and usage.record.composed
    ends_with_user = user and (usage.id in cascade.paths or not composed)
    text = f"while {user.label} exists" if user and ends_with_user else "until the Usage is deleted"
    replay = " Crossplane remembers the attempt, and then replays it."
    return Effect.BLOCKS, f"It cannot be deleted {text}.{replay if link.spec.replay else ''}"


def _release_text(cascade: Cascade, simulation: Simulation, link: UsageLink, retried: bool) -> str:
    text = "The Usage is deleted with this tree, so its protection ends."
    if retried:
        sure = link.of.id in cascade.certain
        return f"{text} An earlier delete {'then goes' if sure else 'may then go'} ahead."
    if any(map(simulation.protects, usages_of(cascade.objects, link.of))):
        return f"{text} Another Usage still protects it."
    if link.of.record and link.of.record.deletion_refused:
        return f"{text} A delete was refused earlier, and its sender may try again."
    return text
