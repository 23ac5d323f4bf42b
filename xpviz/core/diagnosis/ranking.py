"""Sorts causes by importance, and merges those that are the same fault."""

from collections.abc import Hashable
from dataclasses import replace
from enum import IntEnum, auto
from math import inf

from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import counted
from xpviz.core.tree.causes import Category, Cause, Confidence
from xpviz.core.tree.drafts import DraftNode


class _Tier(IntEnum):
    REPORTED = auto()
    INFERRED = auto()
    WEAK = auto()
    HARMLESS = auto()


_TIERS = {
    Category.NOT_RECONCILED: _Tier.INFERRED,
    Category.READINESS_NOT_REPORTED: _Tier.INFERRED,
    Category.STUCK: _Tier.INFERRED,
    Category.UNREADABLE: _Tier.WEAK,
    Category.IN_PROGRESS: _Tier.HARMLESS,
}
BY_ELIMINATION = (Category.IN_PROGRESS, Category.READINESS_NOT_REPORTED)
"""These assume that nothing else is wrong, so an unread object lowers their confidence."""

# The fault is in something that resources share, so all their reports are one cause.
_SHARED = (
    Category.CREDENTIALS,
    Category.THROTTLED,
    Category.KIND_NOT_INSTALLED,
    Category.NOT_RECONCILED,
    Category.UNREADABLE,
)
_API_ERRORS = (Category.PROVIDER_ERROR, Category.INVALID_RESOURCE, Category.RBAC)


def rank_causes(causes: list[Cause], members: list[DraftNode]) -> list[Cause]:
    if len(causes) < 2:
        return causes
    positions = {member.id: position for position, member in enumerate(members)}
    resource_names = {member.id: member.resource_name for member in members}
    managed = {member.id for member in members if member.role is Role.MANAGED}

    def rank(cause: Cause) -> tuple[object, ...]:
        # Names are compared last, so that a rename cannot change an order that evidence decides.
        tiebreak = (cause.resource.group_kind, resource_names.get(cause.resource, ""))
        return *_priority(cause, members[0].id), *tiebreak, cause.resource

    groups: dict[Hashable, list[Cause]] = {}
    for position, cause in enumerate(sorted(causes, key=rank)):
        key = (cause.category, cause.problem or cause.statement)
        # The same error on several resources has one fix, usually in their Composition.
        repeated = cause.category in _API_ERRORS and cause.resource in managed and not cause.timed
        shared = repeated or cause.category in _SHARED
        groups.setdefault(key if shared else position, []).append(cause)
    return sorted((_merged(group, positions) for group in groups.values()), key=rank)


def _priority(cause: Cause, root: ResourceId) -> tuple[object, ...]:
    tier = _TIERS.get(cause.category, _Tier.REPORTED)
    if cause.minor or cause.confidence is Confidence.LOW:
        tier = max(tier, _Tier.WEAK)
    return (
        tier,
        root not in cause.affected[:1],
        # A workload often fails because its infrastructure is not ready.
        cause.category is Category.WORKLOAD,
        -len(cause.affected),
        cause.since or inf,
        cause.category,
    )


def _merged(group: list[Cause], positions: dict[ResourceId, int]) -> Cause:
    first = group[0]
    if len(group) == 1:
        return first
    others = len({cause.resource for cause in group}) - 1
    ends_with_label = others and first.statement.endswith(first.resource.label)
    affected = {id for cause in group for id in cause.affected}
    more = f"This tree has {counted(others, 'more object')} with the same problem."
    return replace(
        first,
        limit=f"{first.limit} {more}".strip() if others and not ends_with_label else first.limit,
        statement=f"{first.statement} and {others} more" if ends_with_label else first.statement,
        affected=tuple(sorted(affected, key=positions.__getitem__)),
    )
