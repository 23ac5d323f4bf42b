"""Builds the kubectl commands in advice. Names come from a cluster, so all are quoted."""

import json
import shlex
from collections.abc import Iterable

from xpviz.core.graph.details import Package
from xpviz.core.graph.packages import active_revision
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.tree.drafts import DraftNode

_DEFAULT_NAMESPACE = "crossplane-system"


def kubectl(*arguments: str) -> str:
    return shlex.join(["kubectl", *arguments])


def on(id: ResourceId, verb: str, *arguments: str) -> str:
    """A command on one object."""
    namespace = ["-n", id.namespace] if id.namespace else []
    return _with_operand(verb, f"{_type(id.group_kind)}/{id.name}", *namespace, *arguments)


def describe(id: ResourceId) -> str:
    return on(id, "describe")


def show(id: ResourceId) -> str:
    return on(id, "get", "-o", "yaml")


def show_managers(id: ResourceId) -> str:
    return on(id, "get", "-o", "yaml", "--show-managed-fields")


def list_all(kind: GroupKind, namespace: str = "") -> str:
    return _with_operand("get", _type(kind), *(["-n", namespace] if namespace else []))


def list_everywhere(kinds: Iterable[GroupKind]) -> str:
    return kubectl("get", ",".join(map(_type, kinds)), "-A")


def show_composition(xr: DraftNode) -> str:
    return show(names.COMPOSITION.named(xr.composition)) if xr.composition else describe(xr.id)


def patch_spec(id: ResourceId, **fields: object) -> str:
    return merge_patch(id, compact_json({"spec": fields}))


def merge_patch(id: ResourceId, patch: str) -> str:
    return on(id, "patch", "--type=merge", "-p", patch)


def remove_finalizer(node: DraftNode, finalizer: str) -> str:
    """The patch has a `test` operation, so it fails if the finalizers have changed since."""
    if finalizer not in node.finalizers:
        return describe(node.id)
    path = f"/metadata/finalizers/{node.finalizers.index(finalizer)}"
    patch = [{"op": "test", "path": path, "value": finalizer}, {"op": "remove", "path": path}]
    return on(node.id, "patch", "--type=json", "-p", compact_json(patch))


def crossplane_logs(reader: GraphReader) -> str:
    namespace = crossplane_namespace(reader)
    return kubectl("logs", "-n", namespace, "deployment/crossplane", "--tail=100")


def package_logs(package: ResourceId, reader: GraphReader) -> str:
    # Prefer the revision label. On 1.x the provider label has the name from the package's metadata,
    # which may differ from the Provider's name.
    revision = active_revision(reader, package)
    label, name = ("revision", revision.name) if revision else (package.kind.lower(), package.name)
    selector = f"{names.PACKAGE_GROUP}/{label}={name}"
    return kubectl("logs", "-n", crossplane_namespace(reader), "-l", selector, "--tail=50")


def crossplane_namespace(reader: GraphReader) -> str:
    return reader.shared(_crossplane_namespace)


def _crossplane_namespace(reader: GraphReader) -> str:
    details = (record.detail for record in reader.indexed("kind", names.FUNCTION_REVISION, ""))
    found = (detail.namespace for detail in details if isinstance(detail, Package))
    return next(filter(None, found), _DEFAULT_NAMESPACE)


def _with_operand(verb: str, operand: str, *arguments: str) -> str:
    # The author of a resourceRef chooses its kind, and `--server=…` would be read as a flag.
    if operand.startswith("-"):
        return kubectl(verb, *arguments, "--", operand)
    return kubectl(verb, operand, *arguments)


def _type(kind: GroupKind) -> str:
    return str(kind._replace(kind=kind.kind.lower()))


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
