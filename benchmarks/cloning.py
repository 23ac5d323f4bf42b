"""Growing a fleet by writing to etcd. The API server would take ten minutes over the same."""

import base64
import uuid
from collections.abc import Iterator
from itertools import islice

import orjson
import urllib3

from benchmarks import control_plane
from benchmarks.objects import Manifest
from tests.support.apiserver import ApiServer, plural_of

# etcd's limit for one transaction.
PUTS_AT_ONCE = 128
_BUILT_IN = {"Deployment": "deployments", "ConfigMap": "configmaps", "Service": "services/specs"}
_STAMPED = ("creationTimestamp", "generation", "managedFields")


def add_trees(server: ApiServer, numbers: range) -> None:
    """Each object gets what the server stamped on its like in another tree. Stops the server."""
    root, children = control_plane.tree(1)
    stamps = {}
    for manifest in (root, *control_plane.owned_by(server.get(root), children)):
        metadata = server.get(manifest)["metadata"]
        stamps[manifest["kind"]] = {name: metadata[name] for name in _STAMPED if name in metadata}
    server.stop()
    puts = map(_put, _objects(numbers, stamps))
    while batch := list(islice(puts, PUTS_AT_ONCE)):
        body = orjson.dumps({"success": batch})
        reply = urllib3.request("POST", f"{server.etcd_url}/v3/kv/txn", body=body, timeout=120)
        assert reply.status == 200, reply.data


def _objects(numbers: range, stamps: dict[str, Manifest]) -> Iterator[Manifest]:
    def stamped(manifest: Manifest) -> Manifest:
        manifest["metadata"] |= stamps[manifest["kind"]] | {"uid": str(uuid.uuid4())}
        return manifest

    for root, children in map(control_plane.tree, numbers):
        yield stamped(root)
        yield from map(stamped, control_plane.owned_by(root, children))


def _put(manifest: Manifest) -> Manifest:
    kind, group = manifest["kind"], manifest["apiVersion"].partition("/")[0]
    folder = _BUILT_IN.get(kind) or f"{group}/{plural_of(kind)}"
    key = "/registry/{}/{namespace}/{name}".format(folder, **manifest["metadata"])
    parts = {"key": key.encode(), "value": orjson.dumps(manifest)}
    return {"requestPut": {name: base64.b64encode(part).decode() for name, part in parts.items()}}
