"""A delete preview made from the store, with the reasons why it may be incomplete."""

from collections.abc import Iterator
from dataclasses import replace
from threading import Lock

from cachetools import TTLCache

from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import listed
from xpviz.features.deletion.logic.preview import Preview, preview_deletion
from xpviz.features.deletion.stored import StoredLookup
from xpviz.store.models import Cluster, Resource
from xpviz.store.permissions import is_limited
from xpviz.store.visibility import visible

# Large previews are cached, because every page and filter needs the whole preview. An entry is
# valid for one version of the cluster.
_cache: TTLCache[tuple[str, ResourceId], tuple[int, Preview]] = TTLCache(maxsize=4, ttl=300)
_cache_lock = Lock()


def get_preview(cluster: Cluster, top: ResourceId) -> Preview:
    preview = _cached_preview(cluster, top)
    gaps = list(cluster_gaps(cluster))
    partial = preview.partial or (preview.reaches_outside_trees and bool(gaps))
    if preview.deletes_mountable and cluster.unread_workloads:
        kinds = listed(cluster.unread_workloads)
        gaps.append(f"Cannot read {kinds}, which may mount objects that would be deleted.")
    return replace(preview, gaps=[*preview.gaps, *gaps], partial=partial)


def knows_namespace(cluster: Cluster, name: str) -> bool:
    return visible(Resource, cluster.name, deleted=None, namespace=name).exists()


def _cached_preview(cluster: Cluster, top: ResourceId) -> Preview:
    """A limited viewer's preview is never cached, because RBAC can change without a write."""
    key, cacheable = (cluster.name, top), not is_limited()
    with _cache_lock:
        version, preview = _cache.get(key, (None, None))
    if preview is None or not cacheable or version != cluster.version:
        preview = preview_deletion(StoredLookup(cluster), top)
        if cacheable and preview.is_large:
            with _cache_lock:
                _cache[key] = cluster.version, preview
    return preview


def cluster_gaps(cluster: Cluster) -> Iterator[str]:
    if is_limited():
        yield "Resources, Usages and references that you may not list are not checked."
    if cluster.origin == "file":
        yield "Only the objects, Usages and references that the file holds are known."
    if cluster.namespaces:
        yield f"Objects and Usages outside {listed(cluster.namespaces)} may be left out."
    if cluster.state != "live":
        yield f"The cluster is {cluster.state}, so this may be out of date."
    kinds = [kind for kind in cluster.unreadable_kinds if kind != str(names.EVENT)]
    if usages := [kind for kind in kinds if kind in map(str, names.USAGES)]:
        yield f"Cannot read {listed(usages)}, so a Usage may block more than is shown."
    if others := [kind for kind in kinds if kind not in usages]:
        yield f"Cannot read {listed(others)}, so objects and references there are not known."
