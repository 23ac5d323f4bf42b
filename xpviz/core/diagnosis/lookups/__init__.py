"""Lookups add facts from outside the tree to a cause, as `Hint`s. Each file has one topic.

A lookup gets the cause and the object that reports it. It never changes which cause is found.
"""

from collections.abc import Callable, Iterable, Mapping

from xpviz.core.diagnosis.lookups import (
    changes,
    compositions,
    kinds,
    packages,
    permissions,
    secrets,
    selectors,
    siblings,
    similar_names,
)
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import COUNTING, Category, Cause, Hint
from xpviz.core.tree.drafts import DraftNode

Lookup = Callable[[Cause, DraftNode, GraphReader], Iterable[Hint]]

LOOKUPS: tuple[Lookup, ...] = (
    changes.recent_change,
    packages.pod,
    packages.dependencies,
    packages.ownership_conflict,
    kinds.stale_ref,
    kinds.invalid_ref_name,
    kinds.similar_kind,
    permissions.denied_access,
    compositions.candidates_for_xr,
    compositions.revisions,
    compositions.environment,
    compositions.earlier_step,
    similar_names.similar_name,
    similar_names.observed,
    secrets.keys,
    secrets.config_credentials,
    selectors.closest_match,
    siblings.similar_field,
    siblings.compare_with_healthy,
)
_WITHOUT_HINTS = (Category.IN_PROGRESS, Category.UNREADABLE, Category.PAUSED, *COUNTING)
_MAX_HINTED = 5


def add_hints(
    causes: list[Cause], nodes: Mapping[ResourceId, DraftNode], reader: GraphReader
) -> tuple[Cause, ...]:
    first = [with_lookups(cause, _reporter(cause, nodes), reader) for cause in causes[:_MAX_HINTED]]
    return (*first, *causes[_MAX_HINTED:])


def _reporter(cause: Cause, nodes: Mapping[ResourceId, DraftNode]) -> DraftNode:
    """Return the object that reports the error. For a config or a package, that is a member."""
    blamed = nodes.get(cause.resource)
    if blamed and blamed.record and blamed.role not in (Role.CONFIG, Role.PACKAGE):
        return blamed
    seen = nodes[cause.seen_at or cause.resource]
    return seen if seen.record else next(iter(seen.parents), seen)


def with_lookups(cause: Cause, node: DraftNode, reader: GraphReader) -> Cause:
    if cause.category in _WITHOUT_HINTS or node.record is None:
        return cause
    found = (hint for lookup in LOOKUPS for hint in lookup(cause, node, reader))
    return cause.with_hints(dict.fromkeys((*cause.hints, *found)))
