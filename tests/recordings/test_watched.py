"""Each recorded stream through a real kube-apiserver, `xpviz serve` and its API.

Objects are put straight into etcd. That keeps their uids, generations and statuses as recorded,
and the API server sends each as one watch event.
"""

import json
import re
import time
from base64 import b64encode
from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from tests.recordings.streams import RECORDINGS, moments, recorded, start_of
from tests.recordings.test_moments import STREAMS
from tests.sources.cluster.cases import install_kinds
from tests.support.apiserver import ApiServer, require_servers
from tests.support.server import Server, eventually
from xpviz.core.objects.fields import mappings
from xpviz.core.objects.ids import ResourceId

# `test_moments` checks every stream without a server.
WATCHED = [STREAMS[0], "rollout", "provider-upgrade"]
# After this many seconds with no event, the trees are compared.
QUIET = 5
# Besides the Roles, each of which has one true error when it is created.
REALLY_FAILED = {
    "rollout": {"Ledger", "Extension"},
    "provider-upgrade": {"Provider", "ProviderRevision"},
}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


class EtcdWriter(ApiServer):
    def store(self, manifest, deleted=False):
        id = ResourceId.of(manifest)
        plural = self._collection(manifest).rpartition("/")[2]
        custom = [id.group] if "." in id.group else []
        folder = "services/specs" if plural == "services" else plural
        path = "/".join(filter(None, ("/registry", *custom, folder, id.namespace, id.name)))
        entry = {"key": b64encode(path.encode()).decode()}
        if deleted:
            self._ask_etcd("deleterange", entry)
        else:
            self._ask_etcd(
                "put", entry | {"value": b64encode(json.dumps(manifest).encode()).decode()}
            )


@pytest.fixture(scope="module")
def cluster():
    require_servers()
    streams = [recorded(name) for name in (WATCHED if RECORDINGS.is_dir() else WATCHED[:1])]
    with EtcdWriter(audit=False) as server:
        install_kinds(server, [[event.object for event in stream] for stream in streams])
        yield server


def starting_now(stream):
    shift = timedelta(seconds=int(time.time() - start_of(stream)))

    def shifted(found):
        return f"{datetime.fromisoformat(found[0]) + shift:%Y-%m-%dT%H:%M:%SZ}"

    return [e._replace(object=json.loads(_TIME.sub(shifted, json.dumps(e.object)))) for e in stream]


def outline(tree):
    """What must be the same whether a tree was watched or built from the events directly."""
    return (
        {str(node.id): node.health for node in tree.nodes},
        [(str(cause.resource), cause.category) for cause in (*tree.causes, *tree.warnings)],
    )


def served(xpviz):
    roots = (item["root"] for item in xpviz.api("test/trees")["items"])
    return {
        tree["root"]: (
            {node["id"]: node["health"] for node in tree["nodes"]},
            [(each["resource"], each["category"]) for each in tree["causes"] + tree["warnings"]],
        )
        for root in roots
        if (tree := xpviz.api(f"test/trees/{root}"))
    }


def await_trees(xpviz, trees, t):
    expected = {root: outline(tree) for root, tree in trees.items()}
    try:
        eventually(lambda: served(xpviz) == expected)
    except AssertionError:
        assert served(xpviz) == expected, f"at {t} s"


def await_refs(xpviz, manifest):
    """Each kind has a watch of its own, and at full speed a child could overtake its XR."""
    refs = mappings(manifest, "spec", "crossplane", "resourceRefs")

    def stored():
        reply = xpviz.api(f"test/resources/{ResourceId.of(manifest)}")
        return reply and mappings(reply["manifest"], "spec", "crossplane", "resourceRefs") == refs

    if refs:
        eventually(stored)


@pytest.mark.parametrize("name", WATCHED)
def test_the_live_trees_are_right_whenever_the_stream_is_quiet(cluster, name):
    stream = starting_now(recorded(name))
    listed = [event for event in stream if event.t == 0]
    later = stream[len(listed) :]
    pauses = [b.t - a.t > QUIET for a, b in pairwise([listed[-1], *later])] + [True]
    try:
        for event in listed:
            cluster.store(event.object)
        with Server("--kubeconfig", cluster.kubeconfig()) as xpviz:
            for event, (t, trees), quiet in zip(
                [None, *later], moments(stream), pauses, strict=True
            ):
                if event:
                    cluster.store(event.object, deleted=event.type == "DELETED")
                    await_refs(xpviz, event.object)
                if quiet or not event:
                    await_trees(xpviz, trees, t)
            changes = xpviz.api("test/timeline?type=health&limit=1000")["items"]
    finally:
        for manifest in {ResourceId.of(e.object): e.object for e in stream}.values():
            cluster.store(manifest, deleted=True)
    alarmed = {
        c["resource"].partition(".")[0] for c in changes if c["health"] in ("failing", "missing")
    }
    assert alarmed <= REALLY_FAILED.get(name, set()) | {"Role"}
