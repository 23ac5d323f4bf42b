"""Queries for Compositions, their revisions and XRs, and the XRDs that they implement."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import Q, QuerySet
from django.http import Http404

from xpviz.core.graph.details import Composite
from xpviz.core.graph.records import read_record
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.filtering import matches
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import listed
from xpviz.core.tree.changes import ChangeType
from xpviz.features.compositions.logic.board import Board, build_board
from xpviz.features.compositions.logic.definition import Xrd, read_xrd
from xpviz.features.compositions.logic.pipeline import read_pipeline
from xpviz.features.compositions.logic.revision import CompositionRevision, read_revision
from xpviz.features.compositions.logic.selection import XR, RevisionResolver
from xpviz.store.bulk import chunks
from xpviz.store.models import Change, Cluster, CrossNamespaceMember, Placement, Resource
from xpviz.store.permissions import is_limited
from xpviz.store.queries import problems
from xpviz.store.queries.own_kinds import Parsed, rows_of, why_forbidden, why_incomplete
from xpviz.store.queries.resources import manifest
from xpviz.store.visibility import visible


@dataclass(frozen=True, slots=True)
class _CompositionInfo:
    uid: str
    composes: GroupKind
    mode: str


@dataclass(frozen=True)
class Rollout:
    """One Composition. Its page exists for as long as a revision or an XR refers to it."""

    name: str
    composes: GroupKind | None
    mode: str
    absence: str
    """Why the Composition object is absent. Empty if it exists."""
    xrd: Xrd | None
    board: Board


def _read_info(source: Manifest) -> _CompositionInfo:
    pipeline = read_pipeline(source)
    return _CompositionInfo(text(source, "metadata", "uid"), pipeline.composes, pipeline.mode)


_REVISIONS = Parsed(read_revision)
_COMPOSITIONS = Parsed(_read_info)
_XRDS = Parsed(read_xrd)


def rollout(cluster: Cluster, name: str) -> Rollout | None:
    return next(iter(rollouts(cluster, name)), None)


def rollouts(
    cluster: Cluster, only: str | None = None, namespaces: Sequence[str] = ()
) -> list[Rollout]:
    """Compositions with failing XRs come first, then those with XRs that are behind."""
    composition_rows = rows_of(cluster, names.COMPOSITION)
    revision_rows = rows_of(cluster, names.REVISION)
    placements = visible(Placement, cluster.name)
    if namespaces:
        members = visible(CrossNamespaceMember, cluster.name, namespace__in=namespaces)
        in_namespaces = Q(root_namespace__in=namespaces) | Q(root__in=members.values("root"))
        placements = placements.filter(in_namespaces)
    if only is not None:
        composition_rows = composition_rows.filter(name=only)
        revision_rows = revision_rows.filter(parent=only)
        placements = placements.filter(composition=only)
    parsed = _COMPOSITIONS.of(composition_rows, "deleted")
    infos = {row["name"]: (info, row["deleted"]) for info, row in parsed}
    revisions: dict[str, list[CompositionRevision]] = defaultdict(list)
    for revision, row in _REVISIONS.of(revision_rows, "deleted", "numbers"):
        stored = replace(revision, deleted=row["deleted"], numbers=tuple(row["numbers"]))
        if len(stored.numbers) > 1 and (at := _rollback_time(cluster, stored)):
            stored = replace(stored, renumbered=at)
        revisions[revision.composition].append(stored)
    xrs = _by_composition(placements)
    definitions = {xrd.kind: xrd for xrd in xrds(cluster)}
    revisions_gap = why_incomplete(cluster, names.REVISION)
    compositions_gap = why_incomplete(cluster, names.COMPOSITION)
    found = []
    for name in filter(None, infos.keys() | revisions.keys() | xrs.keys()):
        info, deleted = infos.get(name, (None, None))
        if info is None:
            absence = compositions_gap or "This Composition does not exist."
        else:
            absence = "This Composition was deleted." if deleted else ""
        uid = info.uid if info else ""
        if info is None and revisions[name]:
            newest = max(revisions[name], key=lambda revision: revision.number)
            info = _read_info(revision_manifest(cluster, newest.name))
        kind = info.composes if info else next((xr.id.group_kind for xr in xrs[name]), None)
        xrd = definitions.get(kind) if kind else None
        unknown = {xr.revision for xr in xrs[name]} - {r.name for r in revisions[name]} - {""}
        resolver = RevisionResolver(
            revisions[name],
            uid=uid,
            default_selector=xrd.default_selector if xrd else None,
            foreign=_existing_revisions(cluster, unknown),
            readable=not revisions_gap,
        )
        xrs_gap = gap(cluster, kind, xrs[name], namespaces)
        board = build_board(name, revisions[name], xrs[name], resolver, xrs_gap)
        found.append(Rollout(name, kind, info.mode if info else "", absence, xrd, board))
    return sorted(found, key=lambda r: (-r.board.failing, -r.board.behind, bool(r.absence), r.name))


def _rollback_time(cluster: Cluster, revision: CompositionRevision) -> float | None:
    """When the revision got its current number, if xpviz was watching then."""
    id = str(names.COMPOSITION.named(revision.composition))
    rows = visible(Change, cluster.name, rid=id, type=ChangeType.REVISION, data__to=revision.name)
    last = rows.order_by("-at", "-pk").first()
    return last.at if last and not last.unwatched else None


def matching(found: list[Rollout], query: str) -> list[Rollout]:
    return [r for r in found if matches(query, f"{r.name} {r.composes or ''}")]


def xrds(cluster: Cluster) -> list[Xrd]:
    found = _XRDS.of(rows_of(cluster, names.XRD), "deleted")
    return sorted((xrd for xrd, row in found if not row["deleted"]), key=lambda xrd: xrd.name)


def xrs_without_composition(cluster: Cluster, kind: GroupKind) -> list[XR]:
    rows = visible(Placement, cluster.name, composition="", kind=str(kind))
    return _by_composition(rows)[""]


def revision_manifest(cluster: Cluster, name: str) -> Manifest:
    """Empty if there is no such revision. The manifests of deleted revisions are kept."""
    return manifest(cluster.name, names.REVISION.named(name)) or {}


def composite(cluster: Cluster, id: ResourceId) -> Composite | None:
    source = manifest(cluster.name, id)
    detail = read_record(source, Role.XR).detail if source else None
    return detail if isinstance(detail, Composite) else None


def shared_cause(cluster: Cluster, composition: str, revision: str) -> tuple[str, int] | None:
    """The most common problem among a revision's failing XRs, and how many trees have it."""
    failing = visible(
        Placement, cluster.name, composition=composition, revision=revision, health=Health.FAILING
    )
    return problems.most_common(cluster.name, failing.values("root"))


def gap(
    cluster: Cluster, kind: GroupKind | None, found: list[XR], namespaces: Sequence[str] = ()
) -> str:
    """Why XRs of a kind may be left out."""
    if is_limited():
        return "Only XRs that you may see are counted."
    if namespaces or cluster.namespaces:
        return f"Only XRs in {listed(namespaces or cluster.namespaces)} are read."
    # If some XRs were found and every kind is readable, no further query is needed.
    complete = found and cluster.ready and not cluster.unreadable
    return why_incomplete(cluster, kind) if kind and not complete else ""


def _by_composition(placements: QuerySet[Placement]) -> dict[str, list[XR]]:
    fields = ("composition", "rid", "root", "health", "revision", "update_policy")
    by_id: dict[str, tuple[str, XR]] = {}
    for name, id, root, health, *selection in placements.values_list(*fields, "revision_selector"):
        xr = XR(ResourceId.parse(id), ResourceId.parse(root), Health(health), *selection)
        # An XR that is in several trees counts once, with the worst health among them.
        if id not in by_id or _worst_first(xr) < _worst_first(by_id[id][1]):
            by_id[id] = name, xr
    found: dict[str, list[XR]] = defaultdict(list)
    for name, xr in by_id.values():
        found[name].append(xr)
    return found


def _worst_first(xr: XR) -> tuple[int, ResourceId]:
    return xr.health.rank, xr.root


def _existing_revisions(cluster: Cluster, wanted: set[str]) -> set[str]:
    ids = (str(names.REVISION.named(name)) for name in wanted)
    parts = (visible(Resource, cluster.name, rid__in=part) for part in chunks(ids))
    found = (row for rows in parts for row in rows.values_list("name", "deleted"))
    return {name for name, deleted in found if not deleted}


def get_rollout(cluster: Cluster, name: str) -> Rollout:
    found = rollout(cluster, name)
    if found is None:
        reason = why_incomplete(cluster, names.COMPOSITION)
        absent = f"{cluster.name} has no Composition {name}. {reason}".strip()
        raise Http404(why_forbidden(cluster, names.COMPOSITION) or absent)
    return found
