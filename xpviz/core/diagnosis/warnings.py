"""Warnings: problems that do not make any member unhealthy.

For example, a resource stays Ready when its provider stops, or when it is about to be deleted.
"""

from dataclasses import replace

from xpviz.core.diagnosis.rules.configs import absent_config, absent_credentials
from xpviz.core.diagnosis.rules.conflicts import conflicts_of
from xpviz.core.diagnosis.rules.hazards import (
    definition_deleted,
    external_name_lost,
    pending_deletion,
)
from xpviz.core.diagnosis.rules.loops import loops_of
from xpviz.core.diagnosis.rules.packages import (
    broken_family,
    broken_functions,
    broken_provider,
    not_upgraded,
)
from xpviz.core.diagnosis.rules.readiness import open_circuit
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import counted
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import DraftNode, Relation

_PLATFORM = (Relation.DEFINITION, Relation.PACKAGE, Relation.COMPOSITION, Relation.CONFIG)


def find_warnings(
    members: list[DraftNode], outside: list[DraftNode], reader: GraphReader
) -> list[Cause]:
    """Return the warnings: pending deletions first, then those that affect the most members."""
    by_platform: dict[tuple[DraftNode, ...], list[Cause]] = {}
    faults: dict[tuple[ResourceId, Category], Cause] = {}
    affected: dict[tuple[ResourceId, Category], dict[ResourceId, None]] = {}
    any_broken = any(node.troubled and (node.record or node.gone) for node in (*members, *outside))
    for member in members:
        if member.record is None:
            continue
        platform = tuple(member.needed(*_PLATFORM))
        if platform not in by_platform:
            by_platform[platform] = _platform_faults(member, reader, any_broken)
        own = (
            *pending_deletion(member, reader),
            *open_circuit(member),
            *external_name_lost(member),
        )
        if member.role is Role.PACKAGE:
            own += (*not_upgraded(member, reader),)
        for fault in (*by_platform[platform], *own):
            key = fault.resource, fault.category
            faults.setdefault(key, fault)
            affected.setdefault(key, {})[member.id] = None
    warnings = [
        replace(faults[key], affected=tuple(ids), seen_at=next(iter(ids)))
        for key, ids in affected.items()
    ]
    return [*sorted(warnings, key=_rank), *_loops_and_conflicts(members, reader)]


def _loops_and_conflicts(members: list[DraftNode], reader: GraphReader) -> list[Cause]:
    """Return one warning per problem. Update loops come last, since they are often harmless."""
    by_problem: dict[str, list[Cause]] = {}
    for member in members:
        if (record := member.record) and not record.deleted:
            found = list(conflicts_of(member, record, reader))
            # A conflict explains the updates.
            found += [c for c in loops_of(member, record, reader) if not (found and c.minor)]
            for cause in found:
                by_problem.setdefault(cause.problem, []).append(replace(cause, seen_at=member.id))
    differing = (
        {member.id for member in members if member.record and member.record.differing}
        if by_problem
        else ()
    )

    def rank(cause: Cause) -> tuple[object, ...]:
        return cause.category is not Category.CONFLICT, cause.minor, cause.resource not in differing

    return sorted((_merged(sorted(causes, key=rank)) for causes in by_problem.values()), key=rank)


def _merged(causes: list[Cause]) -> Cause:
    first, affected = causes[0], tuple(cause.seen_at or cause.resource for cause in causes)
    more = f"This tree has {counted(len(causes) - 1, 'more object')} with the same problem."
    return replace(first, affected=affected, limit=more if causes[1:] else "")


def _rank(warning: Cause) -> tuple[object, ...]:
    deletion = warning.category is Category.DELETION_BLOCKED
    return not deletion, -len(warning.affected), warning.category, warning.resource


def _platform_faults(member: DraftNode, reader: GraphReader, any_broken: bool) -> list[Cause]:
    if not any_broken:
        # The provider that serves a family's configs is not among the tree's dependencies.
        return broken_family(member, reader)
    return [
        *definition_deleted(member),
        *broken_provider(member, reader),
        *broken_family(member, reader),
        *broken_functions(member, reader),
        *absent_config(member),
        *absent_credentials(member, reader),
    ]
