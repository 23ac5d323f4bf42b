"""ManagedResourceDefinitions, and the policies that activate them."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from xpviz.core.graph.records import read_record
from xpviz.core.health import Health, Status
from xpviz.core.objects.conditions import find, read_conditions
from xpviz.core.objects.fields import Manifest, strings, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role


@dataclass(frozen=True)
class ActivationPolicy:
    id: ResourceId
    patterns: tuple[str, ...]
    activated: frozenset[str]
    status: Status

    def pattern_for(self, name: str) -> str | None:
        """The pattern that matches `name`, or None. Empty if only `status.activated` has it."""
        # Go negates a character class with ^.
        matching = (p for p in self.patterns if fnmatchcase(name, p.replace("[^", "[!")))
        return next(matching, "" if name in self.activated else None)


class Activation(NamedTuple):
    policy: ActivationPolicy
    pattern: str


@dataclass(frozen=True)
class ManagedDefinition:
    id: ResourceId
    kind: GroupKind
    scope: str
    active: bool
    status: Status
    revision: ResourceId | None
    matches: tuple[Activation, ...]
    """Each policy that activates it, with the pattern that matches."""


def read_policy(manifest: Manifest) -> ActivationPolicy:
    healthy = find(read_conditions(manifest), "Healthy")
    if healthy.true:
        status = Status(Health.HEALTHY, "Healthy")
    elif healthy.type:
        status = Status(Health.FAILING, "Unhealthy", healthy.words)
    else:
        status = Status(Health.PROGRESSING, "No status yet")
    return ActivationPolicy(
        ResourceId.of(manifest),
        strings(manifest, "spec", "activate"),
        frozenset(strings(manifest, "status", "activated")),
        status,
    )


def read_definition(manifest: Manifest, policies: list[ActivationPolicy]) -> ManagedDefinition:
    record = read_record(manifest, Role.RESOURCE)
    patterns = ((policy, policy.pattern_for(record.id.name)) for policy in policies)
    return ManagedDefinition(
        id=record.id,
        kind=GroupKind(text(manifest, "spec", "group"), text(manifest, "spec", "names", "kind")),
        scope=text(manifest, "spec", "scope"),
        active=text(manifest, "spec", "state") != "Inactive",
        status=record.status,
        revision=record.owner,
        matches=tuple(Activation(policy, each) for policy, each in patterns if each is not None),
    )
