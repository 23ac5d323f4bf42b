"""Which kinds the check needs, and which of them were not read completely."""

from collections.abc import Iterable, Sequence

from xpviz.core.graph.contents import Contents
from xpviz.core.graph.graph import Graph
from xpviz.core.graph.queries import (
    CROSSPLANE_DEPLOYMENT,
    Access,
    Failure,
    Gap,
    Query,
    is_store_config,
    rbac_rule,
)
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import ROOT_ROLES, Kind
from xpviz.core.objects.words import counted, listed

CONTROLLER_CONFIG = GroupKind(names.PACKAGE_GROUP, "ControllerConfig")
STORE_CONFIG = GroupKind("secrets.crossplane.io", "StoreConfig")
CORE_KINDS = frozenset(
    {names.COMPOSITION, names.REVISION, CONTROLLER_CONFIG, names.LOCK, STORE_CONFIG}
    | {*names.PACKAGES, *names.PACKAGE_REVISIONS}
)


def can_block(kind: Kind) -> bool:
    return kind.role in ROOT_ROLES or kind.id in CORE_KINDS or is_store_config(kind)


def is_repository(contents: Contents, kinds: Iterable[GroupKind]) -> bool:
    """Whether the source is only manifests, all readable, and some of a checked kind."""
    checked = (kind in CORE_KINDS or kind.group == names.PACKAGE_METADATA_GROUP for kind in kinds)
    return contents.manifests_only and not contents.left_out and any(checked)


def find_gaps(graph: Graph, namespaces: Sequence[str]) -> list[Gap]:
    needed = {kind.id for kind in graph.kinds.values() if can_block(kind)}
    failures = _failures(graph, needed)
    gaps = [
        Gap(
            f"Cannot read {id}: {failure.message}",
            [str(id)],
            rbac_rule(graph.kinds[id]) if failure.forbidden and id in graph.kinds else "",
        )
        for id, failure in sorted(failures.items())
    ]
    if files := [left.file for left in graph.contents.left_out]:
        gaps.append(Gap(f"{counted(len(files), 'file')} cannot be read: {listed(files)}."))
    if namespaces:
        scope = f"Only objects in {listed(sorted(namespaces))} are read."
        return [*gaps, Gap(f"{scope} Leave out -n to check everything.")]
    # A cluster has no objects of a kind that it does not serve. A file may just have omitted them.
    in_file = graph.access is Access.NONE
    unread = (needed | CORE_KINDS if in_file else needed) - _listed(graph)
    if (in_file or names.COMPOSITION in needed) and not _has_deployment(graph):
        unread.add(names.DEPLOYMENT)
    if kinds := sorted(map(str, unread - failures.keys())):
        message = (
            "The file does not cover these kinds. A snapshot by xpviz would."
            if in_file
            else "These kinds have not been listed yet."
        )
        gaps.append(Gap(message, kinds))
    if not needed:
        absent = "The file holds none of Crossplane's kinds."
        gaps.append(Gap(absent if in_file else "Crossplane is not installed in this cluster."))
    return gaps


def _failures(graph: Graph, needed: set[GroupKind]) -> dict[GroupKind, Failure]:
    return {
        query.kind: failure
        for query, failure in graph.query_status.items()
        if failure
        if query in CROSSPLANE_DEPLOYMENT
        or (query.kind in needed and (query.broad or graph.access is Access.NONE))
    }


def _listed(graph: Graph) -> set[GroupKind]:
    """The kinds that were read. Every kind in plain files counts, as those always have a gap."""
    if graph.contents.namespaces is not None:
        return {id.group_kind for id in graph.records}
    return {query.kind for query in graph.query_status if query == Query(query.kind)}


def _has_deployment(graph: Graph) -> bool:
    """Whether Crossplane's own Deployment was read, or is known not to be there."""
    if graph.contents.namespaces is not None:
        deployments = (
            record for id, record in graph.records.items() if id.group_kind == names.DEPLOYMENT
        )
        return any(record.labels.get("app") == "crossplane" for record in deployments)
    all_deployments = Query(names.DEPLOYMENT)
    if all_deployments in graph.query_status and graph.query_status[all_deployments] is None:
        return True
    return all(query in graph.query_status for query in CROSSPLANE_DEPLOYMENT)
