"""Finding the objects in the documents that kubectl, Crossplane's CLI and xpviz write."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from xpviz.core.graph.contents import LeftOut
from xpviz.core.graph.queries import Failure, Query
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, mappings, number, text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.redaction.readable import printable
from xpviz.sources.files.snapshot import Header, is_header, read_header

log = logging.getLogger(__name__)

_KIND = re.compile(r"[A-Za-z][A-Za-z0-9-]*")


@dataclass
class Dump:
    objects: list[Manifest] = field(default_factory=list)
    """Objects that came from a list, so their kinds count as listed."""
    single_objects: list[Manifest] = field(default_factory=list)
    """Objects that were fetched by name or rendered. Others of their kinds may exist."""
    lookups: dict[Query, Failure | None] = field(default_factory=dict)
    """The requests that are known to have returned no object."""
    nesting: dict[ResourceId, list[ResourceId]] = field(default_factory=dict)
    headers: list[Header] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    rendered: bool = False


def add_documents(dump: Dump, documents: list[Any], name: str, alone: bool) -> bool:
    """True if the documents had anything that xpviz knows, even an empty list.

    `alone` is false in a folder or an archive, where a file with one object may be part of a list.
    """
    start, pending, known = len(dump.objects), documents[::-1], False
    while pending:
        inner = _add_document(dump, pending.pop(), name)
        known |= inner is not None
        pending += reversed(inner or [])
    added = dump.objects[start:]
    if is_rendered := _is_rendered(added):
        _set_rendered_namespaces(added)
        dump.rendered = True
    if is_rendered or (alone and len(added) == 1 and list(filter(None, documents)) == added):
        dump.single_objects += added
        del dump.objects[start:]
    return known


def _add_document(dump: Dump, document: Any, name: str) -> list[Any] | None:
    """Adds a document, and returns the documents inside it. None if xpviz does not know it."""
    if isinstance(document, list):
        return document if any(isinstance(item, dict) for item in document) else None
    if not isinstance(document, dict):
        return None
    kind = text(document, "kind")
    if is_header(document):
        dump.headers.append(read_header(document, name))
    elif (
        "items" in document
        and (not kind or kind.endswith("List"))
        and not text(document, "metadata", "name")
    ):
        if not isinstance(document["items"], list | None):
            return None
        # The API server's own lists have no apiVersion or kind in their items.
        item_kind = kind.removesuffix("List")
        typed = {"apiVersion": document.get("apiVersion"), "kind": item_kind} if item_kind else {}
        return [{**typed, **item} for item in mappings(document, "items")]
    elif not kind and isinstance(document.get("object"), dict):
        return _add_trace(dump, document, name)
    elif _is_object(document, name):
        dump.objects.append(document)
    else:
        return None
    return []


def _is_object(document: Manifest, file: str) -> bool:
    kind, name = text(document, "kind"), _name_of(document)
    if kind and name and text(document, "apiVersion"):
        document["metadata"]["name"] = name
        if not _KIND.fullmatch(kind):
            log.warning(
                "%s: %a is not a valid kind, so nothing refers to it", printable(file), kind[:80]
            )
        return True
    if "metadata" in document and (kind or "apiVersion" in document):
        what = printable(f"{file}: {kind or name}")
        log.warning("%s is left out: an object needs apiVersion, kind and metadata.name", what)
    return False


def _add_trace(dump: Dump, top: Manifest, name: str) -> list[Any]:
    """Adds the nodes of `crossplane trace`. An event of `kubectl get --watch` looks similar."""
    if "type" in top:
        return [top["object"]]
    dump.nesting.setdefault(ResourceId.of(top["object"]), [])
    pending = [top]
    while pending:
        node = pending.pop()
        id = ResourceId.of(node["object"])
        if node.get("error") is not None:
            _add_trace_error(dump, id, node)
        elif _is_object(node["object"], name):
            dump.single_objects.append(node["object"])
        children = [c for c in mappings(node, "children") if isinstance(c.get("object"), dict)]
        for child in (ResourceId.of(child["object"]) for child in children):
            if child.kind and child.name:
                dump.nesting.setdefault(id, []).append(child)
        pending += reversed(children)
    return []


def _add_trace_error(dump: Dump, id: ResourceId, node: Manifest) -> None:
    status = mapping(node, "error", "ErrStatus") or mapping(node, "error")
    message = text(status, "message") or text(node, "error") or "The trace could not read it."
    code, reason = number(status, "code"), text(status, "reason")
    gone = code == 404 or reason == "NotFound" or message.endswith("not found")
    failure = None if gone else Failure(code == 403 or reason == "Forbidden", message)
    # A trace gives a cluster-scoped child its parent's namespace.
    for named in (id, id._replace(namespace="")):
        dump.lookups[Query.for_object(named)] = failure


def _name_of(manifest: Manifest) -> str:
    """`crossplane render` may give only `generateName`. The result cannot match a real name."""
    metadata = mapping(manifest, "metadata")
    if name := text(metadata, "name"):
        return name
    resource_name = text(metadata, "annotations", names.RESOURCE_NAME)
    return f"{text(metadata, 'generateName')}({resource_name})" if resource_name else ""


def _is_rendered(objects: Sequence[Manifest]) -> bool:
    """Only `crossplane render` writes an owner reference with an empty uid."""
    owners = (owner for manifest in objects for owner in _controllers(manifest))
    return any(owner.get("uid") == "" for owner in owners) and not any(
        text(manifest, "metadata", "uid") for manifest in objects
    )


def _set_rendered_namespaces(objects: Sequence[Manifest]) -> None:
    """A namespaced XR composes into its own namespace, which `crossplane render` may leave out."""
    namespaces = {
        (GroupKind.of(manifest), _name_of(manifest)): text(manifest, "metadata", "namespace")
        for manifest in objects
        if not any(_controllers(manifest))
    }
    for manifest in objects:
        for owner in _controllers(manifest):
            namespace = namespaces.get((GroupKind.of(owner), text(owner, "name")))
            if namespace and not text(manifest, "metadata", "namespace"):
                manifest["metadata"]["namespace"] = namespace


def _controllers(manifest: Manifest) -> Iterator[Manifest]:
    owners = mappings(manifest, "metadata", "ownerReferences")
    return (owner for owner in owners if owner.get("controller") is True)
