"""Small drawings of trees, for lists. Viewers with the same access share each rendered card."""

import threading
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any, NamedTuple

from cachetools import LRUCache
from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from xpviz.core.building.masking import Scope, scopes_in
from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted, duration, listed
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.tree import Node, Tree
from xpviz.features.history import queries as history
from xpviz.render import svg
from xpviz.render.outline import Folding
from xpviz.render.scene import scene
from xpviz.store import codec
from xpviz.store.models import Cluster, CurrentTree
from xpviz.store.permissions import permissions_in
from xpviz.store.queries.trees import StoredTree
from xpviz.store.visibility import masked
from xpviz.web.links import tree_url

SCALE = 0.84
MAX_ERRORS = 3
CACHE_SIZE = 1000
MAX_VARIANTS = 8
_FOLDING = Folding(fold_above=10)


class Card(NamedTuple):
    id: str
    health: str
    heading: SafeString
    drawing: SafeString


@dataclass
class _Variant:
    """One tree's card, for the viewers who are denied the same scopes."""

    drawing: bytes
    """Compressed with zlib, to a tenth of its size."""
    cause: Cause | None
    heading: tuple[Any, SafeString] | None = None
    """The cache key, and the HTML."""


@dataclass
class _CacheEntry:
    data_hash: int
    variants: dict[frozenset[Scope], _Variant]
    scopes: set[Scope] | None = None


# By the tree's URL. A new version of a tree replaces the old one, so churn does not fill it.
_cache: LRUCache[str, _CacheEntry] = LRUCache(CACHE_SIZE)
_lock = threading.Lock()


def cards(cluster: Cluster, rows: Iterable[CurrentTree], namespace: str | None) -> list[Card]:
    """`namespace` is the list's namespace. A card shows a namespace only if it differs."""
    by_root = {ResourceId.parse(row.root): row for row in rows}
    flapping = {root for root, _ in history.flapping(cluster.name, cluster.now, by_root)}
    return [_card(cluster, row, namespace, row.root in flapping) for row in by_root.values()]


def _card(cluster: Cluster, row: CurrentTree, namespace: str | None, flapping: bool) -> Card:
    url, version = tree_url(cluster, row.root), hash((row.data, settings.SHOW_WHOLE_TREES))
    with _lock:
        cached = _cache.get(url)
        if cached is None or cached.data_hash != version:
            cached = _cache[url] = _CacheEntry(version, {})
    decode = cache(lambda: codec.decode_tree(row.data, dependencies=False))
    denied, now = _denied_scopes(row, cached, decode), cluster.now
    variant, drawing = cached.variants.get(denied), ""

    def heading_key(cause: Cause | None) -> tuple[object, ...]:
        """Ages are included as text, so the heading is rendered again only if that text changes."""
        age = row.health != Health.HEALTHY and row.since and duration(now - row.since)
        return namespace, flapping, age, row.since_exact, cause and cause.summary(now)

    if variant and variant.heading and variant.heading[0] == heading_key(variant.cause):
        heading = variant.heading[1]
    else:
        tree = masked(row.cluster, decode())
        stored = StoredTree(tree, row.since, row.since_exact)
        context = {"stored": stored, "tree": tree, "url": url, "now": now}
        more = {"namespace": namespace, "flapping": flapping, "errors": _errors(tree)}
        heading = render_to_string("trees/parts/card_heading.html", context | more)
        cause = next(iter(tree.causes or tree.warnings), None)
        if variant is None:
            drawing = _drawing(tree, url)
            variant = _Variant(zlib.compress(drawing.encode(), 1), cause)
        # Permissions can expire and change at any time, so they are checked again.
        if _denied_scopes(row, cached, decode) == denied:
            variant.heading = heading_key(cause), heading
            if len(cached.variants) < MAX_VARIANTS:
                cached.variants[denied] = variant
    drawing = drawing or zlib.decompress(variant.drawing).decode()
    return Card(row.root, row.health, heading, mark_safe(drawing))


def _denied_scopes(
    row: CurrentTree, cached: _CacheEntry, decode: Callable[[], Tree]
) -> frozenset[Scope]:
    """The scopes of the tree that are masked for this viewer."""
    permissions = permissions_in(row.cluster)
    if permissions is None:
        return frozenset()
    if cached.scopes is None:
        cached.scopes = scopes_in(decode(), permissions.whole_trees)
    return frozenset(cached.scopes - permissions.allowed(cached.scopes))


def _errors(tree: Tree) -> list[tuple[Node, str]]:
    """The nodes that report the first few causes, each with its error."""
    errors: dict[ResourceId, str] = {}
    for cause in tree.causes[:MAX_ERRORS]:
        if cause.seen_at:
            errors.setdefault(cause.seen_at, cause.excerpt or cause.evidence)
    return [(tree.by_id[id], error) for id, error in errors.items()]


def _drawing(tree: Tree, url: str) -> str:
    """The SVG, and a one-line summary of the tree that replaces it on a phone."""
    drawn, root = scene(tree, _FOLDING), tree.root.id
    label = f"The tree of {root.label}, with {counted(len(tree.nodes), 'node')}"
    kinds = listed(list(dict.fromkeys(node.id.kind for node in tree.nodes[1:])))
    contents = kinds and f"{counted(len(tree.nodes) - 1, 'resource')}: {escape(kinds)}"
    return (
        f'<p class="contents muted">{contents}</p>'
        f'<div class="drawing" tabindex="0" role="group" aria-label="{escape(label)}">'
        f'<svg class="graph" id="graph-{escape(str(root))}" width="{round(drawn.width * SCALE)}" '
        f'viewBox="0 0 {drawn.width} {drawn.height}" aria-hidden="true">\n'
        f"{svg.draw(drawn, link=f'{url}?node=')}</svg></div>"
    )
