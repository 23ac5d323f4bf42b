"""Writing the fleet to an API server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from benchmarks import objects
from benchmarks.objects import APP, COMPOSITE_LABEL, FAMILY, MANAGED_KINDS, NAMESPACES, Manifest
from tests.support.apiserver import ApiServer, Refused, plural_of


def build(server: ApiServer, trees: int, idle_kinds: int) -> None:
    server.install_crossplane()
    for kind in MANAGED_KINDS:
        server.install_crd(kind, categories=["crossplane", "managed"], wait=False)
    server.install_crd(APP, categories=["composite"])
    server.install_crd(f"ClusterProviderConfig.{FAMILY}", namespaced=False)
    server.await_kinds(*MANAGED_KINDS)
    server.create_all(objects.platform())
    add_trees(server, range(trees))
    add_idle_kinds(server, idle_kinds)


def add_trees(server: ApiServer, numbers: range) -> None:
    for number in numbers[:NAMESPACES]:
        server.namespace(objects.namespace(number))
    # Without a status subresource, one request writes an object and its status.
    _set_subresources(server, {})
    with ThreadPoolExecutor(8) as pool:
        for _ in pool.map(lambda number: add_tree(server, number), numbers):
            pass
    _set_subresources(server, {"status": {}})


def add_idle_kinds(server: ApiServer, count: int, present: int = 0) -> None:
    kinds = objects.idle(count)[present:]
    for kind in kinds:
        server.install_crd(kind, categories=["crossplane", "managed"], wait=False)
    server.await_kinds(*kinds)


def _set_subresources(server: ApiServer, subresources: Manifest) -> None:
    patch = [{"op": "add", "path": "/spec/versions/0/subresources", "value": subresources}]
    for kind in (APP, *MANAGED_KINDS):
        name, _, group = kind.partition(".")
        path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural_of(name)}.{group}"
        server.request("PATCH", path, patch, {"Content-Type": "application/json-patch+json"})


def add_tree(server: ApiServer, number: int) -> list[Manifest]:
    root, children = tree(number)
    return [root, *add_children(server, create(server, root), children)]


def tree(number: int) -> tuple[Manifest, list[Manifest]]:
    name, broken = f"app-{number}", objects.fails(number)
    children = objects.workload(name) + [
        objects.managed(kind, name, broken and kind == MANAGED_KINDS[0]) for kind in MANAGED_KINDS
    ]
    root = objects.composite(name, children, "Unready resources: instance" if broken else "")
    root["metadata"] |= {"namespace": objects.namespace(number), "labels": {COMPOSITE_LABEL: name}}
    return root, children


def add_children(server: ApiServer, parent: Manifest, children: list[Manifest]) -> list[Manifest]:
    return [create(server, child) for child in owned_by(parent, children)]


def owned_by(parent: Manifest, children: list[Manifest]) -> list[Manifest]:
    owner = objects.ref(parent) | {"uid": parent["metadata"]["uid"], "controller": True}
    shared = {field: parent["metadata"][field] for field in ("namespace", "labels")}
    for child in children:
        metadata = child["metadata"]
        metadata |= shared | {"ownerReferences": [owner]}
        annotations = metadata.setdefault("annotations", {})
        annotations["crossplane.io/composition-resource-name"] = child["kind"].lower()
    return children


def create(server: ApiServer, manifest: Manifest, retries: int = 5) -> Manifest:
    """A busy machine times a request out now and then, which must not cost a whole build."""
    try:
        return server.create(manifest)
    except Refused as refusal:
        if not retries or (refusal.status < 500 and refusal.status not in (409, 429)):
            raise
    with suppress(Refused):
        server.delete(manifest)
    return create(server, manifest, retries - 1)


def remove(server: ApiServer, manifest: Manifest) -> None:
    """No controller runs here to take a finalizer off."""
    if manifest["metadata"].get("finalizers"):
        server.patch(manifest, {"metadata": {"finalizers": None}})
    server.delete(manifest)
