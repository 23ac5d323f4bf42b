"""Loops and conflicts on a real API server, through `xpviz serve` and `xpviz why`."""

import json
import time

from tests.sources.cluster.objects import (
    BROKEN,
    KINDS,
    compose,
    composite,
    config_map,
    id_of,
    managed,
    ref,
    typed,
)
from tests.support.apiserver import rule
from tests.support.one_shot import xpviz
from tests.support.server import Server, eventually
from xpviz.core.objects import names
from xpviz.core.objects.events import UPDATED
from xpviz.core.objects.fields import format_time

COMPOSITION = "apiextensions.crossplane.io/composed/1a2b"


def post(server, about, reason, count=1):
    metadata, now = server.get(about)["metadata"], int(time.time())
    event = typed("Event", f"{metadata['name']}.{reason.lower()}", metadata["namespace"])
    event |= {
        "involvedObject": ref(about) | {key: metadata[key] for key in ("namespace", "uid")},
        "type": "Normal",
        "reason": reason,
        "count": count,
        "firstTimestamp": format_time(now - 15 * (count - 1)),
        "lastTimestamp": format_time(now),
    }
    return server.create(event)


def named(name, namespace, external_name):
    resource = managed(name, namespace)
    resource["metadata"]["annotations"] = {names.EXTERNAL_NAME: external_name}
    return resource


def why(server, target, user="admin"):
    done = xpviz("why", id_of(target), "-o", "json", "--kubeconfig", server.kubeconfig(user))
    assert done.returncode == 0, done.stderr
    return [warning["summary"] for warning in json.loads(done.stdout)["warnings"]], done.stderr


def test_the_watcher_finds_loops_and_conflicts_and_later_events(server, ns):
    queues = [managed(f"jobs-{number}", ns) for number in range(2)]
    apps = [compose(server, f"shop-{n}", ns, queue) for n, queue in enumerate(queues)]
    settings, broken = config_map("settings", ns), server.create(managed("broken", ns, BROKEN))
    fought = compose(server, "fought", ns, settings)
    with Server("--kubeconfig", server.kubeconfig(), "-n", ns) as served:

        def warned(root):
            return [each["summary"] for each in served.api(f"test/trees/{id_of(root)}")["warnings"]]

        def reasons(about):
            return [e["reason"] for e in served.api(f"test/resources/{id_of(about)}")["events"]]

        events = [post(server, queue, UPDATED, 25) for queue in queues]
        assert (
            "updated 25 times in 6 min, about every 15 s" in eventually(lambda: warned(apps[1]))[0]
        )
        server.patch(events[0], {"count": 45})
        eventually(lambda: "45 times" in str(warned(apps[0])))

        merge = {"Content-Type": "application/merge-patch+json"}
        for manager in (COMPOSITION, "argocd-controller") * 3:
            path = f"{server.path(settings)}?fieldManager={manager}"
            server.request("PATCH", path, {"data": {"level": manager[:4]}}, merge)
        assert (
            "by Argo CD and the Composition of Stack fought"
            in eventually(lambda: warned(fought))[0]
        )

        problems = served.api("test/problems")["items"]
        assert [(each["category"], each["tree_count"]) for each in problems] == [
            ("provider-error", 1),
            ("not-converging", 2),
            ("conflict", 1),
        ]

        post(server, queues[0], "Chatter")
        post(server, broken, "Retrying")
        assert eventually(lambda: reasons(broken)) == ["Retrying"]
        assert reasons(queues[0]) == [UPDATED]


def test_why_finds_loops_and_conflicts_and_says_what_it_may_miss(server, ns):
    queue, settings = managed("jobs", ns), config_map("settings", ns)
    app = compose(server, "shop", ns, queue, settings)
    post(server, queue, UPDATED, 25)
    server.create(composite("latecomer", ns, [settings]))
    mail, _ = server.create_all([named("mail", ns, ns), named("post", f"{ns}-other", ns)])
    assert why(server, app) == (
        [
            "ConfigMap settings is composed by Stack shop and Stack latecomer.",
            "Topic jobs has been updated 25 times in 6 min, about every 15 s.",
        ],
        "",
    )
    [conflict], _ = why(server, mail)
    assert conflict.endswith(f"the same external resource as Topic post in {ns}-other.")

    groups = " ".join(kind.partition(".")[2] for kind in KINDS)
    found, said = why(server, mail, server.user(rule(groups), namespace=ns))
    assert not found
    assert "cannot read events, so a loop may be missed" in said
    assert "a conflict with another Topic.mq.cloud.watch.test may be missed" in said
