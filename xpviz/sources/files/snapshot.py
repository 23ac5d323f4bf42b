"""The documents that xpviz makes for a snapshot: its header, and policy reports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import blake2b

from xpviz.core.graph.contents import Contents, LeftOut
from xpviz.core.graph.policy import Violation
from xpviz.core.graph.queries import Failure, Query
from xpviz.core.objects.fields import (
    Manifest,
    format_time,
    mapping,
    mappings,
    moment,
    sequence,
    strings,
    text,
)
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Kind, Role
from xpviz.core.objects.names import REPORTS
from xpviz.core.redaction.readable import printable
from xpviz.errors import UserError

GROUP, VERSION, KIND = "xpviz.dev", "v1", "Snapshot"


@dataclass(frozen=True)
class Header:
    """The first document. It says which kinds the cluster serves, and which were read."""

    taken: float | None
    kinds: tuple[Kind, ...]
    query_status: dict[Query, Failure | None]
    contents: Contents
    context: str
    """The kubeconfig context that it was taken from, if that is known."""


def is_header(document: Manifest) -> bool:
    return GroupKind.of(document) == (GROUP, KIND)


def write_header(
    cluster: str,
    taken: float,
    kinds: Iterable[Kind],
    query_status: dict[Query, Failure | None],
    contents: Contents | None = None,
    context: str = "",
) -> Manifest:
    return {
        "apiVersion": f"{GROUP}/{VERSION}",
        "kind": KIND,
        "metadata": {"name": cluster, "creationTimestamp": format_time(taken)},
        **({"context": context} if context else {}),
        "kinds": [_write_kind(kind) for kind in sorted(kinds, key=lambda kind: kind.id)],
        "read": [_write_query(query, query_status[query]) for query in sorted(query_status)],
        **({"files": _write_contents(contents)} if contents and contents != Contents() else {}),
    }


def read_header(document: Manifest, name: str) -> Header:
    if document["apiVersion"] != f"{GROUP}/{VERSION}":
        raise UserError(
            f"{name}: this snapshot is {document['apiVersion']}, which needs a later xpviz"
        )
    # Older snapshots have no context. The cluster's name is almost always the context's name.
    cluster = text(document, "metadata", "name")
    return Header(
        context=printable(text(document, "context") or ("" if cluster == "file" else cluster)),
        taken=moment(document, "metadata", "creationTimestamp"),
        kinds=tuple(map(_read_kind, mappings(document, "kinds"))),
        query_status=dict(map(_read_query, mappings(document, "read"))),
        contents=_read_contents(mapping(document, "files")),
    )


def _write_kind(kind: Kind) -> Manifest:
    return {
        "kind": str(kind.id),
        "version": kind.version,
        "plural": kind.plural,
        "shortNames": list(kind.short_names),
        "namespaced": kind.namespaced,
        "role": kind.role.value,
    }


def _read_kind(entry: Manifest) -> Kind:
    role = next((role for role in Role if role == entry.get("role")), Role.RESOURCE)
    id, namespaced = GroupKind.parse(text(entry, "kind")), entry.get("namespaced") is True
    return Kind(
        id,
        text(entry, "version"),
        namespaced,
        role,
        text(entry, "plural"),
        strings(entry, "shortNames"),
    )


def _write_query(query: Query, failure: Failure | None) -> Manifest:
    error = failure and {"forbidden": failure.forbidden, "message": failure.message}
    entry = {
        "kind": str(query.kind),
        "namespace": query.namespace,
        "name": query.name,
        "labels": query.labels,
        "error": error,
    }
    return {key: value for key, value in entry.items() if value}


def _read_query(entry: Manifest) -> tuple[Query, Failure | None]:
    namespace, name, labels = (text(entry, field) for field in ("namespace", "name", "labels"))
    query = Query(GroupKind.parse(text(entry, "kind")), namespace, name, labels)
    error = mapping(entry, "error")
    return query, Failure(error.get("forbidden") is True, text(error, "message")) if error else None


def _write_contents(contents: Contents) -> Manifest:
    """Only a snapshot that was made from files has these fields."""
    entry = {
        "namespaces": sorted(contents.namespaces or ()),
        "kindNamespaces": {
            str(kind): sorted(namespaces)
            for kind, namespaces in sorted(contents.kind_namespaces.items())
        },
        "children": {str(id): list(map(str, below)) for id, below in contents.nesting.items()},
        "leftOut": [
            {"file": file, "reason": reason, "kinds": None if kinds is None else sorted(kinds)}
            for file, reason, kinds in contents.left_out
        ],
        "manifestsOnly": contents.manifests_only,
    }
    return {key: value for key, value in entry.items() if value}


def _read_contents(entry: Manifest) -> Contents:
    children, narrower = mapping(entry, "children"), mapping(entry, "kindNamespaces")
    return Contents(
        nesting={id: tuple(_ids(strings(children, key))) for key in children for id in _ids([key])},
        left_out=tuple(map(_read_left_out, mappings(entry, "leftOut"))),
        namespaces=frozenset(map(text, sequence(entry, "namespaces"))) or None,
        kind_namespaces={GroupKind.parse(k): frozenset(strings(narrower, k)) for k in narrower},
        manifests_only=entry.get("manifestsOnly") is True,
    )


def _read_left_out(entry: Manifest) -> LeftOut:
    kinds = None if entry.get("kinds") is None else frozenset(strings(entry, "kinds"))
    return LeftOut(printable(text(entry, "file")), printable(text(entry, "reason")), kinds)


def _ids(written: Iterable[str]) -> Iterator[ResourceId]:
    for value in written:
        with suppress(ValueError):
            yield ResourceId.parse(printable(value))


def report_manifest(
    kinds: Mapping[GroupKind, Kind],
    id: ResourceId,
    version: str,
    uid: str,
    violations: Sequence[Violation],
) -> Manifest | None:
    """A new policy report for one object, because the original reports are not kept."""
    served = [kinds[kind] for kind in REPORTS if kind in kinds] if violations else []
    if not served:
        return None
    kind = min(served, key=lambda kind: kind.namespaced != bool(id.namespace))
    name = blake2b(str(id).encode(), digest_size=12).hexdigest()
    place = {"namespace": id.namespace} if id.namespace else {}
    return {
        "apiVersion": kind.api_version,
        "kind": kind.id.kind,
        "metadata": {"name": name, **place},
        "scope": {
            "apiVersion": f"{id.group}/{version}".lstrip("/"),
            "kind": id.kind,
            "name": id.name,
            "uid": uid,
            **place,
        },
        "results": [{k: v for k, v in asdict(found).items() if v} for found in violations],
    }
