"""The upgrade check, from the store's indexes. It reads only the manifests of XRDs."""

from collections.abc import Callable, Iterator

import orjson
from django.db.models import Count

from xpviz.core.graph.queries import Gap
from xpviz.core.objects import names
from xpviz.core.objects.filtering import query_words
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.features.compositions.queries import xrds
from xpviz.features.upgrade.logic.checks import BLOCKS_V2, Blocker, Check
from xpviz.features.upgrade.logic.report import (
    LEGACY,
    Legacy,
    Report,
    RevisionUse,
    group_by_check,
    legacy_xr_kinds,
)
from xpviz.store.bulk import chunks
from xpviz.store.models import Cluster, Placement, ReferenceIndex, Resource, ResourceIndex
from xpviz.store.permissions import is_limited
from xpviz.store.visibility import visible

Slicer = Callable[[Role, int], slice]
"""Which of a role's legacy objects to fetch, given how many there are."""


def upgrade_report(cluster: Cluster, window: Slicer, query: str = "") -> Report:
    """`query` filters the legacy objects only, because the verdict depends on all blockers."""
    marked = visible(ReferenceIndex, cluster.name, subject=BLOCKS_V2)
    blockers = [_blocker(data) for data in marked.values_list("data", flat=True)]
    placements = visible(Placement, cluster.name)
    revisions = {found.id.name for found in blockers if found.id.group_kind == names.REVISION}
    rows = placements.values_list("revision", "composition", "update_policy", "rid")
    uses = [
        RevisionUse(revision, composition, policy, ResourceId.parse(xr))
        for part in chunks(revisions)
        for revision, composition, policy, xr in rows.filter(revision__in=part)
    ]
    old_style = placements.filter(modern=False).values_list("kind", flat=True).distinct()
    old_kinds = legacy_xr_kinds(xrds(cluster), map(GroupKind.parse, old_style))
    legacy = [_legacy(cluster, role, old_kinds, window, query) for role in LEGACY]
    checks = group_by_check(blockers, uses, cluster.kubectl_flags)
    return Report(checks, legacy, list(_gaps(cluster)))


def _blocker(data: str) -> Blocker:
    check, id, reason, command, source, *_ = orjson.loads(data)
    return Blocker(Check(check), ResourceId(*id), reason, command, source)


def _legacy(
    cluster: Cluster, role: Role, old_kinds: set[GroupKind], window: Slicer, query: str
) -> Legacy:
    rows = visible(Resource, cluster.name, role=role, deleted=None)
    if role is not Role.CLAIM:
        rows = rows.filter(namespace="")
    for word in query_words(query):
        named = visible(ResourceIndex, cluster.name, search__contains=word)
        rows = rows.filter(rid__in=named.values("rid"))
    counts = rows.values_list("group", "kind").annotate(Count("pk")).order_by("group", "kind")
    kinds = {GroupKind(group, kind): count for group, kind, count in counts}
    if role is Role.XR:
        for modern in kinds.keys() - old_kinds:
            rows = rows.exclude(**modern._asdict())
            del kinds[modern]
    ids = rows.order_by(*ResourceId._fields).values_list(*ResourceId._fields)
    return Legacy(role, kinds, [ResourceId(*id) for id in ids[window(role, sum(kinds.values()))]])


def _gaps(cluster: Cluster) -> Iterator[Gap]:
    if cluster.syncing:
        yield Gap("The first sync has not finished.")
        return
    if cluster.state == "stale":
        yield Gap("The cluster is stale, so this may be out of date.")
    if is_limited():
        yield Gap("Only what you may list is checked.")
    yield from cluster.upgrade_gaps
