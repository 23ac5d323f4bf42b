"""Two contexts on a real API server, and a third that nothing answers."""

import json

from playwright.sync_api import expect

from tests.support.apiserver import free_port
from tests.support.objects import failing, managed
from tests.support.server import Server

QUEUE = "Queue.sqs.fleet.m.example.org"


def test_all_clusters_are_live_though_one_is_unreachable(apiserver, page):
    apiserver.install_crd(QUEUE, categories=["managed"])
    queue = apiserver.create(managed(f"{QUEUE}/fleet/orders"))
    path = apiserver.kubeconfig()
    config = json.loads(path.read_text())
    nowhere = {"server": f"https://127.0.0.1:{free_port()}"}
    config["clusters"].append({"name": "nowhere", "cluster": nowhere})
    contexts = {"east": "test", "lost": "nowhere", "west": "test"}
    config["contexts"] += [
        {"name": name, "context": {"cluster": cluster, "user": "test"}}
        for name, cluster in contexts.items()
    ]
    path.write_text(json.dumps(config))
    chosen = [f"--context={name}" for name in contexts]
    with Server("--kubeconfig", path, "-n", "fleet", *chosen, ready=False) as server:
        page.goto(server.url)
        expect(page.locator("#cluster-lost")).to_contain_text("Nothing has been read yet")
        expect(page.locator("#total-healthy b")).to_have_text("2")
        expect(page.locator("#clusters li").first).to_have_id("cluster-lost")
        problems = page.context.new_page()
        problems.goto(f"{server.url}/problems")

        apiserver.patch_status(queue, {"conditions": failing("create failed: the queue is full")})
        expect(page.locator("#total-failing b")).to_have_text("2")
        expect(problems.locator("article")).to_contain_text(["2 trees in 2 clusters"])

        problems.locator("#switcher summary").click()
        expect(problems.locator("#switch-lost")).to_contain_text("Stale")
        problems.locator("#switch-west").click()
        expect(problems).to_have_url(f"{server.url}/c/west/problems")

        page.get_by_role("searchbox").fill("orders")
        page.locator("#suggestions a", has_text="east").click()
        expect(page.locator("#verdict")).to_contain_text("the queue is full")
